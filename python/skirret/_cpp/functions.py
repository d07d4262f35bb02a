"""Passes a `TF1` to and from C++, and compiles its formula. `tf1.hpp` is the other side."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

from skirret._common.errors import Error
from skirret._cpp import interpreter
from skirret._fit.bodies import Body, Compiled, Formula, as_lambda
from skirret._fit.formula import NOT_GLOBAL, expansion_of, new_formula
from skirret._fit.function import TF1
from skirret._fit.function2 import TF2
from skirret._fit.notation import Expansion
from skirret._fit.shapes import Shape


def parsed(formula: str) -> list[Any]:
    """Parses a formula for C++, and returns the first fields of the function's state."""
    expansion = expansion_of(formula)
    return _definition_of(new_formula(expansion, "", formula, 1), expansion.names, expansion.values)


def compiled(code: str) -> int:
    """Compiles a function's code, and returns the address of its `double(double* x, double* p)`."""
    from skirret._cpp.calls import evaluate_unrecorded

    address = f"[] {{ return std::uintptr_t(+{as_lambda(code)}); }}()"
    try:
        return int(evaluate_unrecorded(interpreter.current, address))
    except TypeError as error:
        raise Error(f'the function "{code}" cannot be compiled: {error}') from None


def state_of(function: TF1) -> list[Any]:
    """Returns the fields that C++ builds its copy of a function from."""
    function._require_unnormalised()
    limits = array("d", function._limits_for(4))
    definition = _definition_of(function._body, function._names, function._parameters)
    return [*definition, limits, function.GetNpx()]


def from_state(class_name: str, state: list[Any]) -> TF1:
    """Builds a function from the fields that C++ has sent."""
    code, formula, number, names, values, limits, num_steps = state
    function = TF1.__new__(TF2 if class_name == "TF2" else TF1)
    function._dimensions = len(function._letters)
    function._bits = NOT_GLOBAL
    function._names = names
    function._parameters = values
    function._body = Compiled(code)
    if formula:
        expansion = Expansion(formula, names, values, Shape(formula, len(names), number))
        function._body = new_formula(expansion, "", formula, function._dimensions)
    function._take_arrays({})
    function.SetRange(*(limits if class_name == "TF2" else limits[::2]))
    function.SetNpx(num_steps)
    return function


def take_over(function: TF1, changed: TF1) -> None:
    """Copies into `function` whatever C++ may have changed in its copy, `changed`."""
    if (changed._body.code(), changed.GetNpar()) != (function._body.code(), function.GetNpar()):
        function._body = changed._body
        function._names = changed._names
        function._take_arrays({})
    function._names[:] = changed._names
    function._parameters[:] = changed._parameters
    function.SetRange(*changed._limits_for(2 * changed.GetNdim()))
    function.SetNpx(changed.GetNpx())


def _definition_of(body: Body, names: Sequence[str], values: Sequence[float]) -> list[Any]:
    """Returns a function's code, its formula and `fNumber` if any, and its parameters."""
    shape = [body.text, body.members.get("fNumber", 0)] if isinstance(body, Formula) else ["", 0]
    return [body.code(), *shape, [*names], array("d", values)]
