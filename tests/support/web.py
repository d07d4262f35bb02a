"""A web server on loopback, whose faults a test scripts."""

import gzip
import hashlib
import re
import select
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Seen(NamedTuple):
    path: str
    headers: dict
    ranges: list


class Server(ThreadingHTTPServer):
    """It serves `files`, which is bytes by name."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, tls=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files, self.seen, self.bytes_sent, self.quirks = {}, [], 0, set()
        # Called with each request's handler. If it returns true, it has answered.
        self.intercept = lambda handler: False
        # Gives further headers for a file's contents.
        self.describe = lambda content: {}
        self.lock, self._tags = threading.Lock(), {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, name, path):
        with open(path, "rb") as file:  # noqa: PTH123
            self.files[name] = file.read()
        return f"{self.address}/{name}"

    def tag(self, content):
        if id(content) not in self._tags:
            self._tags[id(content)] = content, hashlib.sha1(content).hexdigest()
        return self._tags[id(content)][1]

    def forget_traffic(self):
        self.seen, self.bytes_sent = [], 0

    def stop(self):
        self.intercept = lambda handler: handler.hang_up()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up on answers that they cannot use."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def hang_up(self):
        self.close_connection = True
        return True

    def answer(self, status, body=b"", headers=(), cut_at=None, stall=0):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with self.server.lock:
            self.server.bytes_sent += len(body)
        with suppress(OSError):
            self.wfile.write(body[:cut_at])
        time.sleep(stall)
        return cut_at is None or self.hang_up()

    def do_GET(self):
        listed = re.findall(r"(\d+)-(\d+)", self.headers.get("Range", ""))
        self.ranges = [(int(first), int(last) + 1) for first, last in listed]
        self.server.seen.append(
            Seen(
                self.path,
                {name.lower(): value for name, value in self.headers.items()},
                self.ranges,
            )
        )
        if not self.server.intercept(self):
            self.serve()

    do_CONNECT = do_PUT = do_POST = do_GET

    def tunnel(self, address):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(address) as other:
            ends = {self.connection: other, other: self.connection}
            while data := (ready := select.select(ends, [], [])[0][0]).recv(1 << 16):
                ends[ready].sendall(data)
        return self.hang_up()

    def serve(self, **faults):
        quirks, content = self.server.quirks, self.server.files.get(self.path[1:].partition("?")[0])
        if content is None:
            return self.answer(404)
        headers = {} if "no validator" in quirks else {"ETag": f'"{self.server.tag(content)}"'}
        headers |= self.server.describe(content)
        ranges = [
            (start, min(end, len(content))) for start, end in self.ranges if start < len(content)
        ]
        if "gzips" in quirks:
            return self.answer(
                200, gzip.compress(content, 1), headers | {"Content-Encoding": "gzip"}
            )
        if (
            not self.ranges
            or "ignores ranges" in quirks
            or ("ignores several" in quirks and ranges[1:])
        ):
            return self.answer(200, content, headers, **faults)
        if not ranges or ("refuses several" in quirks and ranges[1:]):
            return self.answer(416)
        if "merges" in quirks:
            ranges = [(ranges[0][0], ranges[-1][1])]
        if "limits" in quirks:
            ranges = [(start, min(end, start + 50_000)) for start, end in ranges[:3]]
        total = len(content)
        total = {"total too low": total // 2, "total too high": 3 * total, "no total": "*"}.get(
            next(iter(quirks), ""), total
        )
        parts = [(f"bytes {start}-{end - 1}/{total}", content[start:end]) for start, end in ranges]
        if len(parts) == 1:
            return self.answer(206, parts[0][1], headers | {"Content-Range": parts[0][0]}, **faults)
        pieces = [
            f"\r\n--cut\r\nContent-Range: {place}\r\n\r\n".encode() + data for place, data in parts
        ]
        body = b"".join(pieces[:: -1 if "reorders" in quirks else 1]) + b"\r\n--cut--\r\n"
        return self.answer(
            206, body, headers | {"Content-Type": "multipart/byteranges; boundary=cut"}, **faults
        )
