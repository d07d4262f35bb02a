"""Evaluates C++ expressions for Python, and records those with side effects for workers."""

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
    """A copy of a buffer's numbers, taken before a call so that a worker can replay it."""

    numbers: bytes
    # The buffer's format character.
    letter: str


@dataclass
class Invocation:
    """One call of C++ from Python, which a worker can replay."""

    pattern: str
    kinds: tuple[Kind, ...]
    contents: list[Any]
    # The addresses of the objects that the call returned on the client.
    addresses: list[int] = field(default_factory=list)

    def run(self, thunk: Thunk, contents: list[Any], convert: messages.Convert) -> Any:
        """Calls the thunk with `contents`, and returns its decoded result."""

        def note_addresses(letter: str, fields: Any) -> object:
            # An object has two addresses: as its declared type, and as its actual one.
            self.addresses += fields[1:4:2] if letter == "o" else ()
            return convert(letter, fields)

        with requests.holding_handles():
            reply = runtime.exchange(thunk.address, messages.encoded(contents))
            return messages.decoded(reply, note_addresses)

    def repeat(self, session: Interpreter) -> None:
        """Replays the call on a worker, and maps the client's addresses to the worker's."""

        def localised(content: Any) -> Any:
            if isinstance(content, Address):
                return Address(session.addresses.get(content.value, content.value))
            if isinstance(content, _Copy):
                # C++ may go on using the memory.
                session.kept_alive.append(numbers := bytearray(content.numbers))
                return Memory(memoryview(numbers).cast(content.letter))  # type: ignore[call-overload]
            return [*map(localised, content)] if type(content) in (list, tuple) else content

        replay = Invocation(self.pattern, self.kinds, [])
        replay.run(
            thunk_of(session, self.pattern, self.kinds), localised(self.contents), lambda *_: None
        )
        session.addresses.update(zip(self.addresses, replay.addresses, strict=False))


def evaluate(pattern: str, *values: Any, only_reads: bool = False) -> Any:
    """Returns the value of a C++ expression. `$0` is the first of `values`, and `$*` the rest.

    A call that `only_reads` is recorded for workers only if it returns an object.
    """
    from skirret._cpp.proxies import value_of

    session = interpreter.current
    session.catch_up()
    _refuse_in_trial(any(isinstance(value, TObject) for value in values))
    with code_lock.turn():
        arguments = [*map(argument_of, values)]
        contents = [argument.content for argument in arguments]
        call = Invocation(pattern, tuple(argument.kind for argument in arguments), [])
        thunk = thunk_of(session, pattern, call.kinds)
        _check_ranges(thunk, contents)
        has_effects = thunk.has_state or any(map(_holds_address, contents))
        _refuse_in_trial(has_effects and not only_reads)
        is_recorded = (has_effects or not only_reads) and not code_lock.is_in_run()
        with (
            _recording(session, call, contents, has_effects, only_reads)
            if is_recorded
            else nullcontext()
        ):
            return call.run(thunk, contents, partial(value_of, sources=values))


def evaluate_unrecorded(session: Interpreter, pattern: str) -> Any:
    """Evaluates an expression that workers must not replay. Its result must be a plain value."""
    return Invocation(pattern, (), []).run(thunk_of(session, pattern, ()), [], lambda *_: None)


@contextmanager
def _recording(
    session: Interpreter, call: Invocation, contents: list[Any], has_effects: bool, only_reads: bool
) -> Iterator[None]:
    """Adds a call to the history if it may have changed something, or has returned an object."""

    def copied_contents() -> list[Any]:
        return [
            _Copy(content.view.tobytes(), content.view.format[-1])
            if isinstance(content, Memory)
            else content
            for content in contents
        ]

    with session.syncing_links() if has_effects else nullcontext(), session.recording(call) as item:
        may_change = has_effects and not only_reads
        call.contents = copied_contents() if may_change and session.can_remember else []
        yield
        item.is_kept = session.can_remember and (may_change or bool(call.addresses))
        if item.is_kept:
            call.contents = call.contents or copied_contents()
            item.size = sum(map(_size_of, call.contents))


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
    """Refuses, as PyROOT does, a number that would lose its fraction, its sign or its high bits."""
    for idx, ty in thunk.narrowed.items():
        value = contents[idx]
        if ty.is_integer and isinstance(value, float):
            raise ArgumentTypeError(f"C++ takes an integer, and not {value}")
        if ty.is_integer and isinstance(value, int) and not ty.limits[0] <= value <= ty.limits[1]:
            raise Error(f"{value} does not fit the {ty.inside} that C++ takes")


def _refuse_in_trial(has_effects: bool) -> None:
    if has_effects and is_in_trial():
        raise Untriable("it calls C++ that has state", takes_events=True)
