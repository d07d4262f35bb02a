"""The list of functions that a histogram or a graph has, which also holds its statistics box."""

from __future__ import annotations

import copy
from typing import Any

from skirret._classes.base import Members, TObject, restored
from skirret._classes.lists import TList


class WithFunctions(TObject, name=""):
    """An object with a list of functions, and of other objects that are drawn with it."""

    # None until it is needed. Until then, a list that was read stays in the member `fFunctions`.
    _functions: TList | None = None

    def GetListOfFunctions(self) -> TList:
        """Returns the fitted functions, and any other objects that are drawn with this one."""
        if self._functions is None:
            stored = self._members.pop("fFunctions", None)
            self._functions = restored(copy.deepcopy(stored)) if stored else TList()
            for function in self._functions:
                if hasattr(type(function), "_join_owner"):
                    function._join_owner(self)
        return self._functions

    def GetFunction(self, name: str) -> Any:
        """Returns the object of that name in the list of functions, or None."""
        return self.GetListOfFunctions().FindObject(name)

    FindObject = GetFunction

    def _show_fit(self, goption: str) -> None:
        """Draws the object after a fit, as ROOT does, unless the current pad has it already."""
        from skirret._graphics import pad

        if (current := pad.current()) is None or self not in current.GetListOfPrimitives():
            self.Draw(goption)

    def _attached(self, name: str, kind: type[TObject]) -> Any:
        """Returns the `kind` that a pad added as `name`. A stored one of ROOT's is removed."""
        item = self.GetFunction(name) if self._has_functions() else None
        if item is not None and not isinstance(item, kind):
            self.GetListOfFunctions().Remove(item)
            return None
        return item

    def _copy_functions_of(self, other: WithFunctions) -> None:
        self._functions = copy.deepcopy(other._functions)

    def _stored(self) -> Members:
        members = super()._stored()
        if self._functions is not None:
            # The palette is left out, since ROOT makes its own when it draws.
            saved = TList._of(())
            saved._members = self._functions._members
            saved._options = self._functions._options
            saved._items = [item for item in self._functions if item._class_name != "TPaletteAxis"]
            members["fFunctions"] = saved._stored()
        return members | {"fFunctions": members.get("fFunctions") or TList()._stored()}

    def _restore(self, members: Members) -> None:
        self._functions = None
        super()._restore(members)

    def _has_functions(self) -> bool:
        """Returns whether the list has items, without building it."""
        stored = self._members.get("fFunctions")
        return bool(self._functions or (stored and stored["items"]))
