"""The efficiency of a bin and its interval, which `TEfficiency` and `TGraphAsymmErrors` share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from skirret import _core

# ROOT's `EStatOption`. The core knows its methods by the same numbers.
CLOPPER_PEARSON, NORMAL, WILSON, AGRESTI_COULL, FELDMAN_COUSINS = range(5)
JEFFREYS, UNIFORM, BAYESIAN, MID_P = range(5, 9)
# The core's numbers for the two intervals of a beta distribution.
_CENTRAL = 5
_SHORTEST = 6

ONE_SIGMA = 0.682689492137


class Counts(NamedTuple):
    """The sums of the weights in a bin, and of their squares."""

    passed: float
    total: float
    passed_squares: float
    total_squares: float


class Estimate(NamedTuple):
    """An efficiency, and the limits of its interval."""

    value: float
    low: float
    high: float


@dataclass
class Estimator:
    """The settings by which a bin's counts become an efficiency and an interval."""

    method: int = CLOPPER_PEARSON
    level: float = ONE_SIGMA
    # The parameters of the beta distribution that a Bayesian method starts from.
    prior: tuple[float, float] = (1.0, 1.0)
    takes_mode: bool = False
    is_shortest: bool = False
    is_weighted: bool = False

    @property
    def is_bayesian(self) -> bool:
        return self.method in (JEFFREYS, UNIFORM, BAYESIAN)

    def value(self, counts: Counts) -> float:
        if not self.is_bayesian:
            return counts.passed / counts.total if counts.total else 0.0
        if self.is_weighted and counts.total_squares <= 0:
            return counts.passed / counts.total if counts.total else math.nan
        a, b = self._posterior(counts)
        if not self.takes_mode:
            return a / (a + b)
        return (a - 1) / (a + b - 2) if a > 1 and b > 1 else 0.5 if a == b else float(a > b)

    def estimate(self, counts: Counts) -> Estimate:
        value = self.value(counts)
        if self.is_weighted and (counts.total_squares if self.is_bayesian else counts.total) <= 0:
            return Estimate(value, value, value)
        if self.is_bayesian:
            a, b = self._posterior(counts)
            ends = (
                bayesian_limit(a, b, self.level, upper, self.is_shortest) for upper in (False, True)
            )
            return Estimate(value, *ends)
        if self.is_weighted:
            # With weights, ROOT has only the normal approximation.
            variance = counts.passed_squares * (1 - 2 * value) + counts.total_squares * value**2
            spread = math.sqrt(max(variance, 0)) / counts.total
            half_width = spread * _core.normal_quantile((1 + self.level) / 2)
            return Estimate(value, max(value - half_width, 0.0), min(value + half_width, 1.0))
        ends = (
            _core.efficiency_limit(self.method, counts.total, counts.passed, self.level, upper)
            for upper in (False, True)
        )
        return Estimate(value, *ends)

    def _posterior(self, counts: Counts) -> tuple[float, float]:
        """Returns the posterior's alpha and beta. Weighted events count as effective entries."""
        scale = counts.total / counts.total_squares if self.is_weighted else 1.0
        alpha, beta = self.prior
        return counts.passed * scale + alpha, (counts.total - counts.passed) * scale + beta


def bayesian_limit(a: float, b: float, level: float, is_upper: bool, is_shortest: bool) -> float:
    """Returns one limit of the central or the shortest interval of the distribution Beta(a, b)."""
    return _core.efficiency_limit(_SHORTEST if is_shortest else _CENTRAL, a + b, a, level, is_upper)
