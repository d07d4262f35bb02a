"""Converts one table: copies its pages where possible, and otherwise rewrites it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error, UnknownKeyError
from skirret._frame.booking import action
from skirret._frame.driver import Job, Outputs
from skirret._read.table import Table
from skirret._write.inputs import Input, frame
from skirret._write.snapshot import OutputColumn, TableOutput, repeated_names
from skirret._write.storage import DEFAULT_COMPRESSION, Storage


@dataclass(frozen=True)
class Choices:
    """The options of a conversion. A setting that is None stays as it is in the input."""

    format: str | None = None
    compression: str | None = None
    basket_bytes: int | None = None
    rewrites: bool = False
    # The tables to which `columns` and `filters` apply.
    tables: Sequence[str] = ()
    columns: Sequence[str] = ()
    filters: Sequence[str] = ()
    # Whether anything that cannot be converted is left out, rather than being an error.
    drops_unsupported: bool = False
    # Whether earlier cycles of tables and mergeable objects are dropped, as `hadd` does.
    takes_latest_cycles: bool = False
    # A predicate on an object's path and kind: whether to write it.
    wants: Callable[[str, str], bool] = lambda path, kind: True
    # When appending, the existing output. The two options above do not apply to it.
    earlier_output: Input | None = None
    # Whether the other inputs' objects replace those of `earlier_output`, rather than add to them.
    supersedes: bool = False


class CopiedTable(NamedTuple):
    """A table whose pages are to be copied from some files. The core reads the fields by name."""

    files: Sequence[Path | str]
    access: _core.Access
    path: str
    # The paths of the columns to copy, or None for all.
    columns: Sequence[str] | None = None


class Written(NamedTuple):
    """A table that has been written, and whether its pages were copied as they were."""

    name: str
    format: str
    entries: int
    is_copy: bool


def tables_to_select(tables: dict[str, list[Input]], choices: Choices) -> list[str]:
    """Returns the tables to which the columns and filters apply.

    If none is named, that is the one table which has the columns and on which the filters compile.
    """
    named = [name.strip("/") for name in choices.tables]
    if unknown := [name for name in named if name not in tables]:
        raise UnknownKeyError(
            f'there is no table "{unknown[0]}" among {", ".join(tables) or "none"}'
        )
    if not (choices.columns or choices.filters):
        if named:
            raise Error(
                "--table says which table --columns and --filter are about; give one of them"
            )
        return []
    if named or len(tables) == 1:
        return named or list(tables)
    problems = {name: _problem_with(name, files, choices) for name, files in tables.items()}
    if len(fitting := [name for name, problem in problems.items() if not problem]) == 1:
        return fitting
    if fitting:
        raise Error(f"choose a table with --table: {', '.join(fitting)}")
    details = "".join(f'\n"{name}": {problem}' for name, problem in problems.items())
    raise Error(f"no table fits the columns and the filters{details}")


def _problem_with(name: str, files: list[Input], choices: Choices) -> str:
    """Returns why the columns or filters do not fit a table, or an empty string if they do."""
    try:
        Table(files[0].open().table(name), name)._choose(choices.columns or None)
        frame(name, files, choices.filters)
    except Error as error:
        return str(error)
    return ""


class TableConversion:
    """The conversion of one table. It is planned and checked before anything is written."""

    def __init__(self, name: str, files: list[Input], choices: Choices, is_selected: bool) -> None:
        self.name = name
        self._files = files
        self._choices = choices
        self.notes: list[str] = []
        # Descriptions of what the output will lack.
        self.losses: list[str] = []
        self._globs, self._filters = (choices.columns, choices.filters) if is_selected else ((), ())
        first = files[0].open()
        class_name = next(item.class_name for item in first.objects() if item.path == name)
        self._found_format = "rntuple" if "RNTuple" in class_name else "ttree"
        self._format = choices.format or self._found_format
        self._paths = self._chosen_paths(first.table(name)) if self._globs else None
        needs_new_pages = choices.rewrites or (choices.basket_bytes and self._format == "ttree")
        may_copy = self._format == self._found_format and not (needs_new_pages or self._filters)
        self.is_copy = may_copy and _core.can_copy(self._to_copy())
        if not self.is_copy:
            self._check_schemas()
            frame(name, files, self._filters)
            self._plan_rewriting()
        if not (self.is_copy and self._is_whole_tree()):
            extras = (extra for path in files for extra in self._extras(path))
            self.losses += [f"its {extra}" for extra in dict.fromkeys(extras)]

    def _plan_rewriting(self) -> None:
        first = self._open(self._files[0])
        self._columns = self._wanted_columns(first)
        rewriter = _core.Rewriter(first, self._columns, self.name, self._format)
        if rewriter.is_empty() and not self._filters and _core.can_copy(self._to_copy()):
            self.losses.append(
                "its conversion, since none of its columns allows that; it can be copied"
            )
            self.is_copy = True
            self._format = self._found_format
            return
        self.notes += rewriter.notes()
        self.losses += rewriter.losses()
        self.losses += repeated_names(first, [column.name for column in self._columns])
        self.losses += ["all of it"] * rewriter.is_empty()

    def _is_whole_tree(self) -> bool:
        """Returns whether this is all of one TTree, whose copy keeps aliases, friends etc."""
        return self._found_format == "ttree" and len(self._files) == 1 and self._paths is None

    def run(self, output: _core.Output, report: Callable[[float], None]) -> Written | None:
        """Writes the table. Returns None if none of its columns can be written."""
        if self.is_copy:
            return self._copy(output, report)
        rewriter = _core.Rewriter(
            self._open(self._files[0]), self._columns, self.name, self._format
        )
        if rewriter.is_empty():
            return None
        storage = Storage(
            self._choices.compression or DEFAULT_COMPRESSION, self._choices.basket_bytes
        )
        rewriter.start(output, storage, config.threads())
        survivors = frame(self.name, self._files, self._filters)
        loop = survivors._loop
        plan = loop.plan([action(survivors._node, "entries", stored=rewriter.stored_columns())])
        with loop.access.reading():
            job = Job(plan, loop.dataset, Outputs([TableOutput([0], rewriter, output)]))
            job.run(config.for_run(), lambda _, done: report(done))
        return Written(self.name, self._format, output.finish_table(self.name), is_copy=False)

    def _open(self, file: Input) -> _core.Table:
        return file.open().table(self.name)

    def _extras(self, file: Input) -> list[str]:
        try:
            return file.open().extras(self.name)
        except Error:
            return ["aliases, index, friends and user info, if it has any"]

    def _chosen_paths(self, table: _core.Table) -> list[str]:
        chosen = Table(table, self.name)._choose(self._globs)
        return [table.column(idx).path for idx in sorted(set(chosen.values()))]

    def _to_copy(self) -> CopiedTable:
        locations = [file.location for file in self._files]
        return CopiedTable(locations, self._files[0].access.core, self.name, self._paths)

    def _copy(self, output: _core.Output, report: Callable[[float], None]) -> Written:
        table = self._to_copy()
        compression = self._choices.compression
        outcome = output.copy_table(table, compression, config.threads(), report)
        # A TTree's record may have no room for positions beyond 2 GB, which shows only now.
        losses = [f"its {extra}" for extra in outcome.lost_extras]
        self.losses += [loss for loss in losses if loss not in self.losses]
        return Written(self.name, self._format, outcome.num_entries, is_copy=True)

    def _schema(self, table: _core.Table) -> dict[str, str | None]:
        """Returns the types of the columns to write. A split branch stands for its sub-branches."""
        types = table.names_and_types()
        columns = table.columns()
        if not self._globs:
            first_types = dict(types[::-1])
            return {name: first_types[name] for name in table.distinct_columns()}
        paths = set(self._chosen_paths(table))
        groups = tuple(
            f"{column.path}/"
            for column in columns
            if column.role == "group" and column.path in paths
        )
        return {
            name: spelled
            for (name, spelled), column in zip(types, columns, strict=True)
            if (column.path in paths and column.role != "group")
            or (column.role == "data" and column.path.startswith(groups))
        }

    def _check_schemas(self) -> None:
        first, *others = self._files
        expected = self._schema(self._open(first))
        for file in others:
            actual = self._schema(self._open(file))
            for name in expected | actual:
                if (name in actual, actual.get(name)) != (name in expected, expected.get(name)):
                    here, there = (
                        schema.get(name, "missing") or "unreadable" for schema in (actual, expected)
                    )
                    raise Error(
                        f'{file}: table "{self.name}": column "{name}" is {here} here,'
                        f" but {there} in {first}"
                    )

    def _wanted_columns(self, table: _core.Table) -> list[OutputColumn]:
        schema = self._schema(table)
        counters = self._counters_by_name(dict(table.names_and_types()), list(schema))
        return [
            OutputColumn(name, name, counters.get(name), name in self._globs) for name in schema
        ]

    def _counters_by_name(self, types: dict[str, str | None], names: list[str]) -> dict[str, str]:
        """Finds the counter of each list, for converting an RNTuple to a TTree.

        An RNTuple need not say that `nJet` counts `Jet_pt`, so a guess from the names is checked
        against the values.
        """
        if (self._found_format, self._format) != ("rntuple", "ttree"):
            return {}
        guesses = {}
        for name in names:
            if re.fullmatch(r"\w+", name, re.ASCII) and re.fullmatch(
                r"var \* (\d+ \* )*(?!string)\w+", types[name] or ""
            ):
                stem = name.partition("_")[0]
                candidates = (
                    counter
                    for counter in (f"n{stem}", f"N{stem}")
                    if re.fullmatch(r"u?int\d+", types.get(counter) or "")
                )
                guesses[name] = next(candidates, "")
        guesses = {name: counter for name, counter in guesses.items() if counter}
        events = frame(self.name, self._files)
        misses = {
            name: events.Filter(f"{name}.size() != {counter}").Count()
            for name, counter in guesses.items()
        }
        return {name: counter for name, counter in guesses.items() if misses[name].GetValue() == 0}
