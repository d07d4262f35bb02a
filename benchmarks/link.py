"""A network link on loopback, with a rate and a delay."""

import queue
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Link:
    """All connections share it."""

    def __init__(self, bytes_per_second: float, round_trip_seconds: float) -> None:
        self.bytes_per_second, self.round_trip_seconds = bytes_per_second, round_trip_seconds
        # Towards the clients, by a name of the sender's choice.
        self.bytes_sent: Counter[str] = Counter()
        self._lock, self._free_at = threading.Lock(), 0.0

    def __str__(self) -> str:
        delay = f", {self.round_trip_seconds * 1e3:g} ms" if self.round_trip_seconds else ""
        return f"{self.bytes_per_second * 8e-6:,g} Mbit/s{delay}"

    def reserve(self, name: str, num_bytes: int) -> float:
        """Gives the time by which they have been sent."""
        with self._lock:
            self.bytes_sent[name] += num_bytes
            self._free_at = max(self._free_at, time.monotonic()) + num_bytes / self.bytes_per_second
            return self._free_at

    def send(self, name: str, num_bytes: int) -> None:
        _sleep_until(self.reserve(name, num_bytes))

    @contextmanager
    def relay(self, port: int, name: str) -> Iterator[int]:
        """Gives a port that leads over the link to `port`."""
        link = self

        class Handler(BaseRequestHandler):
            def handle(self) -> None:
                time.sleep(link.round_trip_seconds)  # The handshake.
                with socket.create_connection(("127.0.0.1", port)) as server:
                    asking = (self.request, server, lambda _: time.monotonic())
                    threading.Thread(target=link._forward, args=asking, daemon=True).start()
                    link._forward(server, self.request, lambda length: link.reserve(name, length))

        class Relay(ThreadingTCPServer):
            daemon_threads, block_on_close, request_queue_size = True, False, 512

        with Relay(("127.0.0.1", 0), Handler) as relay:
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield relay.server_address[1]
            relay.shutdown()

    def _forward(
        self, source: socket.socket, target: socket.socket, sent_by: Callable[[int], float]
    ) -> None:
        """Delays what passes by half a round trip, without holding up what follows."""
        under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

        def deliver() -> None:
            with suppress(OSError):
                while (sent := under_way.get())[1]:
                    _sleep_until(sent[0] + self.round_trip_seconds / 2)
                    target.sendall(sent[1])
                target.shutdown(socket.SHUT_RDWR)

        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (delivering := threading.Thread(target=deliver, daemon=True)).start()
        with suppress(OSError):
            while data := source.recv(1 << 20):
                under_way.put((end := sent_by(len(data)), data))
                # A little early, or the link would be idle while this thread wakes and reads.
                _sleep_until(end - 0.005)
        under_way.put((0, b""))
        delivering.join()


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
