"""Books an expression as the core's verdict says: built in, or for the C++ compiler."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable

from skirret import _core
from skirret._errors import Error


def added(graph: _core.Graph, parent: int, text: str, step: Callable[[object], object]) -> int:
    """Gives the new node. `step` makes the step from the code of either route."""
    declarations = sys.modules.get("skirret._cpp.declarations")
    declared = declarations.current.names if declarations else ()
    verdict = graph.route(parent, json.dumps(step(text)), text, declared)
    if isinstance(verdict, _core.Verdict.BuiltIn):
        return verdict.node
    from skirret._cpp import compiler, library

    in_cpp = json.dumps(step({"cpp": text, "columns": verdict.columns}))
    if isinstance(verdict, _core.Verdict.NeedsCompiler):
        compiler.require(f"{verdict.cause} in `{text.strip()}`")
        return graph.add(parent, in_cpp)
    if compiler.command() is None:
        advice = "If this is C++ beyond the built-in language, install g++ or clang++."
        raise Error(f"{verdict.mistake}\n{advice}")
    try:
        graph.compile(node := graph.add(parent, in_cpp))
    except library.DeclarationError:
        raise
    except Error:
        raise Error(verdict.mistake) from None
    return node
