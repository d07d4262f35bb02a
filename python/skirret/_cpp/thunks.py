"""Generates and compiles thunks, each of which evaluates C++ for one set of argument types."""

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

_MAX_CANDIDATES = 100
_NARROWING = re.compile(
    r"^argument (\d+):.* warning: (?:conversion (?:from '.*' )?to|implicit conversion .* to)"
    r" (.*?)(?: from | may | changes |$)",
    re.MULTILINE,
)


class Thunk(NamedTuple):
    """A compiled function through which Python evaluates an expression."""

    address: int
    has_state: bool
    # The narrower type that C++ converts a numeric argument to, by the argument's position.
    narrowed: dict[int, CppType]


def thunk_of(interpreter: Interpreter, pattern: str, kinds: tuple[Kind, ...]) -> Thunk:
    """Returns the thunk for an expression. Both thunks and refusals are memoised.

    In `pattern`, `$0` is the first argument, and `$*` all those that it does not name by number.
    """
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
    """Returns the declarations to compile `code` with.

    Code that names nothing of the user's gets none, so that one cached library serves every script.
    """
    is_users = "skirret_kept" in code or interpreter.names.intersection(re.findall(r"\w+", code))
    return [*interpreter.declared] if is_users else []


def _compiled(interpreter: Interpreter, pattern: str, kinds: tuple[Kind, ...]) -> Thunk:
    declared = declarations_for(interpreter, " ".join([pattern, *(kind.value for kind in kinds)]))
    files = source.files_of(declared, {len(declared): _code(pattern, kinds)})
    options = [*interpreter.options(declared), "-Wconversion", "-Wsign-conversion"]
    (built,) = libraries.in_parallel([partial(compiler.compiled, files, options)])
    if built.is_refused:
        raise ArgumentTypeError(diagnostics.diagnose(built.messages, texts_of(declared)).message)
    library = interpreter.loader.load([built], interpreter.words)
    conversions = (
        (int(idx), re.findall("'([^']*)'", to)[-1:])
        for idx, to in _NARROWING.findall(built.messages)
    )
    narrowed = {idx: ty for idx, names in conversions if (ty := CppType.parse("".join(names)))}
    has_state = bool(purity.state_in(built.reach["skirret_export_call"]))
    return Thunk(libraries.address_of(library, "skirret_export_call"), has_state, narrowed)


def _code(pattern: str, kinds: tuple[Kind, ...]) -> list[str]:
    names = [f"skirret_{idx}" for idx in range(len(kinds))]
    first, *others = (_expression(pattern, names, forms) for forms in _candidates(kinds))
    tried = [
        f"if constexpr (requires {{ {candidate}; }}) {_put(candidate)} else"
        for candidate in [first, *others] * bool(others)
    ]
    return [
        '#line 1 "the call"',
        "SKIRRET_EXPORT void skirret_export_call(void* skirret_context) {",
        f"auto& skirret_exchange = *static_cast<{DETAIL}Exchange*>(skirret_context);",
        f"{DETAIL}Reader reader(skirret_exchange.arguments); reader.list();",
        *(f"auto&& {name} = {kind.value};" for name, kind in zip(names, kinds, strict=True)),
        f"{DETAIL}Writer skirret_writer;",
        # A generic lambda is a template, so `if constexpr` discards the candidates that do not fit.
        f"[&]({', '.join(f'auto& {name}' for name in names)}) {{",
        *tried,
        _put(first),
        f"}}({', '.join(names)});",
        f"{DETAIL}finish(skirret_exchange, skirret_writer); }}",
    ]


def _put(expression: str) -> str:
    result = f"{DETAIL}HeldResult<decltype(({expression}))>"
    return f"{DETAIL}put_outcome(skirret_writer, [&]() -> {result} {{ return {expression}; }});"


def _expression(pattern: str, names: Sequence[str], forms: Sequence[str]) -> str:
    """Substitutes the arguments into `pattern`. Each gets a `#line` title, for warnings to name."""
    pairs = enumerate(zip(names, forms, strict=True))
    passed = [f'\n#line 1 "argument {idx}"\n{form.format(name)}' for idx, (name, form) in pairs]
    rest = ", ".join(argument for idx, argument in enumerate(passed) if f"${idx}" not in pattern)
    return re.sub(
        r"\$(\d|\*)",
        lambda match: rest if match[1] == "*" else f"({passed[int(match[1])]})",
        pattern,
    )


def _candidates(kinds: Sequence[Kind]) -> list[tuple[str, ...]]:
    """Returns the combinations of forms in which to try passing the arguments, best first."""

    def by_kind() -> Iterator[list[int]]:
        """Yields the choices in which all arguments of one kind take the same form."""
        distinct = list(dict.fromkeys(kind.forms for kind in kinds))
        choices = islice(product(*(range(len(forms)) for forms in distinct)), 10 * _MAX_CANDIDATES)
        for choice in sorted(choices, key=sum)[: _MAX_CANDIDATES // 2]:
            yield [choice[distinct.index(kind.forms)] for kind in kinds]

    def by_argument() -> Iterator[list[int]]:
        """Yields the choices in which one or two arguments take another form than their best."""
        for idxs in (
            subset for count in (1, 2) for subset in combinations(range(len(kinds)), count)
        ):
            for form_idxs in product(*(range(1, len(kinds[idx].forms)) for idx in idxs)):
                yield [
                    form_idxs[idxs.index(idx)] if idx in idxs else 0 for idx in range(len(kinds))
                ]

    choices = [*by_kind(), *islice(by_argument(), _MAX_CANDIDATES // 2)]
    forms = (
        tuple(kind.forms[idx] for kind, idx in zip(kinds, choice, strict=True))
        for choice in choices
    )
    return list(dict.fromkeys(forms))
