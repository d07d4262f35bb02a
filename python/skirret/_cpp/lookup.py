"""Finds out what a C++ name means, by compiling test lines."""

from __future__ import annotations

import re
from enum import Enum
from functools import partial

from skirret._cpp import compiler, diagnostics, libraries, source
from skirret._cpp.interpreter import Interpreter
from skirret._cpp.thunks import declarations_for

_NO_MEMBER = re.compile(
    "no member named|is private|is protected|a private|a protected|non-class|not a structure"
)


class Meaning(Enum):
    """What a name can be. Each value compiles only for such a name, and the first match wins."""

    NAMESPACE = "namespace skirret_namespace = {};"
    TYPE = "using skirret_type = {}; static_assert(sizeof(skirret_type*));"
    TEMPLATE = "template <template <class...> class> struct Skirret; Skirret<{}>* skirret_template;"
    VALUE = "static_assert(!std::is_function_v<std::remove_reference_t<decltype(({}))>>);"
    FUNCTION = "namespace skirret_function {{ using {}; }}"


def meaning_of(interpreter: Interpreter, name: str) -> Meaning | None:
    """Returns the meaning of a qualified name, which may have template arguments.

    None if unknown.
    """
    lines = [
        line
        for meaning in Meaning
        for line in (f'#line 1 "{meaning.name}"', meaning.value.format(name))
    ]
    messages = _messages(interpreter, name, lines)
    wrong = diagnostics.titles_with_errors(messages)
    first_match = next((meaning for meaning in Meaning if meaning.name not in wrong), None)
    # A static method, or a function with template arguments, fails even the `using` test.
    is_absent = re.search(
        "not a member|no member|not been declared|is private|is protected",
        messages.partition("VALUE:")[2],
    )
    return first_match or (None if is_absent else Meaning.FUNCTION)


def member_meaning(
    interpreter: Interpreter, type_name: str, name: str, is_of_target: bool
) -> Meaning | None:
    """Returns the meaning of a member of a type, or None if it has no such public member.

    With `is_of_target`, the type is a smart pointer, and the member is its target's.
    """
    owner = f"std::declval<std::type_identity_t<{type_name}>&>()"
    member = f"skirret::detail::target_of({owner}).{name}" if is_of_target else f"{owner}.{name}"
    messages = _messages(
        interpreter, type_name, ['#line 1 "VALUE"', Meaning.VALUE.value.format(member)]
    )
    if _NO_MEMBER.search(messages):
        return None
    return Meaning.FUNCTION if messages else Meaning.VALUE


def _messages(interpreter: Interpreter, name: str, lines: list[str]) -> str:
    interpreter.catch_up()
    key = (*lines, len(interpreter.declared))
    if key not in interpreter.compiled:
        declared = declarations_for(interpreter, name)
        files = source.files_of(declared, {len(declared): lines})
        check = partial(
            compiler.compiled, files, [*interpreter.options(declared), "-w"], only_checks=True
        )
        interpreter.compiled[key] = libraries.in_parallel([check])[0].messages
    return str(interpreter.compiled[key])
