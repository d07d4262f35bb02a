"""The tokens of a formula, and the groups that they form."""

from __future__ import annotations

import re

from skirret._common.errors import Error

SIGNS = {*"+-*/%^()<>!?:,&|", "<=", ">=", "==", "!=", "&&", "||"}
VARIABLES = "xyzt"
# Each level of nested calls may multiply the length of an expanded formula.
MOST_TOKENS = 100_000

_TOKEN = re.compile(
    r"x\[[0-3]\]|\[[^][]+\]|\.?\d(?:[eE][-+]|[\w.])*|[A-Za-z_](?:\w|::)*|\*\*|[<>=!]=|&&|\|\||\S",
    re.ASCII,
)


def tokenised(formula: str) -> list[str]:
    return ["^" if token == "**" else token for token in _TOKEN.findall(formula)]


def is_parameter(token: str) -> bool:
    return token.startswith("[") and len(token) > 2


def variable_idx(token: str) -> int | None:
    """Which coordinate a token such as `y` or `x[1]` is. None for any other token."""
    if token.startswith("x["):
        return int(token[2])
    return VARIABLES.index(token) if len(token) == 1 and token in VARIABLES else None


def arguments_at(tokens: list[str], start: int) -> tuple[list[list[str]], int]:
    """The arguments in the brackets that open at `start`, if any do, and the place after those."""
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


def without_powers(given: list[str]) -> list[str]:
    """Makes a call of each `a ^ b`, from the right."""
    tokens = list(given)
    while "^" in tokens:
        at = len(tokens) - 1 - tokens[::-1].index("^")
        start, end = _past_operand(tokens, at - 1, -1) + 1, at + 1
        while tokens[end : end + 1] in (["-"], ["+"]):
            end += 1
        end = _past_operand(tokens, end, 1)
        base, exponent = tokens[start:at], tokens[at + 1 : end]
        call = (
            ["TMath::Sq", "(", *base] if exponent == ["2"] else ["pow", "(", *base, ",", *exponent]
        )
        tokens[start:end] = [*call, ")"]
    return tokens


def _past_operand(tokens: list[str], idx: int, step: int) -> int:
    """Goes from one end of a number, a name, a call or a group to just beyond the other."""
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
