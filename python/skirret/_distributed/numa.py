"""Keeps a task, and so the memory that it touches, in one NUMA domain."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DOMAINS = Path("/sys/devices/system/node")


@contextmanager
def pinned(ranks: dict[str, tuple[int, int]] | None, slot: int) -> Iterator[None]:
    """Pins this thread, and any that it starts, to one domain. Without `ranks` it does nothing.

    A host's workers take the domains in turn. So do a worker's threads, if there are more domains
    than workers.
    """
    allowed = (
        os.sched_getaffinity(0) if ranks is not None and hasattr(os, "sched_getaffinity") else set()
    )
    domains = [cores for domain in (_domains() if allowed else ()) if (cores := domain & allowed)]
    if ranks is None or len(domains) < 2:
        yield
        return
    rank, num_workers = ranks.get(_own_address(), (os.getpid(), 1))
    os.sched_setaffinity(0, domains[(rank + slot * num_workers) % len(domains)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _domains() -> list[set[int]]:
    def cores(listed: str) -> set[int]:
        core_ranges = ([*map(int, text.split("-"))] for text in listed.strip().split(",") if text)
        return {core for ends in core_ranges for core in range(ends[0], ends[-1] + 1)}

    return [cores(path.read_text()) for path in sorted(_DOMAINS.glob("node*/cpulist"))]


def _own_address() -> str:
    with suppress(KeyError, ValueError):
        return str(sys.modules["distributed"].get_worker().address)
    return ""
