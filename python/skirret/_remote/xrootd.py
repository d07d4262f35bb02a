"""Reads files from XRootD servers, on behalf of the core."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from skirret._remote.xrootd_client import ask, client, flags, new_file

# The most segments in a vector read, and the most bytes in one, unless the server says otherwise.
_USUAL_LIMITS = (1024, 2_097_136)
# The flag by which a server says that it is a proxy cache.
_IS_CACHE = 0x80
# Where the header of a ROOT file, small or large, has its UUID.
_UUID = slice(47, 75)


class _Replica(NamedTuple):
    """A file's replica on one data server, with its modification time."""

    server: str
    size: int
    time: int


class XRootDFile:
    """An open remote file, which detects changes while it is read. Any thread may call it."""

    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._file = new_file()
        self._lock = threading.Lock()
        self._replica: _Replica | None = None
        self._head = b""
        self._opened_at = time.time()
        self._is_proxy_cache = False
        self._limits: tuple[int, int] | None = None

    def probe(self, length: int) -> tuple[int, str, str | None, bytes]:
        """Opens the file, and returns its size, modification time, replica and first bytes.

        The replica is the data server that a redirector chose, or None.
        """
        with self._lock:
            if not self._file.is_open():
                # Only with this flag does the client turn to another replica by itself.
                self._request(self._file.open, self._url, flags.OpenFlags.READ)
            # The reply to opening already holds the status.
            replica = self._replica = self._replica or self._stat(asks_server=False)
        self._head = self._request(self._file.read, 0, length)
        url = client.URL(self._url)
        # Without a UUID, nothing but the time tells two files of one size apart.
        is_replica = (
            replica.server != f"{url.hostname}:{url.port}" and bytes(16) not in self._head[_UUID]
        )
        return replica.size, str(replica.time), replica.server if is_replica else None, self._head

    def read(self, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        """Reads byte ranges, each an offset and a length, with as few vector reads as possible."""
        if self._replica and any(offset + length > self._replica.size for offset, length in ranges):
            raise EOFError("the file ends sooner")
        most_segments, most_bytes = self._server_limits()
        segments_by_range = [list(_cut(offset, length, most_bytes)) for offset, length in ranges]
        all_segments = [segment for segments in segments_by_range for segment in segments]
        contents: dict[tuple[int, int], bytes] = {}
        for first in range(0, len(all_segments), most_segments):
            answer = self._request(
                self._file.vector_read, all_segments[first : first + most_segments]
            )
            contents |= {(chunk.offset, chunk.length): chunk.buffer for chunk in answer}
        if self._has_changed() or any(segment not in contents for segment in all_segments):
            raise OSError("the file changed while it was being read")
        return [
            b"".join(contents[segment] for segment in segments) for segments in segments_by_range
        ]

    def _has_changed(self) -> bool:
        earlier = self._replica
        current = self._stat(asks_server=True)
        if earlier is None or current.size != earlier.size:
            return True
        if current.server != earlier.server:
            # Another replica has taken over. It has a time of its own.
            is_older = current.time == earlier.time or current.time <= self._opened_at
            if not is_older or self._request(self._file.read, 0, len(self._head)) != self._head:
                return True
            self._replica = earlier = current
        # XCache reports the time at which it last added to its own copy.
        if current != earlier and not self._is_proxy_cache:
            self._is_proxy_cache = bool(
                self._request(self._data_server().protocol).hostinfo & _IS_CACHE
            )
        return current != earlier and not self._is_proxy_cache

    def _data_server(self) -> Any:
        return client.FileSystem(self._file.get_property("LastURL"))

    def _stat(self, asks_server: bool) -> _Replica:
        status = self._request(self._file.stat, asks_server)
        server = self._file.get_property("DataServer").rpartition("@")[2]
        return _Replica(server, status.size, status.modtime)

    def _server_limits(self) -> tuple[int, int]:
        """Returns the data server's limits for a vector read, which a redirector may not share."""
        with self._lock:
            if self._limits is None:
                text = b""
                names = "readv_iov_max readv_ior_max"
                with suppress(OSError):
                    text = self._request(self._data_server().query, flags.QueryCode.CONFIG, names)
                numbers = [int(digits) for digits in re.findall(rb"\b[1-9]\d*\b", text or b"")]
                self._limits = (numbers[0], numbers[1]) if len(numbers) == 2 else _USUAL_LIMITS
            return self._limits

    def _request(self, method: Callable[..., Any], *arguments: Any) -> Any:
        return ask(method, *arguments, timeout=self._timeout)


def _cut(offset: int, length: int, most_bytes: int) -> Iterator[tuple[int, int]]:
    """Cuts a byte range into segments of at most `most_bytes`."""
    end = offset + length
    return ((start, min(most_bytes, end - start)) for start in range(offset, end, most_bytes))
