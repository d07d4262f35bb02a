"""`TFormula`, and the handling of parameters that it shares with `TF1`."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from skirret._classes.base import Members, TNamed
from skirret._classes.options import parse_options
from skirret._common.errors import Error, require_integer, require_text
from skirret._fit import notation, registry, shapes
from skirret._fit.bodies import Body, Formula, naming_in_errors
from skirret._fit.notation import Expansion
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray

NOT_GLOBAL = 1 << 10
_IS_NORMALISED = 1 << 14
_IS_LINEAR = 1 << 16


class Parametrised(TNamed, name=""):
    """The base of `TFormula` and `TF1`. A parameter is chosen by its number or its name."""

    kNotGlobal = NOT_GLOBAL

    _body: Body
    _dimensions: int
    _names: list[str]
    _parameters: array[float]

    def GetNdim(self) -> int:
        """Returns the number of variables."""
        return self._dimensions

    def GetNpar(self) -> int:
        """Returns the number of parameters, including fixed ones."""
        return len(self._names)

    def GetNumber(self) -> int:
        """Returns ROOT's code for a formula that is one shape, such as 100 for `gaus`, else 0."""
        return int(self._of_formula("fNumber"))

    def IsLinear(self) -> bool:
        """Returns whether the formula is a `polN` or a sum of terms joined by `++`."""
        return bool(self._of_formula("fBits") & _IS_LINEAR)

    def IsValid(self) -> bool:
        """Returns True. Unlike in ROOT, an invalid formula raises an error in the constructor."""
        return True

    def GetExpFormula(self, option: str = "") -> str:
        """Returns the formula with its shapes expanded, or `""` for a function made of code.

        With the option `"p"`, the parameters are replaced by their values.
        """
        if not isinstance(self._body, Formula):
            return ""
        if parse_options(option, "GetExpFormula", "p"):
            return notation.with_texts(
                self._body.text, [f"{value:g}" for value in self._parameters]
            )
        return notation.with_names(self._body.text, self._names)

    def GetParName(self, ipar: int) -> str:
        """Returns a parameter's name. An unnamed one is `p0`, `p1` and so on."""
        return self._names[self._idx(ipar)]

    def GetParNumber(self, name: str) -> int:
        """Returns the number of the parameter with this name, or -1 if there is none."""
        return self._names.index(name) if name in self._names else -1

    def SetParName(self, ipar: int, name: str) -> None:
        """Renames one parameter."""
        self._names[self._idx(ipar)] = require_text(name, "a name")

    def SetParNames(self, *names: str) -> None:
        """Renames the parameters in order. An empty name keeps the old one."""
        for idx, name in enumerate(names[: len(self._names)]):
            self.SetParName(idx, name or self._names[idx])

    def GetParameter(self, ipar: int | str) -> float:
        """Returns the value of the parameter with this number or name."""
        return self._parameters[self._idx(ipar)]

    def GetParameters(self, params: Any = None) -> Any:
        """Returns the live array of parameter values, or copies them into `params`."""
        return self._parameters if params is None else give(params, self._parameters)

    def SetParameter(self, ipar: int | str, value: float) -> None:
        """Sets the value of the parameter with this number or name."""
        self._parameters[self._idx(ipar)] = value

    def SetParameters(self, *values: Any) -> None:
        """Sets all parameters from an array, or the first few from separate numbers.

        A NaN among separate numbers leaves its parameter unchanged.

        >>> line = ROOT.TF1("line", "pol1")
        >>> line.SetParameters(1, 2)
        >>> list(line.GetParameters())
        [1.0, 2.0]
        """
        if len(values) == 1 and hasattr(values[0], "__len__"):
            self._parameters[:] = self._resolve_parameters(values[0])
            return
        for idx, value in enumerate(values[: len(self._names)]):
            if not math.isnan(value):
                self._parameters[idx] = value

    def Eval(self, x: Any, y: Any = 0.0, z: Any = 0.0, t: Any = 0.0) -> Any:
        """Evaluates the function at a point, with its current parameters.

        Given NumPy arrays it returns an array, so a frame can call it on whole batches.

        >>> square = ROOT.TF1("square", "x^2")
        >>> square.Eval(3), square.Eval(np.array([1.0, 2.0]))
        (9.0, array([1., 4.]))
        """
        if getattr(x, "ndim", 0):
            return self._values(x, y, z, t)
        return self._value_at((x, y, z, t), self._parameters)

    def EvalPar(self, x: Any, params: Any = None) -> Any:
        """Evaluates the function at the point `x`, with `params` or else its own parameters.

        A two-dimensional `x` has a point in each row, and the result is then an array.

        >>> ROOT.TF1("line", "pol1").EvalPar([10.0], [1.0, 2.0])
        21.0
        """
        if getattr(x, "ndim", 1) == 2:
            return self._values(*x.T, parameters=self._resolve_parameters(params))
        return self._value_at(
            doubles(x, self._dimensions).tolist(), self._resolve_parameters(params)
        )

    def __call__(self, x: Any, *rest: Any) -> Any:
        return self.EvalPar(x, *rest) if hasattr(x, "__len__") else self.Eval(x, *rest)

    def _values(self, *coordinates: Any, parameters: array[float] | None = None) -> NDArray[Any]:
        """Evaluates the function at many points. The coordinate arrays are broadcast."""
        import numpy as np

        columns = np.broadcast_arrays(
            *(np.asarray(values_along, float) for values_along in coordinates)
        )
        flat = [column.ravel() for column in columns]
        values = self._evaluated(flat, self._parameters if parameters is None else parameters)
        return values.reshape(columns[0].shape)

    def _value_at(self, point: Iterable[float], parameters: array[float]) -> float:
        import numpy as np

        columns = np.frombuffer(array("d", point)).reshape(-1, 1)
        return float(self._evaluated([*columns] or [np.zeros(1)], parameters)[0])

    def _evaluated(self, columns: list[NDArray[Any]], parameters: array[float]) -> NDArray[Any]:
        """Like `_values`, for flat arrays of doubles that have one length."""
        return self._body.values(columns, parameters)

    def _resolve_parameters(self, params: Any) -> array[float]:
        """Returns the parameters that a caller has passed, or else the function's own."""
        return self._parameters if params is None else array("d", doubles(params, self.GetNpar()))

    def _idx(self, parameter: int | str) -> int:
        if isinstance(parameter, str):
            idx = self.GetParNumber(parameter)
        else:
            idx = require_integer(parameter, "the number of a parameter")
        if not 0 <= idx < len(self._names):
            names = ", ".join(self._names) or "none"
            raise Error(f"{self} has no parameter {parameter!r}; it has {names}")
        return idx

    def _of_formula(self, member: str) -> Any:
        """Returns a member of the underlying `TFormula`, or 0 if the body is no formula."""
        return self._body.members.get(member, 0) if isinstance(self._body, Formula) else 0

    def _take_formula(self, text: str, least_dimensions: int) -> None:
        """Parses `text` into the body and the parameters. An invalid formula is an error."""
        expansion = expansion_of(text)
        self._dimensions = max(notation.count_variables(expansion.formula), least_dimensions)
        self._body = body = new_formula(expansion, self._name, text, self._dimensions)
        self._names = [*expansion.names]
        self._parameters = array("d", expansion.values)
        body.check()

    def _restore_formula(self, members: Members) -> None:
        """Takes the body and the parameters from the members of a `TFormula`."""
        members = {"fName": "", "fTitle": "", "fFormula": "", "fParams": []} | members
        self._names = [*members["fParams"]]
        self._parameters = padded(members.get("fClingParameters"), len(self._names))
        self._body = Formula(notation.with_numbers(members["fFormula"], self._names), members)

    def _stored_formula(self, formula: Formula) -> Members:
        members = formula.members | {"fClingParameters": self._parameters.tobytes()}
        if self._names != members["fParams"]:
            names = _storable(self._names)
            members |= {"fParams": names, "fFormula": notation.with_names(formula.text, names)}
        return members


