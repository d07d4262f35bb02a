"""A file on an XRootD server, through the official client. The core calls this from any thread."""

from __future__ import annotations

import errno
import math
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from skirret._errors import MissingPackageError

try:
    from XRootD import client
    from XRootD.client.flags import QueryCode
except ImportError as error:
    raise MissingPackageError("root:// URLs need the XRootD client: pip install xrootd") from error

# The most pieces in a vector read, and the most bytes in a piece, unless the server says otherwise.
_USUAL_LIMITS = (1024, 2_097_136)
_ERROR_RESPONSE, _NOT_FOUND = 400, 3011
# The server's errors for credentials that it does not accept, and the client's own.
_NOT_AUTHORISED, _LOGIN_FAILED = (3010, 3030), (203, 204)
# Among the flags with which a server describes itself.
_IS_CACHE = 0x80
# The client's own codes for failures of addresses, sockets and time.
_UNREACHABLE = (*range(100, 200), 206)


class XRootDFile:
    def __init__(self, url: str, timeout: float) -> None:
        self._url, self._timeout = url, min(math.ceil(timeout), 65_535)
        self._file, self._lock = client.File(), threading.Lock()
        self._version: tuple[int, str] | None = None
        self._is_proxy_cache = False
        self._limits: tuple[int, int] | None = None

    def look(self, length: int) -> tuple[int, str, bytes]:
        """The size, the time of the last change, and the first bytes."""
        with self._lock:
            if not self._file.is_open():
                self._answer(self._file.open(self._url, timeout=self._timeout))
            # The answer to opening has this already.
            self._version = self._version or self._stat(asks_server=False)
        return (*self._version, self._answer(self._file.read(0, length, timeout=self._timeout)))

    def read(self, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        """Each range is an offset and a length."""
        if self._version and any(offset + length > self._version[0] for offset, length in ranges):
            raise EOFError("the file ends sooner")
        most_pieces, most_bytes = self._server_limits()
        pieces = [list(_cut(offset, length, most_bytes)) for offset, length in ranges]
        wanted = [piece for each in pieces for piece in each]
        found: dict[tuple[int, int], bytes] = {}
        for first in range(0, len(wanted), most_pieces):
            answer = self._answer(
                self._file.vector_read(wanted[first : first + most_pieces], timeout=self._timeout)
            )
            found |= {(chunk.offset, chunk.length): chunk.buffer for chunk in answer}
        if self._has_changed() or any(piece not in found for piece in wanted):
            raise OSError("the file changed while it was being read")
        return [b"".join(found[piece] for piece in each) for each in pieces]

    def _has_changed(self) -> bool:
        found = self._stat(asks_server=True)
        if self._version is None or found[0] != self._version[0]:
            return True
        # XCache gives the time at which it last added to its own copy.
        if found != self._version and not self._is_proxy_cache:
            protocol = self._answer(self._data_server().protocol(self._timeout))
            self._is_proxy_cache = bool(protocol.hostinfo & _IS_CACHE)
        return found != self._version and not self._is_proxy_cache

    def _data_server(self) -> Any:
        return client.FileSystem(self._file.get_property("LastURL"))

    def _stat(self, asks_server: bool) -> tuple[int, str]:
        found = self._answer(self._file.stat(force=asks_server, timeout=self._timeout))
        return found.size, str(found.modtime)

    def _server_limits(self) -> tuple[int, int]:
        """Those of the data server, which a redirector's need not be."""
        with self._lock:
            if self._limits is None:
                _, text = self._data_server().query(
                    QueryCode.CONFIG, "readv_iov_max readv_ior_max", self._timeout
                )
                numbers = [int(each) for each in re.findall(rb"\b[1-9]\d*\b", text or b"")]
                self._limits = (numbers[0], numbers[1]) if len(numbers) == 2 else _USUAL_LIMITS
            return self._limits

    def _answer(self, reply: tuple[Any, Any]) -> Any:
        status, answer = reply
        if status.ok:
            return answer
        # A server may quote the URL's query, in which a token can be.
        problem = re.sub(r"\?\S+|authz=\S+", "", status.message).strip()
        if status.code == _ERROR_RESPONSE and status.errno == _NOT_FOUND:
            raise FileNotFoundError(problem)
        is_refused = status.code == _ERROR_RESPONSE and status.errno in _NOT_AUTHORISED
        if is_refused or status.code in _LOGIN_FAILED:
            raise PermissionError(problem)
        if status.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise MemoryError(problem)
        raise (ConnectionError if status.code in _UNREACHABLE else OSError)(problem)


def _cut(offset: int, length: int, most_bytes: int) -> Iterator[tuple[int, int]]:
    end = offset + length
    return ((start, min(most_bytes, end - start)) for start in range(offset, end, most_bytes))
