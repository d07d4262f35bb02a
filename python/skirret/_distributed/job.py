"""What travels between the client and the workers."""

from __future__ import annotations

import pickle
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._errors import Error
from skirret._frame.host import Host
from skirret._frame.sources import Member
from skirret._remote.access import StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._settings import RunSettings

if TYPE_CHECKING:
    from skirret._write.snapshot import Snapshot


@dataclass
class Job:
    """What all the tasks of one pass share."""

    plan: str
    host: Host
    has_calls: bool
    samples: list[dict[str, Any]]
    # In place of files: the number of entries, and the arrays by name.
    in_memory: tuple[int, list[tuple[str, Any]]] | None
    # The one whose schema snapshots have.
    first: Member | None
    # Each with the range of the results that it takes. Its path is that of a folder for its parts.
    snapshots: list[tuple[int, int, Snapshot]]
    cache: CacheChoice
    options: StorageOptions
    pushdown: bool | None
    skips_bad_files: bool
    settings: RunSettings
    # For pinning to NUMA domains: each worker's place among those of its host, and their number.
    ranks: dict[str, tuple[int, int]] | None


@dataclass(frozen=True)
class Parcel:
    """A job that stays packed until its worker has checked the version. The fields never change."""

    version: str
    token: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, job: Job, token: str) -> Parcel:
        try:
            # It also takes lambdas, and the functions of a script or a notebook.
            from cloudpickle import dumps
        except ImportError:
            dumps = pickle.dumps
        try:
            return cls(_core.version, token, dumps(job))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise Error(
                f"a function cannot be sent to the workers with cloudpickle: {error}"
            ) from error


@dataclass
class Stretch:
    """Neighbouring files of a chain."""

    first_idx: int
    members: list[Member]
    # See `Window` in the core.
    window: dict[str, int]


@dataclass
class Share:
    """One task's part of the data set."""

    idx: int
    main: Stretch
    friends: list[tuple[str, Stretch]]
    # How far each Range after a filter has come.
    counts: dict[int, int]
    # The files that are known to be bad, by their indices in the whole chain.
    skipped: dict[int, str]


@dataclass
class Summary:
    """All but the partials."""

    entries: int = 0
    totals: Counter[str] = field(default_factory=Counter)
    warnings: dict[str, None] = field(default_factory=dict)
    skipped: dict[int, str] = field(default_factory=dict)
    # For each of those, how many tasks have left it out.
    num_skips: Counter[int] = field(default_factory=Counter)
    counts: dict[int, int] = field(default_factory=dict)
    # From a task that counts: the entries of each table, as far as it came.
    lengths: list[int] = field(default_factory=list)
    # An error is a value, so that it is raised once, by the client, and logged by no worker.
    error: BaseException | None = None
    trace: str = ""

    def absorb(self, later: Summary) -> None:
        self.entries += later.entries
        self.totals.update(later.totals)
        self.warnings |= later.warnings
        self.skipped = later.skipped | self.skipped
        self.num_skips.update(later.num_skips)
        if self.error is None:
            self.error, self.trace = later.error, later.trace

    def raise_any_error(self) -> None:
        if isinstance(self.error, Error):
            raise self.error from None
        if self.error is not None:
            raise self.error from WorkerTraceback(self.trace)


class WorkerTraceback(Exception):
    """Where the exception that follows came from."""


@dataclass
class Outcome:
    summary: Summary
    # Packed by the core.
    partials: bytes = b""

    def __sizeof__(self) -> int:
        """So that Dask knows what moving it costs."""
        return len(self.partials)
