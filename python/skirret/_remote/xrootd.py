"""A file on an XRootD server. The core calls this from any thread."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from skirret._remote.xrootd_client import ask, client, flags, new_file

# The most pieces in a vector read, and the most bytes in a piece, unless the server says otherwise.
_USUAL_LIMITS = (1024, 2_097_136)
# Among the flags with which a server describes itself.
_IS_CACHE = 0x80
# Where the header of a ROOT file, small or large, has its UUID.
_UUID = slice(47, 75)


class _Copy(NamedTuple):
    """The file as one data server has it."""

    server: str
    size: int
    time: int


class XRootDFile:
    def __init__(self, url: str, timeout: float) -> None:
        self._url, self._timeout = url, timeout
        self._file, self._lock = new_file(), threading.Lock()
        self._copy: _Copy | None = None
        self._head, self._opened_at = b"", time.time()
        self._is_proxy_cache = False
        self._limits: tuple[int, int] | None = None

    def look(self, length: int) -> tuple[int, str, str | None, bytes]:
        """The size, the time of the last change, any server that a redirector chose, and the first
        bytes."""
        with self._lock:
            if not self._file.is_open():
                # Only with this flag does the client turn to another replica by itself.
                self._ask(self._file.open, self._url, flags.OpenFlags.READ)
            # The answer to opening has this already.
            copy = self._copy = self._copy or self._stat(asks_server=False)
        self._head = self._ask(self._file.read, 0, length)
        own = client.URL(self._url)
        # Without a UUID, nothing but the time tells two files of one size apart.
        is_replica = (
            copy.server != f"{own.hostname}:{own.port}" and bytes(16) not in self._head[_UUID]
        )
        return copy.size, str(copy.time), copy.server if is_replica else None, self._head

    def read(self, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        """Each range is an offset and a length."""
        if self._copy and any(offset + length > self._copy.size for offset, length in ranges):
            raise EOFError("the file ends sooner")
        most_pieces, most_bytes = self._server_limits()
        pieces = [list(_cut(offset, length, most_bytes)) for offset, length in ranges]
        wanted = [piece for each in pieces for piece in each]
        found: dict[tuple[int, int], bytes] = {}
        for first in range(0, len(wanted), most_pieces):
            answer = self._ask(self._file.vector_read, wanted[first : first + most_pieces])
            found |= {(chunk.offset, chunk.length): chunk.buffer for chunk in answer}
        if self._has_changed() or any(piece not in found for piece in wanted):
            raise OSError("the file changed while it was being read")
        return [b"".join(found[piece] for piece in each) for each in pieces]

    def _has_changed(self) -> bool:
        known, found = self._copy, self._stat(asks_server=True)
        if known is None or found.size != known.size:
            return True
        if found.server != known.server:
            # Another replica has taken over. It has a time of its own.
            is_older = found.time == known.time or found.time <= self._opened_at
            if not is_older or self._ask(self._file.read, 0, len(self._head)) != self._head:
                return True
            self._copy = known = found
        # XCache gives the time at which it last added to its own copy.
        if found != known and not self._is_proxy_cache:
            self._is_proxy_cache = bool(
                self._ask(self._data_server().protocol).hostinfo & _IS_CACHE
            )
        return found != known and not self._is_proxy_cache

    def _data_server(self) -> Any:
        return client.FileSystem(self._file.get_property("LastURL"))

    def _stat(self, asks_server: bool) -> _Copy:
        found = self._ask(self._file.stat, asks_server)
        server = self._file.get_property("DataServer").rpartition("@")[2]
        return _Copy(server, found.size, found.modtime)

    def _server_limits(self) -> tuple[int, int]:
        """Those of the data server, which a redirector's need not be."""
        with self._lock:
            if self._limits is None:
                text, names = b"", "readv_iov_max readv_ior_max"
                with suppress(OSError):
                    text = self._ask(self._data_server().query, flags.QueryCode.CONFIG, names)
                numbers = [int(each) for each in re.findall(rb"\b[1-9]\d*\b", text or b"")]
                self._limits = (numbers[0], numbers[1]) if len(numbers) == 2 else _USUAL_LIMITS
            return self._limits

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        return ask(method, *arguments, timeout=self._timeout)


def _cut(offset: int, length: int, most_bytes: int) -> Iterator[tuple[int, int]]:
    end = offset + length
    return ((start, min(most_bytes, end - start)) for start in range(offset, end, most_bytes))
