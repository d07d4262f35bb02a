"""Storage over WebDAV, as dCache, StoRM, EOS and XRootD speak it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib import parse
from xml.etree import ElementTree

from skirret import _core
from skirret._remote.storages.base import Entry, Storage, check_adler32

_NEED_NO_QUOTING = "/:@!$&'()*+,;="


class WebDav(Storage):
    """A server behind an `http(s)://` or `dav(s)://` URL."""

    def size(self, url: str) -> int:
        stated = self._request("HEAD", url).headers.get("content-length", "")
        if not stated.isdigit():
            raise OSError("the server does not state its size")
        return int(stated)

    def exists(self, url: str) -> bool:
        try:
            described = self._properties(url, depth=0)
        except FileNotFoundError:
            return False
        # Deleting or replacing a folder would remove everything in it.
        if any(is_folder for _, is_folder in described):
            raise IsADirectoryError("it is a directory")
        return True

    def _entries(self, folder: str) -> list[Entry]:
        folder_names = _names_in(parse.urlsplit(folder).path)
        resources = self._properties(folder, depth=1)
        return [
            Entry(names[-1], is_folder)
            for names, is_folder in resources
            if names and names != folder_names
        ]

    def _properties(self, url: str, depth: int) -> list[tuple[list[str], bool]]:
        """Returns each resource's path components, and whether it is a folder, by PROPFIND."""
        try:
            listing = ElementTree.fromstring(self._request("PROPFIND", url, depth=str(depth)).body)
        except ElementTree.ParseError:
            raise OSError("the server's listing is not WebDAV's") from None
        return [
            (
                _names_in(response.findtext("{DAV:}href", "")),
                response.find(".//{DAV:}collection") is not None,
            )
            for response in listing.iterfind("{DAV:}response")
        ]

    def delete(self, url: str) -> None:
        self._request("DELETE", url)

    def _move(self, url: str, target: str) -> None:
        place, mark, query = target.partition("?")
        scheme, host, path = re.findall(r"(\w+)://(?:[^/]*@)?([^/]*)(.*)", place)[0]
        origin = f"{scheme.replace('dav', 'http')}://{host}"
        plain = parse.unquote(path)
        quoted = parse.quote(plain, _NEED_NO_QUOTING)
        self._request("MOVE", url, destination=origin + quoted, overwrite="F")
        # XRootD does not unquote the destination.
        if quoted != plain and not self.exists(target):
            misnamed = place.removesuffix(path) + parse.quote(quoted) + mark + query
            self._request("MOVE", misnamed, destination=origin + plain, overwrite="F")
            if not self.exists(target):
                raise OSError("the server has given it another name")

    def send(self, path: Path, url: str) -> None:
        self._in_its_folder(url, lambda: self.access.core.request("PUT", url, [], [], path))
        try:
            headers = self.for_checksum(path)._request("HEAD", url, want_digest="adler32").headers
        except ConnectionAbortedError:
            raise
        except OSError:
            # A server without checksums may refuse the question.
            return
        if digest := re.search(r"adler32=(\w+)", headers.get("digest", ""), re.IGNORECASE):
            check_adler32(path, digest[1])

    def upload(self, path: Path, url: str, replaces: bool) -> None:
        # A name that is not ASCII can neither be sent to XRootD as it is, nor be unquoted by it.
        if not parse.unquote(url.partition("?")[0]).isascii():
            self._refuse_xrootd(url)
        super().upload(path, url, replaces)

    def _refuse_xrootd(self, url: str) -> None:
        with suppress(PermissionError, FileNotFoundError):
            if "xrootd" in self._request("OPTIONS", url).headers.get("server", "").lower():
                raise OSError("XRootD takes a name that is not ASCII only by root://")

    def _in_its_folder(self, url: str, create: Callable[[], object]) -> None:
        """Calls `create`, making the parent folders if the server answers 409. Most need none."""
        try:
            create()
        except OSError as error:
            folder, _, query = self.split(url)
            if "answers 409" not in str(error) or not _names_in(folder):
                raise
            parent = folder.rstrip("/") + query
            self._in_its_folder(parent, lambda: self._request("MKCOL", folder + query))
            create()

    def quote(self, name: str) -> str:
        return parse.quote(name)

    def unquote(self, text: str) -> str:
        return parse.unquote(text)

    def _request(self, method: str, url: str, **headers: str) -> _core.Response:
        named = [(name.replace("_", "-"), value) for name, value in headers.items()]
        return self.access.core.request(method, url, [], named, None)


def _names_in(path: str) -> list[str]:
    names = re.sub(r"^\w+://[^/]*", "", path.strip()).split("/")
    return [parse.unquote(name) for name in names if name]
