"""What scripts set before they start."""

from typing import Any

from skirret import _pyroot
from skirret._classes.base import TObject, unwrapped
from skirret._common.public import Explaining, Named
from skirret._frame.host import current_interpreter

# The objects that a script has given up, and that so last as long as the process.
_disowned: dict[int, Any] = {}


class _Settings(Explaining):
    def __setattr__(cls, name: str, value: object) -> None:
        if not hasattr(cls, name):
            raise cls._lack_of(name)  # type: ignore[attr-defined]
        super().__setattr__(name, value)


class PyConfig(Named, metaclass=_Settings):
    """PyROOT's settings. Whatever they are, Skirret reads no command line and no logon script, and
    starts no thread for windows.
    """

    IgnoreCommandLineOptions = DisableRootLogon = True
    StartGUIThread = ShutDown = False


def EnableThreadSafety() -> None:
    """It always is enabled: each thread has its own current directory, and the core has locks."""


def SetOwnership(value: object, is_owned: bool) -> None:
    """Says whether an object goes once the script no longer holds it."""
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
