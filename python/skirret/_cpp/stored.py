"""Finds the objects that `directories.hpp` asks a file or `gDirectory` for."""

from __future__ import annotations

import re
from array import array
from typing import Any

from skirret import _file
from skirret._classes import directory
from skirret._cpp import interpreter, links, states
from skirret._errors import Error, warn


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


def _in_python(name: str) -> list[Any] | None:
    own = interpreter.current
    found = (
        directory.find_anywhere(name) if own.sent_objects is None else own.sent_objects.get(name)
    )
    if not isinstance(found, states.Linkable):
        return None
    return ["linked", found.GetName(), found.GetTitle(), links.links_of(own).linked(found)]


def _in_file(path: str, name: str) -> list[Any] | None:
    with _file.open(path) as file:
        if name not in file:
            return None
        own_name = name.rpartition("/")[2].partition(";")[0]
        if file._file.kind(name) == "directory":
            return ["TDirectory", own_name, own_name]
        found = file[name]
        if issubclass(type(found), states.Linkable):
            return ["stored", found.GetName(), found.GetTitle(), states.state_of(found)]
        state = _state_of(file._file.curve(name))
        return [found.ClassName(), own_name, found.GetTitle(), state]


def _state_of(fields: dict[str, Any]) -> list[Any]:
    """That of a spline or a function."""
    if "rows" in fields:
        return [array("d", row) for row in fields["rows"]]
    names = [name for name, _ in fields["parameters"]]
    numbers = {name: f"[{idx}]" for idx, name in enumerate(names)}
    formula = re.sub(
        r"\[([^][]*)\]", lambda found: numbers.get(found[1], found[0]), fields["formula"]
    )
    values = array("d", (value for _, value in fields["parameters"]))
    return [formula, names, values, *fields["range"], fields["num_points"]]
