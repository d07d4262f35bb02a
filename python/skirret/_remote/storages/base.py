"""What all kinds of storage have in common."""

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
_MOST_REPLICAS = 32
_SLOWEST_BYTES_PER_SECOND = 20e6


class Entry(NamedTuple):
    name: str
    is_folder: bool


class Storage(ABC):
    def __init__(self, url: str, options: Options | None) -> None:
        self._url, self._options = url, options
        self.access = Access([url], cache=False, options=options)

    def with_one_try(self: Self, seconds: float) -> Self:
        options = {**(self._options or {}), "timeout": seconds, "retries": 0}
        return type(self)(self._url, options)

    def for_cleaning_up(self: Self, after: BaseException | None) -> Self:
        """After Ctrl-C it must not keep the user waiting."""
        is_interrupted = isinstance(after, KeyboardInterrupt)
        return self.with_one_try(0.5 if is_interrupted else self.access.timeout)

    def for_checksum(self: Self, path: Path) -> Self:
        """The server may have to read the whole file."""
        return self.with_one_try(
            self.access.timeout + path.stat().st_size / _SLOWEST_BYTES_PER_SECOND
        )

    @abstractmethod
    def size(self, url: str) -> int:
        """That of a file."""

    @abstractmethod
    def _entries(self, folder: str) -> list[Entry]:
        """The path of `folder` ends with `/`."""

    @abstractmethod
    def delete(self, url: str) -> None: ...

    @abstractmethod
    def _move(self, url: str, target: str) -> None: ...

    @abstractmethod
    def send(self, path: Path, url: str) -> None:
        """Makes a new file, and compares it with any checksum that the server gives."""

    def rename(self, url: str, target: str, replaces: bool) -> None:
        """A file that is there is put aside until the new one is in its place.

        Some servers refuse to move a file onto another. XRootD does it, but goes on serving the old
        one for as long as anybody has that open.
        """
        put_aside: list[str] = []
        try:
            # Behind a redirector, each move takes one replica.
            while self.exists(target):
                if not replaces or len(put_aside) == _MOST_REPLICAS:
                    raise FileExistsError("it exists already")
                put_aside.append(self._hidden(target))
                self._move_surely(target, put_aside[-1])
            self._move_surely(url, target)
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

    def _move_surely(self, url: str, target: str) -> None:
        """A try whose answer was lost may have done it already."""
        try:
            self._move(url, target)
        except FileNotFoundError:
            if not self.exists(target):
                raise

    def upload(self, path: Path, url: str, replaces: bool) -> None:
        """The file appears whole or not at all."""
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
        """Empty for a folder that does not exist."""
        try:
            return self._entries(folder)
        except FileNotFoundError:
            return []

    def check_size(self, path: Path, url: str) -> None:
        if (stored := self.size(url)) != (sent := path.stat().st_size):
            raise OSError(f"the server has {stored} of its {sent} bytes")

    def split(self, url: str) -> tuple[str, str, str]:
        """Into its folder with the last `/`, its plain name, and its query with the `?`."""
        place, mark, query = url.partition("?")
        folder, slash, name = place.rpartition("/")
        return folder + slash, self.unquote(name), mark + query

    def quote(self, name: str) -> str:
        """As it is written in a URL."""
        return name

    def unquote(self, text: str) -> str:
        return text


def blocks_of(path: Path, length: int = _BLOCK_BYTES) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(length):
            yield block


def check_adler32(path: Path, stated: str) -> None:
    """`stated` is in hex."""
    own = 1
    for block in blocks_of(path):
        own = zlib.adler32(block, own)
    if stated.strip().lower().zfill(8) != f"{own:08x}":
        raise OSError(f"the server's copy has the Adler-32 {stated}, and not {own:08x}")
