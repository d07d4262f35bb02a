"""As much of C++'s lexical structure as it takes to find names and brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<blank>\s+ | //(?:\\\n|[^\n])* | /\*.*?\*/)
    | (?P<directive>\#(?:\\\n|"(?:\\.|[^"\n])*"|/\*.*?\*/|[^\n])*)
    | (?P<literal>
        \w{0,2}R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"
        | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\\n])+' | \.?\d(?:[eEpP][-+]|'\w|[\w.])*)
    | (?P<word>[\w$]+)
    | (?P<symbol>::|->|\+\+|--|&&|\|\||<<|<=>|[-+*/%&|^!=<>]=|.)
    """,
    re.VERBOSE | re.DOTALL,
)
CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> list[Token]:
    """A line for the preprocessor is one token."""
    found = ((match.lastgroup or "", match) for match in _TOKEN.finditer(text))
    return [Token(kind, match[0], match.start()) for kind, match in found if kind != "blank"]


def words(tokens: list[Token]) -> set[str]:
    return {token.text for token in tokens if token.kind == "word"}


def words_of(text: str) -> set[str]:
    """Those that blanks part."""
    return set(text.split())


def free_words(tokens: list[Token]) -> Iterator[int]:
    """The positions of the words that are no members of something."""
    return (
        idx
        for idx, token in enumerate(tokens)
        if token.kind == "word" and (idx == 0 or tokens[idx - 1].text not in (".", "->"))
    )


def group_end(tokens: list[Token], start: int) -> int:
    """The position after the bracket that closes the one at `start`, or after the last token."""
    opening, depth = tokens[start].text, 0
    for idx in range(start, len(tokens)):
        depth += (tokens[idx].text == opening) - (tokens[idx].text == CLOSING[opening])
        if depth == 0:
            return idx + 1
    return len(tokens)


def arguments_end(tokens: list[Token], start: int) -> int:
    """The position after a template's arguments, or just after the `<` if it starts none."""
    idx, depth = start, 0
    while idx < len(tokens) and tokens[idx].text not in (";", ")", "}"):
        depth += (tokens[idx].text == "<") - (tokens[idx].text == ">")
        idx = group_end(tokens, idx) if tokens[idx].text in CLOSING else idx + 1
        if depth == 0:
            return idx
    return start + 1


def title_of(path: object) -> str:
    """What to call a file in a `#line`, where compilers do not agree on escapes."""
    return "".join(each if each.isprintable() and each not in '"\\' else "_" for each in str(path))
