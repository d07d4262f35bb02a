"""Books an expression as the core's verdict says: built in, or for the C++ compiler."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable

from skirret import _core
from skirret._errors import Error

SIZE_PREFIX = "R_rdf_sizeof_"
# A string or a character, which stays, or else the `#` of `#jets`.
_SIZE = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')"""
    r"|(?<![\w#])#(?!(?:if|ifn?def|el(?:se|if)|endif|pragma|define|undef|include|line)\b)(?=[A-Za-z_])"
)


def added(
    graph: _core.Graph,
    parent: int,
    text: str,
    step: Callable[[object], object],
    is_per_sample: bool = False,
) -> int:
    """Gives the new node. `step` makes the step from the code of either route."""
    text = _SIZE.sub(lambda found: found[1] or SIZE_PREFIX, text)
    declarations = sys.modules.get("skirret._cpp.declarations")
    declared = declarations.current.names if declarations else ()
    verdict = graph.route(parent, json.dumps(step(text)), text, declared)
    if isinstance(verdict, _core.Verdict.BuiltIn):
        return verdict.node
    from skirret._cpp import compiler, library

    _learn_classes(graph, text)
    in_cpp = json.dumps(
        step({"cpp": text, "columns": verdict.columns, "is_per_sample": is_per_sample})
    )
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


def flattening(graph: _core.Graph, node: int, name: str) -> object | None:
    """The code that takes a column's C++ objects apart, if their class has known members."""
    if not graph.may_be_object(node, name) or graph.column_type(node, name).inside != "object":
        return None
    from skirret._cpp import classes, declarations

    spelled, depth = graph.type_name(node, name).replace(" >", ">"), 0
    while found := re.fullmatch(
        r"(?:ROOT::VecOps::RVec|vector)<(.*?)(?:,allocator<.*>)?>", spelled
    ):
        spelled, depth = found[1], depth + 1
    spelled = re.sub(r"(DisplacementVector)<(.*),(\d)>", r"\1\3D<\2>", spelled)
    known = declarations.current.classes.items()
    stored = (ty for key, ty in known if spelled in (ty.class_name, f"{key}_struct"))
    if (ty := _core.Type.of_vector(spelled) or next(stored, None)) is None:
        return None
    declarations.current.learn([ty])
    column = classes.column_of(ty.with_depth(depth))
    return {"cpp": f"skirret::detail::Flat<{column}>({name})", "columns": [name]}


def _learn_classes(graph: _core.Graph, text: str) -> None:
    """Those of the files that an expression, or any declaration, may name."""
    from skirret._cpp.declarations import current

    words = set(re.findall(r"\w+", text)).union(*(each.words for each in current.declared))
    tables = [graph.first_table(), *(table for _, table, _ in graph.friends())]
    current.learn(each for table in tables for each in table.classes_named(words))
