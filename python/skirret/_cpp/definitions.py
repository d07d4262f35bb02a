"""Splits preprocessed C++ into its top-level definitions, by the grammar alone.

No name is resolved, so functions and variables look alike, as in `T x(y);`. The compiler checks the
code that is made from the definitions, and the object file says which have state.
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
# A closing brace that is followed by one of these does not end the definition.
_CONTINUATIONS = {";", ",", "{", "&&", "||", "catch"}
_AFTER_NAME = {"(", "{", ";", ",", "[", "=", "__attribute__", "__asm__"}
_NO_NAMES = words_of(
    "ROOT std operator decltype noexcept const final override requires auto void bool char short"
    " int long unsigned float double __attribute__ __asm__ alignas try catch"
)


class Kind(Enum):
    """The kind of a top-level construct in C++ code."""

    # The start of a namespace or of an `extern "C"` block.
    SCOPE = auto()
    # One or more functions or variables.
    DECLARATORS = auto()
    TEMPLATE = auto()
    STATEMENT = auto()
    OTHER = auto()


class Index(NamedTuple):
    """The names that some code declares."""

    # All names, unqualified.
    names: Sequence[str] = ()
    # The qualified names of types.
    classes: Sequence[str] = ()
    # The names that are declared `const` or `constexpr`.
    constants: Sequence[str] = ()
    # Whether the code has anything but statements.
    declares: bool = False
    # Whether two overloads in the code may differ only in `const`.
    overloads_const: bool = False


@dataclass
class Definition:
    """One top-level definition, declaration or statement."""

    tokens: list[Token]
    # The positions of the tokens outside all brackets, and of the opening brackets. Leaves out a
    # template's header, `extern "C"` and leading attributes.
    head: list[int]
    kind: Kind
    # The enclosing namespaces, outermost first.
    scope: list[str]
    # If it defines a class: the positions of the keyword, such as `struct`, and of the `{`.
    body: tuple[int, int] | None = None

    def texts(self, start: int = 0) -> list[str]:
        """Returns the texts of the tokens in `head`, from position `start` on."""
        return [self.tokens[idx].text for idx in self.head if idx >= start]

    def class_name(self) -> str | None:
        """Returns the name of the class that it defines, as written. None if it defines none."""
        if self.body is None:
            return None
        name = ""
        key, brace = self.body
        for token in (self.tokens[idx] for idx in self.head if key < idx < brace):
            if token.text in (":", "final", "<"):
                break
            if token.text not in {*_CLASS_KEYS, *_ATTRIBUTES, "(", "["}:
                name += token.text
        return name

    def names(self) -> Iterator[str]:
        """Yields every name that it may declare. A false positive costs only speed."""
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
            token = self.tokens[idx]
            before = self.tokens[idx - 1].text
            after = self.tokens[idx + 1].text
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
                yield from (inner.text for inner in inside if inner.kind == "word")


def definitions(tokens: list[Token]) -> Iterator[Definition]:
    """Yields the top-level definitions and statements, including those in namespaces."""
    idx = 0
    scopes = list[list[str]]()
    while idx < len(tokens):
        if tokens[idx].text in (";", "}"):
            if tokens[idx].text == "}":
                scopes = scopes[:-1]
            idx += 1
            continue
        definition = _Parser(tokens, idx).definition([name for scope in scopes for name in scope])
        if definition.kind is Kind.SCOPE:
            scopes.append([] if definition.texts()[0] == "inline" else [*definition.names()])
        idx += len(definition.tokens)
        yield definition


def index_of(parsed: Sequence[Definition]) -> Index:
    """Returns the names that some definitions declare."""
    names = set[str]()
    classes = set[str]()
    constants = set[str]()
    for definition in parsed:
        new_names = set(definition.names()) - _NO_NAMES
        texts = definition.texts()
        if texts[:1] in (["using"], ["typedef"]):
            # An alias such as `using RVecF = ROOT::RVecF` repeats ROOT's name, and hides nothing.
            new_names = {
                name
                for name in new_names
                if [token.text for token in definition.tokens].count(name) == 1
            }
        names |= new_names
        types = (
            new_names
            if texts[:1] in (["using"], ["typedef"])
            else filter(None, [definition.class_name()])
        )
        classes |= {"::".join([*definition.scope, name]) for name in types}
        if definition.kind is Kind.DECLARATORS and {"const", "constexpr"} & {
            *texts[: len(texts) - 1]
        }:
            constants |= new_names
    declares = any(definition.kind is not Kind.STATEMENT for definition in parsed)
    overloads_const = _overloads_const(
        [token for definition in parsed for token in definition.tokens]
    )
    return Index(sorted(names), sorted(classes), sorted(constants), declares, overloads_const)


def _overloads_const(tokens: list[Token]) -> bool:
    """Whether two functions with equal names and parameter counts differ in what is `const`."""
    forms: dict[tuple[str, int], set[tuple[bool, ...]]] = {}
    for idx, token in enumerate(tokens):
        if idx == 0 or token.text != "(" or tokens[idx - 1].text in _STATEMENTS:
            continue
        end = group_end(tokens, idx)
        after = [following.text for following in tokens[end : end + 1]]
        if after in (["{"], ["const"], ["noexcept"], ["override"], ["->"]):
            parameters = " ".join(inner.text for inner in tokens[idx:end]).split(",")
            writes = ("&" in parameter and "const" not in parameter for parameter in parameters)
            form = (after == ["const"], *writes)
            forms.setdefault((tokens[idx - 1].text, len(parameters)), set()).add(form)
    return any(len(overloads) > 1 for overloads in forms.values())


class _Parser:
    """Parses the one definition that starts at a token."""

    def __init__(self, tokens: list[Token], start: int) -> None:
        self._tokens = tokens
        self._start = start
        self._idx = start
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
        """Skips template headers and attributes. Returns whether a template follows.

        A full specialisation does not count as one.
        """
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
        """Advances to the end of the definition, and collects its head."""
        texts = self._texts
        has_value = False
        while self._at(0) not in ("", "}"):
            text = self._at(0)
            is_operator = texts[-1:] == ["operator"]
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
            if text == "{" and not (is_body or has_value or self._at(0) in _CONTINUATIONS):
                return

    def _opens_class(self) -> bool:
        """Whether the next token, a brace, opens the body of a class. If so, sets `_body`."""
        keys = [at for at, text in enumerate(self._texts) if text in _CLASS_KEYS]
        if self._body or not keys:
            return False
        num_names = 0
        before = ""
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
        # A declaration has a type and a name before its first bracket or operator. A statement has
        # only a name.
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
            and [token.text for token in after] in (["*"], ["&"])
            and texts[end + 1 :][:1] in (["("], ["["])
        )
        has_type = num_names >= 2 or is_constructor or is_bracketed or texts[0] == "decltype"
        return Kind.DECLARATORS if has_type else Kind.STATEMENT
