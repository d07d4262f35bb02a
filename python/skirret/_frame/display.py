"""The result of `RDataFrame.Display`, and HTML tables for notebooks."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from skirret._common.public import Public


class Display(Public):
    """A text table with a row for each event, and in it a line for each item of a list."""

    def __init__(self, entries: Sequence[int], columns: Mapping[str, Any], most_items: int) -> None:
        self._entries = entries
        self._columns = columns
        self._most_items = most_items

    def AsString(self) -> str:
        """Returns the table. As in ROOT, and unlike `Print`, it has every item of each list."""
        return self._table(sys.maxsize)

    def Print(self) -> None:
        """Prints the table, with lists cut off at `nMaxCollectionElements` items."""
        print(self._table(self._most_items), end="")

    def __repr__(self) -> str:
        return self._table(self._most_items)

    def _table(self, most_items: int) -> str:
        rows = [[[name] for name in ("Row", *self._columns)]]
        for idx, entry in enumerate(self._entries):
            cells = (_lines(values[idx], most_items) for values in self._columns.values())
            rows.append([[str(entry)], *cells])
        widths = [
            max(len(line) for cell in cells for line in cell) for cells in zip(*rows, strict=True)
        ]
        lines = [rule := "+" + "".join("-" * (width + 2) + "+" for width in widths)]
        for row in rows:
            for texts in zip_longest(*row, fillvalue=""):
                lines.append(
                    "| "
                    + "".join(
                        f"{text:<{width}} | " for text, width in zip(texts, widths, strict=True)
                    )
                )
            lines.append(rule)
        return "\n".join(lines) + "\n"


def html_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns an HTML table, in which every cell is escaped."""
    import html

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{line('th', titles)}{''.join(line('td', row) for row in rows)}</table>"


def _lines(value: Any, most_items: int) -> list[str]:
    if not getattr(value, "__array_interface__", {}).get("shape"):
        return [_text(value)]
    return [*map(_text, value[:most_items]), *["..."] * (len(value) > most_items)]


def _text(value: Any) -> str:
    import numpy as np

    from skirret._frame.object_views import Object

    if isinstance(value, str):
        return (
            '"' + "".join(char if char.isprintable() else ascii(char)[1:-1] for char in value) + '"'
        )
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_text(key)} => {_text(item)}' for key, item in value.items())} }}"
    if isinstance(value, Object):
        members = (f"{name}: {_text(item)}" for name, item in value._asdict().items())
        return f"{{ {', '.join(members)} }}"
    if (value := np.asarray(value)).ndim:
        return f"{{ {', '.join(map(_inner_text, value))} }}"
    return f"{value:f}" if value.dtype.kind == "f" else str(value).lower()


def _inner_text(item: Any) -> str:
    """Formats an item of a nested list as ROOT's interpreter does, to which ROOT leaves it."""
    match type(item).__name__:
        case "float32":
            return f"{item:#.6g}f"
        case "float64":
            return f"{item:#.8g}"
    return _text(item)
