"""`TF1`: a function of one variable, and its calculus."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from skirret._classes.messages import print_root_error
from skirret._classes.options import parse_options
from skirret._classes.random import generator_or_global
from skirret._common.errors import Error
from skirret._fit import shapes
from skirret._fit.ranged import Ranged
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray


class TF1(Ranged):
    """A function of one variable, with parameters and a range.

    It is made by `TF1(name, formula, xmin, xmax)` or `TF1(name, function, xmin, xmax, npar)`. There
    `function` is a Python or C++ callable that takes an array with the point and one with the
    parameters. Methods accept ROOT's tolerances, and are always at least as precise as those can
    ask.

    >>> peak = ROOT.TF1("peak", "gaus", 60, 120)
    >>> peak.SetParameters(100, 91, 3)
    >>> peak.Eval(91)
    100.0
    >>> line = ROOT.TF1("line", lambda x, p: p[0] * x[0], 0, 10, 1)
    >>> line.SetParameter(0, 2)
    >>> line.Eval(4)
    8.0
    """

    _letters = "X"
    # The state that the cached sampler was built for, and that sampler.
    _sampler: tuple[object, Any] | None = None

    def __init__(
        self, name: Any, formula: Any = None, xmin: float = 0.0, xmax: float = 1.0, *rest: Any
    ) -> None:
        self._construct(name, formula, [xmin, xmax], rest)

    def Integral(self, a: float, b: float, epsrel: float = 1e-12) -> float:
        """Returns the integral from `a` to `b`. Either limit may be infinite.

        >>> round(ROOT.TF1("decay", "exp(-x / 2)").Integral(0, np.inf), 9)
        2.0
        """
        self._require_one_variable("Integral")
        return self._integral(a, b, self._parameters)

    def IntegralError(
        self, a: float, b: float, params: Any = None, covmat: Any = None, epsilon: float = 1e-2
    ) -> float:
        """Returns the error of the integral, from `covmat` or else the function's last fit."""
        import numpy as np

        self._require_one_variable("IntegralError")
        count = self.GetNpar()
        covariance = self._covariance if covmat is None else doubles(covmat, count**2)
        if covariance is None:
            raise Error(
                f"IntegralError needs a covariance matrix, since {self} has not been fitted"
            )
        covariance = covariance.reshape(count, count)
        steps = 0.01 * np.sqrt(abs(covariance.diagonal()))
        gradient = np.array(
            [
                self._slope(
                    partial(self._integral, a, b), self._resolve_parameters(params), idx, step
                )
                for idx, step in enumerate(steps)
            ]
        )
        return math.sqrt(max(gradient @ covariance @ gradient, 0.0))

    def GradientPar(self, first: Any, second: Any, eps: float = 0.01) -> float | None:
        """Differentiates by the parameters, with steps of `eps` times their errors.

        `GradientPar(ipar, x)` returns the derivative by one parameter at the point `x`.
        `GradientPar(x, grad)` writes all of them into `grad`. A fixed parameter has the derivative
        0.
        """
        if hasattr(first, "__len__"):
            give(
                second, (self.GradientPar(idx, first, eps) or 0.0 for idx in range(self.GetNpar()))
            )
            return None
        idx = self._idx(first)
        step = 0.0 if self._is_fixed(idx) else eps * (self._errors[idx] or 1.0)
        return self._slope(partial(self.EvalPar, second), self._parameters, idx, step)

    def _standard_deviations(self, xs: NDArray[Any]) -> NDArray[Any]:
        """Propagates the last fit's covariance, or else the parameters' errors, to the values."""
        import numpy as np

        covariance = np.diag(self._errors) ** 2 if self._covariance is None else self._covariance
        covariance = covariance.reshape(count := self.GetNpar(), count)
        slopes = np.array([[self.GradientPar(idx, [x]) for idx in range(count)] for x in xs], float)
        return np.sqrt(abs((slopes @ covariance * slopes).sum(axis=1)))  # type: ignore[no-any-return]

    def Derivative(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        """Returns the slope at `x`, from differences at a step of `epsilon` times the range.

        >>> round(ROOT.TF1("square", "x^2", 0, 10).Derivative(3), 6)
        6.0
        """
        return self._derivative(1, x, params, epsilon)

    def Derivative2(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        """Returns the second derivative at `x`. The arguments are those of `Derivative`."""
        return self._derivative(2, x, params, epsilon)

    def Derivative3(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        """Returns the third derivative at `x`. The arguments are those of `Derivative`."""
        return self._derivative(3, x, params, epsilon)

    def GetMinimumX(self, *search: Any) -> float:
        """Returns the x at which the function is lowest, by default within its range.

        The optional arguments are `xmin, xmax, epsilon, maxiter, logx`. The search starts on a grid
        of `GetNpx()` points, so it can miss a narrower dip.

        >>> round(ROOT.TF1("bowl", "(x - 2)^2", 0, 5).GetMinimumX(), 6)
        2.0
        """
        from skirret._fit.numerics import lowest_point

        return lowest_point(self._values, [self._search_grid(*search)])[0]

    def GetMaximumX(self, *search: Any) -> float:
        """Returns the x at which the function is highest. See `GetMinimumX` for the arguments."""
        from skirret._fit.numerics import lowest_point

        return lowest_point(lambda xs: -self._values(xs), [self._search_grid(*search)])[0]

    def GetMinimum(self, *search: Any) -> float:
        """Returns the function's lowest value. See `GetMinimumX` for the arguments."""
        return float(self.Eval(self.GetMinimumX(*search)))

    def GetMaximum(self, *search: Any) -> float:
        """Returns the function's highest value. See `GetMinimumX` for the arguments."""
        return float(self.Eval(self.GetMaximumX(*search)))

    def GetX(self, y: float, *search: Any) -> float:
        """Returns the first x at which the function crosses `y`, or NaN if none is found.

        The further arguments are those of `GetMinimumX`.

        >>> round(ROOT.TF1("square", "x^2", 0, 10).GetX(9), 6)
        3.0
        """
        from skirret._fit.numerics import first_root

        x = first_root(lambda xs: self._values(xs) - y, self._search_grid(*search))
        if math.isnan(x):
            print_root_error("TF1::GetX", f"{self} does not cross {y:g} in the interval")
        return x

    def Moment(self, n: float, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        """Returns the mean of x^n from `a` to `b`. As in ROOT, the density is |f(x)|."""
        return self._moment(n, 0.0, a, b, params)

    def CentralMoment(
        self, n: float, a: float, b: float, params: Any = None, epsilon: float = 0
    ) -> float:
        """Returns the `n`th moment about the mean, from `a` to `b`."""
        return self._moment(n, self.Mean(a, b, params), a, b, params)

    def Mean(self, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        """Returns the mean of x from `a` to `b`, with |f(x)| as the density."""
        return self.Moment(1, a, b, params)

    def Variance(self, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        """Returns the variance of x from `a` to `b`, with |f(x)| as the density."""
        return self.CentralMoment(2, a, b, params)

    def GetRandom(self, *arguments: Any) -> float:
        """Draws a random number with the function as its density.

        Call it as `GetRandom(rng=None, option="")`, or with `xmin, xmax` before those. The integral
        is tabulated in `GetNpx()` steps, which the option `"log"` or `"lin"` spaces. They are
        logarithmic by default if the range is positive and `xmax / xmin` exceeds their number.

        >>> 2 <= ROOT.TF1("decay", "exp(-x)", 2, 5).GetRandom(ROOT.TRandom3(1)) <= 5
        True
        """
        self._require_one_variable("GetRandom")
        has_limits = (
            bool(arguments) and isinstance(arguments[0], int | float) and len(arguments) > 1
        )
        rng, option = _generator_and_option(*arguments[2 * has_limits :])
        sampler = self._cached(partial(self._new_sampler, option), option)
        x = sampler.draw_between(*arguments[:2], rng) if has_limits else sampler.draw(rng)
        return float(x)

    def _require_one_variable(self, method: str) -> None:
        if self._dimensions > 1:
            raise Error(f"{method} is for a function of one variable, unlike {self}")

    def _integral(self, low: float, high: float, parameters: array[float]) -> float:
        from skirret._fit.numerics import integral

        if self.GetNumber() == shapes.GAUSSIAN and parameters[2] > 0:
            # A Gaussian has a closed form, which cannot miss the peak however narrow it is.
            _, mean, sigma = parameters
            sign = 1 if low + high > 2 * mean else -1
            tails = [math.erfc(sign * (x - mean) / sigma / math.sqrt(2)) for x in (low, high)]
            area = self._value_at([mean], parameters) * sigma * math.sqrt(2 * math.pi)
            return area * sign * (tails[0] - tails[1]) / 2
        return integral(partial(self._values, parameters=parameters), low, high)

    def _moment(self, n: float, centre: float, low: float, high: float, params: Any) -> float:
        from skirret._fit.numerics import integral

        self._require_one_variable("a moment")
        parameters = self._resolve_parameters(params)

        def weights(xs: NDArray[Any]) -> NDArray[Any]:
            return abs(self._values(xs, parameters=parameters))

        if not (total := integral(weights, low, high)):
            raise Error(f"{self} is zero from {low:g} to {high:g}, and so has no moments there")
        return integral(lambda xs: (xs - centre) ** n * weights(xs), low, high) / total

    def _derivative(self, order: int, x: float, params: Any, fraction: float) -> float:
        from skirret._fit.numerics import derivative

        self._require_one_variable("a derivative")
        step = fraction * abs(self.GetXmax() - self.GetXmin()) or 0.001
        parameters = self._resolve_parameters(params)
        return float(derivative(lambda at: self._value_at([at], parameters), x, step, order))

    @staticmethod
    def _slope(
        quantity: Callable[[array[float]], float], parameters: array[float], idx: int, step: float
    ) -> float:
        """Differentiates `quantity` by parameter number `idx`. Returns 0 if `step` is 0."""
        from skirret._fit.numerics import derivative

        def moved_to(value: float) -> float:
            return quantity(parameters[:idx] + array("d", [value]) + parameters[idx + 1 :])

        return float(derivative(moved_to, parameters[idx], step)) if step else 0.0

    def _search_grid(
        self,
        xmin: float = 0.0,
        xmax: float = 0.0,
        epsilon: float = 1e-10,
        maxiter: int = 100,
        logx: bool = False,
    ) -> NDArray[Any]:
        import numpy as np

        self._require_one_variable("a search along x")
        low, high = (xmin, xmax) if xmin < xmax else self._ranges[0]
        spaced = np.geomspace if logx and low > 0 else np.linspace
        return spaced(low, high, max(self.GetNpx(), 2))

    def _cached(self, make: Callable[[], Any], option: str = "") -> Any:
        """Returns the result of `make`, which is called again only if the function has changed."""
        state = (self._parameters.tobytes(), self._ranges, self._counts, option)
        if self._sampler is None or self._sampler[0] != state:
            self._sampler = state, make()
        return self._sampler[1]

    def _new_sampler(self, option: str) -> Any:
        from skirret._fit.sampling import Sampler

        words = parse_options(option, "GetRandom", "log", "lin")
        low, high = self._ranges[0]
        is_wide = low > 0 and high / low > self.GetNpx()
        is_logarithmic = "log" in words or (is_wide and "lin" not in words)
        return Sampler(self._values, (low, high), self.GetNpx(), is_logarithmic)


def _generator_and_option(rng: Any = None, option: str = "") -> tuple[Any, str]:
    return generator_or_global(rng), option
