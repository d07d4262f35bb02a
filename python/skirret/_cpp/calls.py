"""Evaluates C++ for Python, and remembers for workers the calls that may have changed something."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from skirret._classes.base import TObject
from skirret._common import code_lock
from skirret._common.errors import ArgumentTypeError, Error
from skirret._common.trials import Untriable, is_in_trial
from skirret._cpp import interpreter, messages, requests, runtime
from skirret._cpp.arguments import Kind, Memory, argument_of
from skirret._cpp.interpreter import Interpreter
from skirret._cpp.messages import Address
from skirret._cpp.thunks import Thunk, thunk_of


@dataclass
class _Copy:
    """A buffer's numbers as they were before a call."""

    numbers: bytes
    letter: str


@dataclass
class Invocation:
    """A call in the history."""

    pattern: str
    kinds: tuple[Kind, ...]
    contents: list[Any]
    # Those of the objects that it has given on the client.
    addresses: list[int] = field(default_factory=list)

    def run(self, thunk: Thunk, contents: list[Any], convert: messages.Convert) -> Any:
        def noting(letter: str, fields: Any) -> object:
            self.addresses += fields[1:4:2] if letter == "o" else ()
            return convert(letter, fields)

        with requests.holding_handles():
            reply = runtime.exchange(thunk.address, messages.encoded(contents))
            return messages.decoded(reply, noting)

    def repeat(self, own: Interpreter) -> None:
        def moved(content: Any) -> Any:
            if isinstance(content, Address):
                return Address(own.addresses.get(content.value, content.value))
            if isinstance(content, _Copy):
                # C++ may go on using the memory.
                own.kept_alive.append(numbers := bytearray(content.numbers))
                return Memory(memoryview(numbers).cast(content.letter))  # type: ignore[call-overload]
            return [*map(moved, content)] if type(content) in (list, tuple) else content

        again = Invocation(self.pattern, self.kinds, [])
        again.run(thunk_of(own, self.pattern, self.kinds), moved(self.contents), lambda *_: None)
        own.addresses.update(zip(self.addresses, again.addresses, strict=False))


def evaluate(pattern: str, *values: Any, only_reads: bool = False) -> Any:
    """The value of an expression, in which `$0` is the first of the `values`, and `$*` the rest.

    If it `only_reads`, workers need it only for the objects that it gives.
    """
    from skirret._cpp.proxies import value_of

    own = interpreter.current
    own.catch_up()
    _refuse_in_trial(any(isinstance(each, TObject) for each in values))
    with code_lock.turn():
        arguments = [*map(argument_of, values)]
        contents = [each.content for each in arguments]
        call = Invocation(pattern, tuple(each.kind for each in arguments), [])
        thunk = thunk_of(own, pattern, call.kinds)
        _check_ranges(thunk, contents)
        has_effects = thunk.has_state or any(map(_holds_address, contents))
        _refuse_in_trial(has_effects and not only_reads)
        is_recorded = (has_effects or not only_reads) and not code_lock.is_in_run()
        with (
            _recording(own, call, contents, has_effects, only_reads)
            if is_recorded
            else nullcontext()
        ):
            return call.run(thunk, contents, partial(value_of, sources=values))


def evaluate_unrecorded(own: Interpreter, pattern: str) -> Any:
    """For what concerns this process alone, and gives plain values."""
    return Invocation(pattern, (), []).run(thunk_of(own, pattern, ()), [], lambda *_: None)


@contextmanager
def _recording(
    own: Interpreter, call: Invocation, contents: list[Any], has_effects: bool, only_reads: bool
) -> Iterator[None]:
    """Adds a call to the history if it may have changed something, or has given an object."""

    def lasting() -> list[Any]:
        return [
            _Copy(each.view.tobytes(), each.view.format[-1]) if isinstance(each, Memory) else each
            for each in contents
        ]

    with own.links_in_step() if has_effects else nullcontext(), own.happening(call) as event:
        may_change = has_effects and not only_reads
        call.contents = lasting() if may_change and own.can_remember else []
        yield
        event.is_kept = own.can_remember and (may_change or bool(call.addresses))
        if event.is_kept:
            call.contents = call.contents or lasting()
            event.size = sum(map(_size_of, call.contents))


def _size_of(content: Any) -> int:
    if isinstance(content, _Copy):
        return len(content.numbers)
    if isinstance(content, list | tuple):
        return sum(map(_size_of, content))
    return 8 * len(content) if isinstance(content, array | str) else 8


def _holds_address(content: object) -> bool:
    first = content[0] if isinstance(content, list) and content else content
    return isinstance(first, Address)


def _check_ranges(thunk: Thunk, contents: Sequence[object]) -> None:
    """As in PyROOT, no number loses its fraction, its sign or its high bits in silence."""
    for idx, ty in thunk.narrowed.items():
        value = contents[idx]
        if ty.is_integer and isinstance(value, float):
            raise ArgumentTypeError(f"C++ takes an integer, and not {value}")
        if ty.is_integer and isinstance(value, int) and not ty.limits[0] <= value <= ty.limits[1]:
            raise Error(f"{value} does not fit the {ty.inside} that C++ takes")


def _refuse_in_trial(has_effects: bool) -> None:
    if has_effects and is_in_trial():
        raise Untriable("it calls C++ that has state", takes_events=True)
