"""Resolves file names, globs and URLs to locations, and reads small local text files."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from skirret._common.errors import ArgumentTypeError, Error, MissingFileError, require_text

FileName = str | os.PathLike[str]
Files = FileName | Iterable[FileName]
# A URL stays a string.
Location = Path | str

_SCHEMES = ("http", "https", "dav", "davs", "s3", "root", "roots", "xroot", "xroots", "daos")
_URL = re.compile(r"(?!file:)([a-zA-Z][a-zA-Z0-9+]*)://")
_WILDCARD = re.compile(r"[*?[]")

# By path, a callback that saves the current state of each `TFile` open for writing.
unsaved: dict[Path, Callable[[], None]] = {}


class Match(NamedTuple):
    """A file that a name or a glob has resolved to."""

    location: Location
    # The file's name in ROOT's `rdfsampleinfo_`. None for a URL, which may hold a secret.
    given_name: str | None


def expand(files: Files) -> list[Location]:
    """Returns the paths and URLs in the order given, with each glob's matches sorted."""
    return [match.location for match in matches(files)]


def matches(files: Files, storage_options: Mapping[str, Any] | None = None) -> list[Match]:
    """Resolves files as `expand` does, keeping their given names. Blanks in a list are skipped."""
    if isinstance(files, str | bytes | os.PathLike) or not isinstance(files, Iterable):
        return _matches(_name(files), storage_options)
    names = (name for name in files if not isinstance(name, str) or _stripped(name))
    return [match for name in names for match in _matches(_name(name), storage_options)]


def literal(file: FileName) -> Match:
    """Resolves the name of one file, without expanding globs."""
    name = _name(file)
    if _is_url(name):
        return Match(name, None)
    # Absolute, because the script may change its directory between booking and running.
    save_if_open(path := Path(name).absolute())
    return Match(path, name)


def save_if_open(path: Path) -> None:
    """Saves any `TFile` that is writing `path`, so that a reader sees what has been written."""
    if unsaved and (save := unsaved.get(path.resolve())):
        save()


def one(file: FileName) -> Location:
    """Returns the path or URL of one file, without expanding globs."""
    return literal(file).location


def output(file: FileName) -> Path:
    """Returns the path of a file that must be local, such as a picture."""
    if isinstance(location := one(file), str):
        # The rest of a URL may hold a secret.
        raise Error(f"cannot write {location.partition(':')[0]}:// URLs, only local files")
    return location


def read_text(path: Path, failure: str, errors: str = "strict") -> str:
    """Reads a UTF-8 file. `failure` starts any error's message; `errors` is as in `decode`."""
    not_text = Error(f"{failure}: it is not text in UTF-8; save it in that encoding")
    try:
        text = path.read_text("utf-8-sig", errors)
    except UnicodeDecodeError:
        raise not_text from None
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else Error
        raise kind(f"{failure}: {error.strerror}") from None
    if "\0" in text:
        raise not_text
    return text


def read_json(file: FileName, make_object: Callable[[Any], object]) -> object:
    """Parses a local JSON file. `make_object` builds each object from its key-value pairs."""
    if isinstance(path := one(file), str):
        raise Error(
            f"cannot read JSON from {path.partition(':')[0]}:// URLs, only from local files"
        )
    text = read_text(path, f"{path}: cannot read it")
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except (ValueError, RecursionError) as error:
        raise Error(f"{path}: cannot read it as JSON: {error}") from None


def _matches(name: str, storage_options: Mapping[str, Any] | None) -> list[Match]:
    if _is_url(name):
        from skirret._remote import globs

        return [Match(url, None) for url in globs.expand(name, storage_options)]
    if os.path.lexists(name) or not _WILDCARD.search(name):
        return [literal(name)]
    for path in list(unsaved):
        if fnmatch(path.name, Path(name).name):
            save_if_open(path)
    # ROOT gives the matches absolute names if the pattern's first component has a wildcard.
    base = Path.cwd() if _WILDCARD.search(name.partition("/")[0]) else ""
    if paths := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return [Match(Path(path).absolute(), os.path.join(base, path)) for path in paths]  # noqa: PTH118
    raise MissingFileError(f"{name}: the file does not exist, and no file matches the pattern")


def _is_url(name: str) -> bool:
    return bool(_URL.match(name)) and not os.path.lexists(name)


def _stripped(name: str) -> str:
    """Strips spaces, and the byte-order mark that starts a list saved on Windows."""
    return name.removeprefix("\ufeff").strip()


def _name(file: object) -> str:
    """Normalises a file's name to a URL, or to a path with its variables expanded."""
    if not isinstance(file, str | bytes | os.PathLike):
        raise ArgumentTypeError(f"a file is named by a string or a path, not by {file!r}")
    name = os.fsdecode(file)
    if os.path.lexists(name):
        return name
    if not (name := _stripped(name)):
        raise MissingFileError("the name of a file is empty")
    if url := _URL.match(name):
        if (scheme := url[1].lower()) not in _SCHEMES:
            raise Error(f"{scheme}:// URLs are not supported, only {', '.join(_SCHEMES)}")
        return require_text(f"{scheme}://{name[url.end() :]}", "a URL")
    name = re.sub(r"^file:(//(localhost)?(?=/))?", "", name)
    # As in ROOT, `~` and `$VARIABLE` are expanded.
    return os.path.expandvars(os.path.expanduser(name))  # noqa: PTH111
