"""Caches build artifacts on disk, in a private folder, under hashes of their inputs."""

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


class Artifact(NamedTuple):
    """The output of one build job. It is valid while its file and its `headers` are unchanged."""

    # Any further results of the job, as JSON data.
    facts: Any
    file: Path | None = None
    headers: tuple[Path, ...] = ()


def digest_of(content: bytes) -> str:
    """Returns a 128-bit hash, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()[:32]


def cached(inputs: object, build: Callable[[Path], Artifact]) -> Artifact:
    """Returns the artifact for `inputs`. On a miss, `build` makes it in an empty folder."""
    root = folder()
    key = digest_of(json.dumps(inputs).encode())
    manifest = root / f"{key}.json"
    if hit := _looked_up(manifest):
        return hit
    with _build_folder(manifest) as work:
        if hit := _looked_up(manifest):
            return hit
        facts, file, headers = build(work)
        digests = {str(path): digest_of(path.read_bytes()) for path in headers}
        if file:
            file = file.replace(root / f"{digest_of(file.read_bytes())}{file.suffix}")
        fields = {"facts": facts, "file": file and file.name, "headers": digests}
        (work / "manifest").write_text(json.dumps(fields))
        (work / "manifest").replace(manifest)
        _remove_unused(root)
    return Artifact(fields["facts"], file)


def cached_folder(inputs: object, fill: Callable[[Path], object]) -> Path:
    """Returns the folder for `inputs`, which `fill` makes on a miss. It is too large to verify."""
    place = folder() / digest_of(json.dumps(inputs).encode())
    if not place.exists():
        with _build_folder(place) as work:
            if not place.exists():
                fill(work / "new")
                with suppress(OSError):
                    (work / "new").rename(place)
    with suppress(OSError):
        os.utime(place)
    return place


def keep(library: bytes) -> Path:
    """Stores a library that was built elsewhere, and returns a path to load it from."""
    path = folder() / f"{digest_of(library)}.so"
    with _build_folder(path) as work:
        (work / "library").write_bytes(library)
        return (work / "library").replace(path)


@contextmanager
def _build_folder(product: Path) -> Iterator[Path]:
    """Yields an empty folder in which to build `product`, which is then renamed into place.

    A lock keeps a host's workers from building the same thing. Nothing breaks if locking fails.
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


def _looked_up(manifest: Path) -> Artifact | None:
    """Returns the artifact of a manifest, or None if it is missing or out of date."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        fields = json.loads(manifest.read_bytes())
        file = fields["file"] and manifest.with_name(fields["file"])
        digests = fields["headers"] | ({file: file.stem} if file else {})
        if all(digest_of(Path(path).read_bytes()) == digest for path, digest in digests.items()):
            for path in filter(None, (file, manifest)):
                os.utime(path)
            return Artifact(fields["facts"], file)
    return None


def _remove_unused(root: Path) -> None:
    for path in root.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def folder() -> Path:
    """Returns the cache's folder, or a temporary one if that is not private to this user.

    Whoever can write to the folder can run code as this user.
    """
    try:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        path = home / "skirret" / "compiled"
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = path.stat()
        if (
            status.st_uid == os.geteuid()
            and not status.st_mode & 0o022
            and os.access(path, os.W_OK)
        ):
            return path
        problem = f"{path} must be writable by this user alone"
    except (OSError, RuntimeError) as error:
        problem = str(error)
    warnings.warn(f"compiled C++ is not kept for the next run: {problem}", stacklevel=1)
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    name = tempfile.mkdtemp(prefix="skirret-")
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if owner == os.getpid():
            shutil.rmtree(name, ignore_errors=True)

    return Path(name)
