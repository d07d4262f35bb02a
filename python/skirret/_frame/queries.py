"""The methods of a frame that say what it has."""

from __future__ import annotations

import re

from skirret._common import config
from skirret._common.errors import Error
from skirret._common.public import Named, also_named
from skirret._frame.display import html_table
from skirret._frame.loop import Statistics
from skirret._frame.node import Node, column_name
from skirret._frame.vector import Vector

# A notebook folds a longer table away.
_MOST_COLUMNS_SHOWN = 30
_COLUMN_TITLES = ("Column", "Type", "Origin")


class Description(str, Named):
    def AsString(self, shortFormat: bool = False) -> str:
        return self.partition("\n\n")[0] if shortFormat else str(self)

    def Print(self, shortFormat: bool = False) -> None:
        print(self.AsString(shortFormat), end="")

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

    @also_named(columnName="name")
    def HasColumn(self, name: str) -> bool:
        return self._loop.graph.has_column(self._node, column_name(name))

    @also_named(column="name")
    def GetColumnType(self, name: str) -> str:
        """As ROOT spells it. That of a stored column is the first file's."""
        spelled = self._loop.graph.type_name(self._node, column_name(name))
        return self._loop.type_names.get(spelled, spelled)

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
        return len(self._loop.source.chain._files)

    def GetNSlots(self) -> int:
        """What `rdfslot_` stays below."""
        how = self._loop.distribution
        return max(how.cluster.workers().values(), default=1) if how else config.threads()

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
        values = [(name, f"{value:>5}") for name, value in properties.items()]
        tables = [_table(("Property", "Value"), values), _table(_COLUMN_TITLES, columns)]
        return Description("\n\n".join([str(self._loop.source), *tables]) + "\n")

    def __repr__(self) -> str:
        return f"<{self._loop.source.summary()}: {len(self.GetColumnNames())} columns>"

    def _repr_html_(self) -> str:
        import html

        """It compiles nothing and runs nothing."""
        graph, node = self._loop.graph, self._node
        defined = set(graph.defined_names(node))

        def row(name: str) -> tuple[str, str, str]:
            is_open = name in defined and graph.may_be_object(node, name)
            type_name = "from C++" if is_open else graph.type_name(node, name)
            return name, type_name, "Define" if name in defined else "Dataset"

        names = sorted(self.GetColumnNames(), key=lambda name: name not in defined)
        columns = html_table(_COLUMN_TITLES, map(row, names))
        above = self._filters() if self._last_filter else []
        filters = ", ".join(each.name or "unnamed" for each in above)
        caption = repr(self)[1:-1] + (f"; filters: {filters}" if filters else "")
        is_open = " open" if len(names) <= _MOST_COLUMNS_SHOWN else ""
        return f"<details{is_open}><summary>{html.escape(caption)}</summary>{columns}</details>"


def _table(
    titles: tuple[str, ...], rows: list[tuple[str, str]] | list[tuple[str, str, str]]
) -> str:
    lines = [titles, tuple(re.sub(".", "-", title) for title in titles), *rows]
    # As in ROOT, each column ends at a tab stop.
    widths = [max(map(len, cells)) // 8 * 8 + 8 for cells in zip(*lines, strict=True)]
    return "\n".join("".join(map(str.ljust, line, widths)).rstrip() for line in lines)
