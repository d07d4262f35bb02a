"""From the ways in which people name files to a list of paths."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from skirret._errors import ArgumentTypeError, Error, MissingFileError

FileName = str | os.PathLike[str]
Files = FileName | Iterable[FileName]
# A URL stays a string.
Location = Path | str

_SCHEMES = ("http", "https", "s3", "root", "roots", "xroot", "xroots", "daos")


def expand(files: Files) -> list[Location]:
    """The paths and URLs in the order given, with each glob's matches sorted."""
    is_one = isinstance(files, str | bytes | os.PathLike) or not isinstance(files, Iterable)
    names = [files] if is_one else list(files)  # type: ignore[arg-type]
    return [location for name in names for location in _matches(_location(name))]


def one(file: FileName) -> Location:
    """The path or URL of one file. Its name is no glob."""
    location = _location(file)
    # Absolute, because the script may change its directory between booking and running.
    return location if isinstance(location, str) else location.absolute()


def output(file: FileName) -> Path:
    """The path of a file to write."""
    if isinstance(location := one(file), str):
        # The rest of a URL may hold a secret.
        raise Error(f"cannot write {location.partition(':')[0]}:// URLs, only local files")
    return location


def read_text(path: Path, failure: str) -> str:
    """An error's message is `failure`, and then the cause."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else Error
        raise kind(f"{failure}: {error.strerror}") from None


def read_json(file: FileName, make_object: Callable[[Any], object]) -> object:
    """`make_object` gets the keys and values of each object, as pairs."""
    if isinstance(path := one(file), str):
        raise Error(
            f"cannot read JSON from {path.partition(':')[0]}:// URLs, only from local files"
        )
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=make_object)
    except FileNotFoundError:
        raise MissingFileError(f"{path}: the file does not exist") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Error(f"{path}: cannot read it as JSON: {error}") from None


def refuse_overwriting(output: Path, inputs: Iterable[Location]) -> None:
    """Links, and other spellings of a path, count as the same file."""
    if output.exists() and any(
        os.access(each, os.F_OK) and output.samefile(each) for each in inputs
    ):
        raise Error(f"{output}: this file is an input, so it cannot also be the output")


def _matches(location: Location) -> list[Location]:
    name = str(location)
    if isinstance(location, str):
        return [location]
    if os.path.lexists(name) or not re.search(r"[*?[]", name):
        return [location.absolute()]
    if matches := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return [Path(match).absolute() for match in matches]
    raise MissingFileError(f"{name}: the file does not exist, and no file matches the pattern")


def _location(given: object) -> Location:
    if not isinstance(given, str | bytes | os.PathLike):
        raise ArgumentTypeError(f"a file is named by a string or a path, not by {given!r}")
    name = os.fsdecode(given)
    if os.path.lexists(name):
        return Path(name)
    if not name:
        raise MissingFileError("the name of a file is empty")
    if re.match(r"file:/", name):
        name = re.sub(r"^file:(//(localhost)?(?=/))?", "", name)
    elif url := re.fullmatch(r"\s*([a-zA-Z][a-zA-Z0-9+]*)://(.*?)\s*", name, re.DOTALL):
        if (scheme := url[1].lower()) not in _SCHEMES:
            raise Error(f"{scheme}:// URLs are not supported, only {', '.join(_SCHEMES)}")
        return f"{scheme}://{url[2].encode(errors='replace').decode()}"
    # As in ROOT, `~` and `$VARIABLE` are expanded.
    return Path(os.path.expandvars(os.path.expanduser(name)))  # noqa: PTH111
