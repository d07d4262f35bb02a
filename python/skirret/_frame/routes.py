"""Books an expression as the core's verdict says: built in, or for the C++ compiler."""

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
# A string or a character, which stays, or else the `#` of `#jets`.
_SIZE = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')"""
    r"|(?<![\w#])#(?!(?:if|ifn?def|el(?:se|if)|endif|pragma|define|undef|include|line)\b)(?=[A-Za-z_])"
)


def added(
    loop: EventLoop,
    parent: int,
    text: str,
    step: Callable[[object], object],
    is_per_sample: bool = False,
) -> int:
    """Gives the new node. `step` makes the step from the code of either route."""
    graph, text = loop.graph, _SIZE.sub(lambda found: found[1] or SIZE_PREFIX, text)
    if own := current_interpreter():
        own.retry_waiting()
    verdict = graph.route(parent, json.dumps(step(text)), text, own.names if own else ())
    if isinstance(verdict, _core.Verdict.BuiltIn):
        return _placed(loop, verdict.node)
    from skirret._cpp import compiler, interpreter, libraries

    interpreter.current.records_named(set(re.findall(r"\w+", text)))
    in_cpp = step({"cpp": text, "columns": verdict.columns, "is_per_sample": is_per_sample})
    if isinstance(verdict, _core.Verdict.NeedsCompiler):
        compiler.require(f"{verdict.cause} in `{text.strip()}`")
        return _placed(loop, graph.add(parent, json.dumps(in_cpp)))
    if compiler.command() is None:
        advice = "If this is C++ beyond the built-in language, install g++ or clang++."
        raise Error(f"{verdict.mistake}\n{advice}")
    objection = verdict.mistake.partition("\n")[0]
    try:
        node = _placed(loop, graph.add(parent, json.dumps(in_cpp)))
        if objection not in loop.host.overruled:
            graph.compile(node)
    except libraries.LoadError:
        raise
    except Error:
        raise Error(verdict.mistake) from None
    loop.host.overruled.add(objection)
    return node


def added_call(
    loop: EventLoop, parent: int, callee: str, columns: list[str], step: Callable[[object], object]
) -> int:
    """Likewise for a function of C++ and its columns."""
    code = {
        "cpp": f"{callee}({', '.join(columns)})",
        "columns": [*dict.fromkeys(columns)],
        "is_function": True,
    }
    return _placed(loop, loop.graph.add(parent, json.dumps(step(code))))


def _placed(loop: EventLoop, node: int) -> int:
    """As in ROOT, an expression does not see the declarations and macros that come after it."""
    own = current_interpreter()
    loop.host.positions[node] = len(own.declared) if own else 0
    return node


def flattening(graph: _core.Graph, node: int, name: str) -> object | None:
    """The code that takes a column's C++ objects apart, if their class has known members."""
    if not graph.may_be_object(node, name) or graph.column_type(node, name).inside != "object":
        return None
    from skirret._cpp import classes, interpreter

    spelled, depth = graph.type_name(node, name).replace(" >", ">"), 0
    while found := re.fullmatch(
        r"(?:ROOT::VecOps::RVec|vector)<(.*?)(?:,allocator<.*>)?>", spelled
    ):
        spelled, depth = found[1], depth + 1
    spelled = re.sub(r"(DisplacementVector)<(.*),(\d)>", r"\1\3D<\2>", spelled)
    known = interpreter.current.classes.items()
    stored = (ty for key, ty in known if spelled in (ty.class_name, f"{key}_struct"))
    if (ty := _core.Type.of_vector(spelled) or next(stored, None)) is None:
        return None
    interpreter.current.learn([ty])
    column = classes.column_of(ty.with_depth(depth))
    return {"cpp": f"skirret::detail::Flat<{column}>({name})", "columns": [name]}
