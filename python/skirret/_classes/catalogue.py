"""Imports every class that an object in a file may have, which registers it in `base.classes`."""

from skirret import _tree
from skirret._classes import efficiency, files, graph_errors, lists, values
from skirret._fit import function2, result
from skirret._graphics import stacks
from skirret._histogram import sparse

__all__ = [
    "_tree",
    "efficiency",
    "files",
    "function2",
    "graph_errors",
    "lists",
    "result",
    "sparse",
    "stacks",
    "values",
]
