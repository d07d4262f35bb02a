"""Finds the objects that `directories.hpp` asks a file or `gDirectory` for."""

from __future__ import annotations

from array import array
from typing import Any

from skirret._common.errors import Error, warn
from skirret._cpp import interpreter, links, states
from skirret._read import files


def can_open(path: str) -> bool:
    try:
        files.open(path).close()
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
    found = (links.named([name]) if own.sent_objects is None else own.sent_objects).get(name)
    if not isinstance(found, states.Linkable):
        return None
    return ["linked", found.GetName(), found.GetTitle(), links.links_of(own).linked(found)]


def _in_file(path: str, name: str) -> list[Any] | None:
    with files.open(path) as file:
        if name not in file:
            return None
        own_name = name.rpartition("/")[2].partition(";")[0]
        if file._file.kind(name) == "directory":
            return ["TDirectory", own_name, own_name]
        found = file[name]
        if issubclass(type(found), states.Linkable):
            return ["stored", found.GetName(), found.GetTitle(), states.state_of(found)]
        pieces = [array("d", piece) for piece in file._file.spline(name)]
        return [found.ClassName(), own_name, found.GetTitle(), pieces]
