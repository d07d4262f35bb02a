"""All that a script has told C++: its declarations, and the calls that may have changed variables.

A worker repeats that *history*, and so comes to have variables like the client's.
"""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from skirret._common import code_lock
from skirret._common.errors import Error, warn
from skirret._core import Type
from skirret._cpp import (
    classes,
    compiler,
    declarations,
    diagnostics,
    libraries,
    runtime,
    sharing,
    source,
    tokens,
)
from skirret._cpp.declarations import Declaration
from skirret._cpp.definitions import definitions, index_of
from skirret._cpp.names import RANDOM_ENGINES
from skirret._frame.loop import open_loops

if TYPE_CHECKING:
    from skirret._cpp.links import Links

# Beyond these, calls are no longer remembered for workers.
MOST_CALLS, MOST_BYTES = 10_000, 1 << 28


class Call(Protocol):
    def repeat(self, interpreter: Interpreter) -> None: ...


@dataclass
class Event:
    """One item of the history."""

    serial: int
    what: Declaration | Call
    # What Python has replied to its requests, each with the name of the request.
    replies: list[tuple[str, bytes]] = field(default_factory=list)
    # Whether it joins the history if it succeeds, and how many bytes its arguments take.
    is_kept: bool = True
    size: int = 0


class RefusedError(Error):
    """The compiler has refused some code."""


