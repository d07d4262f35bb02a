"""Minimises a cost and finds the errors, by iminuit with ROOT's settings or by least squares."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skirret._common.errors import require_package
from skirret._fit.costs import Cost, SquaredWeights
from skirret._fit.function import TF1
from skirret._fit.numerics import Array
from skirret._fit.options import settings

# ROOT's status codes of a fit. `NO_MINOS_ERRORS` is added to the others if Minos fails.
FORCED_POSITIVE, NO_HESSIAN, NOT_CONVERGED, TOO_MANY_CALLS, NOT_POSITIVE, FAILED = range(1, 7)
NO_MINOS_ERRORS = 10
CAUSES = {
    FORCED_POSITIVE: "the data do not determine all the parameters",
    NO_HESSIAN: "the second derivatives could not be computed",
    NOT_CONVERGED: "it has not converged",
    TOO_MANY_CALLS: "it has reached the limit of calls",
    NOT_POSITIVE: "the covariance matrix is not positive definite",
}


@dataclass
class Parameter:
    """One parameter of a fit: first its starting state, and then its result."""

    name: str
    value: float
    is_fixed: bool
    limits: tuple[float, float] | None = None
    # Holds the initial step size until the minimum is found.
    error: float = 0.0
    minos_errors: tuple[float, float] | None = None


@dataclass
class Minimum:
    """The outcome of a minimisation."""

    minimiser: str
    parameters: list[Parameter]
    cost: float
    covariance: Array = field(repr=False)
    status: int = 0
    is_valid: bool = True
    # ROOT's grade of the covariance: 0 for none, 1 rough, 2 forced to be positive, 3 accurate.
    covariance_status: int = 3
    # The estimated distance to the true minimum.
    edm: float = 0.0
    num_calls: int = 1

    @property
    def free_idxs(self) -> list[int]:
        return [idx for idx, parameter in enumerate(self.parameters) if not parameter.is_fixed]

    def take_covariance(self, covariance: Array) -> None:
        """Sets the covariance matrix, and the parameters' errors from its diagonal."""
        self.covariance = covariance
        for parameter, variance in zip(self.parameters, covariance.diagonal(), strict=True):
            parameter.error = math.sqrt(max(variance, 0))


def parameters_of(function: TF1) -> list[Parameter]:
    """Returns the function's parameters, with starting values and step sizes for a fit."""
    return [_parameter_of(function, idx) for idx in range(function.GetNpar())]


def _parameter_of(function: TF1, idx: int) -> Parameter:
    value = function._parameters[idx]
    low = function._lower_limits[idx]
    high = function._upper_limits[idx]
    parameter = Parameter(function._names[idx], value, function._is_fixed(idx))
    step = 0.3 * abs(value) or 0.3
    if low < high:
        parameter.limits = (low, high)
    if low < high and math.isfinite(high - low):
        parameter.value = value = value if low <= value <= high else (low + high) / 2
        step = 0.1 * (high - low)
        step = next((gap / 2 for gap in (high - value, value - low) if 0 < gap < 2 * step), step)
    parameter.error = function._errors[idx] if function._errors[idx] > 0 else step
    return parameter


def by_least_squares(cost: Cost, parameters: list[Parameter]) -> Minimum:
    """Solves for a function that is linear in its parameters. As in ROOT, it ignores limits."""
    for parameter in parameters:
        parameter.limits = None
    count = len(parameters)
    minimum = Minimum("Linear", parameters, 0.0, np.zeros((count, count)))
    free = minimum.free_idxs
    values = np.array([parameter.value if parameter.is_fixed else 0.0 for parameter in parameters])
    design = np.transpose([cost.predictions(array("d", unit)) for unit in np.eye(count)[free]])
    design = design / cost.errors[:, None]
    targets = (cost.points.values - cost.predictions(array("d", values))) / cost.errors
    # Normalised columns keep the powers of a large x from costing each other precision.
    norms = np.linalg.norm(design, axis=0)
    is_sound = np.isfinite(norms).all() and norms.all() and np.isfinite(targets).all()
    if is_sound and np.linalg.matrix_rank(design / norms) == len(free):
        solver = np.linalg.pinv(design / norms) / norms[:, None]
        values[free] = solver @ targets
        minimum.covariance[np.ix_(free, free)] = solver @ solver.T
        for parameter, value in zip(parameters, values.tolist(), strict=True):
            parameter.value = value
    else:
        minimum.status = FORCED_POSITIVE
        minimum.is_valid = False
        minimum.covariance_status = 0
    minimum.cost = cost(np.array([parameter.value for parameter in parameters]))
    minimum.take_covariance(minimum.covariance)
    return minimum


