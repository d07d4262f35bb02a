"""Printing, and the options that most commands share."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Threads = Annotated[int, typer.Option(metavar="N", help="0 is every core.")]


def print_json(report: dict[str, Any]) -> None:
    """Prints a report as indented JSON."""
    print(json.dumps(_without_non_finite(report), indent=2))


def _without_non_finite(value: Any) -> Any:
    """Replaces NaN and infinities, which JSON lacks, with None."""
    if isinstance(value, dict):
        return {key: _without_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def printable(text: str) -> str:
    """Escapes control characters, so that a name from a file cannot command the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """Prints rows as left-aligned columns, with control characters escaped."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def size_label(num_bytes: float) -> str:
    """Formats a size with three digits and a decimal unit, such as "1.25 MB"."""
    for unit in ("B", "kB", "MB", "GB"):
        if num_bytes < 999.5:
            return f"{num_bytes:.3g} {unit}"
        num_bytes /= 1000
    return f"{num_bytes:.3g} TB"
