"""Expands ROOT's notation for formulas: shapes, names of other functions, `^` and `++`.

What is left is arithmetic on variables and on parameters, which are `[0]`, `[1]` and so on.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from skirret._common.errors import Error
from skirret._fit import shapes
from skirret._fit.code import is_function
from skirret._fit.shapes import Shape
from skirret._fit.tokens import (
    MAX_TOKENS,
    arguments_at,
    is_parameter,
    tokenised,
    variable_idx,
    without_powers,
)

MAX_PARAMETERS = 10_000
_NUMBERED = re.compile(r"p[0-9]+")

Tokens = list[str]


class Expansion(NamedTuple):
    """A formula without shorthand, and its parameters' names and initial values."""

    formula: str
    names: Sequence[str]
    values: Sequence[float]
    # The shape that is the whole formula, if one is.
    shape: Shape | None = None
    # The expanded terms of a formula such as `x++sin(x)`.
    terms: Sequence[str] = ()


# Looks up a function by its name. Returns None if there is none.
Finder = Callable[[str], Expansion | None]


def expanded(formula: str, find: Finder) -> Expansion:
    """Expands a formula, and numbers its parameters in ROOT's order."""
    text = "".join(formula.split())
    if "++" in text:
        return _linear_combination([expanded(term, find) for term in text.split("++")])
    expander = _Expander(find)
    original = tokenised(text)
    tokens = without_powers(expander.expand(original))
    names = _in_roots_order(set(expander.values))
    numbers = {f"[{name}]": f"[{idx}]" for idx, name in enumerate(names)}
    values = [expander.values.get(name, 0.0) for name in names]
    shape = _sole_shape(original)
    if shape and shape.names:
        names = shape.names.split()
    return Expansion("".join(numbers.get(token, token) for token in tokens), names, values, shape)


def count_variables(formula: str) -> int:
    """Returns the formula's dimension: 2 if its last variable is `y`, and so on."""
    idxs = (variable_idx(token) for token in tokenised(formula))
    return max((idx + 1 for idx in idxs if idx is not None), default=0)


def numbered_names(count: int) -> list[str]:
    """Returns the default parameter names, `p0`, `p1` and so on."""
    if not 0 <= count <= MAX_PARAMETERS:
        raise Error(f"a function has from 0 to {MAX_PARAMETERS:,} parameters, not {count:,}")
    return [f"p{idx}" for idx in range(count)]


def with_texts(formula: str, texts: Sequence[str]) -> str:
    """Replaces each parameter `[i]` by `texts[i]`."""
    by_token = {f"[{idx}]": text for idx, text in enumerate(texts)}
    return "".join(by_token.get(token, token) for token in tokenised(formula))


def with_names(formula: str, names: Sequence[str]) -> str:
    """Replaces `[0]` by `[name]` and so on, which is how ROOT shows and stores a formula."""
    return with_texts(formula, [*map(_bracketed, names)])


def with_numbers(formula: str, names: Sequence[str]) -> str:
    """Replaces `[name]` by `[0]` and so on: the inverse of `with_names`."""
    numbers = {
        spelling: f"[{idx}]"
        for idx, name in enumerate(names)
        for spelling in (f"[{name}]", _bracketed(name))
    }
    patterns = map(re.escape, sorted(numbers, key=len, reverse=True))
    return re.sub("|".join(patterns) or "(?!)", lambda match: numbers[match[0]], formula)


def _bracketed(name: str) -> str:
    return "[" + name.replace(" ", "\\s") + "]"


