"""`TFileMerger`, on the code of `skirret merge`."""

from __future__ import annotations

from typing import Any

from skirret import _core
from skirret._classes.base import TObject
from skirret._common import locations
from skirret._common.errors import Error, require_integer, require_text
from skirret._read import files
from skirret._write.destination import Target, target_of
from skirret._write.merge import MergeOptions, merge
from skirret._write.storage import compression_named


class TFileMerger(TObject):
    kRegular, kIncremental, kResetable, kNonResetable = 0, 1 << 1, 1 << 2, 1 << 3
    kAll = kResetable | kNonResetable
    kAllIncremental = kIncremental | kAll
    kOnlyListed, kSkipListed, kKeepCompression = 1 << 5, 1 << 6, 1 << 7

    def __init__(self, isLocal: bool = True, histoOneGo: bool = True) -> None:
        """The arguments are about how ROOT reads the files, and change no result."""
        self._inputs: list[locations.Location] = []
        self._output: Target | None = None
        self._options, self._names = MergeOptions(), set[str]()
        self._print_level = 0

    def AddFile(self, file: locations.FileName, cpProgress: bool = True) -> bool:
        """Takes a name or a `TFile`. One that cannot be opened is an error."""
        files.open(location := locations.one(file)).close()
        self._inputs.append(location)
        return True

    AddAdoptFile = AddFile

    def OutputFile(
        self, url: locations.FileName, mode: Any = "RECREATE", compressionLevel: int | None = None
    ) -> bool:
        """`mode` is that of a `TFile`, or says whether a file that is there may be replaced."""
        mode = mode.upper() if isinstance(mode, str) else "RECREATE" if mode else "CREATE"
        if mode not in ("RECREATE", "UPDATE", "CREATE", "NEW"):
            raise Error(f"the mode is RECREATE, UPDATE or CREATE, not {mode!r}")
        self._output = target_of(url)
        self._options.replaces, self._options.appends = mode == "RECREATE", mode == "UPDATE"
        if compressionLevel is not None:
            self._options.compression = compression_named(
                require_integer(compressionLevel, "the compression")
            )
        return True

    def GetOutputFileName(self) -> str:
        return str(self._output or "")

    def SetFastMethod(self, fast: bool = True) -> None:
        self._options.rewrites = not fast

    def SetNotrees(self, notrees: bool = False) -> None:
        self._options.skips_tables = bool(notrees)

    def AddObjectNames(self, name: str) -> None:
        self._names.update(require_text(name, "the names").split())

    def ClearObjectNames(self) -> None:
        self._names.clear()

    def SetMaxOpenedFiles(self, newmax: int) -> None:
        self._options.most_open = max(require_integer(newmax, "the number of files") - 2, 0)

    def GetPrintLevel(self) -> int:
        return self._print_level

    def SetPrintLevel(self, level: int) -> None:
        """Above zero, a merge names its files."""
        self._print_level = require_integer(level, "the level")

    def Merge(self, _: bool = True) -> bool:
        return self.PartialMerge(self.kAll | self.kRegular)

    def PartialMerge(self, type: int = kAllIncremental) -> bool:
        """With `kIncremental`, objects are added to those of the output. Else they replace them."""
        if type & self.kAll in (self.kResetable, self.kNonResetable):
            raise Error("PartialMerge takes kAll, and not only kResetable or kNonResetable")
        if self._output is None:
            self.OutputFile("FileMerger.root")
        assert self._output is not None
        is_listed = type & (self.kOnlyListed | self.kSkipListed)
        self._options.listed = set(self._names) if is_listed else None
        self._options.takes_listed = bool(type & self.kOnlyListed)
        for idx, location in enumerate(self._inputs if self._print_level > 0 else (), 1):
            print(f"TFileMerger Source file {idx}: {_core.public_name(location)}")
        self._options.supersedes = not type & self.kIncremental
        merge(self._inputs, self._output, self._options).tell_notes()
        self._inputs = []
        self._options.appends |= bool(type & self.kIncremental)
        return True

    def Reset(self) -> None:
        self._inputs, self._names = [], set()

    def CloseOutputFile(self) -> None:
        self._output = None

    def __enter__(self) -> TFileMerger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.CloseOutputFile()
