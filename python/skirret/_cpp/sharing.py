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

# Stands before the `#include` of each declaration. `ProcessLine`'s may have statements, which only
# the library in which it is new runs.
PRAGMA = "#pragma skirret {age} {origin}"
STATEMENTS = "skirret_export_statements"

_PRAGMA = re.compile(r"#pragma skirret (\w+) (\w+)")
_DIRECTIVE = re.compile(r'^#(?: \d+ "(?:\\.|[^"\\])*"((?: \d)*)|pragma .*)$', re.MULTILINE)

# A range of the text, and what takes its place. No edit changes the numbers of the lines.
Edit = tuple[int, int, str]


def rewritten(text: str) -> tuple[str, Index]:
    """Rewrites the declarations in the preprocessor's output, and lists the new one's names."""
    edits, index = list[Edit](), Index()
    for number, (age, origin, lexed) in enumerate(_declarations_in(text)):
        found = list(definitions(lexed))
        index = index_of(found) if age == "new" else index
        edits += (edit for each in found for edit in _parting_engines(each))
        groups = [[*group] for _, group in groupby(found, lambda each: each.kind is Kind.STATEMENT)]
        for idx, group in enumerate(groups):
            label = f"{number}_{idx}"
            if group[0].kind is not Kind.STATEMENT:
                edits += (
                    edit for at, each in enumerate(group) for edit in _shared(each, f"{label}_{at}")
                )
            elif origin == "ProcessLine" and age == "new":
                edits += _run(group, label, is_last=group is groups[-1])
            elif origin == "ProcessLine":
                edits += ((token.start, token.end, "") for each in group for token in each.tokens)
    return _applied(text, edits), index


def _declarations_in(text: str) -> Iterator[tuple[str, str, list[Token]]]:
    """Yields the words of each one's pragma, and its tokens but those of the system's headers."""
    age, origin, lexed = "", "", list[Token]()
    # For each file that is being included, whether it is the system's.
    including: list[bool] = []
    start = 0
    for directive in _DIRECTIVE.finditer(text):
        if age and including and not any(including):
            own = tokens.tokenize(text[start : directive.start()])
            lexed += (
                each._replace(start=start + each.start) for each in own if each.kind != "directive"
            )
        start, flags = directive.end(), (directive[1] or "").split()
        if not including and (pragma := _PRAGMA.fullmatch(directive[0].strip())):
            age, origin = pragma.groups()
        elif "1" in flags:
            including.append("3" in flags)
        elif "2" in flags and including:
            including.pop()
            if age and not including:
                yield age, origin, lexed
                age, lexed = "", []


def _shared(found: Definition, label: str) -> Iterator[Edit]:
    texts, head = found.texts(), [found.tokens[idx] for idx in found.head]
    if texts == ["namespace", "{"]:
        yield head[0].start, head[0].end, "inline namespace skirret_unnamed"
    if found.kind not in (Kind.DECLARATORS, Kind.TEMPLATE) or texts[1:3] == ["main", "("]:
        return
    yield from ((token.start, token.end, " " * 6) for token in head if token.text == "static")
    bindings = [
        at
        for at, text in enumerate(texts[:4])
        if text == "[" and texts[at - 1] in ("auto", "&", "&&")
    ]
    if bindings:
        yield from _shared_bindings(found, bindings[0], label)
    if found.kind is Kind.DECLARATORS and not {"inline", "__inline", "__inline__"} & {*texts}:
        yield head[0].start, head[0].start, "inline "
    # The variables of a class without a name are hidden from other libraries.
    if found.kind is Kind.DECLARATORS and found.body and not found.class_name():
        key = found.tokens[found.body[0]]
        yield key.end, key.end, f" skirret_unnamed_{label}"


def _parting_engines(found: Definition) -> Iterator[Edit]:
    """A static generator inside a function is out of a worker's reach, so it must reseed itself."""
    lexed = found.tokens
    for idx in range(1, len(lexed) - 2):
        if not RANDOM_ENGINES.fullmatch(lexed[idx].text) or lexed[idx + 2].text not in "({=":
            continue
        first = lexed[idx - 2 if lexed[idx - 1].text == "::" else idx]
        before = lexed[lexed.index(first) - 1]
        if before.text in ("static", "thread_local") and idx not in found.head:
            yield first.start, first.start, "skirret::detail::Parting<"
            yield lexed[idx].end, lexed[idx].end, ">"


def _shared_bindings(found: Definition, at: int, label: str) -> Iterator[Edit]:
    """`auto [a, b] = pair;` cannot be inline. So the whole is, and each library binds its parts."""
    names = found.tokens[found.head[at] : tokens.group_end(found.tokens, found.head[at])]
    yield names[0].start, names[0].start, f" skirret_whole_{label} "
    yield from ((token.start, token.end, "") for token in names)
    binding = f"static auto& {''.join(token.text for token in names)} = skirret_whole_{label};"
    end = found.tokens[-1].end
    yield end, end, f" inline namespace skirret_bound {{ {binding} }}"


def _run(statements: list[Definition], label: str, is_last: bool) -> Iterator[Edit]:
    """Statements run in turn with the initialisers. Python calls the last ones, for their value."""
    start, final = statements[0].tokens[0].start, statements[-1].tokens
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
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
