"""Compiles the formula of a `TF1`. It may come from a file, so it can name only mathematics."""

from __future__ import annotations

import re
from functools import cache

from skirret._cpp import interpreter
from skirret._errors import Error

_MOST_PARAMETERS = 10_000
_TOKEN = re.compile(
    r"x\[[0-3]\]|\[[^][]+\]|\.?\d(?:[eE][-+]|[\w.])*|[A-Za-z_][\w:]*|\*\*|[<>=!]=|&&|\|\||\S",
    re.ASCII,
)
_SIGNS = {*"+-*/%^()<>!?:,", "<=", ">=", "==", "!=", "&&", "||"}
_FUNCTIONS = re.compile(
    r"a?(sin|cos|tan)h?|atan2|exp|log|log10|log2|sqrt|pow|f?abs|erfc?|floor|ceil|min|max|[lt]gamma"
    r"|(TMath|ROOT::Math)::\w+"
)
_WORDS = {
    **{name: f"x[{idx}]" for idx, name in enumerate("xyzt")},
    **{"pi": "M_PI", "e": "M_E", "sqrt2": "M_SQRT2", "ln10": "M_LN10", "loge": "M_LOG10E"},
    **{
        "infinity": "INFINITY",
        "true": "true",
        "false": "false",
        "sq": "TMath::Sq",
        "sign": "TMath::Sign",
    },
}
# Each predefined function: its formula, and the names of its parameters where it stands alone.
_GAUSSIAN = "{0}*exp(-0.5*((x-{1})/{2})*((x-{1})/{2}))"
_PREDEFINED = {
    "gaus": (_GAUSSIAN, "Constant Mean Sigma"),
    "gausn": (_GAUSSIAN + "/(sqrt(2*pi)*{2})", "Constant Mean Sigma"),
    "expo": ("exp({0}+{1}*x)", "Constant Slope"),
    "landau": ("{0}*TMath::Landau(x,{1},{2},false)", "Constant MPV Sigma"),
    "landaun": ("{0}*TMath::Landau(x,{1},{2},true)", "Constant MPV Sigma"),
    "breitwigner": ("{0}*ROOT::Math::breitwigner_pdf(x,{2},{1})", "p0 p1 p2"),
    "crystalball": (
        "{0}*ROOT::Math::crystalball_function(x,{3},{4},{2},{1})",
        "Constant Mean Sigma Alpha N",
    ),
}
_USE = re.compile(rf"(?<![\w:\[])({'|'.join(_PREDEFINED)}|pol\d\d?)\b(?:\((\d+)\))?")


def compiled(formula: str) -> list[object]:
    """The address of a `double(double* point, double* parameters)`, and the parameters' names."""
    from skirret._cpp.calls import evaluate_unrecorded

    code, names = _translated(formula)
    function = f"std::uintptr_t(+[](double* x, double* p) -> double {{ return {code}; }})"
    try:
        return [evaluate_unrecorded(interpreter.current, f"[] {{ return {function}; }}()"), names]
    except TypeError as error:
        raise Error(f'the formula "{formula}" is wrong: {error}') from None


@cache
def _translated(formula: str) -> tuple[str, list[str]]:
    tokens = _TOKEN.findall(_USE.sub(_expanded, formula))
    names = _names({each[1:-1].strip() for each in tokens if each.startswith("[")})
    words = []
    for token in ("^" if each == "**" else each for each in tokens):
        if token.startswith("[") and len(token) > 2:
            name = token[1:-1].strip()
            words.append(f"p[{names.index(f'p{int(name)}' if name.isdigit() else name)}]")
        elif (
            token in _WORDS
            or token in _SIGNS
            or _FUNCTIONS.fullmatch(token)
            or re.match(r"x\[|\.?\d", token)
        ):
            words.append(_WORDS.get(token, token))
        else:
            raise Error(
                f'the formula "{formula}" has "{token}", which is not supported; pass a function'
            )
    alone = _PREDEFINED.get(formula.strip())
    return " ".join(_with_powers(words)), alone[1].split() if alone else names


def _expanded(use: re.Match[str]) -> str:
    """A predefined function, whose parameters start at the number in its brackets."""
    parameters = [f"[{int(use[2] or 0) + idx}]" for idx in range(100)]
    if use[1] in _PREDEFINED:
        return _PREDEFINED[use[1]][0].format(*parameters)
    terms = (f"{parameters[power]}*x^{power}" for power in range(int(use[1][3:]) + 1))
    return f"({'+'.join(terms)})"


def _names(used: set[str]) -> list[str]:
    """As in ROOT, the numbered parameters come first, and then the others by the alphabet."""
    numbers = {name: int(name.lstrip("p")) for name in used if re.fullmatch(r"p?[0-9]+", name)}
    if (count := max(numbers.values(), default=-1) + 1) > _MOST_PARAMETERS:
        raise Error(f"a formula can have at most {_MOST_PARAMETERS:,} parameters")
    return [*(f"p{idx}" for idx in range(count)), *sorted(used - numbers.keys())]


def _with_powers(words: list[str]) -> list[str]:
    """Makes `pow(a, b)` of each `a ^ b`, from the right."""
    while "^" in words:
        at = len(words) - 1 - words[::-1].index("^")
        start, end = _past_operand(words, at - 1, -1) + 1, at + 1
        while words[end : end + 1] in (["-"], ["+"]):
            end += 1
        end = _past_operand(words, end, 1)
        words[start:end] = [
            f"std::pow({' '.join(words[start:at])}, {' '.join(words[at + 1 : end])})"
        ]
    return words


def _past_operand(words: list[str], idx: int, step: int) -> int:
    """Goes from one end of a number, a name, a call or a group to just beyond the other."""
    depth = 0
    while 0 <= idx < len(words):
        depth += step * ((words[idx] == "(") - (words[idx] == ")"))
        first = idx if step > 0 else idx - 1
        is_call = (
            first >= 0 and words[first] not in _SIGNS and words[first + 1 : first + 2] == ["("]
        )
        idx += step
        if depth <= 0 and not is_call:
            break
    return idx
