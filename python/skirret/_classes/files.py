"""`TFile`: opens a ROOT file for reading or writing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from skirret import _core
from skirret._classes import directory
from skirret._classes.file_directory import TDirectoryFile
from skirret._classes.keys import Contents
from skirret._classes.writer import Outcome, Writer
from skirret._common import locations
from skirret._common.errors import Error, require_integer, require_text
from skirret._write.destination import target_of
from skirret._write.storage import compression_named

# What each mode does to an existing file, in the core's words. None only reads.
_MODES = {"READ": None, "RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}
_DEFAULT_SETTING = 505


class _UnopenedError(Error, OSError):
    """PyROOT raises an `OSError` for any file that it cannot open."""


class TFile(TDirectoryFile):
    """A ROOT file, which becomes the current directory when it is opened.

    `mode` is `"READ"`, `"RECREATE"`, `"UPDATE"` or `"CREATE"`. `compress` is ROOT's number for the
    codec and its level, such as 505. A file that cannot be opened raises an `OSError`.

    What is written appears on the file's `Write` or `Close`, or when Python ends.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     file.Get("Events").GetEntries()
    13000
    """

    kRecovered = 1 << 10

    def __init__(
        self,
        name: locations.FileName,
        mode: str = "READ",
        title: str = "",
        compress: int | None = None,
    ) -> None:
        file = locations.literal(name)
        self._start(
            self._opened(file, mode, title, compress),
            "",
            file.given_name or _core.public_name(file.location),
            title,
        )
        if (stored := self._contents.stored) is not None:
            self._title = stored.title()
            self.SetBit(self.kRecovered, bool(stored.warning()))
        directory.open_files[id(self)] = self
        self._context = self.TContext(self)

    @classmethod
    def Open(
        cls,
        name: locations.FileName,
        mode: str = "READ",
        title: str = "",
        compress: int | None = None,
    ) -> TFile:
        """Opens a file by its path or URL, as the constructor does.

        >>> file = ROOT.TFile.Open("examples/data/dimuon.root")
        >>> file.IsOpen(), file.GetOption()
        (True, 'READ')
        >>> file.Close()
        """
        return cls(name, mode, title, compress)

    def IsOpen(self) -> bool:
        """Returns whether the file has not been closed yet."""
        return self._contents.is_open

    def GetOption(self) -> str:
        """Returns the mode: `"READ"`, `"UPDATE"`, or `"CREATE"` for any new file."""
        return self._mode

    def GetSize(self) -> int:
        """Returns the size in bytes. A file that is being written is saved first."""
        self.Save()
        location = self._contents.file.location
        stored = self._contents.stored
        if stored is not None and not self.IsWritable():
            return stored.size()
        target = target_of(location)
        return (
            target.stat().st_size if isinstance(target, Path) else target.storage.size(target.url)
        )

    GetEND = GetSize

    def GetCompressionSettings(self) -> int:
        """Returns the compression as 100 times the algorithm plus the level."""
        return self._setting

    def GetCompressionAlgorithm(self) -> int:
        """Returns ROOT's number for the codec: 1 is zlib, 2 LZMA, 4 LZ4 and 5 ZSTD."""
        return self._setting // 100

    def GetCompressionLevel(self) -> int:
        """Returns the level of compression, from 0 (none) to 9."""
        return self._setting % 100

    def SetCompressionSettings(self, settings: int = _DEFAULT_SETTING) -> None:
        """Sets the compression of later writes, as 100 times the algorithm plus the level."""
        self._contents.output().set_compression(compression_named(int(settings)))
        self._setting = int(settings)

    def SetCompressionAlgorithm(self, algorithm: int = 0) -> None:
        """Sets the codec of later writes, and keeps the level."""
        self.SetCompressionSettings(100 * int(algorithm) + self.GetCompressionLevel())

    def SetCompressionLevel(self, level: int = 1) -> None:
        """Sets the level of later writes, clamped to 0 to 9, and keeps the codec."""
        self.SetCompressionSettings(
            100 * self.GetCompressionAlgorithm() + min(max(int(level), 0), 9)
        )

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes the objects that its directories hold, and saves the file. Returns the bytes.

        >>> with ROOT.TFile("histograms.root", "RECREATE") as file:
        ...     h = ROOT.TH1D("mass", "", 10, 0, 100)  # It joins the file
        ...     _ = file.Write()
        ...     file.GetKey("mass").GetClassName()
        'TH1D'
        """
        size = super().Write(name, option)
        self.Save()
        return size

    Flush = TDirectoryFile.Save

    def ReOpen(self, mode: str) -> int:
        """Switches to `"UPDATE"` or to `"READ"`. Returns 0, or 1 if the mode was that already."""
        if (mode := require_text(mode, "the mode").upper()) not in ("READ", "UPDATE"):
            raise Error(f'ReOpen takes "READ" or "UPDATE", not {mode!r}')
        if self.IsWritable() == (mode == "UPDATE"):
            return 1
        self._contents.close()
        contents = self._opened(self._contents.file, mode, self._title, None)
        directories = [self]
        for subdirectory in directories:
            subdirectory._contents = contents
            directories += subdirectory._children.values()  # type: ignore[arg-type]
        return 0

    def Close(self, option: str = "") -> None:
        """Completes and closes the file. Objects that are only in memory are not written."""
        self._close(Outcome.SUCCESS)

    def __fspath__(self) -> str:
        """Returns the name as given, or the full location if the working directory has changed."""
        location, given_name = self._contents.file
        return given_name if given_name and locations.one(given_name) == location else str(location)

    def __enter__(self) -> TFile:
        return self

    def __exit__(self, kind: object, exception: BaseException | None, trace: object) -> None:
        self._close(Outcome.of(exception))
        self._context.__exit__()

    def _opened(self, file: locations.Match, mode: str, title: str, compress: Any) -> Contents:
        self._mode = (
            require_text(mode, "the mode").upper().removesuffix("_WITHOUT_GLOBALREGISTRATION")
            or "READ"
        )
        if self._mode not in _MODES:
            raise Error(f"the mode is one of {', '.join(_MODES)}, not {mode!r}")
        writing = _MODES[self._mode]
        target = target_of(file.location) if writing else None
        self._mode = "CREATE" if writing in ("replace", "refuse") else self._mode
        self._setting = (
            _DEFAULT_SETTING if compress is None else require_integer(compress, "the compression")
        )
        compression = compression_named(self._setting)
        try:
            is_read = target is None or (writing == "add" and target.exists())
            writer = (
                Writer(target, writing, compression, require_text(title, "a title"))
                if target and writing
                else None
            )
            contents = Contents(file, writer, is_read)
        except Error as error:
            raise error if isinstance(error, OSError) else _UnopenedError(str(error)) from None
        if contents.stored is not None and (writer is None or compress is None):
            self._setting = contents.stored.compression_setting()
            if writer is not None:
                writer.output.set_compression(contents.stored.compression())
        return contents

    def _close(self, outcome: Outcome) -> None:
        if directory.current()._top is self:
            directory.enter(None)
        directory.open_files.pop(id(self), None)
        self._item_cache.clear()
        super().Close()
        self._contents.close(outcome)

    def _listing(self) -> list[str]:
        return [
            f"TFile**\t\t{self.GetName()}\t{self.GetTitle()}",
            *(f" {line}" for line in super()._listing()),
        ]
