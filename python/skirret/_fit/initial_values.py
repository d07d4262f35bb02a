"""Estimates the initial parameters for the fit of a predefined shape, as ROOT does."""

from __future__ import annotations

import math

import numpy as np

from skirret._fit import shapes
from skirret._fit.function import TF1
from skirret._fit.numerics import Array
from skirret._fit.points import Points

# The root of two pi, to as many digits as ROOT takes. More would change Minuit's path.
_BELL_AREA = 2.506628


def guess(function: TF1, points: Points) -> None:
    """Sets a Gaussian's, Landau's or exponential's parameters, and limits any widths.

    Any other function is left unchanged.
    """
    number = function.GetNumber()
    if number == shapes.EXPONENTIAL:
        _guess_slope(function, points.positions[0], points.values)
    elif points.values.sum() <= 0:
        return
    elif number in (shapes.GAUSSIAN, shapes.LANDAU):
        function.SetParameter(0, _guess_peak(function, 1, points.positions[0], points.values) / 2)
    elif number in (shapes.GAUSSIAN_2D, shapes.BIGAUSSIAN, shapes.LANDAU_2D):
        along_x = _guess_peak(function, 1, points.positions[0], points.values)
        along_y = _guess_peak(function, 3, points.positions[1], points.values)
        function.SetParameter(0, along_x * along_y / 2)


def _guess_peak(function: TF1, idx: int, xs: Array, values: Array) -> float:
    """Sets the parameter `idx` to the mean, and the next to the width.

    Returns the sum of two estimates of the height: the highest value, and that of such a Gaussian.
    """
    total = values.sum()
    spacing = np.diff(xs).min(initial=xs[-1] - xs[0] if xs[-1] > xs[0] else 1.0)
    mean = (values * xs).sum() / total
    variance = (values * xs * xs).sum() / total - mean * mean
    width = math.sqrt(variance) if variance > 0 else spacing * len(xs) / 4
    function.SetParameter(idx, mean)
    function.SetParameter(idx + 1, width)
    function.SetParLimits(idx + 1, 0, 10 * width)
    return float(values.max() + (spacing * total / (_BELL_AREA * width) if width else 0))


def _guess_slope(function: TF1, xs: Array, values: Array) -> None:
    """Sets the exponential through the outermost points, using only those that are positive."""
    first = xs.argmin()
    last = xs.argmax()
    heights = [float(values[idx]) for idx in (first, last) if values[idx] > 0] or [1.0]
    width = xs[last] - xs[first]
    slope = math.log(heights[-1] / heights[0]) / width if width else 0.0
    function.SetParameters(math.log(heights[0]) - slope * xs[first], slope)
