"""Typesets a text in ROOT's notation: places runs of characters and strokes around the origin.

Matplotlib's mathtext cannot change the colour or the font within a text, and fails on some texts.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from matplotlib.textpath import text_to_path

from skirret._classes.colours import rgba
from skirret._graphics.notation import ACCENTS, Command, Formula
from skirret._painting.fonts import Face

_SCRIPT_SCALE = 1 / 1.5
_MEASURED_SIZE = 100
_SYMBOL_FONT = 122
_GREEK = re.compile("([\u0391-\u03d6]+)")
# The strokes of accents, from 0 to 1 across the text, and in fifths of the font's size above it.
_ACCENTS = {
    "bar": [[(0.05, 0.6), (0.95, 0.6)]],
    "overline": [[(0.0, 0.6), (1.0, 0.6)]],
    "hat": [[(0.15, 0.4), (0.5, 1.2), (0.85, 0.4)]],
    "check": [[(0.15, 1.2), (0.5, 0.4), (0.85, 1.2)]],
    "tilde": [[(0.1, 0.5), (0.3, 1.0), (0.7, 0.5), (0.9, 1.0)]],
    "vec": [[(0.0, 0.8), (1.0, 0.8)], [(0.75, 1.2), (1.0, 0.8), (0.75, 0.4)]],
    "dot": [[(0.45, 0.7), (0.55, 0.7)]],
    "ddot": [[(0.25, 0.7), (0.35, 0.7)], [(0.65, 0.7), (0.75, 0.7)]],
    "acute": [[(0.4, 0.4), (0.7, 1.2)]],
    "grave": [[(0.6, 0.4), (0.3, 1.2)]],
}


class Pen(NamedTuple):
    """The current typeface, size in points and colour."""

    face: Face
    size: float
    colour: Any


class Run(NamedTuple):
    """Characters in one style, and where their baseline starts."""

    x: float
    y: float
    text: str
    pen: Pen


class Stroke(NamedTuple):
    """A polyline, such as a fraction's bar, a root sign or an accent."""

    points: list[tuple[float, float]]
    pen: Pen


@dataclass
class Box:
    """A typeset text. Its baseline starts at the origin, and lengths are in points."""

    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    runs: list[Run] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)

    def put(self, other: Box, x: float, y: float = 0.0) -> None:
        """Adds the contents of `other` at `(x, y)`, and grows to hold them."""
        self.runs += [run._replace(x=run.x + x, y=run.y + y) for run in other.runs]
        for points, pen in other.strokes:
            self.strokes.append(Stroke([(u + x, v + y) for u, v in points], pen))
        self.width = max(self.width, x + other.width)
        self.ascent = max(self.ascent, other.ascent + y)
        self.descent = max(self.descent, other.descent - y)

    def stroke(self, pen: Pen, *points: tuple[float, float]) -> None:
        """Adds a polyline, and grows upwards to hold it."""
        self.strokes.append(Stroke(list(points), pen))
        self.ascent = max(self.ascent, *(y for _, y in points))


def typeset(formula: Formula, pen: Pen) -> Box:
    """Typesets a parsed text from left to right."""
    line = Box()
    script_start = 0.0
    last_script = ""
    for part in formula:
        script = part.name if isinstance(part, Command) and part.name in "_^" else ""
        if isinstance(part, Command) and script:
            # A subscript and a superscript that follow each other share a place.
            script_start = script_start if last_script and last_script != script else line.width
            box = typeset(part.arguments[0], pen._replace(size=pen.size * _SCRIPT_SCALE))
            line.put(
                box, script_start + 0.04 * pen.size, pen.size * (0.42 if script == "^" else -0.25)
            )
        else:
            line.put(_run(part, pen) if isinstance(part, str) else _command(part, pen), line.width)
        last_script = script
    return line


def _run(text: str, pen: Pen) -> Box:
    """Typesets characters. As in ROOT, Greek is upright with serifs, so that none looks Latin."""
    line = Box()
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    for idx, part in enumerate(_GREEK.split(text)):
        part_pen = (
            pen._replace(face=Face.of_root(_SYMBOL_FONT), size=1.08 * pen.size) if idx % 2 else pen
        )
        line.put(_plain_run(part, part_pen) if part else Box(), line.width)
    return line


def _plain_run(text: str, pen: Pen) -> Box:
    width, ascent, descent = (
        size * pen.size / _MEASURED_SIZE for size in _measured(text, pen.face)
    )
    return Box(width, ascent, descent, [Run(0.0, 0.0, text, pen)])


@functools.lru_cache(4096)
def _measured(text: str, face: Face) -> tuple[float, float, float]:
    def measure(text: str) -> tuple[float, float, float]:
        return text_to_path.get_text_width_height_descent(text, face.at(_MEASURED_SIZE), False)

    _, height, descent = measure(text) if text.strip() else (0.0, 0.0, 0.0)
    # Between two bars, the spaces at its ends count too.
    return measure(f"|{text}|")[0] - measure("||")[0], height - descent, max(descent, 0.0)


def _command(command: Command, pen: Pen) -> Box:
    name, number, arguments = command
    boxes = [typeset(argument, _changed(pen, name, number)) for argument in arguments]
    inner = boxes[0]
    whole = Box()
    size = pen.size
    if name == "frac":
        width = max(box.width for box in boxes)
        axis = 0.3 * size
        whole.put(inner, (width - inner.width) / 2, axis + 0.15 * size + inner.descent)
        whole.put(boxes[1], (width - boxes[1].width) / 2, axis - 0.15 * size - boxes[1].ascent)
        whole.stroke(pen, (0, axis), (width, axis))
    elif name == "splitline":
        whole.put(inner, 0, 0.4 * size + inner.descent)
        whole.put(boxes[1], 0, 0.15 * size - max(boxes[1].ascent, 0.72 * size))
    elif name == "sqrt":
        top = max(inner.ascent, 0.6 * size) + 0.2 * size
        whole.put(inner, 0.55 * size)
        hook = (0.05 * size, 0.4 * top), (0.15 * size, 0.5 * top), (0.3 * size, -inner.descent)
        whole.stroke(pen, *hook, (0.48 * size, top), (whole.width, top))
    elif name == "kern":
        whole.put(inner, number * inner.width)
        return replace(whole, width=(1 + number) * inner.width)
    else:
        whole.put(inner, 0, -number * (inner.ascent + inner.descent) if name == "lower" else 0)
    if name == "slash":
        whole.stroke(
            pen, (0.15 * inner.width, -0.1 * size), (0.85 * inner.width, inner.ascent + 0.1 * size)
        )
    elif name in ACCENTS:
        for points in _ACCENTS[name]:
            whole.stroke(pen, *((x * inner.width, inner.ascent + y * size / 5) for x, y in points))
    return whole


def _changed(pen: Pen, command: str, number: float) -> Pen:
    """Returns the pen inside a command's argument. As in ROOT, `#bf` and `#it` toggle."""
    match command:
        case "bf":
            return pen._replace(face=pen.face._replace(is_bold=not pen.face.is_bold))
        case "it":
            return pen._replace(face=pen.face._replace(is_italic=not pen.face.is_italic))
        case "font":
            return pen._replace(face=Face.of_root(int(number)))
        case "color":
            return pen._replace(colour=rgba(int(number)))
        case "scale":
            return pen._replace(size=min(pen.size * max(number, 0), 1000))
    return pen
