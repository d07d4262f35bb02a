"""ROOT's predefined shapes, such as `gaus` and `pol2`."""

from __future__ import annotations

import re
from typing import NamedTuple

# ROOT's codes for shapes, which choose a fit's initial values. A polynomial adds its degree.
GAUSSIAN = 100
EXPONENTIAL = 200
POLYNOMIAL = 300
LANDAU = 400
CRYSTAL_BALL = 500
GAUSSIAN_2D = 110
BIGAUSSIAN = 112
EXPONENTIAL_2D = 210
LANDAU_2D = 410


class Shape(NamedTuple):
    """A predefined formula, with ROOT's code and parameter names for it."""

    # The formula, in which the parameters are `[0]`, `[1]` and so on.
    formula: str
    num_parameters: int
    number: int = 0
    # The parameters' names, separated by spaces. They apply if the shape is the whole formula.
    names: str = ""
    # The variables that replace the formula's `x` and `y`.
    variables: str = "x"
    is_normalised: bool = False


_BELL = "[0]*exp(-0.5*((x-[1])/[2])*((x-[1])/[2]))"
_GAUSSIAN = Shape(_BELL, 3, GAUSSIAN, "Constant Mean Sigma")
_LANDAU = Shape("[0]*TMath::Landau(x,[1],[2],false)", 3, LANDAU, "Constant MPV Sigma")
_CRYSTAL_BALL = Shape(
    "[0]*ROOT::Math::crystalball_function(x,[3],[4],[2],[1])",
    5,
    CRYSTAL_BALL,
    "Constant Mean Sigma Alpha N",
)
_LANDAU_2D = Shape(f"{_LANDAU.formula}*TMath::Landau(y,[3],[4],false)", 5, LANDAU_2D, "", "xy")


def _normalised(shape: Shape, old: str, new: str) -> Shape:
    return shape._replace(formula=shape.formula.replace(old, new), is_normalised=True)


_OF_ONE_VARIABLE = {
    "gaus": _GAUSSIAN,
    "gausn": _normalised(_GAUSSIAN, _BELL, f"{_BELL}/(sqrt(2*pi)*[2])"),
    "expo": Shape("exp([0]+[1]*x)", 2, EXPONENTIAL, "Constant Slope"),
    "landau": _LANDAU,
    "landaun": _normalised(_LANDAU, "false", "true"),
    "crystalball": _CRYSTAL_BALL,
    "crystalballn": _normalised(_CRYSTAL_BALL, "_function", "_pdf"),
    "breitwigner": Shape("[0]*ROOT::Math::breitwigner_pdf(x,[2],[1])", 3),
}
_OF_TWO_VARIABLES = {
    "xygaus": Shape(
        "[0]*exp(-0.5*((x-[1])/[2])^2-0.5*((y-[3])/[4])^2)",
        5,
        GAUSSIAN_2D,
        "Constant MeanX SigmaX MeanY SigmaY",
        "xy",
    ),
    "bigaus": Shape(
        "[0]*ROOT::Math::bigaussian_pdf(x,y,[2],[4],[5],[1],[3])",
        6,
        BIGAUSSIAN,
        "Constant MeanX SigmaX MeanY SigmaY Rho",
        "xy",
    ),
    "xyexpo": Shape("exp([0]+[1]*x+[2]*y)", 3, EXPONENTIAL_2D, "", "xy"),
    "xylandau": _LANDAU_2D,
    "xylandaun": _normalised(_LANDAU_2D, "false", "true"),
}
_NAME = re.compile(rf"([xyz]?)(?:({'|'.join(_OF_ONE_VARIABLE)})|pol(\d\d?)|cheb(\d|10))", re.ASCII)


def named(name: str) -> Shape | None:
    """Returns the shape `name`, or None. A prefix chooses the variable, as in `ygaus`."""
    if not (match := _NAME.fullmatch(name)):
        return _OF_TWO_VARIABLES.get(name)
    variable, word, degree, order = match.groups()
    if word:
        shape = _OF_ONE_VARIABLE[word]
    else:
        shape = _polynomial(int(degree)) if degree else _chebyshev(int(order))
    return shape._replace(variables=variable or "x")


def is_polynomial(number: int) -> bool:
    """Returns whether `number` is ROOT's code for a `polN`."""
    return POLYNOMIAL <= number < LANDAU


def _polynomial(degree: int) -> Shape:
    terms = ["[0]", "[1]*x", *(f"[{power}]*x^{power}" for power in range(2, degree + 1))]
    return Shape(f"({'+'.join(terms)})" if degree else "[0]", degree + 1, POLYNOMIAL + degree)


def _chebyshev(order: int) -> Shape:
    coefficients = ",".join(f"[{idx}]" for idx in range(order + 1))
    return Shape(f"ROOT::Math::Chebyshev{order}(x,{coefficients})", order + 1)