class Interpreter:
    def __init__(self) -> None:
        # Those that later code can see.
        self.declared: list[Declaration] = []
        # What those declare, macros included.
        self.names: set[str] = set()
        self.words: set[str] = set()
        self.include_paths: list[Path] = []
        # The names of those that are loaded, each with its content if that is to travel to workers.
        self.libraries: dict[str, bytes | None] = {}
        # The classes of the files that frames have read, by their keys.
        self.classes: dict[str, Type] = {}
        # The addresses that Python has been told, and may have written into code.
        self.told_addresses: set[int] = set()
        # Why workers cannot repeat the history, if so.
        self.obstacle: str | None = None
        # The event that is happening, and whether it is being repeated.
        self.event: Event | None = None
        self.is_repeating = False
        # While the function that `initialize` was given runs.
        self.is_initializing = False
        self.links: Links | None = None
        # On a worker: the client's histograms and the like that code may ask for by name.
        self.sent_objects: Mapping[str, object] | None = None
        self.addresses: dict[int, int] = {}
        # Python's objects that C++ may point at: those assigned to variables, and others.
        self.assigned: dict[str, object] = {}
        self.kept_alive: list[object] = []
        # What lends NumPy the memory of a list.
        self.views: weakref.WeakSet[Any] = weakref.WeakSet()
        self.loader = libraries.Loader()
        # Whatever other modules have compiled in this process, by keys of their own.
        self.compiled: dict[object, Any] = {}
        self._identity, self._client = os.urandom(16).hex(), (os.uname().nodename, os.getpid())
        self._history: list[Event] = []
        self._num_events = self._num_done = self._num_calls = self._num_bytes = 0
        # On a worker, how much of the history its generators have parted from. None elsewhere.
        self._num_seeded: int | None = None
        # Declarations that name a class which no file has brought yet.
        self._waiting: list[Declaration] = []
        self._catching_up = threading.RLock()
        _interpreters[self._identity] = self

    @property
    def is_on_worker(self) -> bool:
        return self._client[1] != os.getpid() or self._client[0] != os.uname().nodename

    @property
    def can_remember(self) -> bool:
        """Whether a call may still join the history."""
        return not (self.obstacle or self.is_on_worker)

    @property
    def has_history(self) -> bool:
        return bool(self._history or self.libraries)

    def declares(self, name: str) -> bool:
        if self._num_seeded is not None:
            self.catch_up()
        return name in self.names

    def options(self, declared: Sequence[Declaration], records: Iterable[Type] = ()) -> list[str]:
        """The compiler's, for a file with these declarations and classes of files."""
        stored = source.classes_of(declared, records)
        # The members of a file's objects are mostly private.
        is_prying = any(map(stored.is_declared, stored.records))
        return [f"-I{path}" for path in self.include_paths] + ["-fno-access-control"] * is_prying

    def declare(self, code: str, origin: str = "Declare") -> int:
        """Compiles code and runs its initialisers. Gives the value of a last statement."""
        with code_lock.turn():
            new = declarations.read(code, origin, self.declared, self.include_paths)
            if self.is_initializing and self._num_seeded is not None:
                self.catch_up()
                return self._declare_on_worker(new)
            earlier = (
                None if new.headers else next((it for it in self.declared if it.code == code), None)
            )
            # The same code again changes nothing, so that a notebook's cell can be run twice.
            if earlier and not new.macros and origin == "Declare":
                return 0
            new.may_shadow = origin == "ProcessLine" and not self.is_initializing
            if compiler.command() is None:
                return self._put_off(new)
            self.catch_up()
            try:
                return self._declare(new)
            except RefusedError:
                if earlier and not new.shadowing:
                    return 0
                raise

    def _declare(self, new: Declaration) -> int:
        while True:
            try:
                built = self._compiled(new)
                break
            except RefusedError as refusal:
                unknown = diagnostics.unknown_names(str(refusal)) & new.words
                if not (self._shadow(new, str(refusal)) or self._supply(new, unknown)):
                    raise
        with self.links_in_step(), self.happening(new) as event:
            event.is_kept = new.is_lasting or not self.is_initializing
            return self._start(new, built)

    def _shadow(self, new: Declaration, message: str) -> bool:
        """As at ROOT's prompt, a name that is defined again hides the earlier one."""
        repeated = diagnostics.redefined_name(message)
        if (
            not new.may_shadow
            or repeated in new.shadowing
            or repeated not in self.names & new.words
        ):
            return False
        new.shadowing.append(repeated)
        return True

    def _supply(self, new: Declaration, unknown: set[str]) -> bool:
        """Looks for a file's class, or as ROOT's prompt does a histogram, that has such a name."""
        from skirret._cpp.links import named

        if not unknown:
            return False
        found = named(unknown - new.histograms.keys()) if new.origin == "ProcessLine" else {}
        new.histograms |= {name: item.ClassName() for name, item in found.items()}
        records = [] if found or new.records else self.records_named(new.words)
        new.records += records
        self._waiting += [] if found or new.records else [new]
        return bool(found or records)

    def _declare_on_worker(self, new: Declaration) -> int:
        """Tasks use the client's declarations, so an initializer may only add statements."""
        unknown = new.texts.difference(*(each.texts for each in self.declared))
        if not unknown:
            return 0
        built = self._compiled(new) if new.origin == "ProcessLine" else None
        if built is None or new.index.declares:
            raise Error(
                f"on {os.uname().nodename}, the function given to initialize declares C++ that it"
                f" did not declare on the client: {min(unknown)[:200]}"
            )
        new.has_directives = False
        return self._start(new, built)

    def _put_off(self, new: Declaration) -> int:
        """Without a compiler, what the code seems to declare at least hides the built-in names."""
        warn("C++ is not checked or run, since there is no compiler")
        lexed = (tokens.tokenize(text) for text in new.originals.values())
        new.index = index_of(
            [it for each in lexed for it in definitions([t for t in each if t.kind != "directive"])]
        )
        self._num_events += 1
        self._history.append(Event(self._num_events, new))
        self._add(new)
        return 0

    def _compiled(self, new: Declaration) -> compiler.Object:
        before = self.declared[: new.number - 1]
        files, options = source.files_of(before, {}, new=new), [*self.options(before), "-w"]
        try:
            (built,) = libraries.in_parallel([partial(compiler.compiled, files, options)])
        except compiler.PreprocessorError as error:
            raise RefusedError(
                diagnostics.diagnose(str(error), texts_of([*before, new])).message
            ) from None
        if built.is_refused:
            exact = compiler.messages_on(files, options) if new.origin == "Declare" else ""
            raise RefusedError(
                diagnostics.diagnose(exact or built.messages, texts_of([*before, new])).message
            )
        new.index = built.declared
        new.symbols = [each.symbol for each in built.variables if each.is_shared]
        return built

    def _start(self, new: Declaration, built: compiler.Object) -> int:
        try:
            library = self.loader.load([built], self.words | new.words, is_on_trial=True)
        except runtime.CodeError as error:
            raise libraries.LoadError(f"{error} while {new.title} was set up") from None
        self.loader.accept(library)
        self._add(new)
        value = ctypes.c_longlong(0)
        if sharing.STATEMENTS in built.reach:
            runtime.run(libraries.address_of(library, sharing.STATEMENTS), ctypes.addressof(value))
        return value.value

    def _add(self, new: Declaration) -> None:
        if new.is_lasting and new.number > len(self.declared):
            self.declared.append(new)
            self.names.update(new.index.names, new.macros)
            self.words |= new.words

    def learn(self, types: Iterable[Type]) -> None:
        """Lets all C++ name the classes in these."""
        for ty in types:
            self.classes |= {classes.key_of(each): each for each in classes.records_in(ty)}

    def records_named(self, words: set[str]) -> list[Type]:
        """The classes of the frames' files that have one of these words as their names."""
        for graph in [loop.graph for loop in list(open_loops)]:
            tables = [graph.first_table(), *(table for _, table, _ in graph.friends())]
            self.learn(each for table in tables for each in table.classes_named(words))
        return self.undeclared_records(words, self.declared)

    def undeclared_records(self, words: set[str], declared: Sequence[Declaration]) -> list[Type]:
        """The known classes with such a name that need a generated struct."""
        stored = source.classes_of(declared, ())
        named = (ty for ty in self.classes.values() if classes.last_word(ty) in words)
        return [ty for ty in named if not stored.is_declared(ty)]

    def retry_waiting(self) -> None:
        """Declares what was refused for the lack of a class, if a frame has brought that since."""
        if not any(self.records_named(each.words) for each in self._waiting):
            return
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            each.renumber(len(self.declared) + 1)
            with code_lock.turn(), diagnostics.printing(RefusedError):
                self._declare(each)

    @contextmanager
    def happening(self, what: Declaration | Call) -> Iterator[Event]:
        """Notes what C++ asks meanwhile, and adds the event to the history."""
        outer, self.event = self.event, Event(0, what)
        event, num_declared = self.event, len(self.declared)
        try:
            yield event
        except BaseException:
            # A statement may fail after its declaration has taken effect.
            if len(self.declared) > num_declared:
                self.obstacle = "a statement of ProcessLine has failed"
                self._remember(event, 0)
            raise
        finally:
            self.event = outer
        if event.is_kept and not self.is_on_worker:
            self._remember(event, event.size + sum(len(reply) for _, reply in event.replies))

    def _remember(self, event: Event, size: int) -> None:
        self._num_done = self._num_events = event.serial = self._num_events + 1
        is_lasting = event.what in self.declared[-1:]
        self._num_calls += not is_lasting
        self._num_bytes += 0 if is_lasting else size
        if not self.obstacle and (self._num_calls > MOST_CALLS or self._num_bytes > MOST_BYTES):
            most = f"{MOST_CALLS:,} times, or with over {MOST_BYTES >> 20} MiB"
            self.obstacle = f"Python has called C++ over {most}"
            self._history = [each for each in self._history if each.what in self.declared]
        if is_lasting or not self.obstacle:
            self._history.append(event)

    def catch_up(self) -> None:
        """Repeats what this process has not done yet of the history."""
        for name, content in self.libraries.items():
            libraries.load_users(name, content)
        if self._num_done == self._num_events and self._num_seeded in (None, self._num_done):
            return
        with self._catching_up:
            if self.is_repeating:
                return
            self.is_repeating = True
            try:
                self._repeat()
                if self._num_seeded not in (None, self._num_done):
                    self._part_from_other_workers()
            finally:
                self.event, self.is_repeating = None, False

    def _repeat(self) -> None:
        for event in [each for each in self._history if each.serial > self._num_done]:
            self.event = Event(event.serial, event.what, [*event.replies])
            if isinstance(event.what, Declaration):
                self._start(event.what, self._compiled(event.what))
            else:
                event.what.repeat(self)
            self._num_done = event.serial
        self._num_done = self._num_events

    def serve(self) -> None:
        """On a worker, makes it the one that Python and C++ use."""
        global current
        if self.is_on_worker:
            current = self
            self._num_seeded = -1 if self._num_seeded is None else self._num_seeded

    def _part_from_other_workers(self) -> None:
        """All have repeated the same seeds. Ours notice that themselves, unlike the standard's."""
        from skirret._cpp.calls import evaluate_unrecorded

        runtime.become_worker(int.from_bytes(os.urandom(8), "little") | 1)
        names = (name for each in self.declared for name in each.variables().values())
        if any(RANDOM_ENGINES.fullmatch(word) for word in self.words):
            evaluate_unrecorded(
                self, f"({''.join(f'skirret::detail::reseed(::{name}), ' for name in names)}0)"
            )
        self._num_seeded = self._num_done

    @contextmanager
    def initializing(self) -> Iterator[None]:
        """Around the function that `initialize` was given. A worker takes its seeds as they are."""
        is_worker = self._num_seeded is not None and self._num_seeded >= 0
        self.is_initializing = True
        try:
            with runtime.seeding_alone() if is_worker else nullcontext():
                yield
        finally:
            self.is_initializing = False

    @contextmanager
    def links_in_step(self) -> Iterator[None]:
        """Around C++ that may use linked objects, so that each side sees the other's changes."""
        if self.links:
            self.links.send_changes()
        try:
            yield
        finally:
            if self.links:
                self.links.fetch_changes()

    def __reduce__(self) -> tuple[object, ...]:
        shared = ("include_paths", "libraries", "classes", "_client", "_history", "_num_events")
        return _arrived, (self._identity, {name: getattr(self, name) for name in shared})


def texts_of(declared: Iterable[Declaration]) -> dict[str, str]:
    """Users' code, by the titles that the compiler knows it by."""
    return {
        title: each.originals.get(title, "")
        for each in declared
        for title in (*each.originals, f"the end of {each.title}")
    }


def _arrived(identity: str, fields: dict[str, Any]) -> Interpreter:
    """The interpreter that stands for a client's in this process."""
    if (interpreter := _interpreters.get(identity)) is None:
        interpreter = _interpreters[identity] = Interpreter()
        interpreter._client = fields["_client"]
    if interpreter.is_on_worker and fields["_num_events"] >= interpreter._num_events:
        vars(interpreter).update(fields)
    return interpreter


_interpreters: dict[str, Interpreter] = {}
current = Interpreter()
