"""Storage in S3, where an upload is atomic without a rename."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote_plus
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from skirret import _core
from skirret._remote.storages.base import Entry, Storage, blocks_of

_PART_BYTES = 64 << 20
_MAX_PARTS = 10_000


class S3(Storage):
    """The object store behind an `s3://` URL. A folder is a prefix of keys."""

    def size(self, url: str) -> int:
        """Returns an object's size by a GET, since a refused HEAD has no body to say why."""
        headers = self._request("GET", url, headers={"range": "bytes=0-0"}).headers
        return int(headers.get("content-range", "").partition("/")[2] or headers["content-length"])

    def exists(self, url: str) -> bool:
        with _unless_denied():
            return super().exists(url)
        return False

    def _entries(self, folder: str) -> list[Entry]:
        bucket, _, prefix = folder.removeprefix("s3://").partition("/")
        query = {"list-type": "2", "encoding-type": "url", "delimiter": "/", "prefix": prefix}
        keys: list[str] = []
        while True:
            page = _parsed(self._request("GET", f"s3://{bucket}", query).body)
            elements = (*page.iterfind("{*}Contents/{*}Key"), *page.iterfind("*/{*}Prefix"))
            decode = unquote_plus if page.findtext("{*}EncodingType") else str
            keys += (decode(element.text or "").removeprefix(prefix) for element in elements)
            if not (token := page.findtext("{*}NextContinuationToken")):
                return [Entry(key.removesuffix("/"), key.endswith("/")) for key in keys if key]
            query["continuation-token"] = token

    def delete(self, url: str) -> None:
        self._request("DELETE", url)

    def rename(self, url: str, target: str, replaces: bool) -> None:
        if not replaces and self.exists(target):
            raise FileExistsError("it exists already")
        self._move(url, target)

    def _move(self, url: str, target: str) -> None:
        """Copies an object and deletes the original. S3 allows that up to 5 GB."""
        source = {"x-amz-copy-source": quote(url.removeprefix("s3:/"))}
        _parsed(self._request("PUT", target, headers=source, content=b"").body)
        self.delete(url)

    def upload(self, path: Path, url: str, replaces: bool) -> None:
        if not replaces and self.exists(url):
            raise FileExistsError("it exists already")
        self.send(path, url, replaces)
        with _unless_denied():
            self.check_size(path, url)

    def send(self, path: Path, url: str, replaces: bool = True) -> None:
        condition = {} if replaces else {"if-none-match": "*"}
        if (size := path.stat().st_size) <= _PART_BYTES:
            self._put(url, {}, path.read_bytes(), condition)
            return
        started = _parsed(self._request("POST", url, {"uploads": ""}, content=b"").body)
        upload = {"uploadId": started.findtext("{*}UploadId", "")}
        parts = ""
        try:
            for number, block in enumerate(
                blocks_of(path, max(_PART_BYTES, size // _MAX_PARTS + 1)), 1
            ):
                tag = escape(self._put(url, upload | {"partNumber": str(number)}, block, {}))
                parts += f"<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>"
            listing = f"<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>"
            _parsed(self._request("POST", url, upload, condition, listing.encode()).body)
        except BaseException as error:
            with suppress(OSError):
                self.for_cleaning_up(error)._request("DELETE", url, upload)
            raise

    def split(self, url: str) -> tuple[str, str, str]:
        """Splits a URL into folder and name. There is no query, since a key may contain `?`."""
        folder, slash, name = url.rpartition("/")
        return folder + slash, name, ""

    def _put(self, url: str, query: dict[str, str], content: bytes, headers: dict[str, str]) -> str:
        """Uploads bytes with their MD5, which the server verifies, and returns the ETag."""
        digest = base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
        response = self._request("PUT", url, query, headers | {"content-md5": digest}, content)
        return response.headers.get("etag", "")

    def _request(
        self,
        method: str,
        url: str,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        content: bytes | None = None,
    ) -> _core.Response:
        query_pairs = list((query or {}).items())
        header_pairs = list((headers or {}).items())
        return self.access.core.request(method, url, query_pairs, header_pairs, content)


@contextmanager
def _unless_denied() -> Iterator[None]:
    """Suppresses AccessDenied, since credentials may allow only writing.

    Without the right to list, S3 denies even a request for a missing object.
    """
    try:
        yield
    except PermissionError as error:
        if "AccessDenied" not in str(error):
            raise


def _parsed(answer: bytes) -> ElementTree.Element:
    """Parses S3's XML reply, and raises any error in it: a slow call fails with status 200."""
    try:
        root = ElementTree.fromstring(answer.strip())
    except ElementTree.ParseError:
        raise OSError("the server's answer is not S3's") from None
    if root.tag == "Error":
        raise OSError(f"S3 says {root.findtext('Code')}")
    return root
