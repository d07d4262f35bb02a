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
    """Pins this thread and those that it starts, unless there are no `ranks`.

    A host's workers take the domains in turn, and so do a worker's threads if it has fewer workers.
    """
    allowed = (
        os.sched_getaffinity(0) if ranks is not None and hasattr(os, "sched_getaffinity") else set()
    )
    domains = [cores for each in (_domains() if allowed else ()) if (cores := each & allowed)]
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
        spans = ([*map(int, span.split("-"))] for span in listed.strip().split(",") if span)
        return {core for span in spans for core in range(span[0], span[-1] + 1)}

    return [cores(path.read_text()) for path in sorted(_DOMAINS.glob("node*/cpulist"))]


def _own_address() -> str:
    with suppress(KeyError, ValueError):
        return str(sys.modules["distributed"].get_worker().address)
    return ""
