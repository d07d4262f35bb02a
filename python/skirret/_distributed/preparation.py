"""The setup that a script has requested for every worker: an initializer, and files to send."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from skirret._common.errors import Error

if TYPE_CHECKING:
    from skirret._distributed.clusters import Cluster
    from skirret._frame.host import Host

initializer: Callable[[], object] | None = None
# The files to send, by the names that they have on a worker.
files: dict[str, Path] = {}

# For each executor, the path, size and time of the file that it has under each name.
_sent: WeakKeyDictionary[object, dict[str, tuple[Path, int, int]]] = WeakKeyDictionary()
_lock = threading.Lock()


def send_files(cluster: Cluster) -> None:
    """Sends the files that the cluster lacks, or that have changed since they were sent."""
    for name, path in files.items():
        sent = _sent.setdefault(cluster.executor, {})
        try:
            status = path.stat()
        except OSError as error:
            raise Error(f"{path} cannot be sent to the workers: {error.strerror}") from None
        if sent.get(name) != (stamp := (path, status.st_size, status.st_mtime_ns)):
            cluster.send_file(path, name in sent)
            sent[name] = stamp


def start_task(host: Host, function: Callable[[], object] | None) -> None:
    """Gives a worker the client's C++, and calls any initializer, on one thread at a time."""
    with _lock:
        host.start_task(function)
