"""A network link on loopback, with a rate and a delay."""

import queue
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

_END = (0.0, b"")  # Ends a queue of blocks and their sending times.


class Link:
    """A simulated link, whose bandwidth all its connections share."""

    def __init__(self, bytes_per_second: float, round_trip_seconds: float) -> None:
        self.bytes_per_second = bytes_per_second
        self.round_trip_seconds = round_trip_seconds
        # The bytes sent towards the clients, under a name that the sender chooses.
        self.bytes_sent: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._free_at = 0.0

    def __str__(self) -> str:
        delay = f", {self.round_trip_seconds * 1e3:g} ms" if self.round_trip_seconds else ""
        return f"{self.bytes_per_second * 8e-6:,g} Mbit/s{delay}"

    def reserve(self, name: str, num_bytes: int) -> float:
        """Queues `num_bytes` on the link, and returns the monotonic time when they will be sent."""
        with self._lock:
            self.bytes_sent[name] += num_bytes
            self._free_at = max(self._free_at, time.monotonic()) + num_bytes / self.bytes_per_second
            return self._free_at

    def send(self, name: str, num_bytes: int) -> None:
        _sleep_until(self.reserve(name, num_bytes))

    @contextmanager
    def relay(self, port: int, name: str) -> Iterator[int]:
        """Yields a local port whose connections are forwarded over the link to `port`."""
        link = self

        class Handler(BaseRequestHandler):
            def handle(self) -> None:
                time.sleep(link.round_trip_seconds)  # The handshake.
                with socket.create_connection(("127.0.0.1", port)) as server:
                    upstream = (self.request, server, lambda _: time.monotonic())
                    threading.Thread(target=link._forward, args=upstream, daemon=True).start()
                    link._forward(server, self.request, lambda length: link.reserve(name, length))

        class Relay(ThreadingTCPServer):
            daemon_threads = True
            block_on_close = False
            request_queue_size = 512

        with Relay(("127.0.0.1", 0), Handler) as relay:
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield relay.server_address[1]
            relay.shutdown()

    def _forward(
        self, source: socket.socket, target: socket.socket, sent_by: Callable[[int], float]
    ) -> None:
        """Copies `source` to `target` half a round trip late, without holding up later data."""
        in_flight: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

        def deliver() -> None:
            with suppress(OSError):
                for sent_at, block in iter(in_flight.get, _END):
                    _sleep_until(sent_at + self.round_trip_seconds / 2)
                    target.sendall(block)
                target.shutdown(socket.SHUT_RDWR)

        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (delivering := threading.Thread(target=deliver, daemon=True)).start()
        with suppress(OSError):
            while data := source.recv(1 << 20):
                in_flight.put((end := sent_by(len(data)), data))
                # Wake a little early, or the link would be idle while this thread wakes and reads.
                _sleep_until(end - 0.005)
        in_flight.put(_END)
        delivering.join()


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
