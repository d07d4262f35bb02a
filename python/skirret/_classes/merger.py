"""`TFileMerger`: ROOT's interface to the code of `skirret merge`."""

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
    """Merges files as `hadd` does: it adds their histograms, and concatenates their trees.

    >>> merger = ROOT.TFileMerger()
    >>> _ = merger.OutputFile("twice.root")
    >>> for _ in range(2):
    ...     _ = merger.AddFile("examples/data/dimuon.root")
    >>> merger.Merge()
    True
    >>> ROOT.RDataFrame("Events", "twice.root").Count().GetValue()
    26000
    """

    kRegular = 0
    kIncremental = 1 << 1
    kResetable = 1 << 2
    kNonResetable = 1 << 3
    kAll = kResetable | kNonResetable
    kAllIncremental = kIncremental | kAll
    kOnlyListed = 1 << 5
    kSkipListed = 1 << 6
    kKeepCompression = 1 << 7

    def __init__(self, isLocal: bool = True, histoOneGo: bool = True) -> None:
        """Accepts ROOT's arguments, which only tune how it reads the files, and ignores them."""
        self._inputs: list[locations.Location] = []
        self._output: Target | None = None
        self._options = MergeOptions()
        self._names = set[str]()
        self._print_level = 0

    def AddFile(self, file: locations.FileName, cpProgress: bool = True) -> bool:
        """Adds an input, by name or as a `TFile`. One that cannot be opened is an error."""
        files.open(location := locations.one(file)).close()
        self._inputs.append(location)
        return True

    AddAdoptFile = AddFile

    def OutputFile(
        self, url: locations.FileName, mode: Any = "RECREATE", compressionLevel: int | None = None
    ) -> bool:
        """Sets the output. `mode` is that of a `TFile`, or whether a file may be replaced."""
        mode = mode.upper() if isinstance(mode, str) else "RECREATE" if mode else "CREATE"
        if mode not in ("RECREATE", "UPDATE", "CREATE", "NEW"):
            raise Error(f"the mode is RECREATE, UPDATE or CREATE, not {mode!r}")
        self._output = target_of(url)
        self._options.replaces = mode == "RECREATE"
        self._options.appends = mode == "UPDATE"
        if compressionLevel is not None:
            self._options.compression = compression_named(
                require_integer(compressionLevel, "the compression")
            )
        return True

    def GetOutputFileName(self) -> str:
        """Returns the location of the output, or `""` if none is set."""
        return str(self._output or "")

    def SetFastMethod(self, fast: bool = True) -> None:
        """Sets whether baskets may be copied as they are. If not, the trees are rewritten."""
        self._options.rewrites = not fast

    def SetNotrees(self, notrees: bool = False) -> None:
        """Sets whether trees and RNTuples are left out of the output."""
        self._options.skips_tables = bool(notrees)

    def AddObjectNames(self, name: str) -> None:
        """Lists names, separated by spaces, for `kOnlyListed` and `kSkipListed`."""
        self._names.update(require_text(name, "the names").split())

    def ClearObjectNames(self) -> None:
        """Forgets the names that `AddObjectNames` has listed."""
        self._names.clear()

    def SetMaxOpenedFiles(self, newmax: int) -> None:
        """Limits how many files are open at once."""
        self._options.most_open = max(require_integer(newmax, "the number of files") - 2, 0)

    def GetPrintLevel(self) -> int:
        """Returns the level that `SetPrintLevel` has set, by default 0."""
        return self._print_level

    def SetPrintLevel(self, level: int) -> None:
        """Sets the verbosity. Above zero, a merge prints the names of its inputs."""
        self._print_level = require_integer(level, "the level")

    def Merge(self, _: bool = True) -> bool:
        """Merges all objects of the inputs into the output, and returns True. A failure raises."""
        return self.PartialMerge(self.kAll | self.kRegular)

    def PartialMerge(self, type: int = kAllIncremental) -> bool:
        """Merges the inputs that were added since the last merge, and returns True.

        With `kIncremental`, objects are added to those in the output; otherwise they replace them.
        `kOnlyListed` and `kSkipListed` apply the names of `AddObjectNames`.
        """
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
        """Forgets the inputs and the listed names."""
        self._inputs = []
        self._names = set()

    def CloseOutputFile(self) -> None:
        """Forgets the output, which each merge has completed already."""
        self._output = None

    def __enter__(self) -> TFileMerger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.CloseOutputFile()
