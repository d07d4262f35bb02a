"""What a script has asked to be done on every worker: a function to call, and files to be there."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from skirret._errors import Error

if TYPE_CHECKING:
    from skirret._distributed.clusters import Cluster
    from skirret._frame.host import Host

initializer: Callable[[], object] | None = None
# By the names that they have on a worker.
files: dict[str, Path] = {}

# For each executor, the path, size and time of the file that it has under each name.
_sent: WeakKeyDictionary[object, dict[str, tuple[Path, int, int]]] = WeakKeyDictionary()
_lock = threading.Lock()


def send_files(cluster: Cluster) -> None:
    """Sends those that the cluster does not have as they are now."""
    for name, path in files.items():
        sent = _sent.setdefault(cluster.executor, {})
        try:
            status = path.stat()
        except OSError as error:
            raise Error(f"{path} cannot be sent to the workers: {error.strerror}") from None
        if sent.get(name) != (stamp := (path, status.st_size, status.st_mtime_ns)):
            cluster.send_file(path, name in sent)
            sent[name] = stamp


def initialize_worker(function: Callable[[], object], host: Host) -> None:
    """Calls the initializer, and runs any C++ statements that it gives to `ProcessLine`.

    Tasks use the client's declarations, so it must not make any other.
    """
    from skirret._cpp.declarations import current
    from skirret._frame import RDataFrame

    with _lock:
        earlier = set(current.declared)
        try:
            function()
        finally:
            new = [each for each in current.declared if each not in earlier]
            for declaration in new:
                current.forget(declaration)
    declaring = (each for each in new if not each.has_only_statements)
    if text := next((text for each in declaring for text in host.lacks(each)), None):
        raise Error(
            f"on {socket.gethostname()}, the function given to initialize declares C++ that it did"
            f" not declare on the client: {text[:200]}"
        )
    if (statements := [text for each in new for text in each.statements]) and host.has_cpp():
        frame = RDataFrame(1)
        frame._loop.host.share_declarations(host)
        code = {"cpp": "\n".join([*statements, "; return true;"]), "columns": []}
        frame._then("filter", expression=code).Count().GetValue()
