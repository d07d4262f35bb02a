"""Splits a formula into tokens, and finds its calls and operands."""

from __future__ import annotations

import re

from skirret._common.errors import Error

SIGNS = {*"+-*/%^()<>!?:,&|", "<=", ">=", "==", "!=", "&&", "||"}
VARIABLES = "xyzt"
# Each level of nested calls may multiply the length of an expanded formula.
MAX_TOKENS = 100_000

_TOKEN = re.compile(
    r"x\[[0-3]\]|\[[^][]+\]|\.?\d(?:[eE][-+]|[\w.])*|[A-Za-z_](?:\w|::)*|\*\*|[<>=!]=|&&|\|\||\S",
    re.ASCII,
)


def tokenised(formula: str) -> list[str]:
    """Splits a formula into tokens. `**` becomes `^`."""
    return ["^" if token == "**" else token for token in _TOKEN.findall(formula)]


def is_parameter(token: str) -> bool:
    """Returns whether a token is a parameter, such as `[0]` or `[mean]`."""
    return token.startswith("[") and len(token) > 2


def variable_idx(token: str) -> int | None:
    """Returns the coordinate's index for a token such as `y` or `x[1]`, and else None."""
    if token.startswith("x["):
        return int(token[2])
    return VARIABLES.index(token) if len(token) == 1 and token in VARIABLES else None


def arguments_at(tokens: list[str], start: int) -> tuple[list[list[str]], int]:
    """Returns the arguments of a call whose `(` is at `start`, and the index after its `)`.

    If there is no bracket at `start`, it returns no arguments and `start`.
    """
    if tokens[start : start + 1] != ["("]:
        return [], start
    arguments: list[list[str]] = [[]]
    depth = 0
    for idx in range(start + 1, len(tokens)):
        depth += (tokens[idx] == "(") - (tokens[idx] == ")")
        if depth < 0:
            return arguments, idx + 1
        if depth == 0 and tokens[idx] == ",":
            arguments.append([])
        else:
            arguments[-1].append(tokens[idx])
    raise Error("its brackets do not pair up")


def without_powers(original: list[str]) -> list[str]:
    """Rewrites each `a ^ b` as a call of `pow` or `TMath::Sq`, from the right."""
    tokens = list(original)
    while "^" in tokens:
        caret_idx = len(tokens) - 1 - tokens[::-1].index("^")
        start = _past_operand(tokens, caret_idx - 1, -1) + 1
        end = caret_idx + 1
        while tokens[end : end + 1] in (["-"], ["+"]):
            end += 1
        end = _past_operand(tokens, end, 1)
        base = tokens[start:caret_idx]
        exponent = tokens[caret_idx + 1 : end]
        call = (
            ["TMath::Sq", "(", *base] if exponent == ["2"] else ["pow", "(", *base, ",", *exponent]
        )
        tokens[start:end] = [*call, ")"]
    return tokens


def _past_operand(tokens: list[str], idx: int, step: int) -> int:
    """Scans the operand at `idx` in the direction `step`, and returns the index beyond it."""
    depth = 0
    while 0 <= idx < len(tokens):
        depth += step * ((tokens[idx] == "(") - (tokens[idx] == ")"))
        first = idx if step > 0 else idx - 1
        is_call = (
            first >= 0 and tokens[first] not in SIGNS and tokens[first + 1 : first + 2] == ["("]
        )
        idx += step
        if depth <= 0 and not is_call:
            break
    return idx
