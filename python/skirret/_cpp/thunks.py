"""Compiles the small function by which Python evaluates C++ for one set of argument types."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice, product
from typing import NamedTuple

from skirret._common.errors import ArgumentTypeError
from skirret._cpp import compiler, diagnostics, libraries, purity, source
from skirret._cpp.arguments import Kind
from skirret._cpp.declarations import Declaration
from skirret._cpp.interpreter import Interpreter, texts_of
from skirret._cpp.names import DETAIL
from skirret._frame.type_names import CppType

_MOST_CANDIDATES = 100
_NARROWING = re.compile(
    r"^argument (\d+):.* warning: (?:conversion (?:from '.*' )?to|implicit conversion .* to)"
    r" (.*?)(?: from | may | changes |$)",
    re.MULTILINE,
)


class Thunk(NamedTuple):
    address: int
    has_state: bool
    # By the positions of numbers, the narrower types that C++ converts them to.
    narrowed: dict[int, CppType]


def thunk_of(interpreter: Interpreter, pattern: str, kinds: tuple[Kind, ...]) -> Thunk:
    """In `pattern`, `$0` is the first argument, and `$*` are all that it does not name so."""
    key = (pattern, kinds, len(interpreter.declared))
    if key not in interpreter.compiled:
        try:
            interpreter.compiled[key] = _compiled(interpreter, pattern, kinds)
        except ArgumentTypeError as refusal:
            interpreter.compiled[key] = str(refusal)
    if isinstance(thunk := interpreter.compiled[key], str):
        raise ArgumentTypeError(thunk)
    return thunk  # type: ignore[no-any-return]


def declarations_for(interpreter: Interpreter, code: str) -> list[Declaration]:
    """Code that names nothing of the user's is the same whatever has been declared."""
    is_users = "skirret_kept" in code or interpreter.names.intersection(re.findall(r"\w+", code))
    return [*interpreter.declared] if is_users else []


def _compiled(interpreter: Interpreter, pattern: str, kinds: tuple[Kind, ...]) -> Thunk:
    declared = declarations_for(interpreter, " ".join([pattern, *(each.value for each in kinds)]))
    files = source.files_of(declared, {len(declared): _code(pattern, kinds)})
    options = [*interpreter.options(declared), "-Wconversion", "-Wsign-conversion"]
    (built,) = libraries.in_parallel([partial(compiler.compiled, files, options)])
    if built.is_refused:
        raise ArgumentTypeError(diagnostics.diagnose(built.messages, texts_of(declared)).message)
    library = interpreter.loader.load([built], interpreter.words)
    found = (
        (int(idx), re.findall("'([^']*)'", to)[-1:])
        for idx, to in _NARROWING.findall(built.messages)
    )
    narrowed = {idx: ty for idx, names in found if (ty := CppType.parse("".join(names)))}
    has_state = bool(purity.state_in(built.reach["skirret_export_call"]))
    return Thunk(libraries.address_of(library, "skirret_export_call"), has_state, narrowed)


def _code(pattern: str, kinds: tuple[Kind, ...]) -> list[str]:
    names = [f"skirret_{idx}" for idx in range(len(kinds))]
    first, *others = (_expression(pattern, names, forms) for forms in _candidates(kinds))
    tried = [
        f"if constexpr (requires {{ {each}; }}) {_put(each)} else"
        for each in [first, *others] * bool(others)
    ]
    return [
        '#line 1 "the call"',
        "SKIRRET_EXPORT void skirret_export_call(void* skirret_context) {",
        f"auto& skirret_exchange = *static_cast<{DETAIL}Exchange*>(skirret_context);",
        f"{DETAIL}Reader reader(skirret_exchange.arguments); reader.list();",
        *(f"auto&& {name} = {kind.value};" for name, kind in zip(names, kinds, strict=True)),
        f"{DETAIL}Writer skirret_writer;",
        # In a template, the branches that do not compile are dropped.
        f"[&]({', '.join(f'auto& {name}' for name in names)}) {{",
        *tried,
        _put(first),
        f"}}({', '.join(names)});",
        f"{DETAIL}finish(skirret_exchange, skirret_writer); }}",
    ]


def _put(expression: str) -> str:
    result = f"{DETAIL}Lasting<decltype(({expression}))>"
    return f"{DETAIL}put_outcome(skirret_writer, [&]() -> {result} {{ return {expression}; }});"


def _expression(pattern: str, names: Sequence[str], forms: Sequence[str]) -> str:
    """Each argument has a title of its own, by which a warning names it."""
    pairs = enumerate(zip(names, forms, strict=True))
    passed = [f'\n#line 1 "argument {idx}"\n{form.format(name)}' for idx, (name, form) in pairs]
    rest = ", ".join(each for idx, each in enumerate(passed) if f"${idx}" not in pattern)
    return re.sub(
        r"\$(\d|\*)",
        lambda found: rest if found[1] == "*" else f"({passed[int(found[1])]})",
        pattern,
    )


def _candidates(kinds: Sequence[Kind]) -> list[tuple[str, ...]]:
    """The ways to pass all the arguments, the best first."""

    def by_kind() -> Iterator[list[int]]:
        """Arguments of one kind all take the same form."""
        distinct = list(dict.fromkeys(each.forms for each in kinds))
        choices = islice(product(*(range(len(forms)) for forms in distinct)), 10 * _MOST_CANDIDATES)
        for choice in sorted(choices, key=sum)[: _MOST_CANDIDATES // 2]:
            yield [choice[distinct.index(each.forms)] for each in kinds]

    def by_argument() -> Iterator[list[int]]:
        """One or two take another form than their best."""
        for idxs in (each for count in (1, 2) for each in combinations(range(len(kinds)), count)):
            for own in product(*(range(1, len(kinds[idx].forms)) for idx in idxs)):
                yield [own[idxs.index(idx)] if idx in idxs else 0 for idx in range(len(kinds))]

    choices = [*by_kind(), *islice(by_argument(), _MOST_CANDIDATES // 2)]
    forms = (
        tuple(kind.forms[idx] for kind, idx in zip(kinds, each, strict=True)) for each in choices
    )
    return list(dict.fromkeys(forms))
