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
        """Draws it after a fit that has neither of the options N and 0."""

    def _copy_functions_of(self, other: WithFunctions) -> None:
        self._functions = copy.deepcopy(other._functions)

    def _stored(self) -> Members:
        members = super()._stored()
        if self._functions is not None:
            members["fFunctions"] = self._functions._stored()
        return members | {"fFunctions": members.get("fFunctions") or TList()._stored()}

    def _restore(self, members: Members) -> None:
        self._functions = None
        super()._restore(members)

    def _has_functions(self) -> bool:
        """Tells without making the list."""
        stored = self._members.get("fFunctions")
        return bool(self._functions or (stored and stored["items"]))
