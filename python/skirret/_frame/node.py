"""The base class of frames, and the helpers that their methods share."""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._common.public import Public, checked
from skirret._frame import expressions
from skirret._frame.booking import Booking, action
from skirret._frame.loop import EventLoop
from skirret._frame.result import Result
from skirret._frame.type_names import CppType

_SOURCE = 0
Self = TypeVar("Self", bound="Node")
P = ParamSpec("P")
R = TypeVar("R")


@dataclass(eq=False)
class Filter:
    """A filter in a frame's graph, linked to the previous filter above it."""

    name: str
    node: int
    parent: int
    previous: Filter | None


class Node(Public):
    """A position in the graph of an `EventLoop`. Adding a step returns a copy at the new node."""

    def __init__(self, loop: EventLoop) -> None:
        self._loop = loop
        self._node = _SOURCE
        self._last_filter: Filter | None = None
        # Shared by all the nodes. As in ROOT, a filter lasts as long as a frame or result below it.
        self._all_filters: list[weakref.ref[Filter]] = []
        self._default_columns: list[str] = []
        # The types in brackets after the method that is being called, as in `Take["float"]`.
        self._types: tuple[str, ...] = ()

    def _copy(self: Self, **changes: object) -> Self:
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__ | changes
        return clone

    def _then(self: Self, kind: str, **fields: object) -> Self:
        """Adds a step below this node, and returns the frame at the new node."""
        return self._at(self._add_step(kind, **fields))

    def _add_step(self, kind: str, **fields: object) -> int:
        """Adds a step below this node, and returns the new node's index."""
        return self._loop.graph.add(self._node, json.dumps({"kind": kind, **fields}))

    def _at(self: Self, node: int) -> Self:
        return self._copy(_node=node, _types=())

    def _with_members(self: Self, names: Iterable[str]) -> Self:
        """Returns a frame in which any C++ objects in these columns are split into members."""
        frame = self
        graph = self._loop.graph
        for name in names:
            if code := expressions.flattening_code(graph, self._node, name):
                step = frame._add_step(
                    "redefine", name=graph.unaliased(self._node, name), expression=code
                )
                frame = frame._copy(_node=step)
        return frame

    def _filtered(self: Self, title: str, node: int) -> Self:
        """Returns the frame at a filter's `node`, and registers the filter for cut flows."""
        child = self._at(node)
        child._last_filter = Filter(title, node, self._node, self._last_filter)
        self._all_filters.append(weakref.ref(child._last_filter))
        return child

    def _filters(self) -> list[Filter]:
        """Returns the filters above this node, or all live ones if none is above it."""
        above = []
        cut = self._last_filter
        while cut is not None:
            above.append(cut)
            cut = cut.previous
        return above[::-1] or [cut for reference in self._all_filters if (cut := reference())]

    def _or_defaults(self, *names: object) -> list[str]:
        """Returns the names, or as in ROOT the default columns for all if any name is left out."""
        if all(name is not None and name != "" for name in names):
            return [*map(column_name, names)]
        if len(defaults := self._default_columns) < len(names):
            needed = "a column" if len(names) == 1 else f"{len(names)} columns"
            raise ArgumentTypeError(
                f"this needs {needed}, and the frame has {len(defaults)} default ones"
            )
        return defaults[: len(names)]

    def _columns_for(
        self, function: Callable[..., Any], columns: Iterable[str] | None, skipped: int = 0
    ) -> list[str]:
        """Returns a function's columns: those given, those its parameters name, or the defaults.

        The first `skipped` parameters are not columns.
        """
        from skirret._callables import parameters_of

        if not callable(function):
            raise ArgumentTypeError(f"this takes a function, not {type(function).__name__}")
        if columns is not None:
            return column_names(columns)
        names = parameters_of(function)[skipped:]
        are_columns = all(self._loop.graph.has_column(self._node, name) for name in names)
        if are_columns or len(self._default_columns) < len(names):
            return names
        return self._default_columns[: len(names)]

    def _book(
        self,
        finish: Callable[[Any], object],
        kind: str,
        columns: Sequence[object] = (),
        **fields: object,
    ) -> Result[Any]:
        """Books a result of one action. `finish` makes its value from the action's outcome."""
        names = [*map(column_name, columns)]
        booking = Booking([action(self._node, kind, names, **fields)], finish)
        return self._loop.book(self, self._checking_types(names, booking, flattens=kind != "take"))

    def _checking_types(
        self, names: Sequence[str], booking: Booking, flattens: bool = False
    ) -> Callable[[], Booking]:
        """Wraps `booking` in a function that checks the types in brackets against these columns.

        Booking compiles nothing, so a type that only the compiler knows is checked at the run.
        """
        graph = self._loop.graph
        is_booking = [True]

        def checked_booking() -> Booking:
            for name, spelled in zip(names, self._types, strict=False):
                if not (is_booking and graph.may_be_object(self._node, name)):
                    self._check_type(name, spelled, flattens)
            is_booking.clear()
            return booking

        return checked_booking

    def _check_type(self, name: str, spelled: str, flattens: bool) -> None:
        graph = self._loop.graph
        requested = CppType.parse(spelled)
        actual_name = graph.type_name(self._node, name)
        if (actual := CppType.parse(actual_name)) is None:
            return
        if not (
            requested and (requested.holds(actual) if flattens else requested.holds_exactly(actual))
        ):
            raise Error(f'"{name}" is {actual_name}, and cannot be read as {spelled}')


def column_name(name: object) -> str:
    """Validates a column's name, and translates `#jets` to the column of the size of `jets`."""
    text = require_text(name, "the name of a column")
    return expressions.SIZE_PREFIX + text[1:] if text.startswith("#") else text


def column_names(names: Iterable[str]) -> list[str]:
    """Applies `column_name` to a list. A bare string is an error."""
    if isinstance(names, str):
        raise Error(f"columns are given as a list: write [{names!r}]")
    if not isinstance(names, Iterable):
        raise ArgumentTypeError(f"columns are given as a list of names, not as {names!r}")
    return [column_name(name) for name in names]


class templated(Generic[P, R]):
    """Decorates a method that may have C++ types in brackets, as in `df.Take["float"]("x")`."""

    def __init__(self, method: Callable[Concatenate[Any, P], R]) -> None:
        self._method = checked(method, method.__name__)
        self._frame = None
        update_wrapper(self, method)

    def __get__(self, frame: Any, owner: type | None = None) -> templated[P, R]:
        bound = object.__new__(templated)
        bound.__dict__ = self.__dict__ | {"_frame": frame}
        return bound

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        method: Any = self._method if self._frame is None else partial(self._method, self._frame)
        outcome = method(*arguments, **keywords)
        if isinstance(outcome, Result):
            outcome._title = self._method.__name__
        return outcome  # type: ignore[no-any-return]

    def __getitem__(self, types: object) -> templated[P, R]:
        listed = types if isinstance(types, tuple) else (types,)
        names = tuple(ty if isinstance(ty, str) else ty.__name__ for ty in listed)
        return self.__get__(self._frame and self._frame._copy(_types=names))
