"""Finds the objects that C++ asks a file or `gDirectory` for. See `directories.hpp`."""

from __future__ import annotations

from array import array
from typing import Any

from skirret._common.errors import Error, warn
from skirret._cpp import interpreter, links, states
from skirret._read import files


def can_open(path: str) -> bool:
    """Whether a file can be opened. Warns if not, since C++ gets only a null pointer."""
    try:
        files.open(path).close()
    except Error as error:
        warn(f"C++ gets a null pointer: {error}")
        return False
    return True


def get_object(path: str, name: str) -> list[Any] | None:
    """Returns an object's kind, name, title and state. None, with a warning, if it is missing.

    With an empty `path`, the object is one of Python's in memory.
    """
    fields = _in_file(path, name.strip("/")) if path else _in_python(name)
    if fields is None:
        warn(f'C++ gets a null pointer: {path or "gDirectory"} has no "{name}"')
    return fields


def _in_python(name: str) -> list[Any] | None:
    session = interpreter.current
    item = (links.named([name]) if session.sent_objects is None else session.sent_objects).get(name)
    if not isinstance(item, states.Linkable):
        return None
    return ["linked", item.GetName(), item.GetTitle(), links.links_of(session).linked(item)]


def _in_file(path: str, name: str) -> list[Any] | None:
    with files.open(path) as file:
        if name not in file:
            return None
        base_name = name.rpartition("/")[2].partition(";")[0]
        if file._file.kind(name) == "directory":
            return ["TDirectory", base_name, base_name]
        item = file[name]
        if issubclass(type(item), states.Linkable):
            return ["stored", item.GetName(), item.GetTitle(), states.state_of(item)]
        polynomials = [array("d", coefficients) for coefficients in file._file.spline(name)]
        return [item.ClassName(), base_name, item.GetTitle(), polynomials]
