"""`TF1`: a function of one variable, and its calculus."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from skirret._classes.messages import complain_as_root
from skirret._classes.options import words_in
from skirret._classes.random import generator_or_global
from skirret._common.errors import Error
from skirret._fit import shapes
from skirret._fit.ranged import Ranged
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray


class TF1(Ranged):
    """`TF1(name, formula, xmin, xmax)`, or `TF1(name, function, xmin, xmax, npar)`.

    A function, of Python's or of C++'s, takes an array with the point and one with the parameters.
    Where a method takes ROOT's tolerance, it is always at least as precise as that can ask.
    """

    _letters = "X"
    # What its random numbers come from, and the state of the function that this was made for.
    _sampler: tuple[object, Any] | None = None

    def __init__(
        self, name: Any, formula: Any = None, xmin: float = 0.0, xmax: float = 1.0, *rest: Any
    ) -> None:
        self._start(name, formula, [xmin, xmax], rest)

    def Integral(self, a: float, b: float, epsrel: float = 1e-12) -> float:
        """The limits may be infinite."""
        self._require_one_variable("Integral")
        return self._integral(a, b, self._parameters)

    def IntegralError(
        self, a: float, b: float, params: Any = None, covmat: Any = None, epsilon: float = 1e-2
    ) -> float:
        """The error of the integral, from `covmat` or else from the function's last fit."""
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
                self._slope(partial(self._integral, a, b), self._given(params), idx, step)
                for idx, step in enumerate(steps)
            ]
        )
        return math.sqrt(max(gradient @ covariance @ gradient, 0.0))

    def GradientPar(self, first: Any, second: Any, eps: float = 0.01) -> float | None:
        """`GradientPar(ipar, x)` is the derivative by one parameter. `(x, grad)` writes all."""
        if hasattr(first, "__len__"):
            give(
                second, (self.GradientPar(idx, first, eps) or 0.0 for idx in range(self.GetNpar()))
            )
            return None
        idx = self._idx(first)
        step = 0.0 if self._is_fixed(idx) else eps * (self._errors[idx] or 1.0)
        return self._slope(partial(self.EvalPar, second), self._parameters, idx, step)

    def _spreads(self, xs: NDArray[Any]) -> NDArray[Any]:
        """The standard deviations of its values, by its last fit or its parameters' errors."""
        import numpy as np

        covariance = np.diag(self._errors) ** 2 if self._covariance is None else self._covariance
        covariance = covariance.reshape(count := self.GetNpar(), count)
        slopes = np.array([[self.GradientPar(idx, [x]) for idx in range(count)] for x in xs], float)
        return np.sqrt(abs((slopes @ covariance * slopes).sum(axis=1)))  # type: ignore[no-any-return]

    def Derivative(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        """From differences at a step that is the share `epsilon` of the range."""
        return self._derivative(1, x, params, epsilon)

    def Derivative2(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        return self._derivative(2, x, params, epsilon)

    def Derivative3(self, x: float, params: Any = None, epsilon: float = 0.001) -> float:
        return self._derivative(3, x, params, epsilon)

    def GetMinimumX(self, *search: Any) -> float:
        """A search takes `xmin, xmax, epsilon, maxiter, logx`. By default it covers the range."""
        from skirret._fit.numerics import lowest_point

        return lowest_point(self._values, [self._search_grid(*search)])[0]

    def GetMaximumX(self, *search: Any) -> float:
        from skirret._fit.numerics import lowest_point

        return lowest_point(lambda xs: -self._values(xs), [self._search_grid(*search)])[0]

    def GetMinimum(self, *search: Any) -> float:
        return float(self.Eval(self.GetMinimumX(*search)))

    def GetMaximum(self, *search: Any) -> float:
        return float(self.Eval(self.GetMaximumX(*search)))

    def GetX(self, y: float, *search: Any) -> float:
        """The first place at which it has the value `y`. NaN if it finds none."""
        from skirret._fit.numerics import first_root

        x = first_root(lambda xs: self._values(xs) - y, self._search_grid(*search))
        if math.isnan(x):
            complain_as_root("TF1::GetX", f"{self} does not cross {y:g} in the interval")
        return x

    def Moment(self, n: float, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        """As in ROOT, a moment is that of the function's absolute value."""
        return self._moment(n, 0.0, a, b, params)

    def CentralMoment(
        self, n: float, a: float, b: float, params: Any = None, epsilon: float = 0
    ) -> float:
        return self._moment(n, self.Mean(a, b, params), a, b, params)

    def Mean(self, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        return self.Moment(1, a, b, params)

    def Variance(self, a: float, b: float, params: Any = None, epsilon: float = 0) -> float:
        return self.CentralMoment(2, a, b, params)

    def GetRandom(self, *arguments: Any) -> float:
        """`GetRandom(rng=None, option="")`, or with `xmin, xmax` first. See `Sampler`.

        The option `"log"` or `"lin"` spaces the steps. By default a wide range has the first.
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
            # No search could miss the peak, however narrow it is.
            _, mean, sigma = parameters
            sign = 1 if low + high > 2 * mean else -1
            tails = [math.erfc(sign * (x - mean) / sigma / math.sqrt(2)) for x in (low, high)]
            area = self._value_at([mean], parameters) * sigma * math.sqrt(2 * math.pi)
            return area * sign * (tails[0] - tails[1]) / 2
        return integral(partial(self._values, parameters=parameters), low, high)

    def _moment(self, n: float, centre: float, low: float, high: float, params: Any) -> float:
        from skirret._fit.numerics import integral

        self._require_one_variable("a moment")
        parameters = self._given(params)

        def weights(xs: NDArray[Any]) -> NDArray[Any]:
            return abs(self._values(xs, parameters=parameters))

        if not (total := integral(weights, low, high)):
            raise Error(f"{self} is zero from {low:g} to {high:g}, and so has no moments there")
        return integral(lambda xs: (xs - centre) ** n * weights(xs), low, high) / total

    def _derivative(self, order: int, x: float, params: Any, share: float) -> float:
        from skirret._fit.numerics import derivative

        self._require_one_variable("a derivative")
        step = share * abs(self.GetXmax() - self.GetXmin()) or 0.001
        parameters = self._given(params)
        return float(derivative(lambda at: self._value_at([at], parameters), x, step, order))

    @staticmethod
    def _slope(
        quantity: Callable[[array[float]], float], parameters: array[float], idx: int, step: float
    ) -> float:
        """The derivative of a quantity by one of the parameters. Without a `step` it is zero."""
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
        """What `make` has given, unless the function has changed since."""
        state = (self._parameters.tobytes(), self._ranges, self._counts, option)
        if self._sampler is None or self._sampler[0] != state:
            self._sampler = state, make()
        return self._sampler[1]

    def _new_sampler(self, option: str) -> Any:
        from skirret._fit.sampling import Sampler

        words, (low, high) = words_in(option, "GetRandom", "log", "lin"), self._ranges[0]
        is_wide = low > 0 and high / low > self.GetNpx()
        is_logarithmic = "log" in words or (is_wide and "lin" not in words)
        return Sampler(self._values, (low, high), self.GetNpx(), is_logarithmic)


def _generator_and_option(rng: Any = None, option: str = "") -> tuple[Any, str]:
    return generator_or_global(rng), option
