"""Stored objects of the classes that Skirret lacks."""

from __future__ import annotations

import functools
from typing import Any

from skirret import _pyroot
from skirret._classes.base import Members, TObject, classes, foreign_bases, restored
from skirret._common.errors import Error, MissingNameError
from skirret._pyroot.loading import missing_root_message


class Foreign(TObject, name=""):
    """An object of a class that Skirret lacks. It has a name and a class, and can be written."""

    # The file and the path that the object came from, where C++ reads a spline to evaluate it.
    _source: tuple[str, str] | None = None

    def ClassName(self) -> str:
        """Returns the name of the class in the file."""
        return str(self._members["class"])

    def Clone(self, newname: str = "") -> Foreign:
        """Returns the object itself, since it cannot change. A new name is an error."""
        if newname not in ("", self._name):
            raise Error(f'a {self.ClassName()} cannot be renamed; Write("{newname}") names its key')
        return self

    def UseCurrentStyle(self) -> None:
        """Does nothing: the object is never drawn, and is written as it was read."""

    def SetBit(self, bits: int, is_set: bool = True) -> None:
        """Raises an error, since the object cannot change."""
        raise self._lack("SetBit")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The nearest base that Skirret has, so that `isinstance` takes a `TH2Poly` for a `TH2`."""
        bases = (
            classes[base] for base in foreign_bases.get(self.ClassName(), ()) if base in classes
        )
        return max(bases, key=lambda kind: len(kind.__mro__), default=TObject)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return restored, (self._stored(),)

    def __getattr__(self, name: str) -> Any:
        is_reading = name.startswith(("Eval", "Get", "Integral", "Derivative"))
        if is_reading and self._source and self.ClassName() == "TSpline3":
            return getattr(self._in_cpp, name)
        raise self._lack(name)

    @functools.cached_property
    def _in_cpp(self) -> Any:
        from skirret._cpp.calls import evaluate

        assert self._source is not None
        return evaluate(f"TFile::Open($0)->template Get<{self.ClassName()}>($1)", *self._source)

    def _lack(self, name: str) -> MissingNameError:
        if _pyroot.provides(self.ClassName()):
            return MissingNameError(missing_root_message(f"{self.ClassName()}.{name}"))
        if self.ClassName() in ("TF1", "TF2", "TFormula"):
            return MissingNameError(
                f"{self} is stored in a form that Skirret does not evaluate, such as ROOT 5's, a"
                f" convolution or a normalised sum, and so has no {name}; it can only be written"
            )
        return MissingNameError(
            f"Skirret has no {self.ClassName()}, and so no {name};"
            " it can name such an object and write it"
        )

    def _restore(self, members: Members) -> None:
        super()._restore(members)
        bases = members["opaque"].bases if "opaque" in members else ["TNamed"]
        foreign_bases.setdefault(members["class"], [*bases, "TObject"])
