"""What travels between the client and the workers."""

from __future__ import annotations

import pickle
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from skirret import _core
from skirret._common.config import RunSettings
from skirret._common.errors import Error
from skirret._frame.chain import Member
from skirret._frame.folds import Fold
from skirret._frame.friends import Friend
from skirret._frame.host import Host
from skirret._remote.access import StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._write.snapshot import Snapshot


@dataclass
class Pass:
    """What all the tasks of one pass share."""

    plan: str
    host: Host
    has_calls: bool
    has_state: bool
    # Called before each task.
    initializer: Callable[[], object] | None
    samples: list[dict[str, Any]]
    friends: list[Friend]
    # Each with the indices of its actions.
    folds: list[tuple[Fold, Sequence[int]]]
    # In place of files: the number of entries, and the arrays by name.
    in_memory: tuple[int, list[tuple[str, Any]]] | None
    # The one whose schema snapshots have.
    first: Member | None
    # The path of each is a hidden one for its parts.
    snapshots: list[Snapshot]
    cache: CacheChoice
    options: StorageOptions
    pushdown: bool | None
    skips_bad_files: bool
    settings: RunSettings
    # For pinning to NUMA domains: each worker's place among those of its host, and their number.
    ranks: dict[str, tuple[int, int]] | None


@dataclass(frozen=True)
class Parcel:
    """A pass, packed until its worker has checked the version. The fields never change."""

    version: str
    # A file that exists once the pass is cancelled. Its name also tells passes apart.
    token: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, shared: Pass) -> Parcel:
        token = Path(tempfile.gettempdir(), f"skirret-cancelled-{uuid.uuid4().hex}")
        return cls(
            _core.version, str(token), pickled(shared, "a function cannot be sent to the workers")
        )


def pickled(content: object, failure: str) -> bytes:
    """An error's message is `failure`, and then the cause."""
    try:
        # It also takes lambdas, and the functions of a script or a notebook.
        from cloudpickle import dumps
    except ImportError:
        dumps = pickle.dumps
    try:
        return bytes(dumps(content))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Error(f"{failure} with cloudpickle: {error}") from error


@dataclass
class Files:
    """Neighbouring files of a chain."""

    first_idx: int
    members: list[Member]
    # See `Partition` in the core.
    partition: dict[str, int] | None


@dataclass
class Opening:
    """A task that counts the entries of some files."""

    files: Files
    # Whether it also makes sure that the plan can read them.
    checks: bool


@dataclass
class Assignment:
    """A task that runs the plan on one partition."""

    partition_idx: int
    files: Files
    # Those of each friend that is paired by position.
    friends: list[Files]
    # How far each Range after a filter has come.
    counts: dict[int, int]
    # The files that are known to be bad, by their indices in the whole chain.
    skipped: dict[int, str]


class Opened(NamedTuple):
    num_entries: int
    is_checked: bool


@dataclass
class Summary:
    """All of a task's outcome but the partials."""

    entries: int = 0
    totals: Counter[str] = field(default_factory=Counter)
    warnings: dict[str, None] = field(default_factory=dict)
    skipped: dict[int, str] = field(default_factory=dict)
    counts: dict[int, int] = field(default_factory=dict)
    opened: list[Opened] = field(default_factory=list)
    # The pickled state of each fold.
    states: list[bytes] = field(default_factory=list)
    # An error is a value, so that it is raised once, by the client, and logged by no worker.
    error: BaseException | None = None
    trace: str = ""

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
    # Encoded by the core.
    partials: bytes = b""

    def __sizeof__(self) -> int:
        """So that Dask knows what moving it costs."""
        return len(self.partials)
