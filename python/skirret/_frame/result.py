"""Lazy results, and computing those of several frames together."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, MissingNameError, require_integer
from skirret._common.public import Named, Public
from skirret._frame.booking import Booking
from skirret._frame.driver import run_all
from skirret._frame.run_results import PartialCallback
from skirret._write.destination import Target

if TYPE_CHECKING:
    from skirret._frame.loop import EventLoop

T = TypeVar("T")

# The most local files that `RunGraphs` writes at once. It decides which frames share a pass, and so
# how their sums are rounded, which must not depend on the number of threads.
_MAX_FILES_AT_ONCE = 12


def compute(results: Iterable[Result[Any]]) -> None:
    """Computes results of different frames, whose event loops run concurrently."""
    listed = list(results)
    loops = [result._loop for result in listed]
    shows_progress = any(loop.shows_progress for loop in loops)
    if len(listed) == 1:
        return run_all([partial(loops[0].compute, listed[0], None)], shows_progress)
    ids: dict[Hashable, int] = {}
    with ExitStack() as stack:
        # Locks are taken in a fixed order, so that threads with the same frames cannot deadlock.
        for loop in sorted(loops, key=id):
            stack.enter_context(loop._lock)
        for group in _writing_together(listed):
            starts = [
                partial(
                    result._loop.compute, result, ids.setdefault(result._loop.input_key(), len(ids))
                )
                for result in group
            ]
            run_all(starts, shows_progress)


def _writing_together(results: list[Result[Any]]) -> Iterator[list[Result[Any]]]:
    """Splits frames into consecutive groups that write few files, and none of them twice."""
    group: list[Result[Any]] = []
    files: set[Target] = set()
    num_open = 0
    for result in results:
        written = result._loop.written_files()
        if written & files or (written and num_open >= _MAX_FILES_AT_ONCE):
            yield group
            group = []
            files = set()
            num_open = 0
        group.append(result)
        files |= written
        num_open += 0 if result._loop.distribution else len(written)
    yield group


class Result(Public, Generic[T]):
    """A booked value that is computed when it is first needed, like ROOT's `RResultPtr`.

    It forwards the methods of its value, so `GetValue` can often be left out.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> histogram = df.Histo1D(("pt", "", 50, 0, 100), "Muon_pt")
    >>> histogram
    <Result: not computed yet>
    >>> histogram.GetEntries()
    26519.0
    """

    _for_operators = "; take its GetValue()"
    # Whether a notebook that shows it starts the run.
    _runs_to_be_shown = False
    # The name of the method that booked the result, for `SaveGraph`.
    _title = "Action"
    kOnce = 0

    def __init__(self, loop: EventLoop, frame: object, booking: Callable[[], Booking]) -> None:
        self._loop = loop
        # Keeps the frame's filters in the cut flow.
        self._frame = frame
        self._booking = booking
        # Empty until the value is computed, since None can be a value.
        self._value: list[T] = []
        self._watchers: list[PartialCallback] = []

    def IsReady(self) -> bool:
        """Returns whether the value has been computed. It never starts a run.

        >>> count = skirret.RDataFrame(10).Count()
        >>> count.IsReady(), count.GetValue(), count.IsReady()
        (False, 10, True)
        """
        return bool(self._value)

    def GetValue(self) -> T:
        """Returns the value. The first call computes all the frame's booked results in one pass.

        >>> skirret.RDataFrame(10).Count().GetValue()
        10
        """
        if not self._value:
            compute([self])
        return self._value[0]

    def GetPtr(self) -> T:
        """Returns the value, as `GetValue` does."""
        return self.GetValue()

    def OnPartialResult(self, everyNEvents: int, callback: Callable[[T], object]) -> Result[T]:
        """Registers a callback for the value so far, and returns this result.

        It is called after every `everyNEvents` entries of the data set, or on a cluster as tasks
        end. With `kOnce` it is called once, before the run.

        >>> count = skirret.RDataFrame(3000).Count().OnPartialResult(1000, print)
        >>> total = count.GetValue()
        1000
        2000
        3000
        """
        if not 0 <= (period := require_integer(everyNEvents, "everyNEvents")) < 2**64:
            raise Error(f"everyNEvents cannot be {period}")
        if not callable(callback):
            raise ArgumentTypeError(f"a callback is a function, not {type(callback).__name__}")
        if self._booking().snapshot:
            raise Error("a Snapshot has no partial results")
        self._watchers.append(PartialCallback(callback, period))
        return self

    def OnPartialResultSlot(
        self, everyNEvents: int, callback: Callable[[int, T], object]
    ) -> Result[T]:
        """Registers a callback like `OnPartialResult`, which takes a slot before the value.

        Unlike in ROOT, the slot is always 0, and the value covers all threads.
        """
        return self.OnPartialResult(everyNEvents, partial(callback, 0))

    def __getattr__(self, name: str) -> Any:
        # Notebooks and `copy` probe for private names, which must not start a run.
        is_shown = name == "_repr_html_" and (self.IsReady() or self._runs_to_be_shown)
        if name.startswith("_") and not is_shown and name != "_to_boost_histogram_":
            raise self._lack_of(name)
        value = self.GetValue()
        if not isinstance(value, Named) and not hasattr(value, name):
            raise MissingNameError(f"this result is a {type(value).__name__}, which has no {name}")
        return getattr(value, name)

    def __cast_cpp__(self: Result[Any]) -> Any:
        """Returns the object that a function of real ROOT receives for this result."""
        return self.GetValue().__cast_cpp__()

    def __iter__(self: Result[Any]) -> Iterator[Any]:
        yield from self._container()

    def __getitem__(self: Result[Any], key: object) -> Any:
        return self._container()[key]

    def _container(self) -> Any:
        if isinstance(value := self.GetValue(), int | float):
            raise ArgumentTypeError("this result is a number, and has no items")
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles or copies the value in place of the result."""
        return operator.getitem, ([self.GetValue()], 0)

    if not TYPE_CHECKING:
        # In an annotation, a script may put any of C++'s types in brackets.
        __class_getitem__ = classmethod(GenericAlias)

    def __repr__(self) -> str:
        return f"<Result: {self._value[0]!r}>" if self._value else "<Result: not computed yet>"