class _Expander:
    """Inlines shapes and named functions, and collects the parameters that it meets."""

    def __init__(self, find: Finder) -> None:
        self._find = find
        # The initial value of each parameter met so far, by name. `[0]` is named `p0`.
        self.values: dict[str, float] = {}

    def expand(self, tokens: Tokens) -> Tokens:
        result: Tokens = []
        idx = 0
        while idx < len(tokens):
            token = tokens[idx]
            idx += 1
            if is_parameter(token):
                result += self._parameter(token[1:-1])
            elif shape := shapes.named(token):
                arguments, idx = arguments_at(tokens, idx)
                result += self._shape(token, shape, arguments)
            elif function := self._function_named(token):
                arguments, idx = arguments_at(tokens, idx)
                result += self._function(token, function, arguments)
            else:
                result.append(token)
            if len(result) > MAX_TOKENS:
                raise Error("it is too long")
        return result

    def _function_named(self, token: str) -> Expansion | None:
        is_free = token.isidentifier() and variable_idx(token) is None and not is_function(token)
        return self._find(token) if is_free else None

    def _parameter(self, label: str) -> Tokens:
        name = f"p{int(label)}" if re.fullmatch("[0-9]{1,99}", label) else label
        self.values.setdefault(name, 0.0)
        return [f"[{name}]"]

    def _shape(self, name: str, shape: Shape, arguments: list[Tokens]) -> Tokens:
        """Inlines a shape. An integer argument, as in `gaus(3)`, numbers its first parameter."""
        first = 0
        may_have_first = len(arguments) == 1 or shapes.is_polynomial(shape.number)
        if may_have_first and arguments and re.fullmatch("[0-9]+", "".join(arguments[-1])):
            first = int("".join(arguments[-1]))
            arguments = arguments[:-1]
        count = shape.num_parameters
        variables, parameters = self._split(name, arguments, len(shape.variables), count)
        return _substituted(
            shape.formula,
            variables or [[letter] for letter in shape.variables],
            parameters or [self._parameter(str(first + idx)) for idx in range(count)],
        )

    def _function(self, name: str, function: Expansion, arguments: list[Tokens]) -> Tokens:
        num_variables = max(count_variables(function.formula), 1)
        variables, parameters = self._split(name, arguments, num_variables, len(function.names))
        tokens = _substituted(function.formula, variables, parameters or self._adopted(function))
        return tokens if arguments else ["(", *tokens, ")"]

    def _adopted(self, function: Expansion) -> list[Tokens]:
        """Takes over the parameters of another function.

        As in ROOT, numbered ones move behind those met so far, and then start from zero.
        """
        offset = len(self.values)
        parameters = []
        for idx, (name, value) in enumerate(zip(function.names, function.values, strict=True)):
            if offset and _NUMBERED.fullmatch(name):
                parameters.append(self._parameter(str(offset + idx)))
            else:
                self.values[name] = value
                parameters.append([f"[{name}]"])
        return parameters

    def _split(
        self, name: str, arguments: list[Tokens], num_variables: int, num_parameters: int
    ) -> tuple[list[Tokens], list[Tokens]]:
        """Expands a call's arguments, and splits them into variables and parameters."""
        groups = [
            _grouped(self.expand(unrolled))
            for argument in arguments
            for unrolled in _unrolled(argument)
        ]
        if len(groups) in (0, num_variables, num_variables + num_parameters):
            return groups[:num_variables], groups[num_variables:]
        if len(groups) == num_parameters:
            return [], groups
        raise Error(
            f"{name} has {num_variables} variables and {num_parameters} parameters,"
            f" and cannot take {len(groups)} arguments"
        )


def _unrolled(argument: Tokens) -> list[Tokens]:
    """Expands an argument such as `[0..2]` into `[0]`, `[1]` and `[2]`."""
    if limits := re.fullmatch(r"\[([0-9]{1,4})\.\.([0-9]{1,4})\]", "".join(argument)):
        return [[f"[{idx}]"] for idx in range(int(limits[1]), int(limits[2]) + 1)]
    return [argument]


def _grouped(tokens: Tokens) -> Tokens:
    return tokens if len(tokens) == 1 else ["(", *tokens, ")"]


def _substituted(formula: str, variables: list[Tokens], parameters: list[Tokens]) -> Tokens:
    result: Tokens = []
    by_token = {f"[{idx}]": tokens for idx, tokens in enumerate(parameters)}
    for token in tokenised(formula):
        idx = variable_idx(token)
        is_replaced = idx is not None and idx < len(variables)
        result += variables[idx or 0] if is_replaced else by_token.get(token, [token])
    return result


def _in_roots_order(names: set[str]) -> list[str]:
    """Sorts parameter names: the numbered ones first, with gaps filled, then alphabetically."""
    count = max((int(name[1:]) + 1 for name in names if _NUMBERED.fullmatch(name)), default=0)
    numbered = numbered_names(count)
    return [*numbered, *sorted(names.difference(numbered))]


def _sole_shape(tokens: Tokens) -> Shape | None:
    """Returns the shape if the formula is only that, as in `gaus` or `gaus(0)`, else None."""
    shape = shapes.named(tokens[0]) if tokens else None
    if shape is None or tokens[1:] in ([], ["(", "0", ")"]):
        return shape
    return None


def _linear_combination(terms: list[Expansion]) -> Expansion:
    if any(term.names for term in terms):
        raise Error("the terms around a ++ can have no parameters of their own")
    formulas = [term.formula for term in terms]
    total = "+".join(f"([{idx}]*({formula}))" for idx, formula in enumerate(formulas))
    return Expansion(total, numbered_names(len(terms)), [0.0] * len(terms), terms=formulas)
