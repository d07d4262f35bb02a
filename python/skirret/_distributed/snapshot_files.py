"""The output of a distributed `Snapshot`: one file for each partition, called a part file.

Tasks write into a hidden folder, or at remote storage under hidden names. Each file has its
partition's number, so a task that is retried only replaces its own. The client moves them into
place once the whole run has succeeded.

A part file's title records that a `Snapshot` wrote it under its name. Only such files are ever
replaced or deleted.
"""

from __future__ import annotations

import json
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skirret import _core
from skirret._common import locations
from skirret._common.errors import Error
from skirret._remote.path import RemotePath
from skirret._write import snapshot
from skirret._write.destination import Target, failing_to, refuse_overwriting
from skirret._write.snapshot import Snapshot, TableOutput

# The prefix of the object that maps the columns of a tree with variations to their masks.
_VALIDITY_PREFIX = "R_rdf_column_to_bitmask_mapping_"


def name_of(path: Target, idx: int) -> Target:
    """Returns the path of a partition's file: as in ROOT, `out.root` becomes `out_3.root`."""
    return path.with_name(f"{path.stem}_{idx}{path.suffix}")


@contextmanager
def staging(snapshots: list[Snapshot]) -> Iterator[list[Snapshot]]:
    """Yields copies of the snapshots with hidden paths, whose files are removed at the end."""
    hidden: dict[Target, Target] = {}
    with ExitStack() as stack:
        for planned in snapshots:
            if (place := planned.path.resolve()) not in hidden:
                hidden[place] = _hidden(planned.path)
                stack.push(partial(_remove, hidden[place]))
        yield [replace(planned, path=hidden[planned.path.resolve()]) for planned in snapshots]


def _hidden(path: Target) -> Target:
    if isinstance(path, RemotePath):
        return path.with_name(f".{secrets.token_hex(6)}.{path.name}")
    with failing_to("write it", path):
        return Path(tempfile.mkdtemp(prefix=f".{path.name[:100]}.", dir=path.parent), path.name)


def _final(hidden: Target, idx: int) -> Target:
    """Returns the visible path to which a partition's file moves from a hidden one."""
    if isinstance(hidden, RemotePath):
        return name_of(hidden.with_name(hidden.name.split(".", 2)[2]), idx)
    return name_of(hidden.parents[1] / hidden.name, idx)


def _remove(hidden: Target, _kind: object, error: BaseException | None, _trace: object) -> None:
    if isinstance(hidden, RemotePath):
        with suppress(OSError):
            for path in _named_as_parts(hidden.for_cleaning_up(error)):
                path.unlink()
        return
    shutil.rmtree(hidden.parent, ignore_errors=True)


def _title_of(part: Target) -> str:
    return f"{part.name}, a part of a Snapshot by Skirret, with "


def _contents(tables: Iterable[str]) -> str:
    return json.dumps(sorted(name.strip("/") for name in tables))


def _is_part(path: Target, may_have_more: bool) -> bool:
    """Returns whether a `Snapshot` wrote the file under this very name.

    Unless it `may_have_more`, nothing may have been added to it since.
    """
    try:
        file = _core.File(path) if isinstance(path, Path) else path.open()
        names = (item.path for item in file.objects() if item.kind != "directory")
        contents = _contents(name for name in names if not name.startswith(_VALIDITY_PREFIX))
        is_marked = file.title().startswith(_title_of(path) + ("" if may_have_more else contents))
    except Error:
        return False
    return is_marked and not (isinstance(path, Path) and path.is_symlink())


def _named_as_parts(path: Target) -> list[Target]:
    """Returns the existing files that are named like the part files of `path`."""
    pattern = re.compile(rf"{re.escape(path.stem)}_[0-9]+{re.escape(path.suffix)}")
    siblings = path.parent.iterdir() if isinstance(path, Path) else path.siblings()
    return sorted((sibling for sibling in siblings if pattern.fullmatch(sibling.name)), key=str)


