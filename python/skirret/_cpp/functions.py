"""C++'s side of a `TF1`: its formula, its compiled code, and its state. See `tf1.hpp`."""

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
    """The first part of the state of a function that C++ makes of a formula."""
    expansion = expansion_of(formula)
    return _definition_of(new_formula(expansion, "", formula, 1), expansion.names, expansion.values)


def compiled(code: str) -> int:
    """The address of a `double(double* point, double* parameters)`."""
    from skirret._cpp.calls import evaluate_unrecorded

    address = f"[] {{ return std::uintptr_t(+{as_lambda(code)}); }}()"
    try:
        return int(evaluate_unrecorded(interpreter.current, address))
    except TypeError as error:
        raise Error(f'the function "{code}" cannot be compiled: {error}') from None


def state_of(function: TF1) -> list[Any]:
    function._require_unnormalised()
    limits = array("d", function._limits_for(4))
    definition = _definition_of(function._body, function._names, function._parameters)
    return [*definition, limits, function.GetNpx()]


def from_state(class_name: str, state: list[Any]) -> TF1:
    code, formula, number, names, values, limits, num_steps = state
    function = TF1.__new__(TF2 if class_name == "TF2" else TF1)
    function._dimensions, function._bits = len(function._letters), NOT_GLOBAL
    function._names, function._parameters, function._body = names, values, Compiled(code)
    if formula:
        expansion = Expansion(formula, names, values, Shape(formula, len(names), number))
        function._body = new_formula(expansion, "", formula, function._dimensions)
    function._take_arrays({})
    function.SetRange(*(limits if class_name == "TF2" else limits[::2]))
    function.SetNpx(num_steps)
    return function


def take_over(function: TF1, changed: TF1) -> None:
    """Gives a function what C++ may have changed of its counterpart."""
    if (changed._body.code(), changed.GetNpar()) != (function._body.code(), function.GetNpar()):
        function._body, function._names = changed._body, changed._names
        function._take_arrays({})
    function._names[:], function._parameters[:] = changed._names, changed._parameters
    function.SetRange(*changed._limits_for(2 * changed.GetNdim()))
    function.SetNpx(changed.GetNpx())


def _definition_of(body: Body, names: Sequence[str], values: Sequence[float]) -> list[Any]:
    """Its code, any formula with its number, and a copy of its parameters."""
    shape = [body.text, body.members.get("fNumber", 0)] if isinstance(body, Formula) else ["", 0]
    return [body.code(), *shape, [*names], array("d", values)]
