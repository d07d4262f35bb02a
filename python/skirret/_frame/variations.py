"""`VariationsFor` and `RunGraphs`: the functions that take booked results."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Iterator, Mapping
from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._classes.base import TNamed
from skirret._common.errors import ArgumentTypeError, Error, UnknownKeyError
from skirret._common.public import Explaining, Public
from skirret._frame.booking import Booking
from skirret._frame.result import Result, compute
from skirret._frame.vector import Vector

T = TypeVar("T")
_NOMINAL = "nominal"


def VariationsFor(result: Result[T]) -> Variations[T]:
    """Books a result again for each variation that affects it. All are computed in one pass.

    >>> df = skirret.RDataFrame({"x": [1.0, 2.0]}).Vary("x", "ROOT::RVecD{x - 1, x + 1}", 2)
    >>> dict(ROOT.RDF.Experimental.VariationsFor(df.Sum("x")))
    {'nominal': 3.0, 'x:0': 1.0, 'x:1': 5.0}
    """
    if not isinstance(result, Result):
        raise ArgumentTypeError(f"VariationsFor takes a booked result, not {type(result).__name__}")
    if result._booking().snapshot is not None:
        raise Error("a Snapshot cannot be varied; its option fIncludeVariations writes them all")
    return Variations(result)


class _ExplainingMapping(Explaining, ABCMeta):
    """The metaclass of a class that is both a `Mapping` and `Public`."""


class Variations(Mapping[str, T], Public, metaclass=_ExplainingMapping):
    """A result's values under `"nominal"` and each `"name:tag"`, like ROOT's `RResultMap`.

    Asking for a value runs the event loop. As in ROOT, the nominal value is the very object that
    the result holds.

    >>> df = skirret.RDataFrame({"x": [1.0, 2.0]})
    >>> varied = df.Vary("x", "ROOT::RVecD{x / 2, x * 2}", ["down", "up"], "scale")
    >>> sums = ROOT.RDF.Experimental.VariationsFor(varied.Sum("x"))
    >>> sums.GetKeys(), sums["scale:up"]
    (['nominal', 'scale:down', 'scale:up'], 6.0)
    """

    def __init__(self, nominal: Result[T]) -> None:
        # The booking is fixed now, with the keys, so a cut flow gains no later filters.
        booking = nominal._booking()
        graph = nominal._loop.graph
        steps = (step for action in booking.actions for step in graph.variations_of(action))
        named = {f"{step.name}:{tag}": (step.name, tag) for step in steps for tag in step.tags}
        self._variations = dict(sorted(named.items()))
        self._nominal = nominal
        keys = list(self._variations)

        def by_key(*outcomes: Any) -> dict[str, Any]:
            return {key: outcomes[idx :: len(keys)] for idx, key in enumerate(keys)}

        varied = Booking(
            booking.actions, by_key, variations=list(self._variations.values()), fold=booking.fold
        )
        self._outcomes = nominal._loop.book(nominal._frame, lambda: varied)
        self._finish = booking.finish
        self._values = dict[str, T]()

    def GetKeys(self) -> Vector:
        """Returns `"nominal"` and then the sorted variations, without running the event loop."""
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
    """Computes results of several frames concurrently, and returns the number of event loops run.

    Local frames over the same files share one read where they can.

    >>> counts = [skirret.RDataFrame(size).Count() for size in (10, 20)]
    >>> ROOT.RDF.RunGraphs(counts)
    2
    >>> [count.GetValue() for count in counts]
    [10, 20]
    """
    listed = [
        result
        for item in results
        for result in ([item._outcomes, item._nominal] if isinstance(item, Variations) else [item])
    ]
    if invalid := [result for result in listed if not isinstance(result, Result)]:
        raise ArgumentTypeError(f"RunGraphs takes booked results, not {type(invalid[0]).__name__}")
    passes = 0
    # After an error, a frame's other results each take a pass of their own.
    while pending := {result._loop: result for result in listed if not result.IsReady()}:
        compute(pending.values())
        passes += len(pending)
    return passes
