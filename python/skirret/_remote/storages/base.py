"""What all kinds of storage have in common."""

from __future__ import annotations

import secrets
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from skirret._remote.access import Access

_BLOCK_BYTES = 8 << 20


class Entry(NamedTuple):
    name: str
    is_folder: bool


class Storage(ABC):
    def __init__(self, access: Access) -> None:
        self.access = access

    @abstractmethod
    def size(self, url: str) -> int:
        """That of a file."""

    @abstractmethod
    def entries(self, folder: str) -> list[Entry]:
        """The path of `folder` ends with `/`."""

    @abstractmethod
    def delete(self, url: str) -> None: ...

    @abstractmethod
    def _move(self, url: str, target: str) -> None: ...

    @abstractmethod
    def send(self, path: Path, url: str) -> None:
        """Makes a new file, and compares it with any checksum that the server gives."""

    def rename(self, url: str, target: str) -> None:
        """It takes the place of any file there.

        Some servers refuse to move a file onto another. XRootD does it, but goes on serving the old
        one for as long as anybody has that open.
        """
        if self.exists(target):
            self.delete(target)
        self._move(url, target)

    def upload(self, path: Path, url: str) -> None:
        """The file appears whole or not at all."""
        folder, name, query = self.split(url)
        hidden = f"{folder}{self.quote(f'.{name[:100]}.{secrets.token_hex(6)}')}{query}"
        try:
            self.send(path, hidden)
            self.check_size(path, hidden)
            self.rename(hidden, url)
        except BaseException:
            with suppress(OSError):
                self.delete(hidden)
            raise

    def exists(self, url: str) -> bool:
        try:
            self.size(url)
        except FileNotFoundError:
            return False
        return True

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
