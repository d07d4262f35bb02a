"""Makes users' variables last from one compiled graph to the next.

Each graph is a library of its own, with all the declarations in it. An `inline` variable exists
once in a process, whichever libraries have it, so that is what those that can change are made.
"""

from __future__ import annotations

from collections.abc import Iterator

from skirret._cpp.definitions import Definition
from skirret._cpp.tokens import words

# A range of the text, and what takes its place. No edit changes the numbers of the lines.
Edit = tuple[int, int, str]

_EXPORT, _STOP = '_Pragma("GCC visibility push(default)") ', ' _Pragma("GCC visibility pop")'


def edits(found: Definition, tag: str, known_names: set[str]) -> Iterator[Edit]:
    """`tag` goes into symbols, which keeps them apart from those of other libraries."""
    head = [token.text for token in found.head]
    if head == ["namespace", "{"]:
        yield found.head[0].start, found.head[0].end, "inline namespace skirret_unnamed"
    has_body = head[-1:] == ["{"] or "{" in head
    if not found.can_change or head[0] == "extern" or not (has_body or found.kind == "variable"):
        return
    start, end = found.tokens[0].start, found.tokens[-1].end
    yield start, start, _EXPORT
    # A tag must be there from the first declaration on.
    is_new = known_names.isdisjoint(found.names)
    attribute = f' __attribute__((abi_tag("{tag}"))) ' * is_new
    if head[0] in ("class", "struct"):
        yield found.head[0].end, found.head[0].end, attribute
    elif found.kind in ("variable", "function") and head[0] not in ("template", "["):
        yield start, start, attribute
        yield start, start, "inline " * ("inline" not in words(found.head))
        if is_new:
            yield from ((each.start, each.end, "") for each in found.head if each.text == "static")
    yield end, end, _STOP


def run_once(found: Definition, tag: str) -> Iterator[Edit]:
    """Turns a statement into the initialiser of such a variable."""
    start, end = found.tokens[0].start, found.tokens[-1].end
    yield start, start, f"SKIRRET_SHARED const bool {tag}_{start} = ([] {{ "
    yield end, end, " }(), true);"


def applied(text: str, changes: list[Edit]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(changes, key=lambda change: change[0]):
        pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
