"""The place to which a ROOT file is written. For a URL, it is written locally and then uploaded."""

from __future__ import annotations

import os
import posixpath
import re
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from skirret import _core
from skirret._common import locations
from skirret._common.errors import Error
from skirret._remote.path import RemotePath
from skirret._remote.settings import Options

Target = Path | RemotePath


def target_of(file: locations.FileName, options: Options | None = None) -> Target:
    """Resolves the name of an output file to a local or a remote path."""
    location = locations.one(file)
    if isinstance(location, Path):
        return location
    if "#" in location and not location.startswith("s3:"):
        raise Error(f"{_core.public_name(location)}: the URL of a file to write cannot have a #")
    return RemotePath(location, options)


def location_of(target: Target) -> locations.Location:
    """Returns the location from which a written file can be read."""
    return target.url if isinstance(target, RemotePath) else target


def refuse_overwriting(target: Target, inputs: Iterable[locations.Location]) -> None:
    """Raises an error if `target` is an input, even through a link or by another spelling."""
    if isinstance(target, Path):
        is_input = target.exists() and any(
            os.access(path, os.F_OK) and target.samefile(path) for path in inputs
        )
    else:
        is_input = _place(target.url) in (_place(url) for url in inputs if isinstance(url, str))
    if is_input:
        raise Error(f"{target}: this file is an input, so it cannot also be the output")


def _place(url: str) -> tuple[str, str]:
    """Returns a URL's host and path. A server offers one file under several schemes and ports."""
    host, _, path = _core.public_name(url).partition("://")[2].partition("/")
    return re.sub(r":\d*$", "", host.lower()), posixpath.normpath(f"./{unquote(path)}")


@contextmanager
def failing_to(action: str, target: Target) -> Iterator[None]:
    """Turns an `OSError` into an error that names the file."""
    try:
        yield
    except Error:
        raise
    except OSError as error:
        raise Error(f"{target}: cannot {action}: {error.strerror or error}") from None


class Destination:
    """An output file that appears whole on `commit`, or not at all.

    `mode` says what to do with an existing file: "replace", "refuse" or "add".
    """

    def __init__(self, target: Target, mode: str, compression: str, title: str = "") -> None:
        self._target = target
        self._replaces = mode == "replace"
        self._is_sent = False
        if isinstance(target, Path):
            self.output = _core.Output(target, mode, compression, title)
            return
        if not target.name:
            raise Error(f"{target}: it names a folder, and no file in it")
        # This request also shows, before a long run, that the server is up and accepts the user.
        with failing_to("write it", target):
            is_there = target.exists()
        if is_there and mode != "replace":
            cause = "only local files can be updated" if mode == "add" else "it exists already"
            raise Error(f"{target}: {cause}")
        import shutil
        import tempfile

        folder = tempfile.mkdtemp(prefix="skirret-")
        self._clean_up = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        # A `TFile` that is still open at exit has yet to be uploaded from this folder.
        self._clean_up.atexit = False
        self._path = Path(folder, target.name[:200])
        self.output = _core.Output(self._path, "refuse", compression, title)

    def save(self) -> None:
        """Puts the file in place as it is so far, and keeps it open."""
        self.output.save()
        self._send()

    def commit(self) -> None:
        """Finishes the file and puts it in place."""
        has_changed = self.output.has_changed() or not self._is_sent
        self.output.commit()
        if has_changed:
            self._send()
        if isinstance(self._target, RemotePath):
            self._clean_up()

    def _send(self) -> None:
        if isinstance(self._target, RemotePath):
            try:
                self._target.upload(self._path, self._replaces or self._is_sent)
            except OSError as error:
                self._clean_up.detach()
                self._is_sent = False
                problem = f"cannot write it: {error}; the file is kept as {self._path}"
                raise Error(f"{self._target}: {problem}") from None
            self._is_sent = True

    def discard(self) -> None:
        """Drops whatever has not been saved or committed."""
        self.output.discard()
        if isinstance(self._target, RemotePath):
            self._clean_up()
