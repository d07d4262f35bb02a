"""A snapshot's files, one for each task.

Tasks put theirs into a hidden folder, or at remote storage under hidden names. Each has its own
number, so a task that is run again only replaces its file. The client moves them into place once
the whole run has succeeded.

A part's title says that a `Snapshot` wrote it under its name. Only such files are ever replaced or
deleted.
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

# The object that comes with a tree of variations.
_VALIDITY_PREFIX = "R_rdf_column_to_bitmask_mapping_"


def name_of(path: Target, idx: int) -> Target:
    """As in ROOT."""
    return path.with_name(f"{path.stem}_{idx}{path.suffix}")


@contextmanager
def staging(snapshots: list[Snapshot]) -> Iterator[list[Snapshot]]:
    """The snapshots, with hidden paths beside their own, which go when this ends."""
    hidden: dict[Target, Target] = {}
    with ExitStack() as stack:
        for each in snapshots:
            if (place := each.path.resolve()) not in hidden:
                hidden[place] = _hidden(each.path)
                stack.push(partial(_remove, hidden[place]))
        yield [replace(each, path=hidden[each.path.resolve()]) for each in snapshots]


def _hidden(path: Target) -> Target:
    if isinstance(path, RemotePath):
        return path.with_name(f".{secrets.token_hex(6)}.{path.name}")
    with failing_to("write it", path):
        return Path(tempfile.mkdtemp(prefix=f".{path.name[:100]}.", dir=path.parent), path.name)


def _final(hidden: Target, idx: int) -> Target:
    if isinstance(hidden, RemotePath):
        return name_of(hidden.with_name(hidden.name.split(".", 2)[2]), idx)
    return name_of(hidden.parents[1] / hidden.name, idx)


def _remove(hidden: Target, _kind: object, error: BaseException | None, _trace: object) -> None:
    if isinstance(hidden, RemotePath):
        with suppress(OSError):
            for each in _named_as_parts(hidden.for_cleaning_up(error)):
                each.unlink()
        return
    shutil.rmtree(hidden.parent, ignore_errors=True)


def _title_of(part: Target) -> str:
    return f"{part.name}, a part of a Snapshot by Skirret, with "


def _contents(tables: Iterable[str]) -> str:
    return json.dumps(sorted(name.strip("/") for name in tables))


def _is_part(path: Target, may_have_more: bool) -> bool:
    """Whether a `Snapshot` wrote the file under this very name, and nothing was added to it."""
    try:
        file = _core.File(path) if isinstance(path, Path) else path.open()
        names = (name for name, _, kind in file.objects() if kind != "directory")
        contents = _contents(name for name in names if not name.startswith(_VALIDITY_PREFIX))
        is_marked = file.title().startswith(_title_of(path) + ("" if may_have_more else contents))
    except Error:
        return False
    return is_marked and not (isinstance(path, Path) and path.is_symlink())


def _named_as_parts(path: Target) -> list[Target]:
    """The files that a glob for the parts of `path` would find."""
    pattern = re.compile(rf"{re.escape(path.stem)}_[0-9]+{re.escape(path.suffix)}")
    siblings = path.parent.iterdir() if isinstance(path, Path) else path.siblings()
    return sorted((each for each in siblings if pattern.fullmatch(each.name)), key=str)


def _first_of_each_file(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Of the snapshots that share a file, the first decides what becomes of it."""
    return list({each.path.resolve(): each for each in reversed(snapshots)}.values())


def check(
    snapshots: list[Snapshot], idxs: Sequence[int], inputs: Sequence[locations.Location]
) -> list[Target]:
    """Refuses whatever is in the way, and gives the earlier parts that no new one replaces."""
    stale = []
    for each in _first_of_each_file(snapshots):
        new = {name_of(each.path, idx) for idx in idxs}
        with failing_to("write it", each.path):
            found = _named_as_parts(each.path)
        for path in found:
            refuse_overwriting(path, inputs)
            if each.mode == "add" and isinstance(path, RemotePath):
                raise Error(f"{path}: only local files can be updated")
            if each.mode == "refuse":
                raise Error(f"{path}: the file exists already")
            if each.mode == "add" and path not in new:
                raise Error(f"{path} would not be updated, since there are only {len(idxs)} tasks")
            if each.mode == "replace" and not _is_part(path, may_have_more=path in new):
                raise Error(
                    f"{path} is in the way: it is named like a part of {each.path.name}, but is not"
                    " marked as one, or has been added to; move or delete it"
                )
            stale += [path] * (path not in new)
    return stale


@contextmanager
def writing(staged: list[Snapshot], first: Any, idx: int) -> Iterator[list[TableOutput]]:
    """Gives what the core streams one task's rows into. They have the schema of `first`."""
    with ExitStack() as stack:
        own: dict[Target, Target] = {}
        for each in staged:
            if each.path not in own:
                own[each.path] = _private(each, idx, stack)
        titled = []
        for each in staged:
            tables = _contents(other.table for other in staged if other.path == each.path)
            # Only another attempt at this task can have left a file under a hidden URL.
            mode = "replace" if isinstance(each.path, RemotePath) else each.mode
            title = _title_of(_final(each.path, idx)) + tables
            titled.append(replace(each, path=own[each.path], mode=mode, title=title))
        with snapshot.writing(titled, first, threads=1) as outputs:
            yield outputs
        for path, written in own.items():
            if isinstance(path, Path):
                _move(written, name_of(path, idx))


def _private(staged: Snapshot, idx: int, stack: ExitStack) -> Target:
    """Where a task writes. Another attempt at the same task may still be writing."""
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
    """Both are local, or both remote."""
    with failing_to("put it in place", target):
        source.replace(target)


def publish(
    snapshots: list[Snapshot],
    staged: list[Snapshot],
    idxs: list[int],
    inputs: Sequence[locations.Location],
) -> None:
    """Moves the parts of these tasks into place."""
    # A `Range` or a bad file may have left fewer than were planned, and other files may have come.
    stale = check(snapshots, idxs, inputs)
    for path in dict.fromkeys(each.path for each in staged):
        for idx in idxs:
            _move(name_of(path, idx), _final(path, idx))
    for path in stale:
        with failing_to("delete this earlier part", path), suppress(FileNotFoundError):
            path.unlink()
    for planned, each in zip(snapshots, staged, strict=True):
        planned.written = [_final(each.path, idx) for idx in idxs]
