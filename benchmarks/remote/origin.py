"""A web server on loopback that behaves as if it were far away."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ..link import Link

ROUND_TRIP_SECONDS = 0.03
BYTES_PER_SECOND = 125e6
_BLOCK_BYTES = 256 << 10


class Origin(ThreadingHTTPServer):
    """An HTTP server of published files, behind a simulated link."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files: dict[str, Path] = {}
        # The link counts bytes by the URL's path.
        self.link = Link(BYTES_PER_SECOND, ROUND_TRIP_SECONDS)

    def publish(self, path: Path) -> str:
        """Serves a file under a new URL, whose bytes are counted separately. Returns the URL."""
        name = f"/{len(self.files)}/{path.name}"
        self.files[name] = path
        return f"http://127.0.0.1:{self.server_port}{name}"

    def name_in(self, url: str) -> str:
        return url.partition(f":{self.server_port}")[2]

    def take_bytes_sent(self, url: str) -> int:
        return self.link.bytes_sent.pop(self.name_in(url), 0)

    def handle_error(self, request: object, client_address: object) -> None:
        """Ignores errors, since clients may hang up at any time."""


@contextmanager
def serving() -> Iterator[Origin]:
    """Runs an `Origin` on a background thread."""
    with Origin() as origin:
        threading.Thread(target=origin.serve_forever, daemon=True).start()
        yield origin
        origin.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """Answers GET and HEAD after a round trip's delay, with single or multiple byte ranges."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Origin

    def setup(self) -> None:
        time.sleep(ROUND_TRIP_SECONDS)  # The handshake.
        super().setup()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        time.sleep(ROUND_TRIP_SECONDS)
        if (path := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        size = path.stat().st_size
        requested = re.findall(r"(\d+)-(\d+)", self.headers.get("Range", ""))
        ranges = [range(int(first), min(int(last) + 1, size)) for first, last in requested]
        content_ranges = [
            f"bytes {byte_range.start}-{byte_range.stop - 1}/{size}" for byte_range in ranges
        ]
        headers = {"ETag": f'"{path.stat().st_mtime_ns}"', "Accept-Ranges": "bytes"}
        parts = [(b"", byte_range) for byte_range in ranges or [range(size)]]
        ending = b""
        if len(ranges) == 1:
            headers["Content-Range"] = content_ranges[0]
        elif ranges:
            headers["Content-Type"] = "multipart/byteranges; boundary=cut"
            start = "\r\n--cut\r\nContent-Type: application/octet-stream\r\nContent-Range"
            heads = [f"{start}: {place}\r\n\r\n" for place in content_ranges]
            parts = list(zip(map(str.encode, heads), ranges, strict=True))
            ending = b"\r\n--cut--\r\n"
        headers["Content-Length"] = str(
            sum(len(head) + len(byte_range) for head, byte_range in parts) + len(ending)
        )
        self.send_response(206 if ranges else 200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self._send(path, parts, ending)
        return None

    do_HEAD = do_GET

    def _send(self, path: Path, parts: list[tuple[bytes, range]], ending: bytes) -> None:
        unsent = sum(len(byte_range) for _, byte_range in parts)
        reserved = 0
        with path.open("rb") as file:
            for head, byte_range in parts:
                self.wfile.write(head)
                for start in byte_range[::_BLOCK_BYTES]:
                    length = min(_BLOCK_BYTES, byte_range.stop - start)
                    # Waiting for each small part by itself would make the link slower than it is.
                    if reserved < length:
                        self.server.link.send(
                            self.path, more := min(_BLOCK_BYTES, unsent - reserved)
                        )
                        reserved += more
                    self.connection.sendfile(file, start, length)
                    unsent -= length
                    reserved -= length
        self.wfile.write(ending)
