"""The cost functions that a fit minimises: chi-squares and negative log-likelihoods."""

from __future__ import annotations

import math
import sys
from array import array
from functools import partial

import numpy as np

from skirret._fit.function import TF1
from skirret._fit.numerics import Array, derivative, integrals
from skirret._fit.options import Options
from skirret._fit.points import Points

# Below this, a logarithm goes on as a straight line, so a prediction of 0 has a finite cost.
_TINY = 2 * sys.float_info.min


class Cost:
    """A fit's cost as a function of the parameters. A subclass supplies each point's term."""

    # Whether this is a negative log-likelihood ratio, so that twice the cost is a chi-square.
    is_likelihood = False

    def __init__(self, function: TF1, points: Points, options: Options) -> None:
        self.function = function
        self.points = points
        self.options = options
        self.errors = np.ones(len(points)) if points.errors is None else points.errors

    def __call__(self, parameters: Array) -> float:
        with np.errstate(all="ignore"):
            return float(self.terms(array("d", parameters.tobytes())).sum())

    def terms(self, parameters: array[float]) -> Array:
        """Returns each point's contribution to the cost."""
        raise NotImplementedError

    def predictions(self, parameters: array[float]) -> Array:
        """Returns the function's value at each point, or its mean or integral over the bin."""
        points = self.points
        if points.lows is None:
            return self.function._evaluated([*points.coordinates], parameters)
        volumes = (points.highs - points.lows).prod(0)
        function = partial(self.function._values, parameters=parameters)
        if self.options.integrates:
            means = integrals(function, [*points.lows], [*points.highs]) / volumes
        else:
            means = function(*points.coordinates)
        return means * volumes if self.options.multiplies_by_width else means

    def mean_weights(self) -> Array:
        """Returns each bin's mean weight per entry. An empty bin gets the overall mean."""
        values = self.points.values
        squares = self.errors**2
        is_filled = values != 0
        overall = squares[is_filled | (squares != 1)].sum() / (values.sum() or 1)
        return np.divide(squares, values, out=np.full(len(values), overall), where=is_filled)


class ChiSquare(Cost):
    """Neyman's chi-square, which divides each squared residual by the point's squared error."""

    def terms(self, parameters: array[float]) -> Array:
        predictions = self.predictions(parameters)
        variances = self.variances(predictions, parameters)
        squares = np.where(variances > 0, (self.points.values - predictions) ** 2 / variances, 0.0)
        # The sum must stay finite, even where the function is not.
        max_term = sys.float_info.max / len(squares)
        return np.where(np.isnan(predictions), max_term, np.fmin(squares, max_term))

    def variances(self, predictions: Array, parameters: array[float]) -> Array:
        return self.errors**2


class Pearson(ChiSquare):
    """Pearson's chi-square, which takes a count's variance from the function, not the count."""

    def variances(self, predictions: Array, parameters: array[float]) -> Array:
        return predictions * self.mean_weights() if self.options.is_weighted else predictions


class EffectiveVariance(ChiSquare):
    """The chi-square of a graph with x errors or asymmetric y errors.

    An x error is multiplied by the function's slope. The y error is the one on the function's side.
    """

    def variances(self, predictions: Array, parameters: array[float]) -> Array:
        points = self.points
        errors = self.errors
        if points.upper_errors is not None:
            errors = np.where(predictions > points.values, points.upper_errors, errors)
        if points.x_errors is None:
            return errors**2
        (xs,) = points.coordinates
        steps = np.maximum(0.01 * points.x_errors, 8e-8 * (abs(xs) + 1e-8))
        slopes = derivative(lambda at: self.function._evaluated([at], parameters), xs, steps)
        return errors**2 + np.where(points.x_errors > 0, points.x_errors * slopes, 0.0) ** 2


class Poisson(Cost):
    """Baker and Cousins' likelihood ratio for counts."""

    is_likelihood = True

    def terms(self, parameters: array[float]) -> Array:
        counts = self.points.values
        means = np.maximum(self.predictions(parameters), 0)
        return means - counts + np.where(counts > 0, counts * (_log(counts) - _log(means)), 0.0)


class SquaredWeights(Cost):
    """The likelihood with each weight squared, whose curvature corrects a weighted fit's errors."""

    is_likelihood = True

    def terms(self, parameters: array[float]) -> Array:
        sums = self.points.values
        means = np.maximum(self.predictions(parameters), 0)
        logarithms = np.where(sums != 0, sums * _log(means / sums), 0.0)
        return self.mean_weights() * (means - sums - logarithms)


class Binomial(Cost):
    """The likelihood ratio for the passed and failed counts of an efficiency."""

    is_likelihood = True

    def terms(self, parameters: array[float]) -> Array:
        passed = self.points.values
        totals = self.points.totals
        efficiencies = self.predictions(parameters)
        return _log_ratio_terms(passed, efficiencies * totals) + _log_ratio_terms(
            totals - passed, (1 - efficiencies) * totals
        )


def cost_for(function: TF1, points: Points, options: Options) -> Cost:
    """Chooses the cost from the kind of points and the fit's options."""
    kind: type[Cost] = ChiSquare
    if points.totals is not None:
        kind = Binomial
    elif options.is_likelihood:
        kind = Poisson
    elif options.is_pearson:
        kind = Pearson
    elif points.x_errors is not None or points.upper_errors is not None:
        kind = EffectiveVariance
    return kind(function, points, options)


def _log(xs: Array) -> Array:
    return np.where(xs <= _TINY, xs / _TINY + math.log(_TINY) - 1, np.log(xs))


def _log_ratio_terms(counts: Array, means: Array) -> Array:
    """Returns `counts * log(counts / means)`, or a huge cost for an impossible outcome."""
    possible = np.where(means > 0, counts * np.log(counts / means), 1e30)
    return np.where(counts != 0, possible, 0.0)
