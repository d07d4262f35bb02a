"""Markdown tables."""

import re

Row = dict[str, str]  # Cells by their column's heading.


def joined(*blocks: str) -> str:
    """Joins the blocks that are not empty, with blank lines between them."""
    return "\n\n".join(block for block in blocks if block)


def section(title: str, rows: list[Row], legend: str = "") -> str:
    """Formats a titled table. Returns an empty string if there are no rows."""
    if not rows:
        return ""
    return joined(f"### {title}", legend, _table(rows))


def _table(rows: list[Row]) -> str:
    """Formats a table, padded so that it reads as well in a terminal as on a page."""
    columns = [_column(heading, [row.get(heading, "") for row in rows]) for heading in rows[0]]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _column(heading: str, cells: list[str]) -> list[str]:
    width = max(3, *map(len, [heading, *cells]))
    if all(re.fullmatch(r"[\d,.]+x?", cell) for cell in cells if cell):
        return [heading.rjust(width), ":".rjust(width, "-"), *(cell.rjust(width) for cell in cells)]
    return [heading.ljust(width), "-" * width, *(cell.ljust(width) for cell in cells)]
