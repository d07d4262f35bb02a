"""XRootD's own proxy cache, in front of an XRootD server that is as far away as the web server."""

import queue
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

from .origin import ROUND_TRIP_SECONDS, Origin

# Each run that fills the proxy knows the file by a new name.
_MOST_RUNS = 100

Start = Callable[..., AbstractContextManager[tuple[Path, str]]]


@contextmanager
def proxy_for(path: Path, link: Origin, xrootd: Start) -> Iterator[tuple[str, str]]:
    """Gives a URL with `{run}` in it, and the URL under which `link` counts the bytes."""
    counted_as = link.publish(path)
    with xrootd() as (folder, url):
        shutil.copyfile(path, folder / path.name)
        for run in range(_MOST_RUNS):
            (folder / str(run)).symlink_to(".")
        with (
            _relay(int(url.rstrip("/").rpartition(":")[2]), link, counted_as) as port,
            xrootd(port) as (_, proxy),
        ):
            yield f"{proxy}/{{run}}/{path.name}", counted_as


@contextmanager
def _relay(port: int, link: Origin, counted_as: str) -> Iterator[int]:
    name = link.name_in(counted_as)

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            time.sleep(ROUND_TRIP_SECONDS)  # The handshake.
            with socket.create_connection(("127.0.0.1", port)) as server:
                asking = (self.request, server, lambda _: None)
                threading.Thread(target=_forward, args=asking, daemon=True).start()
                _forward(server, self.request, lambda length: link.wait_for_link(name, length))

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.daemon_threads, relay.block_on_close = True, False
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


def _forward(source: socket.socket, target: socket.socket, pay: Callable[[int], None]) -> None:
    """Delays what passes by half a round trip, without holding up what follows."""
    under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def deliver() -> None:
        with suppress(OSError):
            while (sent := under_way.get())[1]:
                time.sleep(max(sent[0] + ROUND_TRIP_SECONDS / 2 - time.monotonic(), 0))
                target.sendall(sent[1])
            target.shutdown(socket.SHUT_RDWR)

    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=deliver, daemon=True).start()
    with suppress(OSError):
        while data := source.recv(2 << 20):
            pay(len(data))
            under_way.put((time.monotonic(), data))
    under_way.put((0, b""))
