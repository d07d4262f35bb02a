"""Splits preprocessed C++ into what stands at its top level, by the grammar alone.

Nothing here asks what a name means: a function and a variable are alike, as in `T x(y);`. The
compiler checks what is made of the pieces, and the object file says which have state.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from skirret._cpp.tokens import CLOSING, Token, arguments_end, group_end, words_of

_CLASS_KEYS = {"class", "struct", "union", "enum"}
_ATTRIBUTES = {"__attribute__", "alignas", "__extension__"}
_STATEMENTS = words_of("if else for while do switch try catch return throw delete new { ( ++ --")
_NO_DECLARATORS = {"static_assert", "_Static_assert", "asm", "__asm__", "concept", "friend"}
# A brace that one of these follows has not ended a function.
_GOING_ON = {";", ",", "{", "&&", "||", "catch"}
_AFTER_NAME = {"(", "{", ";", ",", "[", "=", "__attribute__", "__asm__"}
_NO_NAMES = words_of(
    "ROOT std operator decltype noexcept const final override requires auto void bool char short"
    " int long unsigned float double __attribute__ __asm__ alignas try catch"
)


class Kind(Enum):
    # The start of a namespace or of an `extern "C"` block.
    SCOPE = auto()
    # One or more functions or variables.
    DECLARATORS = auto()
    TEMPLATE = auto()
    STATEMENT = auto()
    OTHER = auto()


class Index(NamedTuple):
    """The names that some code declares."""

    # All, without their namespaces.
    names: Sequence[str] = ()
    # Those of types, with their namespaces.
    classes: Sequence[str] = ()
    # Those that are declared `const`.
    constants: Sequence[str] = ()
    # Whether it is more than statements.
    declares: bool = False
    # Whether two of its functions may differ only in what is `const`.
    overloads_const: bool = False


@dataclass
class Definition:
    tokens: list[Token]
    # The positions of the tokens outside of all brackets, and of the opening ones. A template's
    # header, `extern "C"` and leading attributes are left out.
    head: list[int]
    kind: Kind
    # The namespaces that it is in.
    scope: list[str]
    # The positions of the key of a class that it defines, and of the brace that opens its body.
    body: tuple[int, int] | None = None

    def texts(self, start: int = 0) -> list[str]:
        """Those of the head, from a position on."""
        return [self.tokens[idx].text for idx in self.head if idx >= start]

    def class_name(self) -> str | None:
        """That of the class that it defines, as it is written."""
        if self.body is None:
            return None
        name, (key, brace) = "", self.body
        for token in (self.tokens[idx] for idx in self.head if key < idx < brace):
            if token.text in (":", "final", "<"):
                break
            if token.text not in {*_CLASS_KEYS, *_ATTRIBUTES, "(", "["}:
                name += token.text
        return name

    def names(self) -> Iterator[str]:
        """All that it may declare. One too many costs only speed."""
        texts = self.texts(self.body[1] + 1 if self.body else 0)
        if self.kind is Kind.SCOPE:
            yield from (
                text
                for text in texts
                if text.isidentifier() and text not in ("namespace", "inline")
            )
        elif self.kind is not Kind.STATEMENT and not (texts[:1] == ["using"] and "=" not in texts):
            yield from filter(None, [self.class_name()])
            yield from self._enumerators()
            yield from self._declarators()

    def _enumerators(self) -> Iterator[str]:
        if self.body and self.tokens[self.body[0]].text == "enum":
            inside = range(self.body[1] + 1, group_end(self.tokens, self.body[1]) - 1)
            yield from (
                self.tokens[idx].text for idx in inside if self.tokens[idx - 1].text in "{,"
            )

    def _declarators(self) -> Iterator[str]:
        is_in_value = False
        for idx in (idx for idx in self.head[:-1] if idx > (self.body or (0, -1))[1]):
            token, before, after = (
                self.tokens[idx],
                self.tokens[idx - 1].text,
                self.tokens[idx + 1].text,
            )
            if token.text in (":", "->") and not is_in_value:
                return
            is_in_value = token.text == "=" or (is_in_value and token.text != ",")
            if is_in_value:
                continue
            if token.kind == "word" and after in _AFTER_NAME and before != "::":
                yield token.text
            elif (token.text == "(" and after in "*&") or (
                token.text == "[" and before in ("auto", "&", "&&")
            ):
                inside = self.tokens[idx : group_end(self.tokens, idx)]
                yield from (each.text for each in inside if each.kind == "word")


def definitions(tokens: list[Token]) -> Iterator[Definition]:
    """Yields the top-level definitions and statements, including those in namespaces."""
    idx, scopes = 0, list[list[str]]()
    while idx < len(tokens):
        if tokens[idx].text in (";", "}"):
            scopes, idx = scopes[:-1] if tokens[idx].text == "}" else scopes, idx + 1
            continue
        found = _Parser(tokens, idx).definition([name for scope in scopes for name in scope])
        if found.kind is Kind.SCOPE:
            scopes.append([] if found.texts()[0] == "inline" else [*found.names()])
        idx += len(found.tokens)
        yield found


def index_of(found: Sequence[Definition]) -> Index:
    names, classes, constants = set[str](), set[str](), set[str]()
    for each in found:
        own, texts = set(each.names()) - _NO_NAMES, each.texts()
        if texts[:1] in (["using"], ["typedef"]):
            # Another name for what has that name in ROOT anyway hides nothing.
            own = {name for name in own if [token.text for token in each.tokens].count(name) == 1}
        names |= own
        types = own if texts[:1] in (["using"], ["typedef"]) else filter(None, [each.class_name()])
        classes |= {"::".join([*each.scope, name]) for name in types}
        if each.kind is Kind.DECLARATORS and {"const", "constexpr"} & {*texts[: len(texts) - 1]}:
            constants |= own
    declares = any(each.kind is not Kind.STATEMENT for each in found)
    overloads_const = _overloads_const([token for each in found for token in each.tokens])
    return Index(sorted(names), sorted(classes), sorted(constants), declares, overloads_const)


def _overloads_const(tokens: list[Token]) -> bool:
    """Compares the functions and methods that have a body, by name and number of parameters."""
    forms: dict[tuple[str, int], set[tuple[bool, ...]]] = {}
    for idx, token in enumerate(tokens):
        if idx == 0 or token.text != "(" or tokens[idx - 1].text in _STATEMENTS:
            continue
        end = group_end(tokens, idx)
        after = [each.text for each in tokens[end : end + 1]]
        if after in (["{"], ["const"], ["noexcept"], ["override"], ["->"]):
            parameters = " ".join(each.text for each in tokens[idx:end]).split(",")
            writes = ("&" in each and "const" not in each for each in parameters)
            form = (after == ["const"], *writes)
            forms.setdefault((tokens[idx - 1].text, len(parameters)), set()).add(form)
    return any(len(each) > 1 for each in forms.values())


class _Parser:
    """Reads one definition."""

    def __init__(self, tokens: list[Token], start: int) -> None:
        self._tokens, self._start, self._idx = tokens, start, start
        self._head: list[int] = []
        self._texts: list[str] = []
        self._body: tuple[int, int] | None = None

    def definition(self, scope: list[str]) -> Definition:
        is_template = self._skip_preamble()
        opens_scope = "namespace" in (self._at(0), self._at(0) == "inline" and self._at(1))
        opens_scope |= (
            self._at(0) == "{"
            and self._idx > self._start
            and self._tokens[self._idx - 1].kind == "literal"
        )
        self._read(opens_scope)
        kind = Kind.SCOPE if opens_scope and self._texts[-1] == "{" else self._kind(is_template)
        head = [idx - self._start for idx in self._head]
        body = self._body and (self._body[0] - self._start, self._body[1] - self._start)
        return Definition(self._tokens[self._start : self._idx], head, kind, scope, body)

    def _at(self, offset: int) -> str:
        idx = self._idx + offset
        return self._tokens[idx].text if idx < len(self._tokens) else ""

    def _skip_preamble(self) -> bool:
        """Says whether a template follows, other than one that is specialised in full."""
        is_template = False
        while True:
            if self._at(0) == "template" and self._at(1) == "<":
                is_template |= self._at(2) != ">"
                self._idx = arguments_end(self._tokens, self._idx + 1)
            elif self._at(0) == "extern" and self._at(1).startswith('"'):
                self._idx += 2
            elif self._at(0) == self._at(1) == "[":
                self._idx = group_end(self._tokens, self._idx)
            elif self._at(0) in _ATTRIBUTES:
                self._idx = (
                    group_end(self._tokens, self._idx + 1) if self._at(1) == "(" else self._idx + 1
                )
            else:
                return is_template

    def _read(self, opens_scope: bool) -> None:
        texts, has_value = self._texts, False
        while self._at(0) not in ("", "}"):
            text, is_operator = self._at(0), texts[-1:] == ["operator"]
            is_body = text == "{" and not has_value and self._opens_class()
            self._head.append(self._idx)
            texts.append("operator's" if is_operator and text in ("=", "<", ",") else text)
            has_value |= texts[-1] == "="
            if text == ";" or (text == "{" and opens_scope):
                self._idx += 1
                return
            if text in CLOSING:
                self._idx = group_end(self._tokens, self._idx)
            elif texts[-1] == "<" and self._tokens[self._idx - 1].kind == "word":
                self._idx = arguments_end(self._tokens, self._idx)
            else:
                self._idx += 1
            if text == "{" and not (is_body or has_value or self._at(0) in _GOING_ON):
                return

    def _opens_class(self) -> bool:
        """Whether the brace that is next opens the body of a class. If so, it notes that."""
        keys = [at for at, text in enumerate(self._texts) if text in _CLASS_KEYS]
        if self._body or not keys:
            return False
        num_names, before = 0, ""
        for text in self._texts[keys[0] + 1 :]:
            if text == ":":
                break
            is_plain = (
                text in {*_CLASS_KEYS, *_ATTRIBUTES, "final", "::", "<", "["}
                or before in _ATTRIBUTES
            )
            num_names += 0 if is_plain or before == "::" else 1 if text.isidentifier() else 2
            before = text
        if num_names <= 1:
            self._body = (self._head[keys[0]], self._idx)
        return num_names <= 1

    def _kind(self, is_template: bool) -> Kind:
        texts = self._texts
        if (
            not texts
            or texts[0] in _NO_DECLARATORS
            or {"typedef", "using", "namespace", "template"} & {*texts[:2]}
        ):
            return Kind.OTHER
        if self._body:
            is_alone = self._head[-2:-1] == [self._body[1]] or "__attribute__" in texts[-3:]
            return Kind.OTHER if is_alone else Kind.DECLARATORS
        if is_template:
            return Kind.TEMPLATE
        if texts[0] in _STATEMENTS:
            return Kind.STATEMENT
        if texts[0] == "extern" and not {"=", "{"} & {*texts}:
            return Kind.OTHER
        # What stands before the first bracket or operator: a type and a name, or only one name.
        end = next(
            (
                at
                for at, text in enumerate(texts)
                if not (text.isidentifier() or text in ("::", "<", "*", "&", "&&"))
            ),
            0,
        )
        num_names = sum(
            text.isidentifier() and texts[at - 1 : at] != ["::"]
            for at, text in enumerate(texts[:end])
        )
        num_names += texts[0] == "::"
        if (
            texts[0] in _CLASS_KEYS
            and (num_names <= 2 or texts[0] == "enum")
            and not {"(", "=", "{"} & {*texts}
        ):
            return (
                Kind.OTHER
                if num_names <= 2 or ":" in texts or texts[1] in _CLASS_KEYS
                else Kind.DECLARATORS
            )
        is_constructor = texts[-1] == "{" or texts[-2:] == ["default", ";"]
        after = self._tokens[self._head[end] + 1 :][:1]
        is_bracketed = (texts[end] == "[" and texts[0] == "auto") or (
            texts[end] == "("
            and [each.text for each in after] in (["*"], ["&"])
            and texts[end + 1 :][:1] in (["("], ["["])
        )
        has_type = num_names >= 2 or is_constructor or is_bracketed or texts[0] == "decltype"
        return Kind.DECLARATORS if has_type else Kind.STATEMENT
