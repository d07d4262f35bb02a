"""Expands globs in URLs, for the protocols that can list folders."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from skirret import _core
from skirret._common.errors import Error, MissingFileError
from skirret._remote.settings import Options
from skirret._remote.storages import Storage, storage_of

# Outside S3, a `?` starts the query.
_PATTERN = re.compile(r"s3://[^/]+/.*[*?[]|(x?roots?|davs?)://[^/?]+/[^?]*[*[]", re.DOTALL)


def expand(url: str, options: Options | None) -> list[str]:
    """Returns the sorted matches of a URL. A name that exists is taken literally."""
    if not _PATTERN.match(url):
        return [url]
    storage = storage_of(url, options)
    name = _core.public_name(url)
    folder, last, query = storage.split(url)
    *top, path = folder.split("/", 3)
    patterns = [*map(storage.unquote, path.split("/")[:-1]), last]
    try:
        if _exists(storage, url):
            return [url]
        matches = sorted({*_matches(storage, "/".join([*top, ""]), patterns, query)})
    except OSError as error:
        raise Error(f"{name}: cannot list what the pattern may match: {error}") from None
    if not matches:
        raise MissingFileError(f"{name}: the file does not exist, and no file matches the pattern")
    return [match + query for match in matches]


def _exists(storage: Storage, url: str) -> bool:
    """Returns whether the URL names a file as it stands. A server may refuse its wildcards."""
    try:
        return storage.exists(url)
    except (ConnectionError, TimeoutError):
        raise
    except OSError:
        return False


def _matches(storage: Storage, folder: str, patterns: list[str], query: str) -> Iterator[str]:
    """Yields the files below `folder` that match `patterns`, one for each path component."""
    pattern, *rest = patterns
    if rest and not re.search(r"[*?[]", pattern):
        yield from _matches(storage, f"{folder}{storage.quote(pattern)}/", rest, query)
        return
    is_recursive = pattern == "**" and bool(rest)
    if is_recursive:
        yield from _matches(storage, folder, rest, query)
    for name, is_folder in storage.listing(folder + query):
        is_hidden = name.startswith(".") and not pattern.startswith(".")
        if is_hidden or is_folder != bool(rest) or not fnmatchcase(name, pattern):
            continue
        if is_folder:
            below = patterns if is_recursive else rest
            yield from _matches(storage, f"{folder}{storage.quote(name)}/", below, query)
        else:
            yield folder + storage.quote(name)
