"""The folder of the user's own in which what is compiled is kept, by its content."""

from __future__ import annotations

import atexit
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from skirret._common.errors import Error
from skirret._common.trials import in_trial

_UNUSED_SECONDS = 30 * 24 * 3600


class Made(NamedTuple):
    """What one job has given. It holds for as long as its file and its `headers` stay the same."""

    # Whatever else the job wants to remember, as JSON takes it.
    facts: Any
    file: Path | None = None
    headers: tuple[Path, ...] = ()


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def made(recipe: object, make: Callable[[Path], Made]) -> Made:
    """Gives what `make` makes in an empty folder. For a known `recipe`, that is only looked up."""
    home, key = folder(), digest_of(json.dumps(recipe).encode())
    manifest = home / f"{key}.json"
    if known := _known(manifest):
        return known
    with _workshop(manifest) as work:
        if known := _known(manifest):
            return known
        facts, file, headers = make(work)
        digests = {str(path): digest_of(path.read_bytes()) for path in headers}
        if file:
            file = file.replace(home / f"{digest_of(file.read_bytes())}{file.suffix}")
        fields = {"facts": facts, "file": file and file.name, "headers": digests}
        (work / "manifest").write_text(json.dumps(fields))
        (work / "manifest").replace(manifest)
        _remove_unused(home)
    return Made(fields["facts"], file)


def made_folder(recipe: object, fill: Callable[[Path], object]) -> Path:
    """Likewise for a folder that is too large to be checked each time."""
    place = folder() / digest_of(json.dumps(recipe).encode())
    if not place.exists():
        with _workshop(place) as work:
            if not place.exists():
                fill(work / "new")
                with suppress(OSError):
                    (work / "new").rename(place)
    with suppress(OSError):
        os.utime(place)
    return place


def keep(library: bytes) -> Path:
    """Puts a library that was built elsewhere beside ours, so that it can be loaded."""
    path = folder() / f"{digest_of(library)}.so"
    with _workshop(path) as work:
        (work / "library").write_bytes(library)
        return (work / "library").replace(path)


@contextmanager
def _workshop(product: Path) -> Iterator[Path]:
    """An empty folder in which to make a product, which then appears whole.

    A lock spares a host's workers making the same. Nothing breaks where locks do not work.
    """
    try:
        with ExitStack() as stack:
            stack.enter_context(in_trial(False))
            with suppress(OSError):
                lock = stack.enter_context(product.with_suffix(".lock").open("w"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield Path(stack.enter_context(tempfile.TemporaryDirectory(dir=product.parent)))
    except OSError as error:
        raise Error(f"cannot compile C++ in {product.parent}: {error}") from None


def _known(manifest: Path) -> Made | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        fields = json.loads(manifest.read_bytes())
        file = fields["file"] and manifest.with_name(fields["file"])
        digests = fields["headers"] | ({file: file.stem} if file else {})
        if all(digest_of(Path(path).read_bytes()) == digest for path, digest in digests.items()):
            for path in filter(None, (file, manifest)):
                os.utime(path)
            return Made(fields["facts"], file)
    return None


def _remove_unused(home: Path) -> None:
    for path in home.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def folder() -> Path:
    """The folder itself. Whoever can write to it can run code as this user."""
    try:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        own = home / "skirret" / "compiled"
        own.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = own.stat()
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022 and os.access(own, os.W_OK):
            return own
        problem = f"{own} must be writable by this user alone"
    except (OSError, RuntimeError) as error:
        problem = str(error)
    warnings.warn(f"compiled C++ is not kept for the next run: {problem}", stacklevel=1)
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    name, owner = tempfile.mkdtemp(prefix="skirret-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if owner == os.getpid():
            shutil.rmtree(name, ignore_errors=True)

    return Path(name)
