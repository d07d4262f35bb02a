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
    """An object at one path, in any number of the inputs."""

    class_name: str
    kind: str
    # The inputs that have the object.
    files: list[Input]


class _Inventory(NamedTuple):
    """The objects of all the inputs, by path."""

    objects: dict[str, _Object]
    # For each input, the paths of its objects, and of those among them with earlier cycles.
    paths: dict[Input, list[str]]
    with_earlier_cycles: dict[Input, list[str]]


@dataclass
class Outcome:
    """What a conversion has written, and its notes for the user."""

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
    """Converts and merges `inputs` into one file, which appears only if all goes well.

    `report` is called with the fraction of a table that is done.
    """
    outcome = Outcome()
    inventory = _take_inventory(inputs, choices, outcome)
    objects = inventory.objects
    tables = {
        name: _with_columns(name, stored.files)
        for name, stored in objects.items()
        if stored.kind == "table"
    }
    selected = tables_to_select(tables, choices)
    conversions = [
        TableConversion(name, files, choices, name in selected) for name, files in tables.items()
    ]
    others = _OtherObjects(inputs, inventory, choices)

    def losses() -> list[str]:
        of_tables = (
            f'"{conversion.name}": {loss}'
            for conversion in conversions
            for loss in conversion.losses
        )
        return _accepted([*others.losses, *of_tables], choices)

    # Fails on any loss that is known by now, before the output is created.
    losses()
    compression = choices.compression or _kept_compression(inputs[0], conversions)
    destination = Destination(path, "replace" if may_replace else "refuse", compression)
    output = destination.output
    try:
        # Other objects go before tables, since most keys have no room for a position beyond 2 GB.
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
    """Returns the losses if the user has accepted them, and otherwise raises an error."""
    if losses and not choices.drops_unsupported:
        advice = (
            "nothing is written, since this cannot be carried; --drop-unsupported leaves it out:"
        )
        raise Error("\n  ".join([advice, *losses]))
    return losses


def _opened(inputs: Sequence[Input]) -> Iterator[tuple[Input, _core.File]]:
    """Yields each input with its open file, and afterwards closes it unless it stays open."""
    for source in inputs:
        file = source.open()
        yield source, file
        if not source.stays_open:
            file.close()


def _take_inventory(inputs: Sequence[Input], choices: Choices, outcome: Outcome) -> _Inventory:
    objects: dict[str, _Object] = {}
    inventory = _Inventory(objects, {}, {})
    for source, file in _opened(inputs):
        outcome.input_bytes += file.size()
        outcome.notes.extend(filter(None, [file.warning()]))
        listed = file.objects()
        if source is not choices.earlier_output:
            listed = [item for item in listed if choices.wants(item.path, item.kind)]
        inventory.paths[source] = [item.path for item in listed]
        inventory.with_earlier_cycles[source] = file.with_earlier_cycles()
        for item in listed:
            name = item.path
            if (stored := objects.get(name)) is None:
                stored = objects[name] = _Object(item.class_name, item.kind, [])
            if item.kind != stored.kind:
                raise Error(
                    f'"{name}" is a {item.class_name} in {source},'
                    f" but a {stored.class_name} in {stored.files[0]}"
                )
            stored.files.append(source)
    if choices.supersedes and (earlier := choices.earlier_output):
        for stored in objects.values():
            if stored.kind != "directory" and stored.files[0] is earlier and stored.files[1:]:
                del stored.files[0]
        for names in (inventory.paths[earlier], inventory.with_earlier_cycles[earlier]):
            names[:] = [name for name in names if objects[name].files[0] is earlier]
    new_inputs = [source for source in inputs if source is not choices.earlier_output]
    for name, stored in objects.items():
        is_new_table = stored.kind == "table" and stored.files != [choices.earlier_output]
        lacking_inputs = (source for source in new_inputs if source not in stored.files)
        if is_new_table and (lacking := next(lacking_inputs, None)):
            outcome.notes.append(
                f'"{name}" is in {len(stored.files)} of the inputs; {lacking} lacks it'
            )
    return inventory


def _with_columns(table: str, files: list[Input]) -> list[Input]:
    """Drops the inputs whose table has no entries or branches, from jobs that selected nothing."""
    kept = [
        source
        for source, file in _opened(files if len(files) > 1 else [])
        if not file.is_void(table)
    ]
    return kept or files[:1]


