"""Adds C++ expressions to a graph, routing each to the built-in engine or to the compiler."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from skirret import _core
from skirret._common.errors import Error
from skirret._frame.host import current_interpreter

if TYPE_CHECKING:
    from skirret._frame.loop import EventLoop

SIZE_PREFIX = "R_rdf_sizeof_"
# Matches a string or character literal, which is kept, or else the `#` of `#jets`.
_SIZE = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')"""
    r"|(?<![\w#])#(?!(?:if|ifn?def|el(?:se|if)|endif|pragma|define|undef|include|line)\b)(?=[A-Za-z_])"
)


def add_step(
    loop: EventLoop,
    parent: int,
    text: str,
    step: Callable[[object], object],
    is_per_sample: bool = False,
) -> int:
    """Adds a step with the expression `text` below `parent`, and returns its node.

    `step` builds the step's JSON around the code, in the form that either route needs.
    """
    graph = loop.graph
    text = _SIZE.sub(lambda match: match[1] or SIZE_PREFIX, text)
    if started_interpreter := current_interpreter():
        started_interpreter.retry_waiting()
    verdict = graph.route(
        parent,
        json.dumps(step(text)),
        text,
        started_interpreter.names if started_interpreter else (),
    )
    if isinstance(verdict, _core.Verdict.BuiltIn):
        return _record_position(loop, verdict.node)
    from skirret._cpp import compiler, interpreter, libraries

    interpreter.current.records_named(set(re.findall(r"\w+", text)))
    in_cpp = step({"cpp": text, "columns": verdict.columns, "is_per_sample": is_per_sample})
    if isinstance(verdict, _core.Verdict.NeedsCompiler):
        compiler.require(f"{verdict.cause} in `{text.strip()}`")
        return _record_position(loop, graph.add(parent, json.dumps(in_cpp)))
    # The expression is either a mistake or C++ beyond the built-in language: the compiler decides.
    if compiler.command() is None:
        advice = "If this is C++ beyond the built-in language, install g++ or clang++."
        raise Error(f"{verdict.mistake}\n{advice}")
    objection = verdict.mistake.partition("\n")[0]
    try:
        node = _record_position(loop, graph.add(parent, json.dumps(in_cpp)))
        if objection not in loop.host.overruled_objections:
            graph.compile(node)
    except libraries.LoadError:
        raise
    except Error:
        raise Error(verdict.mistake) from None
    loop.host.overruled_objections.add(objection)
    return node


def add_call(
    loop: EventLoop, parent: int, callee: str, columns: list[str], step: Callable[[object], object]
) -> int:
    """Adds a step that calls a C++ function with `columns`, and returns its node."""
    code = {
        "cpp": f"{callee}({', '.join(columns)})",
        "columns": [*dict.fromkeys(columns)],
        "is_function": True,
    }
    return _record_position(loop, loop.graph.add(parent, json.dumps(step(code))))


def _record_position(loop: EventLoop, node: int) -> int:
    """Records the declarations that a node sees. As in ROOT, later ones and macros do not count."""
    interpreter = current_interpreter()
    loop.host.positions[node] = len(interpreter.declared) if interpreter else 0
    return node


def flattening_code(graph: _core.Graph, node: int, name: str) -> object | None:
    """Returns code that splits a column of C++ objects into its members.

    None if the column holds no such objects, or if their class's members are unknown.
    """
    if not graph.may_be_object(node, name) or graph.column_type(node, name).inside != "object":
        return None
    from skirret._cpp import classes, interpreter

    spelled = graph.type_name(node, name).replace(" >", ">")
    depth = 0
    while match := re.fullmatch(
        r"(?:ROOT::VecOps::RVec|vector)<(.*?)(?:,allocator<.*>)?>", spelled
    ):
        spelled = match[1]
        depth = depth + 1
    spelled = re.sub(r"(DisplacementVector)<(.*),(\d)>", r"\1\3D<\2>", spelled)
    known_classes = interpreter.current.classes.items()
    stored = (ty for key, ty in known_classes if spelled in (ty.class_name, f"{key}_struct"))
    if (ty := _core.Type.of_vector(spelled) or next(stored, None)) is None:
        return None
    interpreter.current.register_classes([ty])
    column = classes.column_of(ty.with_depth(depth))
    return {"cpp": f"skirret::detail::Flat<{column}>({name})", "columns": [name]}
