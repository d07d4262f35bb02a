"""Converts and merges files. This decides what becomes of each object; the core moves the bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skirret import _core
from skirret._errors import Error
from skirret._write.inputs import Input
from skirret._write.storage import DEFAULT_COMPRESSION
from skirret._write.tables import Choices, TableConversion, Written, tables_to_select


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
    path: Path,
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
    compression = choices.compression or _kept_compression(inputs[0], conversions)
    output = _core.Output(path, "replace" if may_replace else "refuse", compression)
    try:
        # These go first, since the keys of most have no room for a position beyond 2 GB.
        _carry_objects(inputs, objects, output, choices.compression, outcome)
        for conversion in conversions:
            written = conversion.run(output, report)
            outcome.tables.extend([written] if written else [])
            outcome.notes.extend(f'"{conversion.name}": {note}' for note in conversion.notes)
        output.arrange(list(objects))
        output.commit()
    finally:
        output.discard()
    return outcome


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


def _carry_objects(
    inputs: Sequence[Input],
    objects: dict[str, _Object],
    output: _core.Output,
    compression: str | None,
    outcome: Outcome,
) -> None:
    sums = _summed_histograms(inputs, objects)
    left_out = set()
    for path, file in _opened(inputs):
        listed = file.objects()
        if any(kind not in ("table", "directory") for *_, kind in listed):
            output.describe_classes_of(file)
        for name, class_name, kind in listed:
            if kind == "directory":
                output.make_directory(name)
            elif (
                kind != "table"
                and name not in sums
                and not output.copy_object(file, name, compression)
            ):
                left_out.add(name)
                outcome.notes.append(
                    f'left out: "{name}" of {path}, a {class_name} with a tree inside'
                )
        for name in file.with_earlier_cycles():
            if name in sums or objects[name].kind == "table":
                outcome.notes.append(f'left out: the earlier cycles of "{name}" in {path}')
    for name, each in objects.items():
        if name in sums:
            output.add_sum(name, sums[name])
        elif each.kind in ("table", "directory") or name in left_out:
            continue
        elif len(each.files) > 1:
            why = (
                "their bins differ"
                if each.kind == "histogram"
                else f"a {each.class_name} cannot be added up"
            )
            outcome.notes.append(f'"{name}" of each input is a cycle of its own, since {why}')
        outcome.objects.append(name)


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
