"""What `convert` does with each table: copy its pages if they will do, or else write it anew."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error, UnknownKeyError
from skirret._frame.recipe import action
from skirret._frame.waiting import Job, Outputs
from skirret._read.table import Table
from skirret._write.inputs import Input, frame
from skirret._write.snapshot import TableOutput, repeated_names
from skirret._write.storage import DEFAULT_COMPRESSION, Storage


@dataclass(frozen=True)
class Choices:
    """None keeps what the input has."""

    format: str | None = None
    compression: str | None = None
    basket_bytes: int | None = None
    rewrites: bool = False
    # The tables that the columns and the filters are about.
    tables: Sequence[str] = ()
    columns: Sequence[str] = ()
    filters: Sequence[str] = ()
    # Whether what cannot be carried is left out, rather than being an error.
    drops_unsupported: bool = False
    # Whether the earlier cycles of tables, and of what can be merged, are left out, as by `hadd`.
    takes_latest_cycles: bool = False
    # Says by an object's path and kind whether it is to be written.
    wants: Callable[[str, str], bool] = lambda path, kind: True
    # The input that is the output's earlier state. The last two choices take nothing from it.
    earlier_output: Input | None = None
    # Whether the other inputs' objects replace that one's, and are not added to them.
    supersedes: bool = False


class Written(NamedTuple):
    name: str
    format: str
    entries: int
    is_copy: bool


def tables_to_select(tables: dict[str, list[Input]], choices: Choices) -> list[str]:
    """Without a choice, it is the one table that has the columns and understands the filters."""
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
    try:
        Table(files[0].open().table(name), name)._choose(choices.columns or None)
        frame(name, files, choices.filters)
    except Error as error:
        return str(error)
    return ""


class TableConversion:
    """It is planned, and its inputs are checked, before anything is written."""

    def __init__(self, name: str, files: list[Input], choices: Choices, is_selected: bool) -> None:
        self.name, self._files, self._choices = name, files, choices
        self.notes: list[str] = []
        # What the output will lack.
        self.losses: list[str] = []
        self._globs, self._filters = (choices.columns, choices.filters) if is_selected else ((), ())
        first = files[0].open()
        class_name = next(class_name for path, class_name, _ in first.objects() if path == name)
        self._found_format = "rntuple" if "RNTuple" in class_name else "ttree"
        self._format = choices.format or self._found_format
        self._paths = self._chosen_paths(first.table(name)) if self._globs else None
        is_recut = choices.rewrites or (choices.basket_bytes and self._format == "ttree")
        may_copy = self._format == self._found_format and not (is_recut or self._filters)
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
            self.is_copy, self._format = True, self._found_format
            return
        self.notes += rewriter.notes()
        self.losses += rewriter.losses()
        self.losses += repeated_names(first, [name for name, *_ in self._columns])
        self.losses += ["all of it"] * rewriter.is_empty()

    def _is_whole_tree(self) -> bool:
        """A copy of such a one has its own record, with all that hangs on that."""
        return self._found_format == "ttree" and len(self._files) == 1 and self._paths is None

    def run(self, output: _core.Output, report: Callable[[float], None]) -> Written | None:
        """Nothing if none of its columns can be written."""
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

    def _open(self, path: Input) -> _core.Table:
        return path.open().table(self.name)

    def _extras(self, path: Input) -> list[str]:
        try:
            return path.open().extras(self.name)
        except Error:
            return ["aliases, index, friends and user info, if it has any"]

    def _chosen_paths(self, table: _core.Table) -> list[str]:
        chosen = Table(table, self.name)._choose(self._globs)
        return [table.column(idx)[0] for idx in sorted(set(chosen.values()))]

    def _to_copy(self) -> _core._CopiedTable:
        locations = [each.location for each in self._files]
        return locations, self._files[0].access.core, self.name, self._paths

    def _copy(self, output: _core.Output, report: Callable[[float], None]) -> Written:
        table, compression = self._to_copy(), self._choices.compression
        entries, lost = output.copy_table(table, compression, config.threads(), report)
        # A record may have no room for positions beyond 2 GB, which shows only now.
        self.losses += [f"its {extra}" for extra in lost if f"its {extra}" not in self.losses]
        return Written(self.name, self._format, entries, is_copy=True)

    def _schema(self, table: _core.Table) -> dict[str, str | None]:
        """The types of the columns to write. A split branch stands for its parts."""
        types, columns = table.names_and_types(), table.columns()
        if not self._globs:
            known = dict(types[::-1])
            return {name: known[name] for name in table.distinct_columns()}
        paths = set(self._chosen_paths(table))
        groups = tuple(
            f"{path}/" for path, role, *_ in columns if role == "group" and path in paths
        )
        return {
            name: spelled
            for (name, spelled), (path, role, *_) in zip(types, columns, strict=True)
            if (path in paths and role != "group") or (role == "data" and path.startswith(groups))
        }

    def _check_schemas(self) -> None:
        first, *others = self._files
        expected = self._schema(self._open(first))
        for path in others:
            found = self._schema(self._open(path))
            for name in expected | found:
                if (name in found, found.get(name)) != (name in expected, expected.get(name)):
                    here, there = (
                        each.get(name, "missing") or "unreadable" for each in (found, expected)
                    )
                    raise Error(
                        f'{path}: table "{self.name}": column "{name}" is {here} here,'
                        f" but {there} in {first}"
                    )

    def _wanted_columns(self, table: _core.Table) -> list[tuple[str, str, str | None, bool]]:
        schema = self._schema(table)
        counters = self._counters_by_name(dict(table.names_and_types()), list(schema))
        return [(name, name, counters.get(name), name in self._globs) for name in schema]

    def _counters_by_name(self, types: dict[str, str | None], names: list[str]) -> dict[str, str]:
        """An RNTuple need not say that `nJet` counts `Jet_pt`, so the values are compared."""
        if (self._found_format, self._format) != ("rntuple", "ttree"):
            return {}
        guesses = {}
        for name in names:
            if re.fullmatch(r"\w+", name, re.ASCII) and re.fullmatch(
                r"var \* (\d+ \* )*(?!string)\w+", types[name] or ""
            ):
                stem = name.partition("_")[0]
                known = (
                    each
                    for each in (f"n{stem}", f"N{stem}")
                    if re.fullmatch(r"u?int\d+", types.get(each) or "")
                )
                guesses[name] = next(known, "")
        guesses = {name: counter for name, counter in guesses.items() if counter}
        events = frame(self.name, self._files)
        misses = {
            name: events.Filter(f"{name}.size() != {counter}").Count()
            for name, counter in guesses.items()
        }
        return {name: counter for name, counter in guesses.items() if misses[name].GetValue() == 0}
