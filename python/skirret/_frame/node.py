"""What all the methods of a frame build on."""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._common.public import Public, checked
from skirret._frame import routes
from skirret._frame.loop import EventLoop
from skirret._frame.recipe import Recipe, action
from skirret._frame.result import Result
from skirret._frame.type_names import CppType

_SOURCE = 0
Self = TypeVar("Self", bound="Node")
P = ParamSpec("P")
R = TypeVar("R")


@dataclass(eq=False)
class Filter:
    name: str
    node: int
    parent: int
    previous: Filter | None


class Node(Public):
    def __init__(self, loop: EventLoop) -> None:
        self._loop, self._node = loop, _SOURCE
        self._last_filter: Filter | None = None
        # Shared by all the nodes. As in ROOT, a filter lasts as long as a frame or result below it.
        self._all_filters: list[weakref.ref[Filter]] = []
        self._default_columns: list[str] = []
        # What stood in brackets after the method that is being called.
        self._types: tuple[str, ...] = ()

    def _copy(self: Self, **changes: object) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | changes
        return twin

    def _then(self: Self, kind: str, **fields: object) -> Self:
        return self._at(self._added(kind, **fields))

    def _added(self, kind: str, **fields: object) -> int:
        return self._loop.graph.add(self._node, json.dumps({"kind": kind, **fields}))

    def _at(self: Self, node: int) -> Self:
        return self._copy(_node=node, _types=())

    def _with_members(self: Self, names: Iterable[str]) -> Self:
        """A frame in which the objects that C++ has put in these columns are flat arrays."""
        frame, graph = self, self._loop.graph
        for name in names:
            if code := routes.flattening(graph, self._node, name):
                step = frame._added(
                    "redefine", name=graph.unaliased(self._node, name), expression=code
                )
                frame = frame._copy(_node=step)
        return frame

    def _filtered(self: Self, title: str, node: int) -> Self:
        child = self._at(node)
        child._last_filter = Filter(title, node, self._node, self._last_filter)
        self._all_filters.append(weakref.ref(child._last_filter))
        return child

    def _filters(self) -> list[Filter]:
        """Those above this node, or all if none is."""
        above, each = [], self._last_filter
        while each is not None:
            above.append(each)
            each = each.previous
        return above[::-1] or [alive for known in self._all_filters if (alive := known())]

    def _or_defaults(self, *names: object) -> list[str]:
        """As in ROOT, if any of the names is left out, the default columns stand for all."""
        if all(name is not None and name != "" for name in names):
            return [*map(column_name, names)]
        if len(defaults := self._default_columns) < len(names):
            wanted = "a column" if len(names) == 1 else f"{len(names)} columns"
            raise ArgumentTypeError(
                f"this needs {wanted}, and the frame has {len(defaults)} default ones"
            )
        return defaults[: len(names)]

    def _columns_for(
        self, function: Callable[..., Any], given: Iterable[str] | None, skipped: int = 0
    ) -> list[str]:
        """Those `given`, or those that the function's parameters name, or else the default ones.

        The first so many parameters are `skipped`.
        """
        from skirret._callables import parameters_of

        if not callable(function):
            raise ArgumentTypeError(f"this takes a function, not {type(function).__name__}")
        if given is not None:
            return column_names(given)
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
        names = [*map(column_name, columns)]
        recipe = Recipe([action(self._node, kind, names, **fields)], finish)
        return self._loop.book(self, self._checking_types(names, recipe, flattens=kind != "take"))

    def _checking_types(
        self, names: Sequence[str], recipe: Recipe, flattens: bool = False
    ) -> Callable[[], Recipe]:
        """Gives `recipe`, if the types in brackets are those of these columns.

        Booking compiles nothing, so a type that C++ has yet to work out waits for the run.
        """
        graph, is_booking = self._loop.graph, [True]

        def checked_recipe() -> Recipe:
            for name, spelled in zip(names, self._types, strict=False):
                if not (is_booking and graph.may_be_object(self._node, name)):
                    self._check_type(name, spelled, flattens)
            is_booking.clear()
            return recipe

        return checked_recipe

    def _check_type(self, name: str, spelled: str, flattens: bool) -> None:
        graph = self._loop.graph
        wanted, found = CppType.parse(spelled), graph.type_name(self._node, name)
        if (own := CppType.parse(found)) is None:
            return
        if not (wanted and (wanted.holds(own) if flattens else wanted.holds_exactly(own))):
            raise Error(f'"{name}" is {found}, and cannot be read as {spelled}')


def column_name(name: object) -> str:
    """`#jets` stands for the size of `jets`."""
    text = require_text(name, "the name of a column")
    return routes.SIZE_PREFIX + text[1:] if text.startswith("#") else text


def column_names(names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise Error(f"columns are given as a list: write [{names!r}]")
    if not isinstance(names, Iterable):
        raise ArgumentTypeError(f"columns are given as a list of names, not as {names!r}")
    return [column_name(name) for name in names]


class templated(Generic[P, R]):
    """A method that may have C++ types in brackets, as in `df.Take["float"]("x")`."""

    def __init__(self, method: Callable[Concatenate[Any, P], R]) -> None:
        self._method, self._frame = checked(method, method.__name__), None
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
        names = tuple(each if isinstance(each, str) else each.__name__ for each in listed)
        return self.__get__(self._frame and self._frame._copy(_types=names))
