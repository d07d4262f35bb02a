"""Converts and merges files. This decides what becomes of each object; the core moves the bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error, warn
from skirret._write.destination import Destination, Target
from skirret._write.inputs import Input
from skirret._write.storage import DEFAULT_COMPRESSION
from skirret._write.tables import Choices, TableConversion, Written, tables_to_select

_MERGEABLE = ("histogram", "mergeable")


class _Object(NamedTuple):
    class_name: str
    kind: str
    # Those that have it.
    files: list[Input]


class _Survey(NamedTuple):
    objects: dict[str, _Object]
    # For each input, the paths of its objects, and of those among them with earlier cycles.
    paths: dict[Input, list[str]]
    with_earlier_cycles: dict[Input, list[str]]


@dataclass
class Outcome:
    tables: list[Written] = field(default_factory=list)
    # The paths of all the other objects that were written.
    objects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    input_bytes: int = 0

    def tell_notes(self) -> None:
        for note in self.notes:
            warn(note)


def convert(
    inputs: Sequence[Input],
    path: Target,
    choices: Choices,
    may_replace: bool,
    report: Callable[[float], None],
) -> Outcome:
    outcome = Outcome()
    survey = _survey(inputs, choices, outcome)
    objects = survey.objects
    tables = {
        name: _with_columns(name, each.files)
        for name, each in objects.items()
        if each.kind == "table"
    }
    selected = tables_to_select(tables, choices)
    conversions = [
        TableConversion(name, files, choices, name in selected) for name, files in tables.items()
    ]
    others = _OtherObjects(inputs, survey, choices)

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


def _survey(inputs: Sequence[Input], choices: Choices, outcome: Outcome) -> _Survey:
    objects: dict[str, _Object] = {}
    survey = _Survey(objects, {}, {})
    for path, file in _opened(inputs):
        outcome.input_bytes += file.size()
        outcome.notes.extend(filter(None, [file.warning()]))
        listed = file.objects()
        if path is not choices.earlier_output:
            listed = [each for each in listed if choices.wants(each[0], each[2])]
        survey.paths[path] = [name for name, _, _ in listed]
        survey.with_earlier_cycles[path] = file.with_earlier_cycles()
        for name, class_name, kind in listed:
            known = objects.get(name) or objects.setdefault(name, _Object(class_name, kind, []))
            if kind != known.kind:
                raise Error(
                    f'"{name}" is a {class_name} in {path},'
                    f" but a {known.class_name} in {known.files[0]}"
                )
            known.files.append(path)
    if choices.supersedes and (earlier := choices.earlier_output):
        for each in objects.values():
            if each.kind != "directory" and each.files[0] is earlier and each.files[1:]:
                del each.files[0]
        for names in (survey.paths[earlier], survey.with_earlier_cycles[earlier]):
            names[:] = [name for name in names if objects[name].files[0] is earlier]
    for name, each in objects.items():
        sources = (path for path in inputs if path is not choices.earlier_output)
        is_new_table = each.kind == "table" and each.files != [choices.earlier_output]
        if is_new_table and (lacking := next((it for it in sources if it not in each.files), None)):
            outcome.notes.append(
                f'"{name}" is in {len(each.files)} of the inputs; {lacking} lacks it'
            )
    return survey


def _with_columns(table: str, files: list[Input]) -> list[Input]:
    """Leaves out the tables without entries or branches, from jobs that selected nothing."""
    kept = [
        path for path, file in _opened(files if len(files) > 1 else []) if not file.is_void(table)
    ]
    return kept or files[:1]


def _kept_compression(first: Input, conversions: Sequence[TableConversion]) -> str:
    """What the file's header will say. `hadd -ff` goes by it."""
    if all(conversion.is_copy for conversion in conversions):
        return first.open().compression()
    return DEFAULT_COMPRESSION


class _OtherObjects:
    """What becomes of all but the tables. It is decided before anything is written."""

    def __init__(self, inputs: Sequence[Input], survey: _Survey, choices: Choices) -> None:
        self._inputs, self._survey, self._objects = inputs, survey, survey.objects
        self.losses: list[str] = []
        self.notes: list[str] = []
        self._left_out: set[str] = set()
        self._merger, self._merged = _core.Merger(), self._to_merge(choices)
        for path in inputs:
            self._take_in(path)
        failures = self._merger.failures()
        self._merged -= failures.keys()
        for path, names in survey.with_earlier_cycles.items():
            keeps_cycles = path is choices.earlier_output or not choices.takes_latest_cycles
            for name in names if keeps_cycles else ():
                if name in self._merged or self._objects[name].kind == "table":
                    self.losses.append(f'the earlier cycles of "{name}" in {path}')
        for name, each in self._objects.items():
            if self._is_copied(name) and len(each.files) > 1:
                self._note_unmerged(name, each, failures.get(name))

    def _to_merge(self, choices: Choices) -> set[str]:
        """One that only one input has is merged just to drop its earlier cycles."""
        with_cycles = {
            name
            for path, names in self._survey.with_earlier_cycles.items()
            if choices.takes_latest_cycles and path is not choices.earlier_output
            for name in names
        }
        return {
            name
            for name, each in self._objects.items()
            if each.kind in _MERGEABLE and (len(each.files) > 1 or name in with_cycles)
        }

    def _take_in(self, path: Input) -> None:
        names = self._survey.paths[path]
        merged = [name for name in names if name in self._merged]
        others = [name for name in names if self._objects[name].kind in ("mergeable", "other")]
        for _, file in _opened([path] if merged or others else []):
            for name in filter(file.holds_tree, others):
                self._left_out.add(name)
                self._merged.discard(name)
                self.losses.append(
                    f'"{name}" of {path}, a {self._objects[name].class_name} with a tree inside'
                )
            self._merger.add(file, merged, config.threads())

    def _is_copied(self, name: str) -> bool:
        is_other = self._objects[name].kind not in ("table", "directory")
        return is_other and name not in self._merged and name not in self._left_out

    def _note_unmerged(self, name: str, found: _Object, failure: str | None) -> None:
        cause = failure or f"a {found.class_name} cannot be added up"
        # ROOT has no way to merge these, so `hadd` too keeps each input's as a cycle of its own.
        if found.kind == "never merged":
            self.notes.append(f'"{name}" of each input is a cycle of its own, since {cause}')
        else:
            self.losses.append(f'the sum of "{name}", since {cause}; each input\'s can be a cycle')

    def write(self, output: _core.Output, compression: str | None) -> list[str]:
        """Gives the paths of those that it wrote."""
        copied = set(filter(self._is_copied, self._objects))
        for path in self._inputs:
            self._copy_from(path, copied, output, compression)
        for name in filter(self._merged.__contains__, self._objects):
            self._merger.write(name, output)
        return [name for name in self._objects if name in self._merged or name in copied]

    def _copy_from(
        self, path: Input, copied: set[str], output: _core.Output, compression: str | None
    ) -> None:
        names = self._survey.paths[path]
        folders = [
            name
            for name in names
            if self._objects[name].kind == "directory" and self._objects[name].files[0] is path
        ]
        for _, file in _opened([path] if folders or not copied.isdisjoint(names) else []):
            titles = {name: title for name, _, title, _ in file.keys()}  # noqa: SIM118
            for name in folders:
                output.make_directory(name, titles[name])
            if not copied.isdisjoint(names):
                output.describe_classes_of(file)
            for name in filter(copied.__contains__, names):
                output.copy_object(file, name, compression)
