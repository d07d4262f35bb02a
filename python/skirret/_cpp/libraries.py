"""Runs compile jobs in parallel, then links, loads and initialises their libraries."""

from __future__ import annotations

import ctypes
import itertools
import re
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from skirret import _core
from skirret._common.errors import Error
from skirret._cpp import artifacts, compiler, purity, runtime
from skirret._cpp.compiler import Object

T = TypeVar("T")

# The libraries that users have loaded, by path or name.
_users: dict[str, ctypes.CDLL] = {}
# The content of each library that a client has sent to this worker, by file name.
_received: dict[str, bytes] = {}
# Matches the names of ROOT's classes, but not its typedefs of numbers, such as `Float_t`.
_HAS_LAYOUT = re.compile(r"(?!TMath$)(T[A-Z]\w+|RVec\w*|RNode|\w+Vector(\dD)?)")
# The handles of the libraries whose initialisers have run.
_started: set[int] = set()
_numbers = itertools.count()
_lock = threading.Lock()


class LoadError(Error):
    """A library cannot be built or loaded, through no fault of any one expression."""


def in_parallel(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Runs compile jobs on a thread pool.

    In a new installation, the runtime is built beside them.
    """
    with ThreadPoolExecutor(_core.available_threads()) as pool:
        ready = pool.submit(runtime.library)
        others = [pool.submit(job) for job in jobs[1:]]
        results = [jobs[0](), *(future.result() for future in others)]
        ready.result()
    return results


class Loader:
    """Loads libraries that share their variables with each other, and with no others."""

    def __init__(self) -> None:
        self._suffix = ""
        self._num_failed = 0

    def load(
        self, objects: Sequence[Object], names: Collection[str], is_on_trial: bool = False
    ) -> ctypes.CDLL:
        """Links and loads the objects, and runs the initialisers that no earlier library has run.

        `names` has the identifiers in user code. A library that `is_on_trial` shares its variables
        with later ones only once it is passed to `accept`.
        """
        variables = [variable for built in objects for variable in built.variables]
        _require_shared(variables, names)
        _refuse_roots_layouts(objects)
        if any(
            variable.is_thread_local and not purity.is_scratch(variable.symbol)
            for variable in variables
        ):
            runtime.set_flag("keeps_threads", True)
        with _lock:
            self._suffix = self._suffix or f".skirret{next(_numbers)}"
        # A header's variable that a user's library defines too keeps its symbol, to bind to that.
        plain = {
            variable.symbol
            for variable in variables
            if any(hasattr(users_library, variable.symbol) for users_library in _users.values())
        }
        paths = [built.path for built in objects if built.path]
        # A retry must link to a different file, or `dlopen` would return the failed library.
        attempt = [f"-Wl,--defsym=skirret_attempt={self._num_failed}"] * (
            is_on_trial and self._num_failed > 0
        )
        library = _opened(
            lambda options: compiler.linked(paths, self._suffix, plain, [*attempt, *options]),
            is_on_trial,
        )
        try:
            _start(library)
        except BaseException:
            self._num_failed += 1
            raise
        return library

    @staticmethod
    def accept(library: ctypes.CDLL) -> None:
        """Makes the symbols of a library that was on trial visible to later libraries."""
        ctypes.CDLL(library._name, ctypes.RTLD_GLOBAL)


def address_of(library: ctypes.CDLL, name: str) -> int:
    """Returns the address of a symbol in a loaded library."""
    return ctypes.addressof(ctypes.c_char.in_dll(library, name))


def _opened(link: Callable[[list[str]], Path], is_on_trial: bool) -> ctypes.CDLL:
    try:
        return runtime.opened(link, ctypes.RTLD_LOCAL if is_on_trial else ctypes.RTLD_GLOBAL)
    except OSError as error:
        if missing := re.search(r"undefined symbol: (\S+)", str(error)):
            problem = f"{runtime.demangled(missing[1])} is declared, but defined nowhere"
            raise LoadError(f"{problem}; gSystem.Load takes a library that has it") from None
        raise LoadError(f"cannot load compiled C++: {error}") from None


def _start(library: ctypes.CDLL) -> None:
    """Runs a library's initialisers under the guard. `library.ld` hides them from the loader."""
    if library._handle in _started:
        return
    at = partial(address_of, library)
    first = at("skirret_export_first_initializer")
    end = at("skirret_export_end_of_initializers")
    runtime.library().skirret_start_library(at("skirret_export_start"), end)
    num_initializers = (end - first) // ctypes.sizeof(ctypes.c_void_p)
    for initializer in (ctypes.c_void_p * num_initializers).from_address(first):
        runtime.run(initializer or 0)
    _started.add(library._handle)


def _require_shared(variables: Sequence[compiler.Variable], names: Collection[str]) -> None:
    """Refuses a variable of the user's that each library would have a copy of."""
    for variable in variables:
        if not variable.is_shared and "skirret_bound" not in variable.symbol:
            name = runtime.demangled(variable.symbol.partition(".")[0])
            if name.rpartition("::")[2] in names:
                raise LoadError(
                    f"the variable {name} cannot be shared between graphs; declare it more plainly"
                )


def _refuse_roots_layouts(objects: Sequence[Object]) -> None:
    """Refuses to pass our classes to a user's library, which was compiled with ROOT's layouts."""
    imported = {
        symbol for built in objects for reach in built.reach.values() for symbol in reach.undefined
    }
    for place, library in _users.items():
        for symbol in sorted(imported):
            if symbol.startswith("_Z") and hasattr(library, symbol):
                signature = runtime.demangled(symbol)
                if class_name := _roots_class_in(signature):
                    raise LoadError(
                        f"{signature.partition('(')[0]} of {place} was compiled with ROOT's own"
                        f" {class_name}, which is not ours; give its source to gROOT.LoadMacro,"
                        " in place of loading the library"
                    )


def _roots_class_in(signature: str) -> str | None:
    """Returns a ROOT class that a function takes or returns, or None.

    A mangled symbol lacks the return type, so that is looked up in the declarations.
    """
    from skirret._cpp import interpreter, source

    name = re.escape(signature.partition("(")[0].rpartition("::")[2])
    code = "\n".join(interpreter.texts_of(interpreter.current.declared).values())
    results = re.findall(rf"^[\w\t :<>,*&]*(?=\b{name}\s*\([^;{{]*;)", code, re.MULTILINE)
    words = re.findall(r"\w+", " ".join([signature, *results]))
    return next(
        (word for word in words if _HAS_LAYOUT.fullmatch(word) and word in source.our_words()), None
    )


def load_users(name: str, content: bytes | None = None) -> None:
    """Loads a user's library. `content` is its bytes, if a client has sent them."""
    place = name if content is None else _place_of(name, content)
    try:
        _users[place] = _users.get(place) or ctypes.CDLL(place, ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise LoadError(f"cannot load {name}: {error}") from None


@cache
def _place_of(name: str, content: bytes) -> str:
    """Returns the path to load a sent library from: its own if the bytes match, else a copy."""
    if _received.setdefault(Path(name).name, content) != content:
        raise LoadError(
            f"{name} has changed since a worker loaded it, and a process cannot unload a library;"
            " restart the workers"
        )
    with suppress(OSError):
        if Path(name).read_bytes() == content:
            return name
    return str(artifacts.keep(content))
