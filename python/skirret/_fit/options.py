"""The option of a fit, such as `"RLS"`, and the settings that all fits share."""

from __future__ import annotations

from dataclasses import dataclass

from skirret._classes.attributes import text
from skirret._classes.options import parse_options
from skirret._common.errors import Error, require_integer
from skirret._common.public import Named

# "multithread", "serial" and "g" only say how ROOT computes the cost. ROOT ignores "same"'s "a".
_OF_ALL = ("multithread", "serial", "ex0", *"rsqvn0+emga")
# The option words for each kind of object. A word must come before any prefix of itself.
OF_HISTOGRAMS = ("width", "ww", "w", "l", "p", "i", "b", "c", "f", *_OF_ALL)
OF_GRAPHS = ("w", "b", "c", "f", *_OF_ALL)
OF_EFFICIENCIES = ("i", *_OF_ALL)


class Options:
    """A fit's option string, parsed into flags."""

    def __init__(self, option: str, allowed: tuple[str, ...]) -> None:
        words = parse_options(option, "Fit", *allowed)
        if {"l", "p"} <= words:
            raise Error("a fit takes either L for a likelihood or P for Pearson's chi-square")
        has_w = bool(words & {"w", "ww"})
        self.is_likelihood = "l" in words
        self.is_pearson = "p" in words
        # With L or P, a W says that the bins are sums of weights. Alone, it ignores the errors.
        self.is_weighted = has_w and (self.is_likelihood or self.is_pearson)
        self.ignores_errors = not self.is_weighted and (has_w or self.is_pearson)
        self.keeps_empty_bins = bool(words & {"l", "p", "ww"})
        self.ignores_x_errors = "ex0" in words
        self.integrates = "i" in words
        self.multiplies_by_width = "width" in words
        self.takes_functions_range = "r" in words
        self.keeps_start = "b" in words
        self.finds_minos_errors = "e" in words
        self.improves = "m" in words
        self.needs_minuit = bool(words & {"f", "b", "l", "e", "m", "i"})
        self.is_verbose = "v" in words
        self.is_quiet = "q" in words and not self.is_verbose
        self.gives_result = "s" in words
        self.stores = "n" not in words
        self.draws = self.stores and "0" not in words
        self.keeps_earlier = "+" in words


@dataclass
class Settings:
    """The minimiser's global settings, with ROOT's defaults."""

    minimiser: str = "Minuit2"
    algorithm: str = "Migrad"
    tolerance: float = 0.01
    strategy: int = 1
    # The limit on calls of the cost. 0 derives it from the number of parameters.
    most_calls: int = 0
    most_iterations: int = 0
    error_definition: float = 1.0
    # The relative precision of the cost. If negative, Minuit assumes that of a double.
    precision: float = -1.0
    print_level: int = 0


settings = Settings()


class MinimizerOptions(Named):
    """`ROOT.Math.MinimizerOptions`: the settings of all later fits."""

    @staticmethod
    def SetDefaultMinimizer(type: str, algo: str | None = None) -> None:
        """Chooses the algorithm: `"Migrad"`, or `"Minimize"` to fall back on Simplex.

        Minuit2 is the only minimiser, and is also used if `type` is `"Minuit"`.
        """
        algorithm = text(algo or "Migrad")
        is_minuit = text(type) in ("Minuit", "Minuit2", "TMinuit")
        if not is_minuit or algorithm.lower() not in ("migrad", "minimize", "combined"):
            raise Error(
                f"fits use Minuit2 with Migrad or Minimize, and not {type} with {algorithm}"
            )
        settings.minimiser = type
        settings.algorithm = algorithm

    @staticmethod
    def SetDefaultTolerance(tol: float) -> None:
        """Sets the tolerance on the estimated distance to the minimum, at first 0.01."""
        settings.tolerance = _positive(tol, "a tolerance")

    @staticmethod
    def SetDefaultStrategy(strat: int) -> None:
        """Sets Minuit's strategy, from 0 for the fewest calls to 2 for the most care."""
        if strat not in (0, 1, 2):
            raise Error(f"a strategy is 0, 1 or 2, not {strat!r}")
        settings.strategy = int(strat)

    @staticmethod
    def SetDefaultMaxFunctionCalls(maxcall: int) -> None:
        """Limits the calls of the cost. 0 derives the limit from the number of parameters."""
        settings.most_calls = max(require_integer(maxcall, "a number of calls"), 0)

    @staticmethod
    def SetDefaultMaxIterations(maxiter: int) -> None:
        """Records a limit on iterations. As in ROOT, Minuit heeds only the limit on calls."""
        settings.most_iterations = require_integer(maxiter, "a number of iterations")

    @staticmethod
    def SetDefaultErrorDef(up: float) -> None:
        """Sets the rise of the cost that defines an error. The default, 1, is one sigma."""
        settings.error_definition = _positive(up, "the rise that defines an error")

    @staticmethod
    def SetDefaultPrecision(prec: float) -> None:
        """Sets the cost's relative precision. A negative one stands for that of a double."""
        settings.precision = float(prec)

    @staticmethod
    def SetDefaultPrintLevel(level: int) -> None:
        """Sets the verbosity. Above 0, a fit without Q prints as one with V does."""
        settings.print_level = require_integer(level, "a level")

    @staticmethod
    def DefaultMinimizerType() -> str:
        """Returns the minimiser's name as it was last set."""
        return settings.minimiser

    @staticmethod
    def DefaultMinimizerAlgo() -> str:
        """Returns the algorithm's name as it was last set."""
        return settings.algorithm

    @staticmethod
    def DefaultTolerance() -> float:
        """Returns the tolerance on the estimated distance to the minimum."""
        return settings.tolerance

    @staticmethod
    def DefaultStrategy() -> int:
        """Returns Minuit's strategy: 0, 1 or 2."""
        return settings.strategy

    @staticmethod
    def DefaultMaxFunctionCalls() -> int:
        """Returns the limit on calls of the cost, or 0 if that is automatic."""
        return settings.most_calls

    @staticmethod
    def DefaultMaxIterations() -> int:
        """Returns the recorded limit on iterations, which has no effect."""
        return settings.most_iterations

    @staticmethod
    def DefaultErrorDef() -> float:
        """Returns the rise of the cost that defines an error."""
        return settings.error_definition

    @staticmethod
    def DefaultPrecision() -> float:
        """Returns the cost's relative precision, which is negative if unset."""
        return settings.precision

    @staticmethod
    def DefaultPrintLevel() -> int:
        """Returns the verbosity of fits, at first 0."""
        return settings.print_level


def _positive(value: float, what: str) -> float:
    if not value > 0:
        raise Error(f"{what} must be above zero, unlike {value}")
    return float(value)
