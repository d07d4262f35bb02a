"""A result under each of the variations that change it."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Iterator, Mapping
from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._classes.base import TNamed
from skirret._common.errors import ArgumentTypeError, Error, UnknownKeyError
from skirret._common.public import Explaining, Public
from skirret._frame.recipe import Recipe
from skirret._frame.result import Result, compute
from skirret._frame.vector import Vector

T = TypeVar("T")
_NOMINAL = "nominal"


def VariationsFor(result: Result[T]) -> Variations[T]:
    """Book a result again for each variation that changes it. All are computed in one pass."""
    if not isinstance(result, Result):
        raise ArgumentTypeError(f"VariationsFor takes a booked result, not {type(result).__name__}")
    if result._recipe().snapshot is not None:
        raise Error("a Snapshot cannot be varied; its option fIncludeVariations writes them all")
    return Variations(result)


class _ExplainingMapping(Explaining, ABCMeta):
    pass


class Variations(Mapping[str, T], Public, metaclass=_ExplainingMapping):
    """By the keys `"nominal"` and `"name:tag"`. Asking for a value runs the event loop.

    As in ROOT, the nominal value is the very object that the result holds.
    """

    def __init__(self, nominal: Result[T]) -> None:
        # A cut flow keeps the filters that it has by now, since the keys are settled.
        recipe, graph = nominal._recipe(), nominal._loop.graph
        steps = (each for action in recipe.actions for each in graph.variations_of(action))
        named = {f"{name}:{tag}": (name, tag) for name, tags, _ in steps for tag in tags}
        self._variations = dict(sorted(named.items()))
        self._nominal, keys = nominal, list(self._variations)

        def by_key(*outcomes: Any) -> dict[str, Any]:
            return {key: outcomes[idx :: len(keys)] for idx, key in enumerate(keys)}

        varied = Recipe(
            recipe.actions, by_key, variations=list(self._variations.values()), fold=recipe.fold
        )
        self._outcomes = nominal._loop.book(nominal._frame, lambda: varied)
        self._finish, self._values = recipe.finish, dict[str, T]()

    def GetKeys(self) -> Vector:
        return Vector(self)

    def __getitem__(self, key: str) -> T:
        if key not in self:
            raise UnknownKeyError(f'the result has no variation "{key}"; it has {", ".join(self)}')
        if key == _NOMINAL:
            self._outcomes.GetValue()
            return self._nominal.GetValue()
        if key not in self._values:
            value = self._values[key] = self._finish(*self._outcomes.GetValue().pop(key))
            if isinstance(value, TNamed):
                value.SetName(f"{value.GetName()}_{key.replace(':', '_')}")
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key == _NOMINAL or key in self._variations

    def __iter__(self) -> Iterator[str]:
        return iter([_NOMINAL, *self._variations])

    def __len__(self) -> int:
        return 1 + len(self._variations)

    if not TYPE_CHECKING:
        # In an annotation, a script may put any of C++'s types in brackets.
        __class_getitem__ = classmethod(GenericAlias)

    def __repr__(self) -> str:
        return f"<Variations: {', '.join(self)}>"


def RunGraphs(results: Any) -> int:
    """Compute results of any frames, each frame's in one pass. It gives the number of passes."""
    listed = [
        part
        for each in results
        for part in ([each._outcomes, each._nominal] if isinstance(each, Variations) else [each])
    ]
    if odd := [each for each in listed if not isinstance(each, Result)]:
        raise ArgumentTypeError(f"RunGraphs takes booked results, not {type(odd[0]).__name__}")
    passes = 0
    # After an error, a frame's other results each take a pass of their own.
    while wanted := {each._loop: each for each in listed if not each.IsReady()}:
        compute(wanted.values())
        passes += len(wanted)
    return passes
