"""Merges files as `hadd` does, for `skirret merge` and `TFileMerger`. `convert` does the work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from skirret._common import locations
from skirret._common.errors import Error, MissingFileError, PassingError, ProcessError
from skirret._remote.access import Access
from skirret._write.convert import Outcome, convert
from skirret._write.destination import Target, location_of, refuse_overwriting
from skirret._write.inputs import MOST_KEPT_OPEN, Input, inputs_at
from skirret._write.tables import Choices


@dataclass
class MergeOptions:
    replaces: bool = False
    # Whether an output that is there is the first of the inputs.
    appends: bool = False
    # Whether the inputs' objects then replace the output's, and are not added to them.
    supersedes: bool = False
    # None keeps each page as it is.
    compression: str | None = None
    # Whether all is compressed as the first input is.
    takes_first_compression: bool = False
    rewrites: bool = False
    skips_tables: bool = False
    skips_bad_files: bool = False
    drops_unsupported: bool = False
    # The names of objects and directories to leave out, or if it `takes_listed` to keep.
    listed: set[str] | None = None
    takes_listed: bool = False
    most_open: int = MOST_KEPT_OPEN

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
    refuse_overwriting(output, paths)
    appends = options.appends and output.exists()
    paths = [location_of(output)] * appends + list(paths)
    access = Access(paths, cache=False)
    inputs, notes = inputs_at(paths, access, options.most_open), list[str]()
    with access.reading():
        if options.skips_bad_files:
            inputs = inputs[:appends] + [each for each in inputs[appends:] if _opens(each, notes)]
        if not inputs:
            raise Error("there is no file to merge")
        first = inputs[0].open().compression() if options.takes_first_compression else None
        choices = Choices(
            compression=first or options.compression,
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
    """Names and globs, where `@list` stands for the lines of a file but for comments."""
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


def _opens(given: Input, notes: list[str]) -> bool:
    """A failure that is not the file's own is an error all the same."""
    try:
        given.open().objects()
    except (ProcessError, PassingError):
        raise
    except Error as error:
        notes.append(f"skipped: {error}")
        return False
    return True
