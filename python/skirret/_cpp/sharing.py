"""Makes each of users' variables exist once, although every library has all the declarations.

Every function and variable at the top level of the preprocessed code is made `inline`. The loader
then gives all libraries the first copy, and the first to start runs its initialiser. A function is
compiled only into the libraries that call it. `libraries.py` checks that no variable was missed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from skirret._cpp import tokens
from skirret._cpp.definitions import Definition, Index, Kind, definitions, index_of
from skirret._cpp.names import RANDOM_ENGINES
from skirret._cpp.tokens import Token

# Precedes the `#include` of each declaration. `age` is "new" in the library that introduces it,
# which alone runs the statements of a `ProcessLine`, and "old" in all later ones.
PRAGMA = "#pragma skirret {age} {origin}"
STATEMENTS = "skirret_export_statements"

_PRAGMA = re.compile(r"#pragma skirret (\w+) (\w+)")
_DIRECTIVE = re.compile(r'^#(?: \d+ "(?:\\.|[^"\\])*"((?: \d)*)|pragma .*)$', re.MULTILINE)

# The start and the end of some text, and its replacement. No edit changes line numbers.
Edit = tuple[int, int, str]


def rewritten(text: str) -> tuple[str, Index]:
    """Rewrites the declarations in preprocessed code. Returns it, and the new one's names."""
    edits = list[Edit]()
    index = Index()
    for number, (age, origin, lexed) in enumerate(_declarations_in(text)):
        parsed = list(definitions(lexed))
        index = index_of(parsed) if age == "new" else index
        edits += (edit for definition in parsed for edit in _reseeding_edits(definition))
        groups = [
            [*group]
            for _, group in groupby(parsed, lambda definition: definition.kind is Kind.STATEMENT)
        ]
        for idx, group in enumerate(groups):
            label = f"{number}_{idx}"
            if group[0].kind is not Kind.STATEMENT:
                edits += (
                    edit
                    for at, definition in enumerate(group)
                    for edit in _sharing_edits(definition, f"{label}_{at}")
                )
            elif origin == "ProcessLine" and age == "new":
                edits += _statement_edits(group, label, is_last=group is groups[-1])
            elif origin == "ProcessLine":
                edits += (
                    (token.start, token.end, "")
                    for statement in group
                    for token in statement.tokens
                )
    return _applied(text, edits), index


def _declarations_in(text: str) -> Iterator[tuple[str, str, list[Token]]]:
    """Yields each declaration's age, origin and tokens, without those of system headers."""
    age = ""
    origin = ""
    lexed = list[Token]()
    # For each open include, whether it is a system header.
    including: list[bool] = []
    start = 0
    for directive in _DIRECTIVE.finditer(text):
        if age and including and not any(including):
            section = tokens.tokenize(text[start : directive.start()])
            lexed += (
                token._replace(start=start + token.start)
                for token in section
                if token.kind != "directive"
            )
        start = directive.end()
        flags = (directive[1] or "").split()
        # In a line marker, flag 1 enters a file, 2 returns to one, and 3 marks a system header.
        if not including and (pragma := _PRAGMA.fullmatch(directive[0].strip())):
            age, origin = pragma.groups()
        elif "1" in flags:
            including.append("3" in flags)
        elif "2" in flags and including:
            including.pop()
            if age and not including:
                yield age, origin, lexed
                age = ""
                lexed = []


def _sharing_edits(definition: Definition, label: str) -> Iterator[Edit]:
    """Yields the edits that make a definition `inline`, with external linkage."""
    texts = definition.texts()
    head = [definition.tokens[idx] for idx in definition.head]
    if texts == ["namespace", "{"]:
        yield head[0].start, head[0].end, "inline namespace skirret_unnamed"
    if definition.kind not in (Kind.DECLARATORS, Kind.TEMPLATE) or texts[1:3] == ["main", "("]:
        return
    yield from ((token.start, token.end, " " * 6) for token in head if token.text == "static")
    bindings = [
        at
        for at, text in enumerate(texts[:4])
        if text == "[" and texts[at - 1] in ("auto", "&", "&&")
    ]
    if bindings:
        yield from _binding_edits(definition, bindings[0], label)
    if definition.kind is Kind.DECLARATORS and not {"inline", "__inline", "__inline__"} & {*texts}:
        yield head[0].start, head[0].start, "inline "
    # Variables of an unnamed class have no linkage, so the class is given a name.
    if definition.kind is Kind.DECLARATORS and definition.body and not definition.class_name():
        key = definition.tokens[definition.body[0]]
        yield key.end, key.end, f" skirret_unnamed_{label}"


def _reseeding_edits(definition: Definition) -> Iterator[Edit]:
    """Makes static generators in functions reseed themselves, since a worker cannot reach them."""
    lexed = definition.tokens
    for idx in range(1, len(lexed) - 2):
        if not RANDOM_ENGINES.fullmatch(lexed[idx].text) or lexed[idx + 2].text not in "({=":
            continue
        first = lexed[idx - 2 if lexed[idx - 1].text == "::" else idx]
        before = lexed[lexed.index(first) - 1]
        if before.text in ("static", "thread_local") and idx not in definition.head:
            yield first.start, first.start, "skirret::detail::SelfReseeding<"
            yield lexed[idx].end, lexed[idx].end, ">"


def _binding_edits(definition: Definition, at: int, label: str) -> Iterator[Edit]:
    """Shares `auto [a, b] = pair;`, which cannot be inline.

    The whole value becomes an inline variable, and each library binds the names to its parts.
    """
    names = definition.tokens[
        definition.head[at] : tokens.group_end(definition.tokens, definition.head[at])
    ]
    yield names[0].start, names[0].start, f" skirret_whole_{label} "
    yield from ((token.start, token.end, "") for token in names)
    binding = f"static auto& {''.join(token.text for token in names)} = skirret_whole_{label};"
    end = definition.tokens[-1].end
    yield end, end, f" inline namespace skirret_bound {{ {binding} }}"


def _statement_edits(statements: list[Definition], label: str, is_last: bool) -> Iterator[Edit]:
    """Yields the edits that wrap top-level statements in a function.

    They run in order with the initialisers. Python calls the last group itself, for its value.
    """
    start = statements[0].tokens[0].start
    final = statements[-1].tokens
    if not is_last:
        yield start, start, f"static const bool skirret_ran_{label} = ([] {{ "
        yield final[-1].end, final[-1].end, " }(), true);"
        return
    yield start, start, f'extern "C" void {STATEMENTS}(void* skirret_value) {{ '
    is_expression = final[-1].text == ";" and not re.fullmatch(
        r"if|else|for|while|switch|do|return|\{", final[0].text
    )
    if is_expression:
        yield (
            final[0].start,
            final[0].start,
            "skirret::detail::note_value(skirret_value, [&]() -> decltype(auto) { return ",
        )
    yield final[-1].end, final[-1].end, " });" * is_expression + " }"


def _applied(text: str, edits: list[Edit]) -> str:
    fragments = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        fragments += [text[position:start], replacement]
        position = max(position, end)
    return "".join([*fragments, text[position:]])
