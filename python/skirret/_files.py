"""From the ways in which people name files to a list of paths."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from skirret._errors import ArgumentTypeError, Error, MissingFileError

FileName = str | os.PathLike[str]
Files = FileName | Iterable[FileName]


def expand(files: Files) -> list[Path]:
    """The paths in the order given, with each glob's matches sorted."""
    is_one = isinstance(files, str | bytes | os.PathLike) or not isinstance(files, Iterable)
    names = [files] if is_one else list(files)  # type: ignore[arg-type]
    # Absolute, because the script may change its directory between booking and running.
    return [path.absolute() for name in names for path in _matches(name)]


def one(file: FileName) -> Path:
    """The path of one file. Its name is no glob."""
    return _path(file).absolute()


def output(file: FileName) -> Path:
    """The path of a file to write."""
    return _path(file, "write").absolute()


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    """Links, and other spellings of a path, count as the same file."""
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise Error(f"{output}: this file is an input, so it cannot also be the output")


def _matches(given: object) -> list[Path]:
    name = str(_path(given))
    if os.path.lexists(name) or not re.search(r"[*?[]", name):
        return [Path(name)]
    if matches := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return [Path(match) for match in matches]
    raise MissingFileError(f"{name}: the file does not exist, and no file matches the pattern")


def _path(given: object, verb: str = "read") -> Path:
    if not isinstance(given, str | bytes | os.PathLike):
        raise ArgumentTypeError(f"a file is named by a string or a path, not by {given!r}")
    name = os.fsdecode(given)
    if os.path.lexists(name):
        return Path(name)
    if not name:
        raise MissingFileError("the name of a file is empty")
    if re.match(r"file:/", name):
        name = re.sub(r"^file:(//(localhost)?(?=/))?", "", name)
    elif scheme := re.match(r"[a-z][a-z0-9+]*://", name):
        # The rest of a URL may hold a secret.
        raise Error(f"cannot {verb} {scheme.group()} URLs, only local files")
    # As in ROOT, `~` and `$VARIABLE` are expanded.
    return Path(os.path.expandvars(os.path.expanduser(name)))  # noqa: PTH111
