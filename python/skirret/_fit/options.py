"""The option of a fit, such as `"RLS"`, and the settings that all fits share."""

from __future__ import annotations

from dataclasses import dataclass

from skirret._classes.attributes import text
from skirret._classes.options import words_in
from skirret._common.errors import Error, require_integer
from skirret._common.public import Named

# The first two and G say how ROOT computes the cost. It passes over the A of "same".
_OF_ALL = ("multithread", "serial", "ex0", *"rsqvn0+emga")
# The words that each kind of object takes. One that starts with another comes before that.
OF_HISTOGRAMS = ("width", "ww", "w", "l", "p", "i", "b", "c", "f", *_OF_ALL)
OF_GRAPHS = ("w", "b", "c", "f", *_OF_ALL)
OF_EFFICIENCIES = ("i", *_OF_ALL)


class Options:
    def __init__(self, option: str, known: tuple[str, ...]) -> None:
        words = words_in(option, "Fit", *known)
        if {"l", "p"} <= words:
            raise Error("a fit takes either L for a likelihood or P for Pearson's chi-square")
        has_w = bool(words & {"w", "ww"})
        self.is_likelihood = "l" in words
        self.is_pearson = "p" in words
        # With L or P, a W says that the bins are sums of weights. Alone, it has errors ignored.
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
    """ROOT's defaults for its minimiser."""

    minimiser: str = "Minuit2"
    algorithm: str = "Migrad"
    tolerance: float = 0.01
    strategy: int = 1
    # With 0, it depends on the number of parameters.
    most_calls: int = 0
    most_iterations: int = 0
    error_definition: float = 1.0
    # Of the cost. If it is negative, Minuit takes that of a double.
    precision: float = -1.0
    print_level: int = 0


settings = Settings()


class MinimizerOptions(Named):
    """`ROOT.Math.MinimizerOptions`: the settings of all later fits."""

    @staticmethod
    def SetDefaultMinimizer(type: str, algo: str | None = None) -> None:
        """Minuit2 also stands in for Minuit. `"Minimize"` tries Simplex if Migrad fails."""
        algorithm = text(algo or "Migrad")
        is_minuit = text(type) in ("Minuit", "Minuit2", "TMinuit")
        if not is_minuit or algorithm.lower() not in ("migrad", "minimize", "combined"):
            raise Error(
                f"fits use Minuit2 with Migrad or Minimize, and not {type} with {algorithm}"
            )
        settings.minimiser, settings.algorithm = type, algorithm

    @staticmethod
    def SetDefaultTolerance(tol: float) -> None:
        settings.tolerance = _positive(tol, "a tolerance")

    @staticmethod
    def SetDefaultStrategy(strat: int) -> None:
        if strat not in (0, 1, 2):
            raise Error(f"a strategy is 0, 1 or 2, not {strat!r}")
        settings.strategy = int(strat)

    @staticmethod
    def SetDefaultMaxFunctionCalls(maxcall: int) -> None:
        settings.most_calls = max(require_integer(maxcall, "a number of calls"), 0)

    @staticmethod
    def SetDefaultMaxIterations(maxiter: int) -> None:
        """As in ROOT, Minuit is limited only by the number of calls."""
        settings.most_iterations = require_integer(maxiter, "a number of iterations")

    @staticmethod
    def SetDefaultErrorDef(up: float) -> None:
        settings.error_definition = _positive(up, "the rise that defines an error")

    @staticmethod
    def SetDefaultPrecision(prec: float) -> None:
        settings.precision = float(prec)

    @staticmethod
    def SetDefaultPrintLevel(level: int) -> None:
        """Above 0, a fit without Q prints as one with V does."""
        settings.print_level = require_integer(level, "a level")

    DefaultMinimizerType = staticmethod(lambda: settings.minimiser)
    DefaultMinimizerAlgo = staticmethod(lambda: settings.algorithm)
    DefaultTolerance = staticmethod(lambda: settings.tolerance)
    DefaultStrategy = staticmethod(lambda: settings.strategy)
    DefaultMaxFunctionCalls = staticmethod(lambda: settings.most_calls)
    DefaultMaxIterations = staticmethod(lambda: settings.most_iterations)
    DefaultErrorDef = staticmethod(lambda: settings.error_definition)
    DefaultPrecision = staticmethod(lambda: settings.precision)
    DefaultPrintLevel = staticmethod(lambda: settings.print_level)


def _positive(value: float, what: str) -> float:
    if not value > 0:
        raise Error(f"{what} must be above zero, unlike {value}")
    return float(value)
