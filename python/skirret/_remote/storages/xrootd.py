"""XRootD."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from io import UnsupportedOperation
from pathlib import Path
from typing import Any

from skirret._remote.storages.base import Entry, Storage, blocks_of, check_adler32
from skirret._remote.xrootd_client import abandon, ask, client, flags, new_file

# The owner reads and writes, and the others read. The client's default is that nobody may.
_MODE = 0o644


class XRootD(Storage):
    def size(self, url: str) -> int:
        server, path = _parts(url)
        found = self._ask(server.stat, path)
        if found.flags & flags.StatInfoFlags.IS_DIR:
            raise IsADirectoryError("it is a directory")
        return int(found.size)

    def _entries(self, folder: str) -> list[Entry]:
        server, path = _parts(folder)
        # Behind a redirector, each data server lists only its own.
        how = flags.DirListFlags.STAT | flags.DirListFlags.LOCATE | flags.DirListFlags.MERGE
        listing = self._ask(server.dirlist, path, how, blocks=True)
        return [
            Entry(
                each.name, bool(each.statinfo and each.statinfo.flags & flags.StatInfoFlags.IS_DIR)
            )
            for each in listing
        ]

    def delete(self, url: str) -> None:
        server, path = _parts(url)
        self._ask(server.rm, path)

    def _move(self, url: str, target: str) -> None:
        (server, path), (_, new_path) = _parts(url), _parts(target)
        self._ask(server.mv, path, new_path)

    def send(self, path: Path, url: str) -> None:
        file, offset = new_file(), 0
        self._ask(file.open, url, flags.OpenFlags.NEW | flags.OpenFlags.MAKEPATH, _MODE)
        try:
            for block in blocks_of(path):
                self._ask(file.write, block, offset, len(block))
                offset += len(block)
            self._ask(file.close)
        finally:
            abandon(file)
        (server, own_path), stated = _parts(url), b""
        # A server without checksums refuses the question.
        with suppress(UnsupportedOperation):
            stated = self.for_checksum(path)._ask(server.query, flags.QueryCode.CHECKSUM, own_path)
        if found := re.match(rb"adler32 (\w+)", stated):
            check_adler32(path, found[1].decode())

    def _ask(self, method: Callable[..., Any], *arguments: Any, blocks: bool = False) -> Any:
        return ask(method, *arguments, timeout=self.access.timeout, blocks=blocks)


def _parts(url: str) -> tuple[Any, str]:
    """Its server, and its path with any query."""
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    return client.FileSystem(f"{scheme}://{host}"), path
