"""Translates an expanded formula into C++, with `x[0]` for a variable and `p[0]` for a parameter.

A formula may come from a file, so it can name only mathematics and what the script has declared.
"""

from __future__ import annotations

import re
from itertools import zip_longest
from typing import NamedTuple

from skirret._common.errors import Error
from skirret._fit.tokens import MAX_TOKENS, SIGNS, arguments_at, tokenised, variable_idx
from skirret._frame.host import current_interpreter

_CMATH = re.compile(
    r"(std::)?(a?(sin|cos|tan)h?|atan2|exp|expm1|log|log1p|log10|log2|sqrt|cbrt|hypot|pow|f?abs"
    r"|erfc?|floor|ceil|round|trunc|fmod|f?min|f?max|[lt]gamma)"
)
_OF_ROOT = re.compile(r"(TMath|ROOT::Math)::\w+")
_SHORTCUTS = {"sq": "TMath::Sq", "sign": "TMath::Sign", "binomial": "TMath::Binomial"}
_CONSTANTS = {
    **{"pi": "M_PI", "e": "M_E", "sqrt2": "M_SQRT2", "ln10": "M_LN10", "loge": "M_LOG10E"},
    **{"infinity": "HUGE_VAL", "true": "true", "false": "false", "eg": "0.57721566490153286"},
    # In SI units.
    **{"c": "299792458.", "g": "6.6743e-11", "h": "6.62607015e-34", "k": "1.380649e-23"},
    **{"sigma": "5.670373e-8", "r": "8.31446261815324"},
}
_CHEBYSHEV = re.compile(r"ROOT::Math::Chebyshev([0-9]|10)")


class Code(NamedTuple):
    """A formula as a C++ expression, and what is needed to run it."""

    text: str
    # Whether it uses a name that the script has declared, which only the compiler knows.
    uses_declared_name: bool
    # Whether it calls `TMath` or `ROOT::Math`, of which the expression engine has only a part.
    calls_root_math: bool


def is_function(name: str) -> bool:
    """Returns whether `name` is a mathematical function that any formula may call."""
    return name in _SHORTCUTS or bool(_CMATH.fullmatch(name) or _OF_ROOT.fullmatch(name))


def code_of(formula: str, num_parameters: int) -> Code:
    """Translates a formula token by token. An unknown name is an error."""
    tokens = _without_chebyshev(tokenised(formula))
    parameters = {f"[{idx}]": f"p[{idx}]" for idx in range(num_parameters)}
    words = []
    uses_declared_name = False
    for token in tokens:
        if (idx := variable_idx(token)) is not None:
            words.append(f"x[{idx}]")
        elif word := parameters.get(token) or _CONSTANTS.get(token) or _SHORTCUTS.get(token):
            words.append(word)
        elif token in SIGNS or is_function(token) or re.match(r"\.?[0-9]", token):
            words.append(token)
        elif _is_declared(token):
            words.append(f"::{token}")
            uses_declared_name = True
        else:
            raise Error(f'"{token}" is no variable, function or declared name')
    return Code(" ".join(words), uses_declared_name, any(map(_OF_ROOT.fullmatch, words)))


def _is_declared(token: str) -> bool:
    interpreter = current_interpreter()
    return bool(interpreter and interpreter.declares(token.partition("::")[0]))


def _without_chebyshev(original: list[str]) -> list[str]:
    """Expands each `ROOT::Math::ChebyshevN` call into a polynomial, the innermost first."""
    tokens = list(original)
    for start in reversed(range(len(tokens))):
        if series := _CHEBYSHEV.fullmatch(tokens[start]):
            arguments, end = arguments_at(tokens, start + 1)
            if len(arguments) != int(series[1]) + 2:
                raise Error(f"{series[0]} takes {int(series[1]) + 2} arguments")
            if len(tokens) > MAX_TOKENS:
                raise Error("it is too long")
            x, *coefficients = (f"({''.join(argument)})" for argument in arguments)
            terms = (
                f"{factor}*{_chebyshev(order, x)}" for order, factor in enumerate(coefficients)
            )
            tokens[start:end] = tokenised(f"({'+'.join(terms)})")
    return tokens


def _chebyshev(order: int, x: str) -> str:
    """Returns the text of the Chebyshev polynomial of this order, in Horner's form."""
    # Coefficients from the constant on, by T(n + 1) = 2 x T(n) - T(n - 1).
    current = [1]
    following = [0, 1]
    for _ in range(order):
        pairs = zip_longest([0, *following], current, fillvalue=0)
        current = following
        following = [2 * shifted - earlier for shifted, earlier in pairs]
    return (
        "".join(f"({coefficient}.+{x}*" for coefficient in current[:-1])
        + f"{current[-1]}."
        + ")" * order
    )
