"""The interface of remote storage, and atomic uploads and renames built on it."""

from __future__ import annotations

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from skirret._common.errors import warn
from skirret._remote.access import Access
from skirret._remote.settings import Options

Self = TypeVar("Self", bound="Storage")

_BLOCK_BYTES = 8 << 20
_MAX_REPLICAS = 32
_SLOWEST_BYTES_PER_SECOND = 20e6


class Entry(NamedTuple):
    """A file or a folder in a listing."""

    name: str
    is_folder: bool


class Storage(ABC):
    """A server that can list, upload, rename and delete files. Each protocol has a subclass."""

    def __init__(self, url: str, options: Options | None) -> None:
        self._url = url
        self._options = options
        self.access = Access([url], cache=False, options=options)

    def with_one_try(self: Self, seconds: float) -> Self:
        """Returns a copy that makes no retries, and times out after `seconds`."""
        options = {**(self._options or {}), "timeout": seconds, "retries": 0}
        return type(self)(self._url, options)

    def for_cleaning_up(self: Self, after: BaseException | None) -> Self:
        """Returns a copy for cleaning up after an error. After Ctrl-C its timeout is short."""
        is_interrupted = isinstance(after, KeyboardInterrupt)
        return self.with_one_try(0.5 if is_interrupted else self.access.timeout)

    def for_checksum(self: Self, path: Path) -> Self:
        """Returns a copy whose timeout lets the server read the whole file for a checksum."""
        return self.with_one_try(
            self.access.timeout + path.stat().st_size / _SLOWEST_BYTES_PER_SECOND
        )

    @abstractmethod
    def size(self, url: str) -> int:
        """Returns the size of a file in bytes."""

    @abstractmethod
    def _entries(self, folder: str) -> list[Entry]:
        """Lists a folder, whose path ends with `/`."""

    @abstractmethod
    def delete(self, url: str) -> None: ...

    @abstractmethod
    def _move(self, url: str, target: str) -> None: ...

    @abstractmethod
    def send(self, path: Path, url: str) -> None:
        """Creates a file from `path`, and verifies any checksum that the server offers."""

    def rename(self, url: str, target: str, replaces: bool) -> None:
        """Renames a file. An existing `target` is moved aside until the new file is in place.

        Some servers refuse to move a file onto another. XRootD does it, but goes on serving the old
        one for as long as anybody has that open.
        """
        put_aside: list[str] = []
        try:
            # Behind a redirector, each move takes one replica.
            while self.exists(target):
                if not replaces or len(put_aside) == _MAX_REPLICAS:
                    raise FileExistsError("it exists already")
                put_aside.append(self._hidden(target))
                self._move_idempotently(target, put_aside[-1])
            self._move_idempotently(url, target)
        except BaseException as error:
            for old in put_aside:
                self.for_cleaning_up(error)._put_back(old, target)
            raise
        for old in put_aside:
            with suppress(FileNotFoundError):
                self.delete(old)

    def _put_back(self, old: str, target: str) -> None:
        try:
            if self.exists(old):
                self._move(old, target)
        except OSError:
            warn(f"the earlier file may be left under the name {self.split(old)[1]}")

    def _move_idempotently(self, url: str, target: str) -> None:
        """Moves a file, allowing for an earlier attempt that succeeded but whose reply was lost."""
        try:
            self._move(url, target)
        except FileNotFoundError:
            if not self.exists(target):
                raise

    def upload(self, path: Path, url: str, replaces: bool) -> None:
        """Uploads a file under a hidden name and renames it, so it appears whole or not at all."""
        hidden = self._hidden(url)
        try:
            self.send(path, hidden)
            self.check_size(path, hidden)
            self.rename(hidden, url, replaces)
        except BaseException as error:
            with suppress(OSError):
                self.for_cleaning_up(error).delete(hidden)
            raise

    def _hidden(self, url: str) -> str:
        folder, name, query = self.split(url)
        return folder + self.quote(f".{name[:100]}.{os.urandom(6).hex()}") + query

    def exists(self, url: str) -> bool:
        try:
            self.size(url)
        except FileNotFoundError:
            return False
        return True

    def listing(self, folder: str) -> list[Entry]:
        """Lists a folder. A folder that does not exist is empty."""
        try:
            return self._entries(folder)
        except FileNotFoundError:
            return []

    def check_size(self, path: Path, url: str) -> None:
        if (stored := self.size(url)) != (sent := path.stat().st_size):
            raise OSError(f"the server has {stored} of its {sent} bytes")

    def split(self, url: str) -> tuple[str, str, str]:
        """Splits a URL into its folder with the last `/`, its unquoted name, and its `?query`."""
        place, mark, query = url.partition("?")
        folder, slash, name = place.rpartition("/")
        return folder + slash, self.unquote(name), mark + query

    def quote(self, name: str) -> str:
        """Returns a name as it is written in a URL."""
        return name

    def unquote(self, text: str) -> str:
        return text


def blocks_of(path: Path, length: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """Yields the content of a local file in blocks of `length` bytes."""
    with path.open("rb") as file:
        while block := file.read(length):
            yield block


def check_adler32(path: Path, stated: str) -> None:
    """Raises an error unless a local file has the Adler-32 checksum `stated`, in hex."""
    checksum = 1
    for block in blocks_of(path):
        checksum = zlib.adler32(block, checksum)
    if stated.strip().lower().zfill(8) != f"{checksum:08x}":
        raise OSError(f"the server's copy has the Adler-32 {stated}, and not {checksum:08x}")
