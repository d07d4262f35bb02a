"""`TLegend` and its entries."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker, TAttText, accessors, text
from skirret._classes.base import Members, TObject, require_object
from skirret._classes.lists import TList
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._graphics.drawing import kind_of
from skirret._graphics.pad import TPad, current
from skirret._graphics.paves import INHERITED, TPave
from skirret._graphics.style import gStyle

_DEFAULT_SIZE = (0.3, 0.15)


class TLegendEntry(TAttText, TAttLine, TAttFill, TAttMarker):
    """One item of a legend: a label, and a sample of how an object is drawn.

    The option has `l` for a line, `p` for a marker, `f` for a fill and `e` for an error bar.

    >>> entry = ROOT.TLegend().AddEntry(ROOT.TGraph(), "Data", "ep")
    >>> entry.GetLabel(), entry.GetOption()
    ('Data', 'ep')
    """

    _defaults: ClassVar[Members] = INHERITED | {"fMarkerStyle": 21}

    def __init__(self, obj: Any = None, label: str = "", option: str = "lpf") -> None:
        self.SetObject(obj)
        self.SetLabel(label or (self._object.GetTitle() if self._object else ""))
        self.SetOption(option)

    GetLabel, SetLabel = accessors("fLabel", text, "", about="the text beside the sample")
    GetOption, SetOption = accessors(
        "fOption", text, "lpf", about="the letters that choose the sample's parts"
    )

    def GetObject(self) -> Any:
        """Returns the object that the entry stands for, or None."""
        return self._object

    def SetObject(self, obj: Any) -> None:
        """Sets the entry's object: an object, the name of one in the current pad, or None."""
        if isinstance(obj, str):
            pad = current()
            obj = pad and obj and _named_in(pad, obj)
        self._object = require_object(obj, TObject, "a legend") if obj else None

    def _source_of(self, kind: type[TObject]) -> Any:
        """Returns the entry's object if that has attributes of this kind, and else the entry."""
        return self._object if isinstance(self._object, kind) else self

    def _stored(self) -> Members:
        """Stores a copy of the object's attributes in place of the object."""
        kinds = (TAttLine, TAttFill, TAttMarker)
        attributes = {
            name: self._source_of(kind)._member(name) for kind in kinds for name in kind._defaults
        }
        return super()._stored() | attributes


