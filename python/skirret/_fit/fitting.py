"""Runs a fit: selects the points, minimises the cost, stores the function and prints a summary."""

from __future__ import annotations

import copy
from typing import Any, cast

import numpy as np

from skirret._classes.efficiency import TEfficiency
from skirret._classes.graph import TGraph
from skirret._classes.messages import warn_as_root
from skirret._common.errors import ArgumentTypeError, Error
from skirret._fit import initial_values, minimiser, points, registry, shapes
from skirret._fit.bodies import Saved
from skirret._fit.costs import ChiSquare, Cost, cost_for
from skirret._fit.fitter import TVirtualFitter
from skirret._fit.function import TF1
from skirret._fit.minimiser import Minimum
from skirret._fit.options import OF_EFFICIENCIES, OF_GRAPHS, OF_HISTOGRAMS, Options, settings
from skirret._fit.points import Points, Ranges
from skirret._fit.result import TFitResult, TFitResultPtr
from skirret._histogram import TH1

Fitted = TH1 | TGraph | TEfficiency


def fit(
    owner: Fitted, model: Any, option: str, goption: str = "", low: float = 0.0, high: float = 0.0
) -> TFitResultPtr:
    """Implements `Fit` for histograms, graphs and efficiencies. `model` is a `TF1` or its name."""
    function = function_for(model)
    options = Options(option, _words_for(owner))
    ranges = ranges_for(function, options, low, high)
    if (result := fitted(owner, function, options, ranges)) is None:
        warn_as_root("Fit", f"Fit data is empty: {owner} has no points to fit {function} to")
        return TFitResultPtr()
    if not result.IsValid():
        cause = minimiser.CAUSES.get(result.Status(), "it has found no minimum")
        warn_as_root("Fit", f"Abnormal termination of the fit of {function} to {owner}: {cause}")
    if options.stores:
        _store(owner, function, options, ranges)
    if options.draws and isinstance(owner, TH1) and owner.GetDimension() < 3:
        owner._show_fit(goption)
    report(result, options)
    return TFitResultPtr(result.Status(), result if options.gives_result else None)


def function_for(model: Any) -> TF1:
    """Returns the `TF1` that `Fit`'s first argument names, and checks that it can be fitted."""
    if isinstance(model, str):
        model = TF1(model, model) if "++" in model else registry.require(model)
    if not issubclass(type(model), TF1):
        raise ArgumentTypeError(f"Fit takes a TF1 or the name of one, not {model!r}")
    if isinstance(model._body, Saved):
        raise Error(f"{model} has only the values that it was saved with, and cannot be fitted")
    if not model.GetNpar():
        raise Error(f"{model} has no parameters to fit")
    return cast(TF1, model)


def ranges_for(function: TF1, options: Options, low: float = 0.0, high: float = 0.0) -> Ranges:
    """Returns each axis's fit range. `low` and `high` override the function's range in x."""
    ranges: Ranges = [None] * 3
    if options.takes_functions_range:
        ranges[: function.GetNdim()] = [
            limits if limits[0] < limits[1] else None for limits in function._ranges
        ]
    return [(low, high), *ranges[1:]] if low < high else ranges


def fitted(owner: Fitted, function: TF1, options: Options, ranges: Ranges) -> TFitResult | None:
    """Fits, writes the outcome into the function, and returns it. None if there are no points."""
    data = _points_of(owner, function, options, ranges)
    data = data.where(function._body.accepts([*data.positions], function._parameters))
    if not len(data):
        return None
    cost = cost_for(function, data, options)
    minimum = _minimum_of(cost)
    chi2 = 2 * minimum.cost if cost.is_likelihood else minimum.cost
    ndf = max(len(data) - len(minimum.free_idxs), 0)
    # Where the points have no errors, those of the parameters are scaled to chi2 / ndf = 1.
    lacks_errors = data.errors is None or function.GetNdim() < _dimensions_of(owner)
    if lacks_errors and not cost.is_likelihood and ndf and chi2 > 0:
        minimum.covariance *= chi2 / ndf
        for parameter in minimum.parameters:
            parameter.error *= (chi2 / ndf) ** 0.5
    function.SetParameters([parameter.value for parameter in minimum.parameters])
    function.SetParErrors([parameter.error for parameter in minimum.parameters])
    function._members |= {"fChisquare": chi2, "fNDF": ndf, "fNpfits": len(data)}
    function._covariance = minimum.covariance
    result = TFitResult._of(minimum, chi2, ndf)
    result._function = copy.copy(function)
    result._positions = data.positions
    TVirtualFitter._latest = result
    result.SetName(f"TFitResult-{owner.GetName()}-{function.GetName()}")
    result.SetTitle(f"TFitResult-{owner.GetTitle()}")
    return result