class TFormula(Parametrised):
    """`TFormula(name, formula)`: a formula with parameters, but unlike `TF1` without a range.

    Other formulas can use it by its name, unless `addToGlobList` is false.

    >>> formula = ROOT.TFormula("scaled", "[scale] * sqrt(x)")
    >>> formula.SetParameter("scale", 2)
    >>> formula.Eval(9)
    6.0
    """

    def __init__(self, name: str, formula: str = "", addToGlobList: bool = True) -> None:
        super().__init__(name, formula)
        self._take_formula(formula, 0)
        if addToGlobList:
            registry.add(self)

    def Print(self, option: str = "") -> None:
        """Prints the name, the numbers of variables and parameters, and the expanded formula."""
        parse_options(option, "Print")
        counts = f"Ndim= {self.GetNdim()}, Npar= {self.GetNpar()}, Number= {self.GetNumber()}"
        print(f" {self._name:>20} : {self._title} {counts} ")
        print(f" Formula expression: \n\t{self.GetExpFormula()} ")

    def _stored(self) -> Members:
        assert isinstance(self._body, Formula)
        return self._stored_formula(self._body) | super()._stored()

    def _restore(self, members: Members) -> None:
        self._dimensions = members.get("fNdim", 0)
        self._restore_formula(members)
        super()._restore(
            {name: members[name] for name in ("fName", "fTitle", "fBits", "fUniqueID")}
        )


