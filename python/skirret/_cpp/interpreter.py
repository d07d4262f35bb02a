"""Holds a script's C++: its declarations, and the calls that may have changed variables.

Together they are the *history*. A worker replays it, so that its variables match the client's.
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
from skirret._cpp.definitions import Definition, definitions, index_of
from skirret._cpp.names import RANDOM_ENGINES
from skirret._frame.loop import open_loops

if TYPE_CHECKING:
    from skirret._cpp.links import Links

# The limits of the history. Beyond them, calls are no longer recorded for workers.
MAX_CALLS = 10_000
MAX_BYTES = 1 << 28


class Call(Protocol):
    """A recorded call, which a worker replays with `repeat`."""

    def repeat(self, interpreter: Interpreter) -> None: ...


@dataclass
class HistoryItem:
    """One item of the history: a declaration or a call."""

    serial: int
    operation: Declaration | Call
    # Python's replies to the requests that C++ made meanwhile, each with the request's name.
    replies: list[tuple[str, bytes]] = field(default_factory=list)
    # Whether it joins the history if it succeeds.
    is_kept: bool = True
    # The size of its arguments, in bytes.
    size: int = 0


class RefusedError(Error):
    """The compiler has refused some code."""


class Interpreter:
    """The C++ state of one client process. Workers get a pickled copy, and replay its history."""

    def __init__(self) -> None:
        # The declarations that later code can see.
        self.declared: list[Declaration] = []
        # The names that they declare, macros included.
        self.names: set[str] = set()
        # Every identifier in their code.
        self.words: set[str] = set()
        self.include_paths: list[Path] = []
        # The user's loaded libraries by name, with the content of those that are sent to workers.
        self.libraries: dict[str, bytes | None] = {}
        # The classes of the files that frames have read, by `classes.key_of`.
        self.classes: dict[str, Type] = {}
        # The addresses that `addressof` has returned, which Python may have pasted into code.
        self.told_addresses: set[int] = set()
        # Why workers cannot replay the history. None if they can.
        self.obstacle: str | None = None
        # The history item that is being recorded or replayed.
        self.current_item: HistoryItem | None = None
        self.is_repeating = False
        # True while the function that was passed to `initialize` runs.
        self.is_initializing = False
        self.links: Links | None = None
        # On a worker: the client's histograms and the like that code may ask for by name.
        self.sent_objects: Mapping[str, object] | None = None
        # On a worker: the local address of each object, by its address on the client.
        self.addresses: dict[int, int] = {}
        # Python objects that C++ may point at: those assigned to variables, by name, and others.
        self.assigned: dict[str, object] = {}
        self.kept_alive: list[object] = []
        # The live NumPy views of C++ lists.
        self.views: weakref.WeakSet[Any] = weakref.WeakSet()
        self.loader = libraries.Loader()
        # A memo of thunks and name lookups, under keys that their modules choose.
        self.compiled: dict[object, Any] = {}
        self._identity = os.urandom(16).hex()
        self._client = (os.uname().nodename, os.getpid())
        self._history: list[HistoryItem] = []
        self._num_items = self._num_done = self._num_calls = self._num_bytes = 0
        # On a worker: `_num_done` when its generators were last reseeded, or -1. Elsewhere None.
        self._num_seeded: int | None = None
        # Declarations that failed on an unknown name, which a later file's class may supply.
        self._waiting: list[Declaration] = []
        self._catching_up = threading.RLock()
        _interpreters[self._identity] = self

    @property
    def is_on_worker(self) -> bool:
        """Whether this is another process than the client's."""
        return self._client[1] != os.getpid() or self._client[0] != os.uname().nodename

    @property
    def can_remember(self) -> bool:
        """Whether a call may still join the history."""
        return not (self.obstacle or self.is_on_worker)

    @property
    def has_history(self) -> bool:
        return bool(self._history or self.libraries)

    def declares(self, name: str) -> bool:
        """Whether user code has declared `name`."""
        if self._num_seeded is not None:
            self.catch_up()
        return name in self.names

    def options(self, declared: Sequence[Declaration], records: Iterable[Type] = ()) -> list[str]:
        """Returns the compiler options for a file with these declarations and stored classes."""
        file_classes = source.classes_of(declared, records)
        # The members of a file's objects are mostly private.
        needs_private_access = any(map(file_classes.is_declared, file_classes.records))
        return [f"-I{path}" for path in self.include_paths] + [
            "-fno-access-control"
        ] * needs_private_access

    def declare(self, code: str, origin: str = "Declare") -> int:
        """Compiles code and runs its initialisers. Returns the value of a final statement, or 0."""
        with code_lock.turn():
            new = declarations.read(code, origin, self.declared, self.include_paths)
            if self.is_initializing and self._num_seeded is not None:
                self.catch_up()
                return self._declare_on_worker(new)
            earlier = (
                None
                if new.headers
                else next((old for old in self.declared if old.code == code), None)
            )
            # The same code again changes nothing, so that a notebook's cell can be run twice.
            if earlier and not new.macros and origin == "Declare":
                return 0
            new.may_shadow = origin == "ProcessLine" and not self.is_initializing
            if compiler.command() is None:
                return self._defer(new)
            self.catch_up()
            try:
                return self._declare(new)
            except RefusedError:
                if earlier and not new.shadowing:
                    return 0
                raise

    def _declare(self, new: Declaration) -> int:
        """Compiles and starts a declaration, retrying for as long as its errors can be resolved."""
        while True:
            try:
                built = self._compiled(new)
                break
            except RefusedError as refusal:
                unknown = diagnostics.unknown_names(str(refusal)) & new.words
                if not (self._shadow(new, str(refusal)) or self._resolve_unknown(new, unknown)):
                    raise
        with self.syncing_links(), self.recording(new) as item:
            item.is_kept = new.is_visible or not self.is_initializing
            return self._start(new, built)

    def _shadow(self, new: Declaration, message: str) -> bool:
        """Lets a redefined name hide the earlier one, as at ROOT's prompt. True if it has."""
        repeated = diagnostics.redefined_name(message)
        if (
            not new.may_shadow
            or repeated in new.shadowing
            or repeated not in self.names & new.words
        ):
            return False
        new.shadowing.append(repeated)
        return True

    def _resolve_unknown(self, new: Declaration, unknown: set[str]) -> bool:
        """Resolves unknown names to stored classes or, as at ROOT's prompt, to Python's histograms.

        Returns whether it found any. If not, the declaration waits for `retry_waiting`.
        """
        from skirret._cpp.links import named

        if not unknown:
            return False
        objects = named(unknown - new.histograms.keys()) if new.origin == "ProcessLine" else {}
        new.histograms |= {name: item.ClassName() for name, item in objects.items()}
        records = [] if objects or new.records else self.records_named(new.words)
        new.records += records
        if not (objects or new.records):
            self._waiting.append(new)
        return bool(objects or records)

    def _declare_on_worker(self, new: Declaration) -> int:
        """Runs an initializer's C++ on a worker, where it may add only statements."""
        unknown = new.texts.difference(*(old.texts for old in self.declared))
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

    def _defer(self, new: Declaration) -> int:
        """Records a declaration without compiling it. Its names still hide the built-in ones."""
        warn("C++ is not checked or run, since there is no compiler")
        parsed: list[Definition] = []
        for text in new.originals.values():
            code = [token for token in tokens.tokenize(text) if token.kind != "directive"]
            parsed += definitions(code)
        new.index = index_of(parsed)
        self._num_items += 1
        self._history.append(HistoryItem(self._num_items, new))
        self._add(new)
        return 0

    def _compiled(self, new: Declaration) -> compiler.Object:
        before = self.declared[: new.number - 1]
        files = source.files_of(before, {}, new=new)
        options = [*self.options(before), "-w"]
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
        new.symbols = [variable.symbol for variable in built.variables if variable.is_shared]
        return built

    def _start(self, new: Declaration, built: compiler.Object) -> int:
        """Loads a declaration's library, and runs its initialisers and statements."""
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
        if new.is_visible and new.number > len(self.declared):
            self.declared.append(new)
            self.names.update(new.index.names, new.macros)
            self.words |= new.words

    def register_classes(self, types: Iterable[Type]) -> None:
        """Registers the classes in `types`, so that all C++ can name them."""
        for ty in types:
            self.classes |= {classes.key_of(record): record for record in classes.records_in(ty)}

    def records_named(self, words: set[str]) -> list[Type]:
        """Returns the classes of open frames that `words` names and the user has not declared."""
        for graph in [loop.graph for loop in list(open_loops)]:
            tables = [graph.first_table(), *(friend.table for friend in graph.friends())]
            self.register_classes(ty for table in tables for ty in table.classes_named(words))
        return self.undeclared_records(words, self.declared)

    def undeclared_records(self, words: set[str], declared: Sequence[Declaration]) -> list[Type]:
        """Returns the registered classes that `words` names, and that need a generated struct."""
        file_classes = source.classes_of(declared, ())
        named = (ty for ty in self.classes.values() if classes.last_word(ty) in words)
        return [ty for ty in named if not file_classes.is_declared(ty)]

    def retry_waiting(self) -> None:
        """Retries the declarations that lacked a class, if a file has supplied one since."""
        if not any(self.records_named(declaration.words) for declaration in self._waiting):
            return
        waiting, self._waiting = self._waiting, []
        for declaration in waiting:
            declaration.renumber(len(self.declared) + 1)
            with code_lock.turn(), diagnostics.printing(RefusedError):
                self._declare(declaration)

    @contextmanager
    def recording(self, operation: Declaration | Call) -> Iterator[HistoryItem]:
        """Records an operation in the history, with Python's replies to its requests."""
        outer = self.current_item
        item = self.current_item = HistoryItem(0, operation)
        num_declared = len(self.declared)
        try:
            yield item
        except BaseException:
            # A statement may fail after its declaration has taken effect.
            if len(self.declared) > num_declared:
                self.obstacle = "a statement of ProcessLine has failed"
                self._remember(item, 0)
            raise
        finally:
            self.current_item = outer
        if item.is_kept and not self.is_on_worker:
            self._remember(item, item.size + sum(len(reply) for _, reply in item.replies))

    def _remember(self, item: HistoryItem, size: int) -> None:
        self._num_done = self._num_items = item.serial = self._num_items + 1
        is_declaration = item.operation in self.declared[-1:]
        self._num_calls += not is_declaration
        self._num_bytes += 0 if is_declaration else size
        if not self.obstacle and (self._num_calls > MAX_CALLS or self._num_bytes > MAX_BYTES):
            most = f"{MAX_CALLS:,} times, or with over {MAX_BYTES >> 20} MiB"
            self.obstacle = f"Python has called C++ over {most}"
            self._history = [old for old in self._history if old.operation in self.declared]
        if is_declaration or not self.obstacle:
            self._history.append(item)

    def catch_up(self) -> None:
        """Replays the part of the history that this process has not run yet."""
        for name, content in self.libraries.items():
            libraries.load_users(name, content)
        if self._num_done == self._num_items and self._num_seeded in (None, self._num_done):
            return
        with self._catching_up:
            if self.is_repeating:
                return
            self.is_repeating = True
            try:
                self._repeat()
                if self._num_seeded not in (None, self._num_done):
                    self._reseed_for_worker()
            finally:
                self.current_item = None
                self.is_repeating = False

    def _repeat(self) -> None:
        for item in [old for old in self._history if old.serial > self._num_done]:
            self.current_item = HistoryItem(item.serial, item.operation, [*item.replies])
            if isinstance(item.operation, Declaration):
                self._start(item.operation, self._compiled(item.operation))
            else:
                item.operation.repeat(self)
            self._num_done = item.serial
        self._num_done = self._num_items

    def activate(self) -> None:
        """On a worker, makes this the current interpreter. On the client it does nothing."""
        global current
        if self.is_on_worker:
            current = self
            self._num_seeded = -1 if self._num_seeded is None else self._num_seeded

    def _reseed_for_worker(self) -> None:
        """Gives this worker its own random sequences, since all have replayed the same seeds.

        Our generators reseed themselves when next used. The standard library's are reseeded here.
        """
        from skirret._cpp.calls import evaluate_unrecorded

        runtime.become_worker(int.from_bytes(os.urandom(8), "little") | 1)
        names = (name for declaration in self.declared for name in declaration.variables().values())
        if any(RANDOM_ENGINES.fullmatch(word) for word in self.words):
            evaluate_unrecorded(
                self, f"({''.join(f'skirret::detail::reseed(::{name}), ' for name in names)}0)"
            )
        self._num_seeded = self._num_done

    @contextmanager
    def initializing(self) -> Iterator[None]:
        """Wraps the function passed to `initialize`. Seeds that it sets on a worker are kept."""
        is_worker = self._num_seeded is not None and self._num_seeded >= 0
        self.is_initializing = True
        try:
            with runtime.seeding_alone() if is_worker else nullcontext():
                yield
        finally:
            self.is_initializing = False

    @contextmanager
    def syncing_links(self) -> Iterator[None]:
        """Synchronises linked objects before and after C++ that may use them."""
        if self.links:
            self.links.send_changes()
        try:
            yield
        finally:
            if self.links:
                self.links.fetch_changes()

    def __reduce__(self) -> tuple[object, ...]:
        shared = ("include_paths", "libraries", "classes", "_client", "_history", "_num_items")
        return _unpickled, (self._identity, {name: getattr(self, name) for name in shared})


def texts_of(declared: Iterable[Declaration]) -> dict[str, str]:
    """Returns the user's code, by its `#line` titles. The title of each one's end has no text."""
    return {
        title: declaration.originals.get(title, "")
        for declaration in declared
        for title in (*declaration.originals, f"the end of {declaration.title}")
    }


def _unpickled(identity: str, fields: dict[str, Any]) -> Interpreter:
    """Unpickles a client's interpreter. A process keeps one for each client, and updates it."""
    if (interpreter := _interpreters.get(identity)) is None:
        interpreter = _interpreters[identity] = Interpreter()
        interpreter._client = fields["_client"]
    if interpreter.is_on_worker and fields["_num_items"] >= interpreter._num_items:
        vars(interpreter).update(fields)
    return interpreter


_interpreters: dict[str, Interpreter] = {}
current = Interpreter()