def _first_of_each_file(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Returns the first snapshot of each file, whose mode decides what becomes of the file."""
    return list({planned.path.resolve(): planned for planned in reversed(snapshots)}.values())


def check(
    snapshots: list[Snapshot], idxs: Sequence[int], inputs: Sequence[locations.Location]
) -> list[Target]:
    """Raises an error if a file is in the way, and returns the old part files to delete."""
    stale = []
    for planned in _first_of_each_file(snapshots):
        new = {name_of(planned.path, idx) for idx in idxs}
        with failing_to("write it", planned.path):
            existing = _named_as_parts(planned.path)
        for path in existing:
            refuse_overwriting(path, inputs)
            if planned.mode == "add" and isinstance(path, RemotePath):
                raise Error(f"{path}: only local files can be updated")
            if planned.mode == "refuse":
                raise Error(f"{path}: the file exists already")
            if planned.mode == "add" and path not in new:
                raise Error(f"{path} would not be updated, since there are only {len(idxs)} tasks")
            if planned.mode == "replace" and not _is_part(path, may_have_more=path in new):
                raise Error(
                    f"{path} is in the way: it is named like a part of {planned.path.name}, but is"
                    " not marked as one, or has been added to; move or delete it"
                )
            stale += [path] * (path not in new)
    return stale


@contextmanager
def writing(staged: list[Snapshot], first: Any, idx: int) -> Iterator[list[TableOutput]]:
    """Yields the tables into which one task writes its rows. They have the schema of `first`."""
    with ExitStack() as stack:
        private_paths: dict[Target, Target] = {}
        for planned in staged:
            if planned.path not in private_paths:
                private_paths[planned.path] = _private(planned, idx, stack)
        titled = []
        for planned in staged:
            tables = _contents(other.table for other in staged if other.path == planned.path)
            # Only another attempt at this task can have left a file under a hidden URL.
            mode = "replace" if isinstance(planned.path, RemotePath) else planned.mode
            title = _title_of(_final(planned.path, idx)) + tables
            titled.append(
                replace(planned, path=private_paths[planned.path], mode=mode, title=title)
            )
        with snapshot.writing(titled, first, threads=1) as outputs:
            yield outputs
        for path, written in private_paths.items():
            if isinstance(path, Path):
                _move(written, name_of(path, idx))


def _private(staged: Snapshot, idx: int, stack: ExitStack) -> Target:
    """Returns the path for this attempt at a task, since another attempt may still be writing."""
    if isinstance(path := staged.path, RemotePath):
        return name_of(path, idx)
    try:
        folder = tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True)
        private = Path(stack.enter_context(folder), name_of(path, idx).name)
        if staged.mode == "add" and (old := _final(path, idx)).exists():
            shutil.copyfile(str(old), private)
    except OSError as error:
        raise Error(
            f"a worker cannot write to {path.parents[1]}, which it must share"
            f" with the client: {error.strerror}"
        ) from None
    return private


def _move(source: Any, target: Target) -> None:
    """Moves a file. The two paths are both local or both remote."""
    with failing_to("put it in place", target):
        source.replace(target)


def publish(
    snapshots: list[Snapshot],
    staged: list[Snapshot],
    idxs: list[int],
    inputs: Sequence[locations.Location],
) -> None:
    """Moves the files of these partitions into place, and deletes those of earlier runs."""
    # A `Range` or a bad file may have left fewer than were planned, and other files may have come.
    stale = check(snapshots, idxs, inputs)
    for path in dict.fromkeys(hidden.path for hidden in staged):
        for idx in idxs:
            _move(name_of(path, idx), _final(path, idx))
    for path in stale:
        with failing_to("delete this earlier part", path), suppress(FileNotFoundError):
            path.unlink()
    for planned, hidden in zip(snapshots, staged, strict=True):
        planned.written = [_final(hidden.path, idx) for idx in idxs]
