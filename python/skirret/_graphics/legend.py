"""`TLegend`."""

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

_USUAL_SIZE = (0.3, 0.15)


class TLegendEntry(TAttText, TAttLine, TAttFill, TAttMarker):
    """Its option has `l` for a line, `p` for a marker, `f` for a fill and `e` for an error bar."""

    _defaults: ClassVar[Members] = INHERITED | {"fMarkerStyle": 21}

    def __init__(self, obj: Any = None, label: str = "", option: str = "lpf") -> None:
        self.SetObject(obj)
        self.SetLabel(label or (self._object.GetTitle() if self._object else ""))
        self.SetOption(option)

    GetLabel, SetLabel = accessors("fLabel", text, "")
    GetOption, SetOption = accessors("fOption", text, "lpf")

    def GetObject(self) -> Any:
        return self._object

    def SetObject(self, obj: Any) -> None:
        """Takes an object, the name of one in the current pad, or None."""
        if isinstance(obj, str):
            pad = current()
            obj = pad and obj and _named_in(pad, obj)
        self._object = require_object(obj, TObject, "a legend") if obj else None

    def _look(self, kind: type[TObject]) -> Any:
        """What has the attributes of this kind: its object, or else the entry itself."""
        return self._object if isinstance(self._object, kind) else self

    def _stored(self) -> Members:
        """It takes the attributes of its object with it, in place of the object."""
        kinds = (TAttLine, TAttFill, TAttMarker)
        look = {name: self._look(kind)._member(name) for kind in kinds for name in kind._defaults}
        return super()._stored() | look


class TLegend(TPave, TAttText):
    """`TLegend(x1, y1, x2, y2, header)`. With only a width and a height, it finds a free corner."""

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
            numbers = 2 * list(numbers or _USUAL_SIZE)
        x1, y1, x2, y2 = numbers
        super().__init__(x1, y1, x2, y2, gStyle["LegendBorderSize"], option)
        self._entries = TList()
        if header:
            self.SetHeader(header)

    GetMargin, SetMargin = accessors("fMargin", float)
    GetEntrySeparation, SetEntrySeparation = accessors("fEntrySeparation", float)
    GetColumnSeparation, SetColumnSeparation = accessors("fColumnSeparation", float)

    def GetNColumns(self) -> int:
        return int(self._member("fNColumns"))

    def SetNColumns(self, nColumns: int) -> None:
        if require_integer(nColumns, "the number of columns") < 1:
            raise Error(f"a legend cannot have {nColumns} columns")
        self._members["fNColumns"] = nColumns

    def GetNRows(self) -> int:
        has_header = self._header is not None
        return has_header - (len(self._entries) - has_header) // -self.GetNColumns()

    def AddEntry(self, obj: Any, label: str = "", option: str = "lpf") -> TLegendEntry:
        self._entries.Add(entry := TLegendEntry(obj, label, option))
        return entry

    def SetHeader(self, header: str = "", option: str = "") -> None:
        """With the option `"C"` it is centred."""
        if (entry := self._header) is None:
            self._entries.AddFirst(entry := TLegendEntry(None, "", "h"))
        entry.SetLabel(header)
        entry.SetTextAlign(22 if "c" in option.lower() else 0)

    def GetHeader(self) -> str:
        return self._header.GetLabel() if self._header else ""

    def GetListOfPrimitives(self) -> TList:
        return self._entries

    def Clear(self, option: str = "") -> None:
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
    """What `BuildLegend` makes. After the corners may come a header, and the entries' option."""
    legend = TLegend(*arguments[:5] or (0.3, 0.21))
    for item in _with_data(pad):
        if item.GetName() != "hframe":
            legend.AddEntry(
                item, item.GetTitle() or item.GetName(), "".join(arguments[5:]) or "lpf"
            )
    return legend


def _with_data(pad: TPad) -> list[Any]:
    """The histograms, graphs and functions in a pad, those in stacks too, each once."""
    found: dict[int, Any] = {}
    for item in filter(kind_of, pad.GetListOfPrimitives()):
        is_group = kind_of(item) in ("THStack", "TMultiGraph")
        found |= {id(member): member for member in (item if is_group else [item])}
    return list(found.values())


def _named_in(pad: TPad, name: str) -> Any:
    return next((item for item in _with_data(pad) if item.GetName() == name), pad.FindObject(name))
