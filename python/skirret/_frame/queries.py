"""The methods of a frame that say what it has."""

from __future__ import annotations

import re

from skirret import _settings
from skirret._errors import Error
from skirret._frame.loop import Statistics
from skirret._frame.node import Node, column_name
from skirret._frame.vector import Vector
from skirret._public import Named


class Description(str, Named):
    def AsString(self, shortFormat: bool = False) -> str:
        return self.partition("\n\n")[0] if shortFormat else str(self)

    def Print(self, shortFormat: bool = False) -> None:
        print(self.AsString(shortFormat))

    def __repr__(self) -> str:
        return self.AsString()


class Queries(Node):
    def GetColumnNames(self) -> Vector:
        """The stored and the defined columns, sorted."""
        return Vector(self._loop.graph.column_names(self._node))

    def GetDefinedColumnNames(self) -> Vector:
        graph = self._loop.graph
        names = graph.defined_names(self._node)
        return Vector(name for name in names if graph.unaliased(self._node, name) == name)

    def HasColumn(self, name: str) -> bool:
        return self._loop.graph.has_column(self._node, column_name(name))

    def GetColumnType(self, name: str) -> str:
        """As ROOT spells it. That of a stored column is the first file's."""
        return self._loop.graph.type_name(self._node, column_name(name))

    def GetFilterNames(self) -> Vector:
        """Those above this node, or all if none is above it."""
        return Vector(each.name or "Unnamed Filter" for each in self._filters())

    def GetVariations(self) -> Description:
        def line(name: str, tags: list[str], columns: list[str]) -> str:
            keys = ", ".join(f"{name}:{tag}" for tag in tags)
            varied = (
                f"column {columns[0]}" if len(columns) == 1 else f"columns {{{', '.join(columns)}}}"
            )
            return f"Variations {{{keys}}} affect {varied}\n"

        return Description("".join(line(*each) for each in self._loop.graph.variations(self._node)))

    def GetNFiles(self) -> int:
        return len(self._loop.source.chain._members)

    def GetNSlots(self) -> int:
        """What `rdfslot_` stays below."""
        how = self._loop.distribution
        return max(how.cluster.workers().values(), default=1) if how else _settings.threads()

    def GetNRuns(self) -> int:
        """How often this frame's event loop has run."""
        return self._loop.runs

    def RunStats(self) -> Statistics:
        """What the last run of the event loop took. The first includes opening the frame."""
        if self._loop.stats is None:
            raise Error("the event loop has not run yet")
        return self._loop.stats

    def Describe(self) -> Description:
        """The data set, and the columns with their types."""
        names, defined = self.GetColumnNames(), set(self._loop.graph.defined_names(self._node))
        properties = {
            "Columns in total": len(names),
            "Columns from defines": len(self.GetDefinedColumnNames()),
            "Event loops run": self.GetNRuns(),
            "Processing slots": self.GetNSlots(),
        }
        columns = [
            (name, self.GetColumnType(name), "Define" if name in defined else "Dataset")
            for name in names
        ]
        tables = [
            _table(
                ("Property", "Value"), [(name, str(value)) for name, value in properties.items()]
            ),
            _table(("Column", "Type", "Origin"), columns),
        ]
        return Description("\n\n".join([str(self._loop.source), *tables]))


def _table(
    titles: tuple[str, ...], rows: list[tuple[str, str]] | list[tuple[str, str, str]]
) -> str:
    lines = [titles, tuple(re.sub(".", "-", title) for title in titles), *rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
