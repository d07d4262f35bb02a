"""Finds the objects that `directories.hpp` asks a file or `gDirectory` for."""

from __future__ import annotations

import re
from array import array
from typing import Any

from skirret import _file
from skirret._cpp import histograms, interpreter
from skirret._errors import Error, warn
from skirret._histogram import Histogram, directories, stored_histogram
from skirret._histogram.graph import Graph


def can_open(path: str) -> bool:
    try:
        _file.open(path).close()
    except Error as error:
        warn(f"C++ gets a null pointer: {error}")
        return False
    return True


def get_object(path: str, name: str) -> list[Any] | None:
    """Its kind, its name, its title and its state. Without a `path`, it is one of Python's."""
    found = _in_file(path, name.strip("/")) if path else _in_python(name)
    if found is None:
        warn(f'C++ gets a null pointer: {path or "gDirectory"} has no "{name}"')
    return found


def rows_of(graph: Graph) -> list[array[float]]:
    return [array("d", row) for row in graph._rows]


def _in_python(name: str) -> list[Any] | None:
    own = interpreter.current
    found = (
        directories.named(name) if own.sent_histograms is None else own.sent_histograms.get(name)
    )
    if not isinstance(found, Histogram):
        return None
    return ["linked", found.GetName(), found.GetTitle(), histograms.links_of(own).linked(found)]


def _in_file(path: str, name: str) -> list[Any] | None:
    with _file.open(path) as file:
        keys = file._file.keys()
        key = next((each for each in keys if name in (each[0], f"{each[0]};{each[3]}")), None)
        if key is None:
            return None
        own_name, class_name, title = key[0].rpartition("/")[2], key[1], key[2]
        match file._file.kind(name):
            case "directory":
                return ["TDirectory", own_name, title]
            case "histogram":
                histogram = file[name]
                kind = f"TH{histogram.GetDimension()}{'F' if class_name.endswith('F') else 'D'}"
                return [kind, histogram.GetName(), title, histograms.state_of(histogram)]
        return [class_name, own_name, title, _state_of(file._file.curve(name))]


def _state_of(fields: dict[str, Any]) -> list[Any]:
    if "rows" in fields:
        return [array("d", row) for row in fields["rows"]]
    if "histograms" in fields:
        both = map(stored_histogram, fields["histograms"])
        states = [
            it for each in both for it in (f"TH{each.GetDimension()}D", histograms.state_of(each))
        ]
        return [*states, fields["option"], fields["level"], *fields["prior"], fields["is_weighted"]]
    names = [name for name, _ in fields["parameters"]]
    numbers = {name: f"[{idx}]" for idx, name in enumerate(names)}
    formula = re.sub(
        r"\[([^][]*)\]", lambda found: numbers.get(found[1], found[0]), fields["formula"]
    )
    values = array("d", (value for _, value in fields["parameters"]))
    return [formula, names, values, *fields["range"], fields["num_points"]]