def expansion_of(text: str) -> Expansion:
    """Expands a formula, looking up the names of other functions in the registry."""
    with naming_in_errors(text):
        return notation.expanded(text, _expansion_named)


def new_formula(expansion: Expansion, name: str, title: str, dimensions: int) -> Formula:
    """Builds a formula's body, with the members that ROOT's `TFormula` would have."""
    shape = expansion.shape or shapes.Shape("", 0)
    is_linear = bool(expansion.terms) or shapes.is_polynomial(shape.number)
    terms = (
        new_formula(Expansion(term, [], []), f"__linear{number}", term, dimensions).members
        for number, term in enumerate(expansion.terms, 1)
    )
    members = {
        "class": "TFormula",
        "fName": name,
        "fTitle": title,
        "fBits": NOT_GLOBAL | _IS_LINEAR * is_linear | _IS_NORMALISED * shape.is_normalised,
        "fAllParametersSetted": 1,
        "fParams": _storable(expansion.names),
        "fFormula": notation.with_names(expansion.formula, _storable(expansion.names)),
        "fNdim": dimensions,
        "fNumber": shape.number,
        "fLinearParts": {"class": "TObjArray", "items": [(term, "") for term in terms]},
    }
    return Formula(expansion.formula, members)


def padded(packed: bytes | None, count: int) -> array[float]:
    """Unpacks exactly `count` doubles, truncating or zero-padding what the file has."""
    return array("d", (packed or b"")[: 8 * count].ljust(8 * count, b"\0"))


def _storable(names: Sequence[str]) -> list[str]:
    """Makes names distinct and free of brackets, which ROOT needs in a stored formula."""
    plain = [name.replace("[", "(").replace("]", ")") for name in names]
    first_idxs = {name: idx for idx, name in reversed([*enumerate(plain)])}
    return [
        name if name and first_idxs[name] == idx else f"{name}_{idx}"
        for idx, name in enumerate(plain)
    ]


def _expansion_named(name: str) -> Expansion | None:
    """Returns the expansion of the registered function `name`, or None if there is none."""
    if not isinstance(function := registry.registered(name), Parametrised):
        return None
    if not isinstance(function._body, Formula):
        raise Error(f"{function} is made of code, and so cannot be a part of it")
    return Expansion(function._body.text, function._names, function._parameters)
