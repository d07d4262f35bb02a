"""The methods of a frame that describe it, without running the event loop."""

from __future__ import annotations

import re

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error
from skirret._common.public import Named, also_named
from skirret._frame.display import html_table
from skirret._frame.loop import Statistics
from skirret._frame.node import Node, column_name
from skirret._frame.vector import Vector

# A notebook folds a longer table away.
_MAX_COLUMNS_SHOWN = 30
_COLUMN_TITLES = ("Column", "Type", "Origin")


class Description(str, Named):
    """The text that `Describe` and `GetVariations` return: a `str` with ROOT's two methods."""

    def AsString(self, shortFormat: bool = False) -> str:
        """Returns the text, or with `shortFormat` only its first paragraph."""
        return self.partition("\n\n")[0] if shortFormat else str(self)

    def Print(self, shortFormat: bool = False) -> None:
        """Prints the text, or with `shortFormat` only its first paragraph."""
        print(self.AsString(shortFormat), end="")

    def __repr__(self) -> str:
        return self.AsString()


class Queries(Node):
    """The methods of `RDataFrame` that describe its columns, filters and runs.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.HasColumn("nMuon"), df.GetColumnType("nMuon")
    (True, 'UInt_t')
    """

    def GetColumnNames(self) -> Vector:
        """Returns the names of the stored and the defined columns, sorted.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Define("ht", "Sum(Muon_pt)").GetColumnNames()
        ['Muon_charge', 'Muon_eta', 'Muon_mass', 'Muon_phi', 'Muon_pt', 'ht', 'nMuon']
        """
        return Vector(self._loop.graph.column_names(self._node))

    def GetDefinedColumnNames(self) -> Vector:
        """Returns the names of the columns that were defined above this node, without aliases.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Define("ht", "Sum(Muon_pt)").GetDefinedColumnNames()
        ['ht']
        """
        graph = self._loop.graph
        names = graph.defined_names(self._node)
        return Vector(name for name in names if graph.unaliased(self._node, name) == name)

    @also_named(columnName="name")
    def HasColumn(self, name: str) -> bool:
        """Returns whether a stored column, a defined one or an alias has this name.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.HasColumn("Muon_pt"), df.HasColumn("Jet_pt")
        (True, False)
        """
        return self._loop.graph.has_column(self._node, column_name(name))

    @also_named(column="name")
    def GetColumnType(self, name: str) -> str:
        """Returns a column's type as ROOT spells it. A stored column has the first file's type.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.GetColumnType("Muon_pt")
        'ROOT::VecOps::RVec<Float_t>'
        """
        spelled = self._loop.graph.type_name(self._node, column_name(name))
        return self._loop.type_names.get(spelled, spelled)

    def GetFilterNames(self) -> Vector:
        """Returns the names of the filters above this node, or of all filters if none is above it.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Filter("nMuon == 2", "two muons").Filter("Muon_pt[0] > 20").GetFilterNames()
        ['two muons', 'Unnamed Filter']
        """
        return Vector(cut.name or "Unnamed Filter" for cut in self._filters())

    def GetVariations(self) -> Description:
        """Returns a description of the variations that were registered above this node.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> varied = df.Define("weight", "1.0").Vary("weight", "ROOT::RVecD{0.9, 1.1}", 2)
        >>> varied.GetVariations().Print()
        Variations {weight:0, weight:1} affect column weight
        """

        def line(variation: _core.Variation) -> str:
            keys = ", ".join(f"{variation.name}:{tag}" for tag in variation.tags)
            columns = variation.columns
            varied = (
                f"column {columns[0]}" if len(columns) == 1 else f"columns {{{', '.join(columns)}}}"
            )
            return f"Variations {{{keys}}} affect {varied}\n"

        return Description("".join(map(line, self._loop.graph.variations(self._node))))

    def GetNFiles(self) -> int:
        """Returns the number of input files, after globs are expanded and without friends.

        >>> skirret.RDataFrame("Events", "examples/data/dimuon*.root").GetNFiles()
        1
        """
        return len(self._loop.source.chain._files)

    def GetNSlots(self) -> int:
        """Returns the number of slots, which `rdfslot_` stays below: one for each thread.

        >>> skirret.EnableImplicitMT(3)
        >>> skirret.RDataFrame(10).GetNSlots()
        3
        >>> skirret.EnableImplicitMT()
        """
        distribution = self._loop.distribution
        return (
            max(distribution.cluster.workers().values(), default=1)
            if distribution
            else config.threads()
        )

    def GetNRuns(self) -> int:
        """Returns how many times the event loop has run. Results booked together share one run.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> results = [df.Count(), df.Sum("nMuon")]
        >>> [result.GetValue() for result in results], df.GetNRuns()
        ([13000, 26519.0], 1)
        """
        return self._loop.runs

    def RunStats(self) -> Statistics:
        """Returns the `Statistics` of the last run: its events, time and bytes. ROOT lacks this.

        Those of the first run include what was fetched to open the frame.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> count = df.Filter("nMuon == 2").Count().GetValue()
        >>> df.RunStats().events
        13000
        """
        if self._loop.stats is None:
            raise Error("the event loop has not run yet")
        return self._loop.stats

    def Describe(self) -> Description:
        """Returns a description of the data set, and of each column with its type and origin.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Describe().Print(shortFormat=True)
        Dataframe from TChain Events in file examples/data/dimuon.root
        """
        names = self.GetColumnNames()
        defined = set(self._loop.graph.defined_names(self._node))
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
        """Renders the frame for a notebook, without compiling or running anything."""
        import html

        graph = self._loop.graph
        node = self._node
        defined = set(graph.defined_names(node))

        def row(name: str) -> tuple[str, str, str]:
            needs_compiler = name in defined and graph.may_be_object(node, name)
            type_name = "from C++" if needs_compiler else graph.type_name(node, name)
            return name, type_name, "Define" if name in defined else "Dataset"

        names = sorted(self.GetColumnNames(), key=lambda name: name not in defined)
        columns = html_table(_COLUMN_TITLES, map(row, names))
        above = self._filters() if self._last_filter else []
        filters = ", ".join(cut.name or "unnamed" for cut in above)
        caption = repr(self)[1:-1] + (f"; filters: {filters}" if filters else "")
        is_open = " open" if len(names) <= _MAX_COLUMNS_SHOWN else ""
        return f"<details{is_open}><summary>{html.escape(caption)}</summary>{columns}</details>"


def _table(
    titles: tuple[str, ...], rows: list[tuple[str, str]] | list[tuple[str, str, str]]
) -> str:
    lines = [titles, tuple(re.sub(".", "-", title) for title in titles), *rows]
    # As in ROOT, each column ends at a tab stop.
    widths = [max(map(len, cells)) // 8 * 8 + 8 for cells in zip(*lines, strict=True)]
    return "\n".join("".join(map(str.ljust, line, widths)).rstrip() for line in lines)
