"""Finds the definitions at the top level of some C++, by its tokens alone.

Three things are asked of them. Which names do they declare? Which have variables that can change?
And which others do they mention? A wrong yes to any of those costs only speed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from skirret._cpp.tokens import CLOSING, Token, group_end, words

_CLASS_KEYS = {"class", "struct", "union", "enum"}
_CONSTANT = {"const", "constexpr"}
_STORAGE = {"static", "thread_local"}
_NO_NAMES = {"__attribute__", "alignas", "decltype", "noexcept", "operator", "ROOT", "std", "final"}
_POINTS_AT_STATE = re.compile(r"\*|new|\w+_ptr|make_\w+")
# Our histograms and files are for reading, whether or not they are called `const`.
_ONLY_READ = re.compile(r"TH[123][FD]?|TFile|TGraph")


@dataclass
class Definition:
    tokens: list[Token]
    # Those outside of all brackets, and the opening ones of those.
    head: list[Token]
    # One of "variable", "function", "statement", and "other".
    kind: str = "other"
    names: list[str] = field(default_factory=list)

    @property
    def can_change(self) -> bool:
        """Whether it is a variable that can, or has a static one inside."""
        texts = [token.text for token in self.tokens]
        if self.kind == "variable":
            head = [token.text for token in self.head]
            is_lambda = ("=", "[") in pairwise(head)
            is_constant = _CONSTANT & {*head} and not any(map(_POINTS_AT_STATE.fullmatch, texts))
            if "mutable" in texts or not (is_lambda or is_constant):
                return True
        body = texts.index("{") if "{" in texts else len(texts)
        is_class = self.kind == "other" and bool(_CLASS_KEYS & words(self.head))
        return any(_is_static_variable(texts, idx, is_class) for idx in range(body, len(texts)))

    @property
    def is_state(self) -> bool:
        """Whether the order of the calls that use it can matter."""
        is_only_read = self.kind == "variable" and any(
            map(_ONLY_READ.fullmatch, words(self.tokens))
        )
        return (self.can_change and not is_only_read) or "mutable" in words(self.tokens)


def _is_static_variable(texts: list[str], idx: int, is_in_class: bool) -> bool:
    if texts[idx] not in _STORAGE or _CONSTANT & {texts[idx - 1], *texts[idx + 1 : idx + 3]}:
        return False
    # Directly in a class, one with parentheses is a function.
    is_member = is_in_class and texts[:idx].count("{") - texts[:idx].count("}") == 1
    return not is_member or next((each for each in texts[idx:] if each in "(;={"), "") != "("


def definitions(tokens: list[Token], variables: set[str]) -> Iterator[Definition]:
    """Also those in namespaces. `variables` are the names of earlier ones, and are added to."""
    idx = 0
    while idx < len(tokens):
        token = tokens[idx]
        if token.kind == "directive" or token.text in ("}", ";"):
            if macro := re.match(r"#\s*define\s+(\w+)(.*)", token.text, re.DOTALL):
                body = [Token("word", word, token.start) for word in re.findall(r"\w+", macro[2])]
                yield Definition(body, [], names=[macro[1]])
            idx += 1
            continue
        start, (head, idx) = idx, _head(tokens, idx)
        found = Definition(tokens[start:idx], head)
        _classify(found, variables)
        found.names = [name for name in found.names if name not in _NO_NAMES]
        if found.kind == "variable":
            variables.update(found.names)
        yield found


def _head(tokens: list[Token], idx: int) -> tuple[list[Token], int]:
    """Also the position after the definition, or after the brace that opens a namespace."""
    head: list[Token] = []
    texts: list[str] = []
    while idx < len(tokens) and tokens[idx].text != "}":
        token = tokens[idx]
        follows_operator = "operator" in texts[-2:]
        is_template = token.text == "<" and "=" not in texts and not follows_operator
        if token.kind != "directive":
            head.append(token)
            texts.append("" if follows_operator and token.text == "=" else token.text)
        opens_scope = "namespace" in texts[:2] or (texts[:1] == ["extern"] and len(texts) == 3)
        if token.text == ";" or (token.text == "{" and opens_scope):
            return head, idx + 1
        idx = group_end(tokens, idx) if token.text in CLOSING or is_template else idx + 1
        goes_on = idx < len(tokens) and tokens[idx].text in (",", "{", "catch")
        if token.text == "{" and "(" in texts and "=" not in texts and not goes_on:
            break
    return head, idx


def _classify(found: Definition, variables: set[str]) -> None:
    head = found.head
    texts = [token.text for token in head]

    def before(*symbols: str, end: int | None = None) -> list[str]:
        pairs = zip(head[:end], texts[1:], strict=False)
        return [token.text for token, after in pairs if token.kind == "word" and after in symbols]

    first = next((idx for idx, text in enumerate(texts) if text in ("(", "=", "{", ";")), 0)
    lead = [token for token in head[:first] if token.kind == "word"]
    if "namespace" in texts:
        found.names = [] if texts[0] == "using" else [each.text for each in lead[1:]]
    elif texts[0] in ("using", "typedef"):
        # Another name for what has that name in ROOT anyway changes nothing.
        names = before("=") or before(";")
        is_roots = texts[:2] in (["using", "ROOT"], ["using", "std"])
        found.names = [name for name in names if texts.count(name) == 1 and not is_roots]
    elif _CLASS_KEYS & {*texts[:first]} and texts[first] != "(":
        found.names = before("{", ":", ";", "<", "final")[:1]
        if "enum" in texts:
            found.names = sorted(words(found.tokens) - _CLASS_KEYS)
        elif "{" in texts:
            found.names += before(",", ";", "=")
    elif "." in texts[:first] or "->" in texts[:first] or len(lead) - texts[:first].count("::") < 2:
        # There is no type before the name. It may also be a constructor, or start with a macro.
        found.kind, found.names = "statement", before("(", "::") if texts[-1] == "{" else []
    elif texts[first] == "(" and not _are_values(found, head[first], variables):
        found.kind, found.names = "function", before("(")
        found.names += before("::", end=first)[-1:] if texts[first - 2] == "::" else []
    elif "operator" in texts:
        found.kind = "function"
    else:
        found.kind, found.names = "variable", [lead[-1].text]
        found.names += [b for a, b in pairwise(texts) if a == "," and b.isidentifier()]
        found.names += before("::", end=first)[-1:] if texts[first - 2] == "::" else []


def _are_values(found: Definition, parenthesis: Token, variables: set[str]) -> bool:
    """Whether `T name(...);` constructs a variable, rather than announcing a function."""
    if found.head[-1].text != ";":
        return False
    idx = found.tokens.index(parenthesis) + 1
    while found.tokens[idx + 1 : idx + 2] and found.tokens[idx + 1].text == "::":
        idx += 2
    first, after = (found.tokens[min(at, len(found.tokens) - 1)] for at in (idx, idx + 1))
    starts_value = first.kind == "literal" or first.text in ("-", "{", "&", "[", "new", *variables)
    return starts_value or (first.kind == "word" and after.text in ("(", "{", ".", "->"))
