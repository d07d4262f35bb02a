"""Merges files as `hadd` does, for `skirret merge` and `TFileMerger`. `convert` does the work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from skirret._common import locations
from skirret._common.errors import Error, MissingFileError, ProcessError, TransientError
from skirret._remote.access import Access
from skirret._write.convert import Outcome, convert
from skirret._write.destination import Target, location_of, refuse_overwriting
from skirret._write.inputs import MAX_KEPT_OPEN, Input, inputs_at
from skirret._write.tables import Choices


@dataclass
class MergeOptions:
    """The options of a merge, which correspond to the flags of `hadd`."""

    replaces: bool = False
    # Whether an existing output counts as the first input.
    appends: bool = False
    # When appending, whether the inputs' objects replace the output's, rather than add to them.
    supersedes: bool = False
    # None keeps each page as it is.
    compression: str | None = None
    # Whether everything gets the compression of the first input.
    takes_first_compression: bool = False
    rewrites: bool = False
    skips_tables: bool = False
    skips_bad_files: bool = False
    drops_unsupported: bool = False
    # The names of objects and directories to leave out, or with `takes_listed` the only ones to
    # keep.
    listed: set[str] | None = None
    takes_listed: bool = False
    most_open: int = MAX_KEPT_OPEN

    def wants(self, path: str, kind: str) -> bool:
        if kind == "table" and self.skips_tables:
            return False
        if self.listed is None or (kind == "directory" and self.takes_listed):
            return True
        return self.listed.isdisjoint(path.split("/")) != self.takes_listed


def merge(
    paths: Sequence[locations.Location],
    output: Target,
    options: MergeOptions,
    report: Callable[[float], None] = lambda _: None,
) -> Outcome:
    """Merges files into `output`. `report` is called with the fraction of a table that is done."""
    refuse_overwriting(output, paths)
    appends = options.appends and output.exists()
    paths = [location_of(output)] * appends + list(paths)
    access = Access(paths, cache=False)
    inputs = inputs_at(paths, access, options.most_open)
    notes = list[str]()
    with access.reading():
        if options.skips_bad_files:
            inputs = inputs[:appends] + [file for file in inputs[appends:] if _opens(file, notes)]
        if not inputs:
            raise Error("there is no file to merge")
        first_compression = (
            inputs[0].open().compression() if options.takes_first_compression else None
        )
        choices = Choices(
            compression=first_compression or options.compression,
            rewrites=options.rewrites,
            drops_unsupported=options.drops_unsupported,
            takes_latest_cycles=True,
            wants=options.wants,
            earlier_output=inputs[0] if appends else None,
            supersedes=options.supersedes,
        )
        outcome = convert(inputs, output, choices, options.replaces or appends, report)
    outcome.notes[:0] = notes
    return outcome


def listed_files(arguments: Sequence[str], allows_no_match: bool) -> list[locations.Location]:
    """Expands names and globs. `@list` stands for the lines of that file, without comments."""
    paths = []
    for argument in arguments:
        names = [argument]
        if argument.startswith("@") and not Path(argument).exists():
            path = locations.output(argument[1:])
            lines = locations.read_text(path, f"{path}: cannot read the list").splitlines()
            names = [line for line in lines if not line.lstrip().startswith("#")]
        for name in names:
            try:
                paths += locations.expand([name])
            except MissingFileError:
                if not allows_no_match:
                    raise
                paths.append(locations.one(name))
    return paths


def _opens(file: Input, notes: list[str]) -> bool:
    """Returns whether a file opens, and notes why not. Failures that are not the file's raise."""
    try:
        file.open().objects()
    except (ProcessError, TransientError):
        raise
    except Error as error:
        notes.append(f"skipped: {error}")
        return False
    return True
