"""The list of functions, and of whatever else is drawn with it, that a histogram or a graph has."""

from __future__ import annotations

import copy
from typing import Any

from skirret._classes.base import Members, TObject, restored
from skirret._classes.lists import TList


class WithFunctions(TObject, name=""):
    # Until it is asked for, the list stays among the members as the core has read it.
    _functions: TList | None = None

    def GetListOfFunctions(self) -> TList:
        if self._functions is None:
            stored = self._members.pop("fFunctions", None)
            self._functions = restored(copy.deepcopy(stored)) if stored else TList()
            for function in self._functions:
                if hasattr(type(function), "_join_owner"):
                    function._join_owner(self)
        return self._functions

    def GetFunction(self, name: str) -> Any:
        return self.GetListOfFunctions().FindObject(name)

    FindObject = GetFunction

    def _show_fit(self, goption: str) -> None:
        """As in ROOT, a fit draws it, unless the current pad has it already."""
        from skirret._graphics import pad

        if (current := pad.current()) is None or self not in current.GetListOfPrimitives():
            self.Draw(goption)

    def _attached(self, name: str, kind: type[TObject]) -> Any:
        """What a pad has added under this name. One that ROOT has stored gives way to a new one."""
        found = self.GetFunction(name) if self._has_functions() else None
        if found is not None and not isinstance(found, kind):
            self.GetListOfFunctions().Remove(found)
            return None
        return found

    def _copy_functions_of(self, other: WithFunctions) -> None:
        self._functions = copy.deepcopy(other._functions)

    def _stored(self) -> Members:
        members = super()._stored()
        if self._functions is not None:
            # ROOT makes its own box of statistics and its own palette when it draws.
            lasting = TList._of(())
            lasting._members, lasting._options = self._functions._members, self._functions._options
            lasting._items = [item for item in self._functions if not item._is_made_by_layout]
            members["fFunctions"] = lasting._stored()
        return members | {"fFunctions": members.get("fFunctions") or TList()._stored()}

    def _restore(self, members: Members) -> None:
        self._functions = None
        super()._restore(members)

    def _has_functions(self) -> bool:
        """Tells without making the list."""
        stored = self._members.get("fFunctions")
        return bool(self._functions or (stored and stored["items"]))
