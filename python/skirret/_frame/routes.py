"""Decides whether an expression is left to the built-in language or goes to the C++ compiler."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Container, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from skirret import _core
from skirret._errors import Error, ExpressionError

if TYPE_CHECKING:
    from skirret._cpp.tokens import Token

# The built-in language has none of these, so the compiler need not be asked about them.
_KEYWORDS = "for|while|do|switch|static|throw|try|new|sizeof|struct|using|decltype|nullptr|NULL"
_HALLMARK = re.compile(
    rf"{_KEYWORDS}|->|\+\+|--|Map|Filter|g(Random|Directory|ROOT)|T(LorentzVector|Vector[23]|Random3?|H[123][FD]?)"
)
# The compiler would take minutes to refuse a longer one.
_MOST_TOKENS_TO_TRY = 5000
_SAMPLE_INFO = "rdfsampleinfo_"
_ASSIGNMENT = re.compile(r"[-+*/%&|^]?=|\+\+|--")
# What comes before the name in a declaration.
_TYPE_END = re.compile(r"(?!return$|else$|do$|and$|or$|not$)\w+|[>&]")


def added(graph: _core.Graph, parent: int, text: str, add: Callable[[object], int]) -> int:
    """The node that `add` gives for `text`, as code of the route that takes it."""
    refusal = None
    if not (declared := _declared_name(graph, parent, text)):
        try:
            return add(text)
        except ExpressionError as error:
            refusal = error
    from skirret._cpp import compiler, library, tokens

    lexed = tokens.tokenize(text)
    columns = list(dict.fromkeys(_columns(graph, parent, text, lexed)))
    if assigned := _assigned_column(lexed, columns):
        before = text[: assigned.start].rpartition("\n")[2]
        line = before + text[assigned.start :].partition("\n")[0]
        raise Error(
            f'the column "{assigned.text}" cannot be assigned to; `==` compares, and a local'
            f" variable can hold a copy\n    {line}\n    {' ' * len(before)}^"
        )
    objects = [name for name in columns if graph.may_be_object(parent, name)]
    for name, message in graph.unknown_names(parent, text):
        if not _may_be_cpp(name, objects, has_near_column="did you mean" in message):
            raise ExpressionError(message)
    if not lexed or not tokens.is_balanced(lexed):
        raise refusal or Error(f"the brackets do not pair up in `{text.strip()}`")
    code = {"cpp": text, "columns": columns}
    construct = (
        _construct(lexed, columns, str(refusal)) if refusal else f"the declared name `{declared}`"
    )
    if construct or objects or refusal is None:
        compiler.require(f"{construct or objects[0]} in `{text.strip()}`")
        return add(code)
    # It is either a mistake, for which our message is the better one, or some rare piece of C++.
    if len(lexed) > _MOST_TOKENS_TO_TRY:
        raise refusal
    if compiler.command() is None:
        raise ExpressionError(
            f"{refusal}\nIf this is C++ beyond the built-in language, install g++ or clang++."
        )
    try:
        graph.compile(node := add(code))
    except library.DeclarationError:
        raise
    except Error:
        raise refusal from None
    return node


def columns_in(graph: _core.Graph, node: int, text: str) -> list[str]:
    """The columns that an expression names, other than `rdfsampleinfo_` and `rdfslot_`."""
    from skirret._cpp import tokens

    names = _columns(graph, node, text, tokens.tokenize(text))
    return [name for name in names if not name.startswith((_SAMPLE_INFO, "rdfslot_"))]


def _assigned_column(lexed: list[Token], columns: list[str]) -> Token | None:
    """A column that the code assigns to, whole or by index. In ROOT that lasts."""
    from skirret._cpp import tokens

    texts = [*(token.text for token in lexed), ""]
    index_ends, open_indices = {}, []
    for idx, text in enumerate(texts):
        if text == "[":
            open_indices.append(idx)
        elif text == "]" and open_indices:
            index_ends[open_indices.pop()] = idx + 1
    # Local variables that have a column's name.
    hidden = set()
    for idx in tokens.free_words(lexed):
        name, before = texts[idx], texts[idx - 1]
        if name not in columns or name in hidden:
            continue
        end = idx + 1
        while end in index_ends:
            end = index_ends[end]
        if _TYPE_END.fullmatch(before) and texts[idx + 1] in ("=", ":", ";", "{", ",", ")"):
            hidden.add(name)
        elif _ASSIGNMENT.fullmatch(texts[end]) or before in ("++", "--"):
            return lexed[idx]
    return None


def _declared_names() -> Container[str]:
    declarations = sys.modules.get("skirret._cpp.declarations")
    return declarations.current.names if declarations else ()


def _declared_name(graph: _core.Graph, node: int, text: str) -> str | None:
    if not (names := _declared_names()):
        return None
    from skirret._cpp import tokens

    lexed = tokens.tokenize(text)
    for idx in tokens.free_words(lexed):
        is_called = lexed[idx + 1 : idx + 2] and lexed[idx + 1].text in ("(", "::")
        if lexed[idx].text in names and (is_called or not graph.is_column(node, lexed[idx].text)):
            return lexed[idx].text
    return None


def _may_be_cpp(name: str, objects: list[str], has_near_column: bool) -> bool:
    """Of a name that is no column."""
    start = name.partition(".")[0]
    is_macro = re.fullmatch(r"[A-Z][A-Z0-9]+_[A-Z0-9_]+", name) and not has_near_column
    is_known = start in objects or start in _declared_names() or _HALLMARK.fullmatch(start)
    return bool(is_known or is_macro or "::" in name)


def _construct(lexed: list[Token], columns: list[str], refusal: str) -> str | None:
    """What shows that it is C++ beyond the built-in language."""
    texts = ["(", *(token.text for token in lexed)]
    for before, text in pairwise(texts):
        if text == "[" and before in ("(", ",", "=", "return", "{"):
            return "the lambda"
        if _HALLMARK.fullmatch(text) and text not in columns and before != ".":
            return f"`{text}`"
    unknown = re.match(r'unknown \w+ "([\w:]+::\w+)"', refusal)
    library = re.search(r"std::(pair|tuple|array|map|set|make_\w+|get)\b", "".join(texts))
    return f"`{unknown[1]}`" if unknown else library and f"`{library[0]}`"


def _columns(graph: _core.Graph, node: int, text: str, lexed: list[Token]) -> Iterator[str]:
    from skirret._cpp import tokens

    texts = [*(token.text for token in lexed), "", "", ""]
    for idx in tokens.free_words(lexed):
        if texts[idx] == _SAMPLE_INFO and texts[idx + 1 : idx + 4 : 2] == [".", "("]:
            yield text[lexed[idx].start : lexed[tokens.group_end(lexed, idx + 3) - 1].end]
        elif "::" not in (texts[idx - 1], texts[idx + 1]):
            # Of `a.b.c`, the longest start that is a column, and is not called.
            end = idx + 1
            while texts[end] == "." and texts[end + 1].isidentifier():
                end += 2
            starts = (
                "".join(texts[idx:stop]) for stop in range(end, idx, -2) if texts[stop] != "("
            )
            yield from [name for name in starts if graph.is_column(node, name)][:1]
