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
from skirret._frame.booked import Watcher
from skirret._frame.recipe import Recipe
from skirret._frame.waiting import finish
from skirret._write.destination import Target

if TYPE_CHECKING:
    from skirret._frame.loop import EventLoop

T = TypeVar("T")

# That `RunGraphs` writes here. It decides which frames share a pass, and so how their sums are
# rounded, which must not depend on the number of threads.
_MOST_FILES_AT_ONCE = 12


def compute(results: Iterable[Result[Any]]) -> None:
    """They are of different frames, which run at the same time."""
    listed = list(results)
    loops = [result._loop for result in listed]
    shows_progress = any(loop.shows_progress for loop in loops)
    if len(listed) == 1:
        return finish([partial(loops[0].compute, listed[0], None)], shows_progress)
    ids: dict[Hashable, int] = {}
    with ExitStack() as stack:
        # In one order, so that threads with the same frames do not wait for each other for ever.
        for loop in sorted(loops, key=id):
            stack.enter_context(loop._lock)
        for group in _writing_together(listed):
            starts = [
                partial(each._loop.compute, each, ids.setdefault(each._loop.input_key(), len(ids)))
                for each in group
            ]
            finish(starts, shows_progress)


def _writing_together(results: list[Result[Any]]) -> Iterator[list[Result[Any]]]:
    """Groups frames in their order. In a group, few files are written, and none by two frames."""
    group: list[Result[Any]] = []
    files: set[Target] = set()
    num_open = 0
    for result in results:
        own = result._loop.written_files()
        if own & files or (own and num_open >= _MOST_FILES_AT_ONCE):
            yield group
            group, files, num_open = [], set(), 0
        group.append(result)
        files |= own
        num_open += 0 if result._loop.distribution else len(own)
    yield group


class Result(Public, Generic[T]):
    """A value that is computed when it is first needed. It forwards the value's own methods."""

    _for_operators = "; take its GetValue()"
    # Whether a notebook that shows it starts the run.
    _runs_to_be_shown = False
    # The method that booked it.
    _title = "Action"
    kOnce = 0

    def __init__(self, loop: EventLoop, frame: object, recipe: Callable[[], Recipe]) -> None:
        self._loop = loop
        # Keeps the frame's filters in the cut flow.
        self._frame = frame
        self._recipe = recipe
        self._value: list[T] = []
        self._watchers: list[Watcher] = []

    def IsReady(self) -> bool:
        return bool(self._value)

    def GetValue(self) -> T:
        """The value. If it is not there yet, this computes every booked result in one pass."""
        if not self._value:
            compute([self])
        return self._value[0]

    def GetPtr(self) -> T:
        return self.GetValue()

    def OnPartialResult(self, everyNEvents: int, callback: Callable[[T], object]) -> Result[T]:
        """Call a function with the value so far, after every so many entries of the data set.

        With `kOnce` it is called before the run.
        """
        if not 0 <= (period := require_integer(everyNEvents, "everyNEvents")) < 2**64:
            raise Error(f"everyNEvents cannot be {period}")
        if not callable(callback):
            raise ArgumentTypeError(f"a callback is a function, not {type(callback).__name__}")
        if self._recipe().snapshot:
            raise Error("a Snapshot has no partial results")
        self._watchers.append(Watcher(callback, period))
        return self

    def OnPartialResultSlot(
        self, everyNEvents: int, callback: Callable[[int, T], object]
    ) -> Result[T]:
        """The same, with a slot before the value. That is 0, and the value covers all threads."""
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
        """What a function of real ROOT's gets for it."""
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
        """A pickle, or a copy, is that of the value."""
        return operator.getitem, ([self.GetValue()], 0)

    if not TYPE_CHECKING:
        # In an annotation, a script may put any of C++'s types in brackets.
        __class_getitem__ = classmethod(GenericAlias)

    def __repr__(self) -> str:
        return f"<Result: {self._value[0]!r}>" if self._value else "<Result: not computed yet>"
