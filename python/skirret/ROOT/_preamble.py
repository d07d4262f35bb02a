"""What scripts set at their start: `PyConfig`, thread safety and ownership."""

from typing import Any

from skirret import _pyroot
from skirret._classes.base import TObject, unwrapped
from skirret._common.public import Explaining, Named
from skirret._frame.host import current_interpreter

# The objects that a script has disowned, which are kept alive until the process ends.
_disowned: dict[int, Any] = {}


class _Settings(Explaining):
    """The metaclass of `PyConfig`, which refuses to set a misspelt name."""

    def __setattr__(cls, name: str, value: object) -> None:
        if not hasattr(cls, name):
            raise cls._lack_of(name)  # type: ignore[attr-defined]
        super().__setattr__(name, value)


class PyConfig(Named, metaclass=_Settings):
    """PyROOT's start-up settings, which are accepted and have no effect.

    Skirret reads no command line and no logon script, and starts no thread for windows.

    >>> ROOT.PyConfig.IgnoreCommandLineOptions = True
    """

    IgnoreCommandLineOptions = DisableRootLogon = True
    StartGUIThread = ShutDown = False


def EnableThreadSafety() -> None:
    """Does nothing, since Skirret is always thread-safe.

    Each thread has its own current directory, and the core has locks.

    >>> ROOT.EnableThreadSafety()
    """


def SetOwnership(value: object, is_owned: bool) -> None:
    """Sets whether an object is destroyed once the script drops its last reference.

    >>> ROOT.SetOwnership(ROOT.TH1D("kept", "", 10, 0, 1), False)
    >>> ROOT.gROOT.FindObject("kept").GetNbinsX()
    10
    """
    if _pyroot.is_real(value):
        from skirret._pyroot.loading import real_root

        real_root().SetOwnership(value, is_owned)
    elif not isinstance(item := unwrapped(value), TObject) and current_interpreter():
        from skirret._cpp import proxies

        proxies.SetOwnership(value, is_owned)
    elif is_owned:
        _disowned.pop(id(item), None)
    else:
        _disowned[id(item)] = item