def _kept_compression(first: Input, conversions: Sequence[TableConversion]) -> str:
    """Returns the compression for the file's header, which `hadd -ff` goes by."""
    if all(conversion.is_copy for conversion in conversions):
        return first.open().compression()
    return DEFAULT_COMPRESSION


class _OtherObjects:
    """Merges or copies the objects that are not tables. It decides which before writing any."""

    def __init__(self, inputs: Sequence[Input], inventory: _Inventory, choices: Choices) -> None:
        self._inputs = inputs
        self._inventory = inventory
        self._objects = inventory.objects
        self.losses: list[str] = []
        self.notes: list[str] = []
        self._left_out: set[str] = set()
        self._merger = _core.Merger()
        self._merged = self._to_merge(choices)
        for source in inputs:
            self._add_input(source)
        failures = self._merger.failures()
        self._merged -= failures.keys()
        for source, names in inventory.with_earlier_cycles.items():
            keeps_cycles = source is choices.earlier_output or not choices.takes_latest_cycles
            for name in names if keeps_cycles else ():
                if name in self._merged or self._objects[name].kind == "table":
                    self.losses.append(f'the earlier cycles of "{name}" in {source}')
        for name, stored in self._objects.items():
            if self._is_copied(name) and len(stored.files) > 1:
                self._note_unmerged(name, stored, failures.get(name))

    def _to_merge(self, choices: Choices) -> set[str]:
        """Returns the paths to merge. An object of one input is merged only to drop its cycles."""
        with_cycles = {
            name
            for source, names in self._inventory.with_earlier_cycles.items()
            if choices.takes_latest_cycles and source is not choices.earlier_output
            for name in names
        }
        return {
            name
            for name, stored in self._objects.items()
            if stored.kind in _MERGEABLE and (len(stored.files) > 1 or name in with_cycles)
        }

    def _add_input(self, source: Input) -> None:
        """Feeds one input's objects to the merger, and leaves out those that contain a tree."""
        names = self._inventory.paths[source]
        merged = [name for name in names if name in self._merged]
        others = [name for name in names if self._objects[name].kind in ("mergeable", "other")]
        for _, file in _opened([source] if merged or others else []):
            for name in filter(file.holds_tree, others):
                self._left_out.add(name)
                self._merged.discard(name)
                self.losses.append(
                    f'"{name}" of {source}, a {self._objects[name].class_name} with a tree inside'
                )
            self._merger.add(file, merged, config.threads())

    def _is_copied(self, name: str) -> bool:
        is_other = self._objects[name].kind not in ("table", "directory")
        return is_other and name not in self._merged and name not in self._left_out

    def _note_unmerged(self, name: str, stored: _Object, failure: str | None) -> None:
        cause = failure or f"a {stored.class_name} cannot be added up"
        # ROOT has no way to merge these, so `hadd` too keeps each input's as a cycle of its own.
        if stored.kind == "never merged":
            self.notes.append(f'"{name}" of each input is a cycle of its own, since {cause}')
        else:
            self.losses.append(f'the sum of "{name}", since {cause}; each input\'s can be a cycle')

    def write(self, output: _core.Output, compression: str | None) -> list[str]:
        """Writes the objects, and returns their paths."""
        copied = set(filter(self._is_copied, self._objects))
        for source in self._inputs:
            self._copy_from(source, copied, output, compression)
        for name in filter(self._merged.__contains__, self._objects):
            self._merger.write(name, output)
        return [name for name in self._objects if name in self._merged or name in copied]

    def _copy_from(
        self, source: Input, copied: set[str], output: _core.Output, compression: str | None
    ) -> None:
        names = self._inventory.paths[source]
        folders = [
            name
            for name in names
            if self._objects[name].kind == "directory" and self._objects[name].files[0] is source
        ]
        for _, file in _opened([source] if folders or not copied.isdisjoint(names) else []):
            titles = {key.path: key.title for key in file.keys()}  # noqa: SIM118
            for name in folders:
                output.make_directory(name, titles[name])
            if not copied.isdisjoint(names):
                output.describe_classes_of(file)
            for name in filter(copied.__contains__, names):
                output.copy_object(file, name, compression)
