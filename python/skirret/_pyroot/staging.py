"""Brings what real ROOT writes into our `TFile`.

Each file that we write gets a *staging file*: a scratch file of real ROOT's with the same
directories. It is ROOT's current directory whenever ours is current, and its keys move into ours.
"""

from __future__ import annotations

import posixpath
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skirret import _core
from skirret._classes.directory import TDirectory
from skirret._classes.file_directory import TDirectoryFile
from skirret._classes.keys import Contents
from skirret._common import config
from skirret._common.errors import Error
from skirret._pyroot import copies
from skirret._pyroot.loading import real_root
from skirret._remote.access import Access
from skirret._write.tables import CopiedTable

_NAME = "skirret-staging.root"


def follow(directory: TDirectory) -> None:
    """Makes the counterpart of our current `directory` the current one in real ROOT."""
    real = real_root()
    if threading.current_thread() is not threading.main_thread():
        # Without this, all threads share one current directory in ROOT.
        real.EnableThreadSafety()
    if directory.IsWritable():
        counterpart_of(directory).cd()
    elif _NAME in real.gDirectory.GetPath():
        real.gROOT.cd()


def counterpart_of(directory: TDirectory) -> Any:
    """Returns the directory that real ROOT's functions get in place of one of ours."""
    real = real_root()
    if not isinstance(directory, TDirectoryFile):
        return real.gROOT
    directory._require_open()
    contents = directory._contents
    with real.TDirectory.TContext():
        if (writer := contents.writer) is None:
            file = real.TFile.Open(str(contents.file.location))
            real.SetOwnership(file, False)
        else:
            if writer.staging_file is None:
                writer.staging_file = StagingFile(
                    contents, directory.GetFile().GetCompressionSettings()
                )
            file = writer.staging_file.file
        if not directory._path:
            return file
        return file.GetDirectory(directory._path) or _made_directory(file, directory._path)


class StagingFile:
    """The staging file in which real ROOT writes on behalf of one of our files."""

    def __init__(self, contents: Contents, compression: int) -> None:
        # The reference is weak, so that our file closes when the script drops it.
        self._contents = weakref.ref(contents)
        self._output = contents.output()
        self._path = Path(tempfile.mkdtemp(prefix="skirret-"), _NAME)
        self._inherited = self._start_file(contents.stored)
        self.file = real_root().TFile(str(self._path), "UPDATE")
        self.file.SetCompressionSettings(compression)
        # TMVA keeps its pointer to a file that has been closed.
        real_root().SetOwnership(self.file, False)
        self._bytes_moved = self.file.GetBytesWritten()

    def write_held(self, path: str, option: int) -> int:
        """Writes the real ROOT objects that are attached to a directory, or to one below it."""
        directory = self.file.GetDirectory(path) if path else self.file
        return int(directory.Write("", option)) if directory else 0

    def move_keys(self) -> None:
        """Moves into our file whatever ROOT has written since the last call."""
        if self.file.GetBytesWritten() == self._bytes_moved:
            return
        self.file.WriteStreamerInfo()
        self.file.Save()
        self.file.WriteHeader()
        self.file.Flush()
        self._bytes_moved = self.file.GetBytesWritten()
        refused = self._copy_keys(_core.File(self._path))
        for directory in _directories_in(self.file):
            for key in [key for key in directory.GetListOfKeys() if not _is_directory(key)]:
                key.Delete()
        self._bytes_moved = self.file.GetBytesWritten()
        if refused:
            raise Error(f'"{refused[0]}" is not written, since it has a tree inside')

    def close(self) -> None:
        """Moves the last keys, detaches ROOT's objects, and deletes the staging file."""
        real = real_root()
        try:
            self.move_keys()
        finally:
            for directory in _directories_in(self.file):
                for held in list(directory.GetList()):
                    if not isinstance(held, real.TTree):
                        copies.release(held)
            self.file.Close()
            shutil.rmtree(self._path.parent)

    def _start_file(self, updated: _core.File | None) -> set[str]:
        """Creates the file with the `TProcessID`s of the `updated` one, and returns their names.

        A `TRef` names its process by a number, which ROOT must not give out again.
        """
        objects = updated.objects() if updated else []
        names = {item.path for item in objects if item.class_name == "TProcessID"}
        output = _core.Output(self._path, "refuse", "none")
        for name in sorted(names):
            assert updated is not None
            output.copy_object(updated, name, None)
        output.commit()
        return names

    def _copy_keys(self, source: _core.File) -> list[str]:
        """Copies all objects into our file. Returns the paths of those that it cannot copy."""
        output = self._output
        contents = self._contents()
        refused = []
        # The title of each cycle, from the earliest on.
        titles_by_path: dict[str, list[str]] = {}
        for key in reversed(source.keys()):
            titles_by_path.setdefault(key.path, []).append(key.title)
        output.describe_classes_of(source)
        for item in source.objects():
            path = item.path
            titles = titles_by_path[path]
            if path in self._inherited or (item.kind == "directory" and output.contains(path)):
                continue
            if item.kind == "directory":
                output.make_directory(path, titles[0])
            elif item.kind == "table":
                table = CopiedTable([self._path], Access([self._path]).core, path)
                output.copy_table(table, None, config.threads(), lambda _: None)
                titles = titles[-1:]
            elif source.holds_tree(path):
                refused.append(path)
                continue
            else:
                output.copy_object(source, path, None)
            for title in titles if contents else ():
                contents.note_key(*posixpath.split(path), item.class_name, title)  # type: ignore[union-attr]
        return refused


def _made_directory(file: Any, path: str) -> Any:
    file.mkdir(path)
    return file.GetDirectory(path)


def _is_directory(key: Any) -> bool:
    return bool(key.GetClassName().startswith("TDirectory"))


def _directories_in(directory: Any) -> Iterator[Any]:
    """Yields a directory of real ROOT's, and all those below it."""
    yield directory
    for key in filter(_is_directory, list(directory.GetListOfKeys())):
        yield from _directories_in(directory.GetDirectory(key.GetName()))
