"""`TFitResult`, and the `TFitResultPtr` that `Fit` returns."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from skirret._classes.base import TNamed
from skirret._classes.options import parse_options
from skirret._common.errors import Error, MissingNameError, require_integer
from skirret._common.public import Public
from skirret._fit import probability
from skirret._fit.matrix import Matrix
from skirret._frame.vector import Vector
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from skirret._fit.minimiser import Minimum
    from skirret._fit.minimiser import Parameter as FittedParameter

_RULE = "*" * 40


class TFitResult(TNamed):
    """The parameters, errors and quality of a fit. `Fit` returns one with the option `"S"`.

    >>> graph = ROOT.TGraphErrors(3, [0, 1, 2], [1.0, 3.2, 4.8], [0, 0, 0], [0.2, 0.2, 0.2])
    >>> result = graph.Fit("pol1", "SQN")
    >>> round(result.Parameter(1), 3), round(result.ParError(1), 3)
    (1.9, 0.141)
    >>> round(result.Chi2(), 3), result.Ndf()
    (1.5, 1)
    """

    _minimum: Minimum
    _chi2: float
    _ndf: int
    # The function as it was fitted, and the positions of the points, in a row for each variable.
    _function: Any
    _positions: NDArray[Any]

    def __init__(self) -> None:
        raise Error('a TFitResult comes from Fit with the option "S"')

    @classmethod
    def _of(cls, minimum: Minimum, chi2: float, ndf: int) -> TFitResult:
        result = cls.__new__(cls)
        result._minimum = minimum
        result._chi2 = chi2
        result._ndf = ndf
        return result

    def FittedFunction(self) -> Any:
        """Returns the copy of the function that was taken at the end of the fit."""
        return self._function

    def GetConfidenceIntervals(self, *arguments: Any) -> Vector | None:
        """Returns the half-width of the function's confidence band at each fitted point.

        The argument is the confidence level, by default 0.95. With `(n, stride1, stride2, x, ci)`
        before that, it writes the half-widths at `x` into `ci` instead. The function must have one
        variable.
        """
        if len(arguments) < 5:
            return Vector(self._half_widths(self._positions[0], *arguments).tolist())
        count, stride, _, xs, target, *level = arguments
        give(target, self._half_widths(doubles(xs)[:: stride or 1][:count], *level))
        return None

    def _half_widths(self, xs: NDArray[Any], level: float = 0.95, norm: bool = False) -> Any:
        if self._function.GetNdim() > 1 or norm or not 0 < level < 1:
            raise Error("confidence intervals take one variable, a level from 0 to 1, and no norm")
        return NormalDist().inv_cdf((1 + level) / 2) * self._function._standard_deviations(xs)

    def IsValid(self) -> bool:
        """Returns whether the minimiser found a valid minimum."""
        return self._minimum.is_valid

    def IsEmpty(self) -> bool:
        """Returns False, since a fit without data has no result at all."""
        return False

    def Status(self) -> int:
        """Returns 0 for success, or a code for what went wrong.

        The codes are: 1, the covariance was forced to be positive; 2, Hesse failed; 3, no
        convergence; 4, too many calls; 5, the covariance is not positive; 6, any other failure. 10
        is added if Minos failed.
        """
        return self._minimum.status

    def CovMatrixStatus(self) -> int:
        """Returns the covariance's quality: 0 none, 1 rough, 2 forced positive, 3 accurate."""
        return self._minimum.covariance_status

    def MinimizerType(self) -> str:
        """Returns `"Minuit2 / Migrad"`, or `"Linear / Migrad"` for a least-squares solution."""
        return f"{self._minimum.minimiser} / Migrad"

    def MinFcnValue(self) -> float:
        """Returns the cost at the minimum: a chi-square or a negative log-likelihood ratio."""
        return self._minimum.cost

    def Edm(self) -> float:
        """Returns Minuit's estimate of how far the cost is above its true minimum."""
        return self._minimum.edm

    def NCalls(self) -> int:
        """Returns how often the minimiser evaluated the cost."""
        return self._minimum.num_calls

    def Chi2(self) -> float:
        """Returns the chi-square. That of a likelihood fit is twice its `MinFcnValue`."""
        return self._chi2

    def Ndf(self) -> int:
        """Returns the degrees of freedom: the fitted points less the free parameters."""
        return self._ndf

    def Prob(self) -> float:
        """Returns the p-value of the chi-square, or 0 without degrees of freedom."""
        return probability(self._chi2, self._ndf)

    def NPar(self) -> int:
        """Returns the number of parameters, including fixed ones."""
        return len(self._minimum.parameters)

    def NFreeParameters(self) -> int:
        """Returns the number of parameters that the fit varied."""
        return len(self._minimum.free_idxs)

    def Index(self, name: str) -> int:
        """Returns the number of the parameter with this name, or -1 if there is none."""
        names = [parameter.name for parameter in self._minimum.parameters]
        return names.index(name) if name in names else -1

    def ParName(self, i: int) -> str:
        """Returns the name of parameter number `i`."""
        return self._parameter(i).name

    def Parameter(self, i: int) -> float:
        """Returns the fitted value of parameter number `i`."""
        return self._parameter(i).value

    def ParError(self, i: int) -> float:
        """Returns the symmetric error of parameter number `i`, which is 0 if it was fixed."""
        return self._parameter(i).error

    def Parameters(self) -> Vector:
        """Returns the fitted values as a `std.vector`."""
        return _vector(parameter.value for parameter in self._minimum.parameters)

    def Errors(self) -> Vector:
        """Returns the symmetric errors as a `std.vector`."""
        return _vector(parameter.error for parameter in self._minimum.parameters)

    NTotalParameters = NPar
    GetParameterName = ParName
    Value = Parameter
    Error = ParError
    GetParams = Parameters
    GetErrors = Errors

    def HasMinosError(self, i: int) -> bool:
        """Returns whether Minos, which the option `"E"` runs, found errors for parameter `i`."""
        return self._parameter(i).minos_errors is not None

    def LowerError(self, i: int) -> float:
        """Returns the lower Minos error, which is negative, or else `ParError` as in ROOT."""
        return (self._parameter(i).minos_errors or [self.ParError(i)])[0]

    def UpperError(self, i: int) -> float:
        """Returns the upper Minos error, or `ParError` if there is none."""
        return (self._parameter(i).minos_errors or [self.ParError(i)])[-1]

    def IsParameterFixed(self, ipar: int) -> bool:
        """Returns whether the parameter was held constant in the fit."""
        return self._parameter(ipar).is_fixed

    def IsParameterBound(self, ipar: int) -> bool:
        """Returns whether the fit kept the parameter within limits."""
        return self._parameter(ipar).limits is not None

    def ParameterBounds(self, ipar: int, lower: Any, upper: Any) -> bool:
        """Writes the limits, infinite if unset, into `lower` and `upper`. Returns whether set."""
        limits = self._parameter(ipar).limits or (-float("inf"), float("inf"))
        give(lower, limits[:1])
        give(upper, limits[1:])
        return self.IsParameterBound(ipar)

    def GetCovarianceMatrix(self) -> Matrix:
        """Returns a copy of the covariance matrix, with zeros for fixed parameters."""
        return Matrix(self._minimum.covariance)

    def GetCorrelationMatrix(self) -> Matrix:
        """Returns the matrix of correlation coefficients, with zeros for fixed parameters."""
        return Matrix(self._correlations())

    def CovMatrix(self, i: int, j: int) -> float:
        """Returns the covariance of the parameters `i` and `j`."""
        return self.GetCovarianceMatrix()(i, j)

    def Correlation(self, i: int, j: int) -> float:
        """Returns the correlation coefficient of the parameters `i` and `j`."""
        return self.GetCorrelationMatrix()(i, j)

    def Print(self, option: str = "") -> None:
        """Prints the fit's summary, and with `"V"` the covariances and correlations too."""
        is_verbose = parse_options(option, "Print", "v")
        print(*self._summary(), sep="\n")
        if is_verbose:
            self._print_matrices()

    def __str__(self) -> str:
        return "\n".join(["", *self._summary(), ""])

    def _parameter(self, idx: int) -> FittedParameter:
        if not 0 <= require_integer(idx, "the number of a parameter") < self.NPar():
            raise Error(f"the fit has {self.NPar()} parameters, and none at {idx}")
        return self._minimum.parameters[idx]

    def _correlations(self) -> NDArray[Any]:
        import numpy as np

        covariance = self._minimum.covariance
        products = np.outer(covariance.diagonal(), covariance.diagonal())
        return np.where(products > 0, covariance / np.sqrt(np.where(products > 0, products, 1)), 0)

    def _summary(self) -> list[str]:
        minimum = self._minimum
        failure = [f"         Invalid FitResult  (status = {minimum.status} )", _RULE]
        figures = {"MinFCN": minimum.cost} if minimum.cost != self._chi2 else {}
        figures |= {"Chi2": self._chi2, "NDf": self._ndf}
        if minimum.minimiser != "Linear":
            figures |= {"Edm": minimum.edm, "NCalls": minimum.num_calls}
        return [
            _RULE,
            *([] if minimum.is_valid else failure),
            f"Minimizer is {self.MinimizerType()}",
            *(f"{name:25} = {figure:12g}" for name, figure in figures.items()),
            *map(_line_for, minimum.parameters),
        ]

    def _print_matrices(self) -> None:
        idxs = self._minimum.free_idxs
        matrices = {"Covariance": self._minimum.covariance, "Correlation": self._correlations()}
        for title, matrix in matrices.items():
            print(f"\n{title} Matrix:\n")
            print(" " * 12 + "\t" + "".join(f"{self.ParName(idx):>12}" for idx in idxs))
            for idx in idxs:
                print(
                    f"{self.ParName(idx):12}\t" + "".join(f"{x:12.5g}" for x in matrix[idx, idxs])
                )


