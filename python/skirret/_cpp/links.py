"""Lets Python and C++ share a histogram, graph, efficiency or function. See `linked.hpp`.

Each has a copy, and the two are *linked*: the state of one that has changed is sent over before the
other side runs.
"""

from __future__ import annotations

import itertools
import re
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from skirret._classes import directory
from skirret._cpp import messages, states
from skirret._cpp.states import Linkable
from skirret._fit import registry
from skirret._histogram import TH1

if TYPE_CHECKING:
    from skirret._cpp.interpreter import Interpreter


def named(names: Iterable[str]) -> dict[str, Linkable]:
    """Those of Python's objects that have one of the names."""
    found = {name: directory.find_anywhere(name) or registry.made_by_script(name) for name in names}
    return {name: item for name, item in found.items() if issubclass(type(item), Linkable)}


def named_in(texts: Iterable[str]) -> dict[str, Linkable]:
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
        self._items: dict[int, Linkable] = {}
        self._numbers_by_id: dict[int, int] = {}
        # What each was like when the two sides were last the same.
        self._marks: dict[int, object] = {}

    def new_number(self) -> int:
        return next(self._numbers)

    def linked(self, item: Linkable) -> list[Any]:
        """What C++ reads as a `Link`."""
        with self._lock:
            number = self._numbers_by_id.get(id(item))
            number = self.new_number() if number is None else number
            is_changed = self._marks.get(number) != _mark_of(item)
            self._note(number, item)
        return [number, is_changed, states.state_of(item)]

    def received(self, number: int, copy: Linkable) -> Linkable:
        """Python's side of an object that C++ has sent. One without a number is not linked."""
        with self._lock:
            if number >= 0 and number not in self._items:
                self._note(number, copy)
            return self._items.get(number, copy)

    def take_change(self, number: int, copy: Linkable) -> None:
        if (item := self._items.get(number)) is not None:
            states.take_over(item, copy)
            self._note(number, item)

    def send_changes(self) -> None:
        from skirret._cpp.calls import evaluate

        # Each call comes back here, and then finds its object sent already.
        for number, item in [*self._items.items()]:
            if self._marks[number] != _mark_of(item):
                evaluate("void($*)", item)

    def fetch_changes(self) -> None:
        from skirret._cpp.calls import evaluate_unrecorded

        evaluate_unrecorded(self._interpreter, "skirret::detail::report_changed_links()")

    def _note(self, number: int, item: Linkable) -> None:
        self._items[number], self._numbers_by_id[id(item)] = item, number
        self._marks[number] = _mark_of(item)


def _mark_of(item: Linkable) -> object:
    """Differs whenever the state does. That of a histogram is quicker to get."""
    if isinstance(item, TH1):
        item._bins.flush()
        return item._name, item._bins.__getnewargs__()
    return messages.encoded(states.state_of(item))
