"""`TFile`."""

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

_MODES = {"READ": None, "RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}
_DEFAULT_SETTING = 505


class _UnopenedError(Error, OSError):
    """PyROOT raises an `OSError` for any file that it cannot open."""


class TFile(TDirectoryFile):
    """What is written appears on the file's `Write` or `Close`, or when Python ends.

    `compress` is ROOT's number for the codec and its level, such as 505.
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
        return cls(name, mode, title, compress)

    def IsOpen(self) -> bool:
        return self._contents.is_open

    def GetOption(self) -> str:
        return self._mode

    def GetSize(self) -> int:
        """The size of the file, with all that has been written."""
        self.Save()
        location, stored = self._contents.file.location, self._contents.stored
        if stored is not None and not self.IsWritable():
            return stored.size()
        target = target_of(location)
        return (
            target.stat().st_size if isinstance(target, Path) else target.storage.size(target.url)
        )

    GetEND = GetSize

    def GetCompressionSettings(self) -> int:
        return self._setting

    def GetCompressionAlgorithm(self) -> int:
        return self._setting // 100

    def GetCompressionLevel(self) -> int:
        return self._setting % 100

    def SetCompressionSettings(self, settings: int = _DEFAULT_SETTING) -> None:
        """For the objects that are written from now on."""
        self._contents.output().set_compression(compression_named(int(settings)))
        self._setting = int(settings)

    def SetCompressionAlgorithm(self, algorithm: int = 0) -> None:
        self.SetCompressionSettings(100 * int(algorithm) + self.GetCompressionLevel())

    def SetCompressionLevel(self, level: int = 1) -> None:
        self.SetCompressionSettings(
            100 * self.GetCompressionAlgorithm() + min(max(int(level), 0), 9)
        )

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes the objects that its directories hold, and puts the file in place."""
        size = super().Write(name, option)
        self.Save()
        return size

    Flush = TDirectoryFile.Save

    def ReOpen(self, mode: str) -> int:
        """Goes from reading to `"UPDATE"`, or back to `"READ"`. Gives 1 if that is no change."""
        if (mode := require_text(mode, "the mode").upper()) not in ("READ", "UPDATE"):
            raise Error(f'ReOpen takes "READ" or "UPDATE", not {mode!r}')
        if self.IsWritable() == (mode == "UPDATE"):
            return 1
        self._contents.close()
        contents, directories = self._opened(self._contents.file, mode, self._title, None), [self]
        for each in directories:
            each._contents = contents
            directories += each._children.values()  # type: ignore[arg-type]
        return 0

    def Close(self, option: str = "") -> None:
        self._close(Outcome.SUCCESS)

    def __fspath__(self) -> str:
        """The name as it was given, unless the script has changed its folder since."""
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
        writing, target = (
            _MODES[self._mode],
            target_of(file.location) if _MODES[self._mode] else None,
        )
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
        self._items_given.clear()
        super().Close()
        self._contents.close(outcome)

    def _listing(self) -> list[str]:
        return [
            f"TFile**\t\t{self.GetName()}\t{self.GetTitle()}",
            *(f" {line}" for line in super()._listing()),
        ]