class TFitResultPtr(Public):
    """What `Fit` returns. It converts to the fit's status, an `int` that is 0 for success.

    If the fit had the option `"S"`, it also has all the methods of the `TFitResult`.

    >>> graph = ROOT.TGraph(3, [0, 1, 2], [1.0, 3.2, 4.8])
    >>> int(graph.Fit("pol1", "QN"))
    0
    >>> graph.Fit("pol1", "SQN").Ndf()
    1
    """

    def __init__(self, status: int = -1, result: TFitResult | None = None) -> None:
        self._status = status
        self._result = result

    def Get(self) -> TFitResult | None:
        """Returns the `TFitResult`, or None if the fit had no data or no option `"S"`."""
        return self._result

    def __int__(self) -> int:
        return self._status

    def __eq__(self, other: object) -> bool:
        return self is other or self._status == other

    def __hash__(self) -> int:
        return hash(self._status)

    def __str__(self) -> str:
        return repr(self) if self._result is None else str(self._result)

    def __repr__(self) -> str:
        return f"<TFitResultPtr: status {self._status}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise self._lack_of(name)
        if self._result is None:
            cause = "the fit had no data" if self._status < 0 else 'give Fit the option "S"'
            raise MissingNameError(f"there is no result to ask for {name}: {cause}")
        return getattr(self._result, name)


def _vector(numbers: Any) -> Vector:
    from skirret.ROOT import std

    return std.vector["double"](list(numbers))  # type: ignore[no-any-return]


def _line_for(parameter: FittedParameter) -> str:
    line = f"{parameter.name:25} = {parameter.value:12g}"
    if parameter.is_fixed:
        return f"{line}{'':21} \t (fixed)"
    line += f"   +/-   {parameter.error:<12g}"
    if parameter.minos_errors:
        line += "  {:<12g} +{:<12g} (Minos) ".format(*parameter.minos_errors)
    return f"{line} \t (limited)" if parameter.limits else line