class TLegend(TPave, TAttText):
    """A box that labels the objects in a pad.

    It is made by `TLegend(x1, y1, x2, y2, header)`, with corners in fractions of the pad. Given
    only a width and a height, or no size, it goes to the corner where it hides the fewest points.

    >>> legend = ROOT.TLegend(0.6, 0.7, 0.9, 0.9, "Dimuons")
    >>> _ = legend.AddEntry(ROOT.TGraph(), "Data", "ep")
    >>> legend.GetHeader(), legend.GetNRows()
    ('Dimuons', 2)
    """

    _defaults: ClassVar[Members] = {
        **{"fTextAlign": 12, "fTextFont": 42, "fTextSize": 0.0, "fFillColor": 0},
        **{"fMargin": 0.25, "fEntrySeparation": 0.1, "fColumnSeparation": 0.0, "fNColumns": 1},
    }
    _style_settings = {  # noqa: RUF012
        "fFillColor": "LegendFillColor",
        "fFillStyle": "LegendFillStyle",
        "fTextFont": "LegendFont",
        "fTextSize": "LegendTextSize",
    }

    def __init__(self, *arguments: Any, header: str = "", option: str = "brNDC") -> None:
        numbers = [value for value in arguments if not isinstance(value, str)]
        texts = list(arguments[len(numbers) :])
        header, option = texts + [header, option][len(texts) :]
        if len(numbers) not in (0, 2, 4):
            raise ArgumentTypeError("a TLegend takes two corners, or a width and a height")
        if len(numbers) < 4:
            # As in ROOT, corners that coincide hold the size of one that is yet to be placed.
            numbers = 2 * list(numbers or _DEFAULT_SIZE)
        x1, y1, x2, y2 = numbers
        super().__init__(x1, y1, x2, y2, gStyle["LegendBorderSize"], option)
        self._entries = TList()
        if header:
            self.SetHeader(header)

    GetMargin, SetMargin = accessors(
        "fMargin", float, about="the fraction of the width that the samples take"
    )
    GetEntrySeparation, SetEntrySeparation = accessors(
        "fEntrySeparation", float, about="the gap between rows, as a fraction of a row"
    )
    GetColumnSeparation, SetColumnSeparation = accessors(
        "fColumnSeparation", float, about="the gaps between columns, as a fraction of the width"
    )

    def GetNColumns(self) -> int:
        """Returns the number of columns, by default 1."""
        return int(self._member("fNColumns"))

    def SetNColumns(self, nColumns: int) -> None:
        """Sets the number of columns. Entries fill them row by row."""
        if require_integer(nColumns, "the number of columns") < 1:
            raise Error(f"a legend cannot have {nColumns} columns")
        self._members["fNColumns"] = nColumns

    def GetNRows(self) -> int:
        """Returns the number of rows, including that of any header."""
        has_header = self._header is not None
        return has_header - (len(self._entries) - has_header) // -self.GetNColumns()

    def AddEntry(self, obj: Any, label: str = "", option: str = "lpf") -> TLegendEntry:
        """Appends an entry for an object, for the name of one in the current pad, or for None.

        The label defaults to the object's title. See `TLegendEntry` for the option.

        >>> ROOT.TLegend().AddEntry(ROOT.TF1("line", "2 * x"), "", "l").GetLabel()
        '2 * x'
        """
        self._entries.Add(entry := TLegendEntry(obj, label, option))
        return entry

    def SetHeader(self, header: str = "", option: str = "") -> None:
        """Sets the line of text above the entries. The option `"C"` centres it."""
        if (entry := self._header) is None:
            self._entries.AddFirst(entry := TLegendEntry(None, "", "h"))
        entry.SetLabel(header)
        entry.SetTextAlign(22 if "c" in option.lower() else 0)

    def GetHeader(self) -> str:
        """Returns the header's text, or `""` if there is none."""
        return self._header.GetLabel() if self._header else ""

    def GetListOfPrimitives(self) -> TList:
        """Returns the live list of entries, with any header first."""
        return self._entries

    def Clear(self, option: str = "") -> None:
        """Removes all entries and the header."""
        self._entries.Clear()

    @property
    def _header(self) -> Any:
        first = self._entries.First()
        return first if first and "h" in first.GetOption().lower() else None

    @property
    def _is_placed(self) -> bool:
        return self._ends[:2] != self._ends[2:]

    def _stored(self) -> Members:
        return super()._stored() | {"fPrimitives": self._entries._stored()}


def legend_of(pad: TPad, *arguments: Any) -> TLegend:
    """Implements `BuildLegend`. After the corners may come a header, and the entries' option."""
    legend = TLegend(*arguments[:5] or (0.3, 0.21))
    for item in _with_data(pad):
        if item.GetName() != "hframe":
            legend.AddEntry(
                item, item.GetTitle() or item.GetName(), "".join(arguments[5:]) or "lpf"
            )
    return legend


def _with_data(pad: TPad) -> list[Any]:
    """Returns each histogram, graph and function in a pad once, including members of stacks."""
    by_id: dict[int, Any] = {}
    for item in filter(kind_of, pad.GetListOfPrimitives()):
        is_group = kind_of(item) in ("THStack", "TMultiGraph")
        by_id |= {id(member): member for member in (item if is_group else [item])}
    return list(by_id.values())


def _named_in(pad: TPad, name: str) -> Any:
    return next((item for item in _with_data(pad) if item.GetName() == name), pad.FindObject(name))
