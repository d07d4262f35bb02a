"""Converts and merges files. This decides what becomes of each object; the core moves the bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skirret import _core
from skirret._errors import Error
from skirret._write.destination import Destination, Target
from skirret._write.inputs import Input
from skirret._write.storage import DEFAULT_COMPRESSION
from skirret._write.tables import Choices, TableConversion, Written, tables_to_select

# ROOT has no way to merge these, so `hadd` too keeps each input's as a cycle of its own.
_NEVER_MERGED = {"TNamed", "TObjString", "TCanvas", "TF1", "TF2", "TF3", "TMacro", "TProcessID"}


class _Object(NamedTuple):
    class_name: str
    kind: str
    # Those that have it.
    files: list[Input]


@dataclass
class Outcome:
    tables: list[Written] = field(default_factory=list)
    # The paths of all the other objects that were written.
    objects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    input_bytes: int = 0


def convert(
    inputs: Sequence[Input],
    path: Target,
    choices: Choices,
    may_replace: bool,
    report: Callable[[float], None],
) -> Outcome:
    outcome = Outcome()
    objects = _survey(inputs, outcome)
    tables = {name: each.files for name, each in objects.items() if each.kind == "table"}
    selected = tables_to_select(tables, choices)
    conversions = [
        TableConversion(name, files, choices, name in selected) for name, files in tables.items()
    ]
    sums = _summed_histograms(inputs, objects)
    others = _OtherObjects(inputs, objects, sums)

    def losses() -> list[str]:
        of_tables = (f'"{each.name}": {loss}' for each in conversions for loss in each.losses)
        return _accepted([*others.losses, *of_tables], choices)

    losses()
    compression = choices.compression or _kept_compression(inputs[0], conversions)
    destination = Destination(path, "replace" if may_replace else "refuse", compression)
    output = destination.output
    try:
        # These go first, since the keys of most have no room for a position beyond 2 GB.
        outcome.objects = others.write(output, choices.compression)
        for conversion in conversions:
            written = conversion.run(output, report)
            outcome.tables.extend([written] if written else [])
            outcome.notes.extend(f'"{conversion.name}": {note}' for note in conversion.notes)
        outcome.notes += [*others.notes, *(f"left out: {loss}" for loss in losses())]
        output.arrange(list(objects))
        destination.commit()
    finally:
        destination.discard()
    return outcome


def _accepted(losses: list[str], choices: Choices) -> list[str]:
    if losses and not choices.drops_unsupported:
        advice = (
            "nothing is written, since this cannot be carried; --drop-unsupported leaves it out:"
        )
        raise Error("\n  ".join([advice, *losses]))
    return losses


def _opened(paths: Sequence[Input]) -> Iterator[tuple[Input, _core.File]]:
    for path in paths:
        file = path.open()
        yield path, file
        if not path.stays_open:
            file.close()


def _survey(inputs: Sequence[Input], outcome: Outcome) -> dict[str, _Object]:
    objects: dict[str, _Object] = {}
    for path, file in _opened(inputs):
        outcome.input_bytes += file.size()
        outcome.notes.extend(filter(None, [file.warning()]))
        for name, class_name, kind in file.objects():
            known = objects.setdefault(name, _Object(class_name, kind, []))
            if kind != known.kind:
                raise Error(
                    f'"{name}" is a {class_name} in {path},'
                    f" but a {known.class_name} in {known.files[0]}"
                )
            known.files.append(path)
    for name, each in objects.items():
        if each.kind == "table" and len(each.files) < len(inputs):
            lacking = next(path for path in inputs if path not in each.files)
            outcome.notes.append(
                f'"{name}" is in {len(each.files)} of the inputs; {lacking} lacks it'
            )
    return objects


def _kept_compression(first: Input, conversions: Sequence[TableConversion]) -> str:
    """What the file's header will say. `hadd -ff` goes by it."""
    if all(conversion.is_copy for conversion in conversions):
        return first.open().compression()
    return DEFAULT_COMPRESSION


class _OtherObjects:
    """What becomes of all but the tables. It is decided before anything is written."""

    def __init__(
        self,
        inputs: Sequence[Input],
        objects: dict[str, _Object],
        sums: dict[str, _core.HistogramSum],
    ) -> None:
        self._inputs, self._objects, self._sums = inputs, objects, sums
        self.losses: list[str] = []
        self.notes: list[str] = []
        self._left_out: set[str] = set()
        for path, file in _opened(inputs):
            for name, class_name, kind in file.objects():
                if kind == "other" and file.holds_tree(name):
                    self._left_out.add(name)
                    self.losses.append(f'"{name}" of {path}, a {class_name} with a tree inside')
            for name in file.with_earlier_cycles():
                if name in sums or objects[name].kind == "table":
                    self.losses.append(f'the earlier cycles of "{name}" in {path}')
        for name, each in objects.items():
            if self._is_copied(name) and len(each.files) > 1:
                self._note_unmerged(name, each)

    def _is_copied(self, name: str) -> bool:
        is_other = self._objects[name].kind not in ("table", "directory")
        return is_other and name not in self._sums and name not in self._left_out

    def _note_unmerged(self, name: str, found: _Object) -> None:
        cause = (
            "their bins differ"
            if found.kind == "histogram"
            else f"a {found.class_name} cannot be added up"
        )
        if found.class_name in _NEVER_MERGED:
            self.notes.append(f'"{name}" of each input is a cycle of its own, since {cause}')
        else:
            self.losses.append(f'the sum of "{name}", since {cause}; each input\'s can be a cycle')

    def write(self, output: _core.Output, compression: str | None) -> list[str]:
        """Gives the paths of those that it wrote."""
        for _, file in _opened(self._inputs):
            listed = file.objects()
            if any(kind not in ("table", "directory") for *_, kind in listed):
                output.describe_classes_of(file)
            titles = {name: title for name, _, title, _ in file.keys()}  # noqa: SIM118
            for name, _, kind in listed:
                if kind == "directory":
                    output.make_directory(name, titles[name])
                elif self._is_copied(name):
                    output.copy_object(file, name, compression)
        for name, total in self._sums.items():
            output.add_sum(name, total)
        return [name for name in self._objects if name in self._sums or self._is_copied(name)]


def _summed_histograms(
    inputs: Sequence[Input], objects: dict[str, _Object]
) -> dict[str, _core.HistogramSum]:
    sums: dict[str, _core.HistogramSum] = {}
    unequal = set()
    for _, file in _opened(inputs if len(inputs) > 1 else []):
        for name, _, kind in file.objects():
            if kind != "histogram" or len(objects[name].files) == 1:
                continue
            if name not in sums:
                sums[name] = _core.HistogramSum(file, name)
            elif not sums[name].add(file, name):
                unequal.add(name)
    return {name: total for name, total in sums.items() if name not in unequal}
