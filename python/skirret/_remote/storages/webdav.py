"""WebDAV, as dCache, StoRM, EOS and XRootD speak it."""

from __future__ import annotations

import re
from pathlib import Path
from urllib import parse
from xml.etree import ElementTree

from skirret._remote.storages.base import Entry, Storage, check_adler32


class WebDav(Storage):
    def size(self, url: str) -> int:
        stated = self._ask("HEAD", url)[0].get("content-length", "")
        if not stated.isdigit():
            raise OSError("the server does not state its size")
        return int(stated)

    def exists(self, url: str) -> bool:
        try:
            described = self._properties(url, depth=0)
        except FileNotFoundError:
            return False
        # To delete or replace one would take all that is in it.
        if any(is_folder for _, is_folder in described):
            raise IsADirectoryError("it is a directory")
        return True

    def entries(self, folder: str) -> list[Entry]:
        own = _names_in(parse.urlsplit(folder).path)
        found = self._properties(folder, depth=1)
        return [Entry(names[-1], is_folder) for names, is_folder in found if names and names != own]

    def _properties(self, url: str, depth: int) -> list[tuple[list[str], bool]]:
        """The names in each one's path, and whether it is a folder."""
        try:
            listing = ElementTree.fromstring(self._ask("PROPFIND", url, depth=str(depth))[1])
        except ElementTree.ParseError:
            raise OSError("the server's listing is not WebDAV's") from None
        return [
            (
                _names_in(each.findtext("{DAV:}href", "")),
                each.find(".//{DAV:}collection") is not None,
            )
            for each in listing.iterfind("{DAV:}response")
        ]

    def delete(self, url: str) -> None:
        self._ask("DELETE", url)

    def _move(self, url: str, target: str) -> None:
        plain = re.sub(r"^dav", "http", target.partition("?")[0])
        destination = parse.quote(re.sub(r"//[^/]*@", "//", plain, count=1), ":/[]%")
        self._ask("MOVE", url, destination=destination, overwrite="F")

    def send(self, path: Path, url: str) -> None:
        self.access.core.request("PUT", url, [], [], path)
        try:
            stated = self._ask("HEAD", url, want_digest="adler32")[0].get("digest", "")
        except ConnectionAbortedError:
            raise
        except OSError:
            # A server without checksums may refuse the question.
            return
        if found := re.search(r"adler32=(\w+)", stated, re.IGNORECASE):
            check_adler32(path, found[1])

    def quote(self, name: str) -> str:
        return parse.quote(name)

    def unquote(self, text: str) -> str:
        return parse.unquote(text)

    def _ask(self, method: str, url: str, **headers: str) -> tuple[dict[str, str], bytes]:
        named = [(name.replace("_", "-"), value) for name, value in headers.items()]
        return self.access.core.request(method, url, [], named, None)


def _names_in(path: str) -> list[str]:
    names = re.sub(r"^\w+://[^/]*", "", path.strip()).split("/")
    return [parse.unquote(name) for name in names if name]
