"""Storage over the XRootD protocol."""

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
    """A server or a redirector behind a `root://` URL."""

    def size(self, url: str) -> int:
        server, path = _parts(url)
        status = self._request(server.stat, path)
        if status.flags & flags.StatInfoFlags.IS_DIR:
            raise IsADirectoryError("it is a directory")
        return int(status.size)

    def _entries(self, folder: str) -> list[Entry]:
        server, path = _parts(folder)
        # Behind a redirector, each data server lists only its own files.
        list_flags = flags.DirListFlags.STAT | flags.DirListFlags.LOCATE | flags.DirListFlags.MERGE
        listing = self._request(server.dirlist, path, list_flags, blocks=True)
        return [
            Entry(
                entry.name,
                bool(entry.statinfo and entry.statinfo.flags & flags.StatInfoFlags.IS_DIR),
            )
            for entry in listing
        ]

    def delete(self, url: str) -> None:
        server, path = _parts(url)
        self._request(server.rm, path)

    def _move(self, url: str, target: str) -> None:
        (server, path) = _parts(url)
        (_, new_path) = _parts(target)
        self._request(server.mv, path, new_path)

    def send(self, path: Path, url: str) -> None:
        file = new_file()
        offset = 0
        self._request(file.open, url, flags.OpenFlags.NEW | flags.OpenFlags.MAKEPATH, _MODE)
        try:
            for block in blocks_of(path):
                self._request(file.write, block, offset, len(block))
                offset += len(block)
            self._request(file.close)
        finally:
            abandon(file)
        (server, remote_path) = _parts(url)
        stated = b""
        # A server without checksums refuses the question.
        with suppress(UnsupportedOperation):
            stated = self.for_checksum(path)._request(
                server.query, flags.QueryCode.CHECKSUM, remote_path
            )
        if checksum := re.match(rb"adler32 (\w+)", stated):
            check_adler32(path, checksum[1].decode())

    def _request(self, method: Callable[..., Any], *arguments: Any, blocks: bool = False) -> Any:
        return ask(method, *arguments, timeout=self.access.timeout, blocks=blocks)


def _parts(url: str) -> tuple[Any, str]:
    """Returns a client for a URL's server, and the URL's path with any query."""
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    return client.FileSystem(f"{scheme}://{host}"), path