def by_minuit(cost: Cost, parameters: list[Parameter]) -> Minimum:
    """Runs Migrad, and then Hesse, Minos or the correction for weights as the options ask."""
    options = cost.options
    count = len(parameters)
    minuit = _minuit_for(cost, parameters)
    most_calls = settings.most_calls or 1000 + 100 * count + 5 * count**2
    for _ in range(1 + options.improves):
        minuit.migrad(most_calls, iterate=1 if settings.algorithm.lower() == "migrad" else 2)
    corrects_errors = cost.is_likelihood and options.is_weighted
    if minuit.valid and (options.finds_minos_errors or options.improves or corrects_errors):
        minuit.hesse()
    minimum = _minimum_of(minuit, parameters)
    if minimum.is_valid and corrects_errors:
        _correct_for_weights(minimum, cost)
    elif minimum.is_valid and options.finds_minos_errors:
        _add_minos_errors(minimum, minuit)
    return minimum


def _minuit_for(cost: Cost, parameters: list[Parameter]) -> Any:
    iminuit = require_package("iminuit", "a fit")
    minuit = iminuit.Minuit(cost, np.array([parameter.value for parameter in parameters]))
    is_halved = cost.is_likelihood and settings.error_definition == 1
    minuit.errordef = 0.5 if is_halved else settings.error_definition
    minuit.tol = settings.tolerance
    minuit.strategy = settings.strategy
    minuit.precision = settings.precision if settings.precision > 0 else None
    for idx, parameter in enumerate(parameters):
        minuit.limits[idx] = parameter.limits
        minuit.errors[idx] = parameter.error if parameter.error > 0 else 0.3
        minuit.fixed[idx] = parameter.is_fixed
    return minuit


def _minimum_of(minuit: Any, parameters: list[Parameter]) -> Minimum:
    for parameter, value, error in zip(parameters, minuit.values, minuit.errors, strict=True):
        parameter.value = value
        parameter.error = 0.0 if parameter.is_fixed else error
    state = minuit.fmin
    has_covariance = minuit.covariance is not None
    # The most serious failure comes first, and decides the status.
    failures = {
        TOO_MANY_CALLS: state.has_reached_call_limit,
        NOT_CONVERGED: state.is_above_max_edm,
        NO_HESSIAN: state.hesse_failed,
        FORCED_POSITIVE: state.has_made_posdef_covar,
        NOT_POSITIVE: not state.has_posdef_covar,
        FAILED: not (state.is_valid and math.isfinite(state.fval)),
    }
    grades = {3: state.has_accurate_covar, 2: state.has_made_posdef_covar, 1: has_covariance}
    return Minimum(
        "Minuit2",
        parameters,
        state.fval,
        np.array(minuit.covariance) if has_covariance else np.zeros((len(parameters),) * 2),
        status=next((status for status, applies in failures.items() if applies), 0),
        is_valid=not failures[FAILED],
        covariance_status=next((grade for grade, applies in grades.items() if applies), 0),
        edm=state.edm,
        num_calls=state.nfcn,
    )


def _correct_for_weights(minimum: Minimum, cost: Cost) -> None:
    """Makes the covariance C H C, where H is the curvature of the cost with squared weights."""
    squared = SquaredWeights(cost.function, cost.points, cost.options)
    minuit = _minuit_for(squared, minimum.parameters).hesse()
    if minuit.covariance is None:
        minimum.status = NO_HESSIAN
        minimum.is_valid = False
        return
    free = np.ix_(minimum.free_idxs, minimum.free_idxs)
    covariance = minimum.covariance.copy()
    uncorrected = minimum.covariance[free]
    covariance[free] = uncorrected @ np.linalg.solve(np.array(minuit.covariance)[free], uncorrected)
    minimum.take_covariance(covariance)


def _add_minos_errors(minimum: Minimum, minuit: Any) -> None:
    intervals = [*minuit.minos().merrors.values()]
    for interval in intervals:
        if interval.is_valid:
            minimum.parameters[interval.number].minos_errors = (interval.lower, interval.upper)
    minimum.status += NO_MINOS_ERRORS * any(not interval.is_valid for interval in intervals)
