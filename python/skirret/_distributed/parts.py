"""A snapshot's files, one for each task.

Tasks put theirs into a hidden folder, each under its own number, so one that is run again only
replaces its file. The client moves them out once the whole run has succeeded.

A part's title says that a `Snapshot` wrote it under its name. Only such files are ever replaced or
deleted.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from skirret import _core, _files
from skirret._errors import Error
from skirret._write import snapshot
from skirret._write.snapshot import Snapshot

# Each with the range of the results that it takes.
Streamed = list[tuple[int, int, Snapshot]]


class Abandoned(Exception):
    """Ends `writing` without a file."""


def name_of(path: Path, idx: int) -> Path:
    """As in ROOT."""
    return path.with_name(f"{path.stem}_{idx}{path.suffix}")


@contextmanager
def staging(streamed: Streamed) -> Iterator[Streamed]:
    """The snapshots, with paths in folders beside their own, which go when this ends."""
    folders: dict[Path, Path] = {}
    with ExitStack() as stack:
        for *_, each in streamed:
            if (place := each.path.resolve()) not in folders:
                try:
                    folders[place] = Path(
                        tempfile.mkdtemp(prefix=f".{each.path.name[:100]}.", dir=each.path.parent)
                    )
                except OSError as error:
                    raise Error(f"{each.path}: cannot write it: {error.strerror}") from None
                stack.callback(_remove, folders[place])
        yield [
            (start, end, replace(each, path=folders[each.path.resolve()] / each.path.name))
            for start, end, each in streamed
        ]


def _remove(folder: Path) -> None:
    # Under another name, a cancelled task that is still running can add nothing to it.
    with suppress(OSError):
        folder = folder.rename(f"{folder}.old")
    shutil.rmtree(folder, ignore_errors=True)


def _title_of(part: Path) -> str:
    return f"{part.name}, a part of a Snapshot by Skirret, with "


def _contents(tables: Iterable[str]) -> str:
    return json.dumps(sorted(name.strip("/") for name in tables))


def _is_part(path: Path, may_have_more: bool) -> bool:
    """Whether a `Snapshot` wrote the file under this very name, and nothing was added to it."""
    try:
        file = _core.File(path)
        contents = _contents(name for name, _, kind in file.objects() if kind != "directory")
        is_marked = file.title().startswith(_title_of(path) + ("" if may_have_more else contents))
    except Error:
        return False
    return is_marked and not path.is_symlink()


def _named_as_parts(path: Path) -> list[Path]:
    """The files that a glob for the parts of `path` would find."""
    pattern = re.compile(rf"{re.escape(path.stem)}_[0-9]+{re.escape(path.suffix)}")
    try:
        return sorted(each for each in path.parent.iterdir() if pattern.fullmatch(each.name))
    except OSError as error:
        raise Error(f"{path}: cannot write it: {error.strerror}") from None


def _first_of_each_file(streamed: Streamed) -> list[Snapshot]:
    """Of the snapshots that share a file, the first decides what becomes of it."""
    return list({each.path.resolve(): each for *_, each in reversed(streamed)}.values())


def check(streamed: Streamed, num_parts: int, inputs: Sequence[_files.Location]) -> list[Path]:
    """Refuses whatever is in the way, and gives the earlier parts that no new one replaces."""
    stale = []
    for each in _first_of_each_file(streamed):
        new = {name_of(each.path, idx) for idx in range(num_parts)}
        for path in _named_as_parts(each.path):
            _files.refuse_overwriting(path, inputs)
            if each.mode == "refuse":
                raise Error(f"{path}: the file exists already")
            if each.mode == "add" and path not in new:
                raise Error(f"{path} would not be updated, since there are only {num_parts} tasks")
            if each.mode == "replace" and not _is_part(path, may_have_more=path in new):
                raise Error(
                    f"{path} is in the way: it is named like a part of {each.path.name}, but is not"
                    " marked as one, or has been added to; move or delete it"
                )
            stale += [path] * (path not in new)
    return stale


@contextmanager
def writing(staged: Streamed, first: Any, idx: int) -> Iterator[list[Any]]:
    """Gives what the core streams one task's rows into. They have the schema of `first`."""
    with ExitStack() as stack:
        own: dict[Path, Path] = {}
        try:
            for *_, each in staged:
                if each.path not in own:
                    # Another attempt at the same task may still be writing.
                    private = stack.enter_context(
                        tempfile.TemporaryDirectory(
                            dir=each.path.parent, ignore_cleanup_errors=True
                        )
                    )
                    own[each.path] = Path(private) / name_of(each.path, idx).name
                    if each.mode == "add" and (old := _final(each.path, idx)).exists():
                        shutil.copyfile(old, own[each.path])
        except OSError as error:
            raise Error(
                f"a worker cannot write to {each.path.parents[1]}, which it must share"
                f" with the client: {error.strerror}"
            ) from None
        titles = {
            path: _title_of(part) + _contents(it.table for *_, it in staged if it.path == path)
            for path, part in own.items()
        }
        titled = [replace(it, path=own[it.path], title=titles[it.path]) for *_, it in staged]
        with snapshot.writing(titled, first, threads=1) as tables:
            yield [(*each[:2], *table) for each, table in zip(staged, tables, strict=True)]
        for path, written in own.items():
            written.replace(name_of(path, idx))


def _final(staged: Path, idx: int) -> Path:
    return name_of(staged.parents[1] / staged.name, idx)


def publish(
    streamed: Streamed, staged: Streamed, num_parts: int, inputs: Sequence[_files.Location]
) -> None:
    # A `Range` may have left fewer parts than were planned, and other files may have come.
    stale = check(streamed, num_parts, inputs)
    for path in dict.fromkeys(each.path for *_, each in staged):
        try:
            for idx in range(num_parts):
                name_of(path, idx).replace(_final(path, idx))
        except OSError as error:
            raise Error(f"{_final(path, idx)}: cannot put it in place: {error.strerror}") from None
    for path in stale:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise Error(f"{path}: cannot delete this earlier part: {error.strerror}") from None
    for (*_, planned), (*_, each) in zip(streamed, staged, strict=True):
        planned.written = [_final(each.path, idx) for idx in range(num_parts)]
