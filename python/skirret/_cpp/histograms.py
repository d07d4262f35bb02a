"""Lets Python and C++ hold the same histogram. `histograms.hpp` has the other side.

Each has a copy, and the two are *linked*: one that has changed is sent over before the other side
runs. What crosses is a list that is called the histogram's *state*.
"""

from __future__ import annotations

import itertools
import math
import re
import threading
from array import array
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from skirret._histogram import Histogram, directories, stored_histogram
from skirret._histogram.axis import Axis

if TYPE_CHECKING:
    from skirret._cpp.interpreter import Interpreter

_NUM_STATISTICS = 11


def state_of(histogram: Histogram) -> list[Any]:
    contents, squares = histogram._contents, histogram._squares
    if histogram._is_profile:
        cells = range(len(contents))
        contents = array("d", map(histogram._content, cells))
        squares = array("d", (histogram._error(cell) ** 2 for cell in cells))
    axes = [
        [
            array("d", axis._edges()),
            not axis._uneven_edges,
            array("d", [axis._shown.start, axis._shown.stop - 1] * axis._is_zoomed),
            axis._can_extend,
        ]
        for axis in histogram._axes
    ]
    statistics = array(
        "d", [*histogram._kept_statistics(), *[0.0] * _NUM_STATISTICS][:_NUM_STATISTICS]
    )
    options = histogram._options
    extremes = array(
        "d", (math.nan if each is None else each for each in (options.minimum, options.maximum))
    )
    head = [histogram._name, histogram._title, axes]
    return [
        *head,
        contents[:],
        squares[:],
        histogram._entries,
        statistics,
        histogram._is_profile,
        extremes,
    ]


def from_state(state: list[Any]) -> Histogram:
    """A profile comes back as the histogram of its means."""
    name, title, axes, contents, squares, entries, statistics, _, extremes = state
    sums = dict.fromkeys(("weights", "squared_weights"), 0.0) | {
        "moments": [[0.0, 0.0] for _ in axes]
    }
    minimum, maximum = (None if math.isnan(each) else each for each in extremes)
    fields = {
        "name": name,
        "title": title,
        "axes": [
            (
                len(edges) - 1,
                edges[0],
                edges[-1],
                "",
                () if is_even else [*edges],
                (),
                (*map(int, zoom),) or None,
                can_extend,
            )
            for edges, is_even, zoom, can_extend in axes
        ],
        "contents_title": "",
        "entries": entries,
        "contents": contents.tobytes(),
        "squares": squares.tobytes(),
        "profile": None,
        "options": {"minimum": minimum, "maximum": maximum},
    }
    histogram = stored_histogram(fields | sums)
    histogram._put_statistics([*statistics[: 5 + 2 * len(axes)]])
    return histogram


def named(names: Iterable[str]) -> dict[str, Histogram]:
    """Those of Python's histograms that have one of the names."""
    return {
        name: found for name in names if isinstance(found := directories.named(name), Histogram)
    }


def named_in(texts: Iterable[str]) -> dict[str, Histogram]:
    """Those whose names are strings in some code."""
    return named({name for text in texts for name in re.findall(r'"([^"\n]+)"', text)})


def links_of(interpreter: Interpreter) -> Links:
    interpreter.links = interpreter.links or Links(interpreter)
    return interpreter.links


class Links:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._lock = interpreter, threading.RLock()
        # A worker's own links are odd, so that they never meet those of the client's history.
        self._numbers = itertools.count(interpreter.is_on_worker, 2)
        self._histograms: dict[int, Histogram] = {}
        self._numbers_by_id: dict[int, int] = {}
        # What each was like when the two sides were last the same.
        self._marks: dict[int, object] = {}

    def new_number(self) -> int:
        return next(self._numbers)

    def linked(self, histogram: Histogram) -> list[Any]:
        """What C++ reads as a `LinkedHistogram`."""
        with self._lock:
            number = self._numbers_by_id.get(id(histogram))
            number = self.new_number() if number is None else number
            is_changed = self._marks.get(number) != _mark_of(histogram)
            self._note(number, histogram)
        return [number, f"TH{histogram.GetDimension()}D", is_changed, state_of(histogram)]

    def received(self, number: int, copy: Histogram) -> Histogram:
        """Python's side of a histogram that C++ has sent. One without a number is not linked."""
        with self._lock:
            if number >= 0 and number not in self._histograms:
                self._note(number, copy)
            return self._histograms.get(number, copy)

    def take_change(self, number: int, copy: Histogram) -> None:
        if (histogram := self._histograms.get(number)) is None:
            return
        for idx, (own, new) in enumerate(zip(histogram._axes, copy._axes, strict=False)):
            if not Axis._has_bins_of(own, new):
                new.SetTitle(own.GetTitle())
                histogram._axes[idx] = new
        histogram._contents, histogram._squares, histogram._entries = (
            copy._contents,
            copy._squares,
            copy._entries,
        )
        histogram._options.minimum, histogram._options.maximum = (
            copy._options.minimum,
            copy._options.maximum,
        )
        histogram._put_statistics(copy._kept_statistics())
        self._note(number, histogram)

    def send_changes(self) -> None:
        from skirret._cpp.calls import evaluate

        # Each call comes back here, and then finds its histogram sent already.
        for number, histogram in [*self._histograms.items()]:
            if self._marks[number] != _mark_of(histogram):
                evaluate("void($*)", histogram)

    def fetch_changes(self) -> None:
        from skirret._cpp.calls import evaluate_unrecorded

        evaluate_unrecorded(self._interpreter, "skirret::detail::report_changed_histograms()")

    def _note(self, number: int, histogram: Histogram) -> None:
        self._histograms[number], self._numbers_by_id[id(histogram)] = histogram, number
        self._marks[number] = _mark_of(histogram)


def _mark_of(histogram: Histogram) -> object:
    """Differs whenever the state does, and is quicker to get."""
    sums = [each.tobytes() for each in histogram._sums()]
    numbers = (histogram._entries, histogram._kept_statistics(), vars(histogram._options))
    return sums, repr(numbers), histogram._name, [axis._fields()[:3] for axis in histogram._axes]
