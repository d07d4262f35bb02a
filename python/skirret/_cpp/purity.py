"""Decides whether compiled code has state, from the symbols that it can reach."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skirret._cpp.compiler import Reach

_MATHS = (
    "a?(sin|cos|tan)h?|atan2|sincos|exp|exp2|exp10|expm1|log|log2|log10|log1p|logb|ilogb|pow|sqrt|cbrt"
    "|hypot|erfc?|[lt]gamma|floor|ceil|trunc|l?l?round|l?l?rint|nearbyint|fmod|remainder|remquo|fma"
    "|fmin|fmax|fdim|frexp|ldexp|modf|scalbn|nextafter|c(abs|arg|exp|log|pow|sqrt|sin|cos)"
)
# Matches the external symbols that have no state: pure functions, and constant data.
_PURE = re.compile(
    "|".join(
        [
            f"({_MATHS})[fl]?|__(mul|div)[sdx]c3|__(u?(div|mod)ti3|popcount[sd]i2|powi[sd]f2)",
            r"(__)?(mem(cpy|move|set|cmp|chr)|bcmp|v?snprintf)(_chk)?|to(lower|upper)|is(digit|alpha|alnum|space)",
            r"str(n?len|n?(case)?cmp|r?chr|(case)?str|pbrk)|(__isoc23_)?strto(d|f|ld|u?ll?)|__errno_location",
            r"malloc|calloc|realloc|free|_Zn[wa]m.*|_Zd[la]Pv.*|qsort|__assert_fail|__stack_chk_(fail|guard)",
            r"__cxa_\w+|_Unwind_Resume|__gxx_personality_v0|__dynamic_cast|_ZSt9terminatev|_ZT[IVS].*",
            r"_GLOBAL_OFFSET_TABLE_|__dso_handle|__tls_get_addr|__libc_single_threaded|_ZSt7nothrow",
            # The standard library's containers, strings and exceptions.
            r"_ZSt\d+(__throw_|_Rb_tree_|_Hash_bytes).*|_ZNK?St8__detail\d+_(Prime_rehash|List_node).*",
            r"_ZNK?(St7__cxx1112basic_string|Ss|SaI|St19_Sp_make_shared_tag|St9type_info).*",
            r"_ZNK?St\d+(\w+_error|out_of_range|invalid_argument|exception|bad_\w+)([CD][012]E|4whatE).*",
            r"skirret_(guarded|interned|special_\w+|seed_is_common|seed_of_worker|is_worker)",
        ]
    )
)
# Matches the vtables of classes from any library but the standard one.
_FOREIGN_METHODS = re.compile(r"_ZTV(?!N?St|N10__cxxabiv1)")

# For each constant that is initialised at run time, by symbol: a function that hashes its contents.
Constants = Mapping[str, Callable[[], str | None]]


def is_scratch(symbol: str) -> bool:
    """Whether a symbol is a variable in our namespace `scratch`, or the guard of one."""
    return "7skirret6detail7scratch" in symbol or symbol == "__tls_guard"


def addresses_in(text: str) -> set[int]:
    """Returns the integer literals in some code that are long enough to be addresses."""
    return {
        int(literal, 0)
        for literal in re.findall(r"\b(?:0[xX][0-9a-fA-F]{6,16}|[1-9]\d{6,19})", text)
    }


def has_address(text: str, told: Collection[int]) -> bool:
    """Whether code has an address that Python was `told`, or casts a long number to a pointer."""
    cast = re.findall(r"[*&]\s*(?:\)|>\s*\()\s*\(?\s*(\w+)", text)
    return bool(addresses_in(" ".join(cast)) or addresses_in(text).intersection(told))


def state_in(reach: Reach, constants: Collection[str] = ()) -> list[str]:
    """Returns the reachable symbols that keep code from being proven pure."""
    return [
        *(
            symbol
            for symbol in reach.variables
            if not is_scratch(symbol) and symbol not in constants
        ),
        *(symbol for symbol in reach.undefined if not _PURE.fullmatch(symbol)),
    ]


def digest_of(reach: Reach, constants: Constants) -> str | None:
    """Returns a hash of all that pure code depends on. None if some of that is unknown.

    A constant that is initialised at run time could come from anywhere, so its contents count.
    """
    if any(map(_FOREIGN_METHODS.match, reach.undefined)):
        return None
    contents = [constants[symbol]() for symbol in reach.variables if not is_scratch(symbol)]
    return None if None in contents else " ".join([reach.digest, *filter(None, contents)])