def report(result: TFitResult, options: Options) -> None:
    """Prints the fit's summary, as verbosely as the options ask."""
    if options.is_quiet:
        return
    if options.is_verbose or settings.print_level > 0:
        result._print_matrices()
    result.Print()


def _words_for(owner: Fitted) -> tuple[str, ...]:
    if isinstance(owner, TH1):
        return OF_HISTOGRAMS
    return OF_GRAPHS if isinstance(owner, TGraph) else OF_EFFICIENCIES


def _dimensions_of(owner: Fitted) -> int:
    return 1 if isinstance(owner, TGraph) else owner.GetDimension()


def _points_of(owner: Fitted, function: TF1, options: Options, ranges: Ranges) -> Points:
    """Returns the points to fit. A histogram may have one axis more than the function."""
    num_spare_axes = _dimensions_of(owner) - function.GetNdim()
    is_plain = isinstance(owner, TH1) and not (options.keeps_empty_bins or options.integrates)
    if not 0 <= num_spare_axes <= is_plain:
        raise Error(
            f"{function} has {function.GetNdim()} variables, and cannot be fitted to {owner}"
        )
    if isinstance(owner, TEfficiency):
        if owner.UsesWeights():
            raise Error(f"{owner} has weights, which a binomial fit cannot take")
        return points.of_efficiency(owner, ranges, options)
    if isinstance(owner, TGraph):
        is_constant = function.GetNumber() == shapes.POLYNOMIAL
        return points.of_graph(
            owner, ranges, options, not (options.ignores_x_errors or is_constant)
        )
    if options.is_likelihood and options.is_weighted and not owner.GetSumw2N():
        warn_as_root("Fit", f"{owner} has no weights, so WL is a plain likelihood fit")
        options.is_weighted = False
    return points.of_histogram(owner, ranges, options, function.GetNdim())


def _minimum_of(cost: Cost) -> Minimum:
    """Minimises the cost: by linear least squares where that applies, and else by Minuit."""
    function = cost.function
    options = cost.options
    is_polynomial = function.GetNumber() == shapes.POLYNOMIAL + function.GetNpar() - 1
    is_solvable = type(cost) is ChiSquare and not options.needs_minuit
    is_linear = is_solvable and (function.IsLinear() or is_polynomial)
    if not (is_linear or options.keeps_start or cost.points.totals is not None):
        initial_values.guess(function, cost.points)
    parameters = minimiser.parameters_of(function)
    if all(parameter.is_fixed for parameter in parameters):
        minimum = Minimum("Minuit2", parameters, cost(np.array(function._parameters)), np.empty(0))
        minimum.take_covariance(np.zeros((len(parameters), len(parameters))))
        return minimum
    if is_linear and any(parameter.limits for parameter in parameters):
        warn_as_root("Fit", f"a linear fit ignores the limits of {function}; give the option B")
    return (minimiser.by_least_squares if is_linear else minimiser.by_minuit)(cost, parameters)


def _store(owner: Fitted, function: TF1, options: Options, ranges: Ranges) -> None:
    """Puts a copy of the function, with the range of the fit, in the owner's list."""
    functions = owner.GetListOfFunctions()
    for earlier in () if options.keeps_earlier else functions:
        if earlier.InheritsFrom("TF1") and earlier is not function:
            functions.Remove(earlier)
    stored = function
    if options.keeps_earlier or function not in functions:
        functions.Add(stored := copy.deepcopy(function))
        stored._histogram = None
    if not isinstance(owner, TEfficiency):
        axes = (owner if isinstance(owner, TH1) else owner.GetHistogram())._axes
        shown = [(x.GetBinLowEdge(x.GetFirst()), x.GetBinUpEdge(x.GetLast())) for x in axes]
        lows, highs = zip(
            *(ranges[idx] or shown[idx] for idx in range(stored.GetNdim())), strict=True
        )
        stored.SetRange(*lows, *highs)
    stored.SetBit(TF1.kNotGlobal)
    if not options.draws:
        stored.SetBit(TF1.kNotDraw)
