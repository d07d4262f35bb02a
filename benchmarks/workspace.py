"""Where the benchmark finds ROOT, and keeps what it builds: all outside the checkout."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
REPOSITORY = SOURCES.parent
CORPUS = REPOSITORY.parent / "shared" / "corpus"

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "skirret"
PEERS = Path(os.environ.get("SKIRRET_PEERS") or _CACHE / "peers")
BUILT = _CACHE / "bench"


def note(message: str) -> None:
    """Reports progress on standard error, leaving standard output to the results."""
    print(message, file=sys.stderr, flush=True)


def fingerprint(sources: Iterable[Path], *settings: object) -> str:
    """Hashes the source files and settings that a built file depends on."""
    digest = hashlib.sha256(repr(settings).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def build_once(outputs: list[Path], inputs: str, build: Callable[[], object]) -> None:
    """Calls `build`, unless it has already made `outputs` from the fingerprint `inputs`."""
    stamp = outputs[0].with_suffix(".stamp")
    if all(path.exists() for path in [stamp, *outputs]) and stamp.read_text() == inputs:
        return
    note(f"Building {outputs[0].name}" + (f" and {len(outputs) - 1} more" if outputs[1:] else ""))
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)  # An interrupted build must not pass for a finished one.
    build()
    stamp.write_text(inputs)
