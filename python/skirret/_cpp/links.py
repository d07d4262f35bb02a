"""Lets Python and C++ share a histogram, graph, efficiency or function. See `linked.hpp`.

Each side has a copy, and the two are *linked*: the state of one that has changed is sent over
before the other side runs.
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
    """Returns the linkable Python objects that have one of these names, by name."""
    objects = {name: directory.find_anywhere(name) or registry.registered(name) for name in names}
    return {name: item for name, item in objects.items() if issubclass(type(item), Linkable)}


def named_in(texts: Iterable[str]) -> dict[str, Linkable]:
    """Returns the linkable Python objects that string literals in some code name."""
    return named({name for text in texts for name in re.findall(r'"([^"\n]+)"', text)})


def links_of(interpreter: Interpreter) -> Links:
    """Returns an interpreter's links, which are created on first use."""
    interpreter.links = interpreter.links or Links(interpreter)
    return interpreter.links


class Links:
    """The Python side of all linked objects, each of which has a number."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._lock = threading.RLock()
        # A worker numbers its new links oddly and the client evenly, so that they never collide.
        self._numbers = itertools.count(interpreter.is_on_worker, 2)
        self._items: dict[int, Linkable] = {}
        self._numbers_by_id: dict[int, int] = {}
        # The signature of each object when the two sides were last in sync.
        self._signatures: dict[int, object] = {}

    def new_number(self) -> int:
        """Returns an unused link number."""
        return next(self._numbers)

    def linked(self, item: Linkable) -> list[Any]:
        """Links an object, and returns what C++'s `from_link` reads: number, changed, state."""
        with self._lock:
            number = self._numbers_by_id.get(id(item))
            number = self.new_number() if number is None else number
            is_changed = self._signatures.get(number) != _signature_of(item)
            self._note(number, item)
        return [number, is_changed, states.state_of(item)]

    def received(self, number: int, copy: Linkable) -> Linkable:
        """Returns the Python side of an object from C++. A negative `number` means no link."""
        with self._lock:
            if number >= 0 and number not in self._items:
                self._note(number, copy)
            return self._items.get(number, copy)

    def take_change(self, number: int, copy: Linkable) -> None:
        """Applies a change that C++ has reported to the linked Python object."""
        if (item := self._items.get(number)) is not None:
            states.take_over(item, copy)
            self._note(number, item)

    def send_changes(self) -> None:
        """Sends C++ the linked objects that Python has changed."""
        from skirret._cpp.calls import evaluate

        # `evaluate` re-enters this method, but by then the object is marked as sent.
        for number, item in [*self._items.items()]:
            if self._signatures[number] != _signature_of(item):
                evaluate("void($*)", item)

    def fetch_changes(self) -> None:
        """Has C++ report the linked objects that it has changed."""
        from skirret._cpp.calls import evaluate_unrecorded

        evaluate_unrecorded(self._interpreter, "skirret::detail::report_changed_links()")

    def _note(self, number: int, item: Linkable) -> None:
        self._items[number] = item
        self._numbers_by_id[id(item)] = number
        self._signatures[number] = _signature_of(item)


def _signature_of(item: Linkable) -> object:
    """Returns a value that changes whenever the object's state does."""
    # A histogram's pickle arguments hold all its bins, and are quicker to get than its state.
    if isinstance(item, TH1):
        item._bins.flush()
        return item._name, item._bins.__getnewargs__()
    return messages.encoded(states.state_of(item))
