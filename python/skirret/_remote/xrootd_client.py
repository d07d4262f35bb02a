"""Wraps the official XRootD client, so that its calls time out and Ctrl-C interrupts them."""

from __future__ import annotations

import atexit
import errno
import math
import re
import time
import weakref
from collections.abc import Callable
from io import UnsupportedOperation
from queue import Empty, SimpleQueue
from typing import Any

from skirret import _core
from skirret._common.errors import MissingPackageError

try:
    from XRootD import client
    from XRootD.client import flags
except ImportError as error:
    raise MissingPackageError("root:// URLs need the XRootD client: pip install xrootd") from error

__all__ = ["abandon", "ask", "client", "flags", "new_file"]

_POLL_SECONDS = 0.1
_ERROR_RESPONSE = 400
_ERRORS = {3011: FileNotFoundError, 3013: UnsupportedOperation}
# The server's errors for credentials that it does not accept, and the client's own.
_NOT_AUTHORISED = (3010, 3030)
_LOGIN_FAILED = (203, 204)
# The client's own codes for failures of addresses, sockets and time.
_UNREACHABLE = (*range(100, 200), 206)


_files: weakref.WeakSet[Any] = weakref.WeakSet()


def new_file() -> Any:
    """Returns an unopened file of the client, which is abandoned at exit if it is still open."""
    _files.add(file := client.File())
    return file


def abandon(file: Any) -> None:
    """Closes a file asynchronously. The client's own close would wait for a stalled server."""
    if file.is_open():
        file.close(timeout=1, callback=lambda *_: file)


@atexit.register
def _abandon_files() -> None:
    """Closes the open files just before the client's own exit handler would wait for them."""
    for file in list(_files):
        abandon(file)


def ask(method: Callable[..., Any], *arguments: Any, timeout: float, blocks: bool = False) -> Any:
    """Calls a method of the client, and returns its reply or raises an `OSError`.

    With `blocks` the call is synchronous, which some methods need, and cannot be interrupted.
    """
    replies: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
    seconds = min(math.ceil(timeout), 65_535)
    deadline = time.monotonic() + timeout
    if blocks:
        replies.put(method(*arguments, timeout=seconds))
    else:
        _check(method(*arguments, timeout=seconds, callback=lambda *reply: replies.put(reply)))
    while True:
        try:
            status, answer, *_ = replies.get(timeout=_POLL_SECONDS)
        except Empty:
            _core.check_interruption()
            # The client looks at its own timeouts only four times a minute.
            if time.monotonic() > deadline:
                raise ConnectionError("it timed out") from None
        else:
            _check(status)
            return answer


def _check(status: Any) -> None:
    """Raises the built-in exception that corresponds to a failed status."""
    if status.ok:
        return
    # A server may quote the URL's query, in which a token can be.
    problem = re.sub(r"\?\S+|authz=\S+", "", status.message).strip()
    if status.code == _ERROR_RESPONSE and status.errno in _ERRORS:
        raise _ERRORS[status.errno](problem)
    is_refused = status.code == _ERROR_RESPONSE and status.errno in _NOT_AUTHORISED
    if is_refused or status.code in _LOGIN_FAILED:
        raise PermissionError(problem)
    if status.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
        raise MemoryError(problem)
    raise (ConnectionError if status.code in _UNREACHABLE else OSError)(problem)
