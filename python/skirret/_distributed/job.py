"""The messages between the client and the workers.

A worker of another version must be able to unpickle a task in order to report the mismatch. So the
names of these classes, and of the functions in `worker.py`, are part of the protocol.
"""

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
    """The plan, code and settings that all the tasks of one pass share."""

    plan: str
    host: Host
    has_calls: bool
    has_state: bool
    # Called before each task.
    initializer: Callable[[], object] | None
    samples: list[dict[str, Any]]
    friends: list[Friend]
    # Each fold, with the indices of its actions.
    folds: list[tuple[Fold, Sequence[int]]]
    # In place of files: the number of entries, and the arrays by name.
    in_memory: tuple[int, list[tuple[str, Any]]] | None
    # The file whose schema the snapshots have.
    first: Member | None
    # The snapshots, with the hidden paths from `snapshot_files.staging`.
    snapshots: list[Snapshot]
    cache: CacheChoice
    options: StorageOptions
    pushdown: bool | None
    skips_bad_files: bool
    settings: RunSettings
    # For pinning to NUMA domains: each worker's rank on its host, and the number of workers there.
    ranks: dict[str, tuple[int, int]] | None


@dataclass(frozen=True)
class Parcel:
    """A pickled `Pass`, which a worker unpacks after checking the version. Never change a field."""

    version: str
    # The path of a file that is created to cancel the pass. It also identifies the pass.
    token: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, shared: Pass) -> Parcel:
        token = Path(tempfile.gettempdir(), f"skirret-cancelled-{uuid.uuid4().hex}")
        return cls(
            _core.version, str(token), pickled(shared, "a function cannot be sent to the workers")
        )


def pickled(content: object, failure: str) -> bytes:
    """Pickles `content`, with cloudpickle if installed. `failure` starts any error's message."""
    try:
        # Unlike pickle, it handles lambdas and the functions of a script or a notebook.
        from cloudpickle import dumps
    except ImportError:
        dumps = pickle.dumps
    try:
        return bytes(dumps(content))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Error(f"{failure} with cloudpickle: {error}") from error


@dataclass
class Files:
    """Consecutive files of a chain, starting at its file `first_idx`."""

    first_idx: int
    members: list[Member]
    # The part of the files to read, as the core's `Partition`. None for all.
    partition: dict[str, int] | None


@dataclass
class Opening:
    """A task that counts the entries of some files."""

    files: Files
    # Whether the task also checks that the plan can read the files.
    checks: bool


@dataclass
class Assignment:
    """A task that runs the plan on one partition."""

    partition_idx: int
    files: Files
    # The files of each friend that is paired by position.
    friends: list[Files]
    # The number of entries that each `Range` after a filter has seen so far.
    counts: dict[int, int]
    # The files that are known to be bad, by their indices in the whole chain.
    skipped: dict[int, str]


class Opened(NamedTuple):
    """What an `Opening` has learnt about one file."""

    num_entries: int
    is_checked: bool


@dataclass
class Summary:
    """A task's outcome without its partials: small enough to send to the client at once."""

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
    """A worker's traceback as text, chained as the cause of the exception that it raised."""


@dataclass
class Outcome:
    """What a task returns: its summary and its partial results."""

    summary: Summary
    # Encoded by the core.
    partials: bytes = b""

    def __sizeof__(self) -> int:
        """Tells Dask what it costs to move the outcome between workers."""
        return len(self.partials)
