"""`TEfficiency`: the fraction of events that pass in each bin, with its confidence interval."""

from __future__ import annotations

import copy
from array import array
from collections.abc import Iterable
from typing import Any, ClassVar

from skirret import _core
from skirret._classes import intervals
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker, switch
from skirret._classes.base import (
    Members,
    merge_into,
    require_object,
    restored,
    split_title,
    unwrapped,
)
from skirret._classes.directory import Owned
from skirret._classes.graph_errors import TGraphAsymmErrors
from skirret._classes.intervals import Counts, Estimator
from skirret._classes.options import parse_options
from skirret._classes.with_functions import WithFunctions
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram import TH1, TH1D, TH2D, TH2F, TH3D, defaults
from skirret._histogram.binning import binning_of, parse_axes

_IS_BAYESIAN, _TAKES_MODE, _IS_SHORTEST, _HAS_BIN_PRIORS, _IS_WEIGHTED = (
    1 << bit for bit in range(14, 19)
)


def _limit_by(method: int, interval: str) -> Any:
    """Makes the static method that computes one limit of a frequentist interval."""

    def limit(total: float, passed: float, level: float, bUpper: bool) -> float:
        return _core.efficiency_limit(method, total, passed, level, bool(bUpper))

    limit.__doc__ = f"Returns the upper or lower limit of the {interval} interval at this `level`."
    return staticmethod(limit)


class TEfficiency(Owned, WithFunctions, TAttLine, TAttFill, TAttMarker):
    """The fraction of events that pass in each bin, with its confidence interval.

    `TEfficiency(name, title, bins, low, high)` takes one to three axes as a histogram does.
    `TEfficiency(passed, total)` copies two histograms.

    >>> trigger = ROOT.TEfficiency("trigger", "", 2, 0, 100)
    >>> for has_fired in (True, True, True, False):
    ...     trigger.Fill(has_fired, 30.0)
    >>> trigger.GetEfficiency(1), round(trigger.GetEfficiencyErrorUp(1), 3)
    (0.75, 0.208)
    """

    kFCP, kFNormal, kFWilson, kFAC, kFFC, kBJeffrey, kBUniform, kBBayesian, kMidP = range(9)

    _defaults: ClassVar[Members] = {
        "fFillColor": 19,
        "fBeta_alpha": 1.0,
        "fBeta_beta": 1.0,
        "fBeta_bin_params": b"",
        "fConfLevel": intervals.ONE_SIGMA,
        "fStatisticOption": kFCP,
        "fWeight": 1.0,
    }

    _style_settings = TGraphAsymmErrors._style_settings
    _painted: Any = None

    def __init__(self, first: Any = "", second: Any = "", *binning: Any) -> None:
        if isinstance(first := unwrapped(first), TEfficiency):
            vars(self).update(vars(copy.deepcopy(first)))
            self.SetName(f"{first.GetName()}_copy")
            self.SetTitle(f"[copy] {first.GetTitle()}")
        elif isinstance(first, str):
            self._total = _empty(binning or (10, 0, 10))
            self._passed = _empty(binning or (10, 0, 10))
            self.SetNameTitle(first, second)
            if binning and defaults.joins_directory:
                self._join_current()
        else:
            passed, total = (
                require_object(source, TH1, "TEfficiency") for source in (first, second)
            )
            _require_consistent(passed, total)
            self._passed = passed._detached()
            self._total = total._detached()
            self.SetName(f"{total.GetName()}_clone")
            self.SetBit(_IS_WEIGHTED, _has_weights(passed) or _has_weights(total))
            self._reset_norms()

    @staticmethod
    def CheckConsistency(passed: Any, total: Any, option: str = "") -> bool:
        """Returns whether the histograms have the same bins, and `passed` never exceeds `total`."""
        try:
            _require_consistent(
                *(require_object(histogram, TH1, "TEfficiency") for histogram in (passed, total))
            )
        except ArgumentTypeError:
            raise
        except Error:
            return False
        return True

    ClopperPearson = _limit_by(intervals.CLOPPER_PEARSON, "Clopper-Pearson")
    Normal = _limit_by(intervals.NORMAL, "normal-approximation")
    Wilson = _limit_by(intervals.WILSON, "Wilson")
    AgrestiCoull = _limit_by(intervals.AGRESTI_COULL, "Agresti-Coull")
    FeldmanCousins = _limit_by(intervals.FELDMAN_COUSINS, "Feldman-Cousins")
    MidPInterval = _limit_by(intervals.MID_P, "mid-P")

    @staticmethod
    def Bayesian(
        total: float,
        passed: float,
        level: float,
        alpha: float,
        beta: float,
        bUpper: bool,
        bShortest: bool = False,
    ) -> float:
        """Returns the upper or lower limit of the Bayesian interval for a beta prior."""
        return intervals.bayesian_limit(
            passed + alpha, total - passed + beta, level, bool(bUpper), bShortest
        )

    def SetName(self, name: str) -> None:
        """Sets the name. The two histograms become `NAME_total` and `NAME_passed`."""
        super().SetName(name)
        self._total.SetName(f"{name}_total")
        self._passed.SetName(f"{name}_passed")

    def SetTitle(self, title: str = "") -> None:
        """Sets the title. Those of the axes may follow, as in `"Trigger;pt;efficiency"`."""
        for histogram, role in ((self._total, "total"), (self._passed, "passed")):
            histogram.SetTitle(title)
            histogram._title += f" ({role})"
        self._title = split_title(title)[0]

    def GetDimension(self) -> int:
        """Returns the number of axes."""
        return self._total.GetDimension()

    def GetPassedHistogram(self) -> TH1:
        """Returns the histogram of the events that passed: the object itself, not a copy."""
        return self._passed

    def GetTotalHistogram(self) -> TH1:
        """Returns the histogram of all events: the object itself, not a copy."""
        return self._total

    def GetCopyPassedHisto(self) -> TH1:
        """Returns a copy of the histogram of the events that passed, in no directory."""
        return self._passed._detached()

    def GetCopyTotalHisto(self) -> TH1:
        """Returns a copy of the histogram of all events, in no directory."""
        return self._total._detached()

    def SetPassedHistogram(self, rPassed: Any, opt: str) -> bool:
        """Replaces the passed events by a histogram's. `"f"` skips the consistency check."""
        return self._replace("_passed", rPassed, opt)

    def SetTotalHistogram(self, rTotal: Any, opt: str) -> bool:
        """Replaces the total events by a histogram's. `"f"` skips the consistency check."""
        return self._replace("_total", rTotal, opt)

    def SetPassedEvents(self, bin: int, events: float) -> bool:
        """Sets how many events passed in a bin. More than its total is an error."""
        if events > self._total.GetBinContent(bin):
            raise Error(f"bin {bin} cannot have more events that passed than it has in all")
        self._passed.SetBinContent(bin, events)
        return True

    def SetTotalEvents(self, bin: int, events: float) -> bool:
        """Sets the total of a bin. Fewer events than have passed is an error."""
        if events < self._passed.GetBinContent(bin):
            raise Error(f"bin {bin} cannot have fewer events in all than have passed")
        self._total.SetBinContent(bin, events)
        return True

    def GetGlobalBin(self, binx: int, biny: int = 0, binz: int = 0) -> int:
        """Returns the global number of the bin that has these numbers on the axes."""
        return self._total.GetBin(binx, biny, binz)

    def FindFixBin(self, x: float, y: float = 0, z: float = 0) -> int:
        """Returns the global number of the bin that holds a point."""
        return self._total.FindFixBin(x, y, z)

    def Fill(self, bPassed: bool, *point: float) -> None:
        """Counts an event at a point, and also as passed if `bPassed` is true.

        >>> trigger = ROOT.TEfficiency("trigger", "", 2, 0, 100)
        >>> trigger.Fill(False, 70.0)
        >>> trigger.GetPassedHistogram().GetEntries(), trigger.GetTotalHistogram().GetEntries()
        (0.0, 1.0)
        """
        for histogram in [self._total, self._passed][: 1 + bool(bPassed)]:
            histogram.Fill(*(*point, 0, 0)[: self.GetDimension()])

    def FillWeighted(self, bPassed: bool, weight: float, *point: float) -> None:
        """Counts an event with a weight, and switches to weighted intervals."""
        if not self.UsesWeights():
            self.SetUseWeightedEvents()
        for histogram in [self._total, self._passed][: 1 + bool(bPassed)]:
            histogram.Fill(*(*point, 0, 0)[: self.GetDimension()], weight)

    def GetEfficiency(self, bin: int) -> float:
        """Returns a global bin's efficiency. A Bayesian one is the posterior's mean or mode."""
        return self._estimator(bin).value(self._counts(bin))

    def GetEfficiencyErrorLow(self, bin: int) -> float:
        """Returns the distance from a bin's efficiency down to the lower limit of its interval."""
        estimate = self._estimator(bin).estimate(self._counts(bin))
        return estimate.value - estimate.low

    def GetEfficiencyErrorUp(self, bin: int) -> float:
        """Returns the distance from a bin's efficiency up to the upper limit of its interval."""
        estimate = self._estimator(bin).estimate(self._counts(bin))
        return estimate.high - estimate.value

    def GetConfidenceLevel(self) -> float:
        """Returns the level of the intervals, by default 0.683."""
        return float(self._member("fConfLevel"))

    def SetConfidenceLevel(self, level: float) -> None:
        """Sets the level of the intervals, between 0 and 1."""
        if not 0 < level < 1:
            raise Error(f"a confidence level lies between 0 and 1, unlike {level}")
        self._members["fConfLevel"] = float(level)

    def GetStatisticOption(self) -> int:
        """Returns the method of the intervals, by default `kFCP` (Clopper-Pearson)."""
        return int(self._member("fStatisticOption"))

    def SetStatisticOption(self, option: int) -> None:
        """Chooses the method of the intervals. `kBJeffrey` and `kBUniform` also set the prior."""
        if option not in range(9):
            raise Error(f"there is no way number {option} to get an interval")
        self._members["fStatisticOption"] = int(option)
        self.SetBit(_IS_BAYESIAN, Estimator(option).is_bayesian)
        if option in (self.kBJeffrey, self.kBUniform):
            self.SetBetaAlpha(0.5 if option == self.kBJeffrey else 1)
            self.SetBetaBeta(self.GetBetaAlpha())
            self.ResetBit(_HAS_BIN_PRIORS)

    def GetBetaAlpha(self, bin: int = -1) -> float:
        """Returns the alpha of a bin's beta prior, or by default of the common prior."""
        return self._prior(bin)[0]

    def GetBetaBeta(self, bin: int = -1) -> float:
        """Returns the beta of a bin's beta prior, or by default of the common prior."""
        return self._prior(bin)[1]

    def SetBetaAlpha(self, alpha: float) -> None:
        """Sets the alpha of the common prior. It must be positive."""
        self._members["fBeta_alpha"] = _positive(alpha, "the prior's alpha")

    def SetBetaBeta(self, beta: float) -> None:
        """Sets the beta of the common prior. It must be positive."""
        self._members["fBeta_beta"] = _positive(beta, "the prior's beta")

    def SetBetaBinParameters(self, bin: int, alpha: float, beta: float) -> None:
        """Gives one global bin a beta prior of its own."""
        priors = array("d", self._member("fBeta_bin_params"))
        priors = priors or array("d", self._prior(-1) * self._total.GetNcells())
        if not 0 <= 2 * bin < len(priors):
            raise Error(f"the efficiency has no bin {bin}")
        priors[2 * bin] = alpha
        priors[2 * bin + 1] = beta
        self._members["fBeta_bin_params"] = priors.tobytes()
        self.SetBit(_HAS_BIN_PRIORS)

    def GetWeight(self) -> float:
        """Returns the weight of the whole sample, by default 1."""
        return float(self._member("fWeight"))

    def SetWeight(self, weight: float) -> None:
        """Sets the weight of the whole sample. It must be positive."""
        self._members["fWeight"] = _positive(weight, "the weight")

    UsesBayesianStat = switch(_IS_BAYESIAN, "the intervals are Bayesian")[0]
    UsesPosteriorMode = switch(_TAKES_MODE, "the efficiency is the posterior's mode")[0]
    UsesWeights = switch(_IS_WEIGHTED, "the events have weights")[0]
    UsesShortestInterval, SetShortestInterval = switch(
        _IS_SHORTEST, "a Bayesian interval is the shortest one, and not the central one"
    )

    def SetPosteriorMode(self, on: bool = True) -> None:
        """Takes the posterior's mode as the efficiency, together with the shortest interval."""
        self.SetBit(_TAKES_MODE, on)
        self.SetShortestInterval(on)

    def SetPosteriorAverage(self, on: bool = True) -> None:
        """Takes the posterior's mean as the efficiency, which is the default."""
        self.SetBit(_TAKES_MODE, not on)

    def SetCentralInterval(self, on: bool = True) -> None:
        """Gives a Bayesian interval equal tails, which is the default."""
        self.SetShortestInterval(not on)

    def SetUseWeightedEvents(self, on: bool = True) -> None:
        """Sets whether the events have weights, and so whether their squares are summed."""
        self.SetBit(_IS_WEIGHTED, on)
        for histogram in (self._total, self._passed):
            histogram.Sumw2(on)

    def Add(self, rEff: Any) -> None:
        """Adds the events of another efficiency with the same bins."""
        self.Merge([rEff])

    def Merge(self, others: Iterable[Any]) -> int:
        """Adds the events of several efficiencies, as merging files does. Returns 0."""
        histograms = self._total, self._passed
        merge_into(self, others)
        # A script may hold the two histograms, so they are updated in place.
        for held, merged in zip(histograms, (self._total, self._passed), strict=True):
            held._restore(merged._stored())
        self._total, self._passed = histograms
        return 0

    def __iadd__(self, other: Any) -> TEfficiency:
        self.Add(other)
        return self

    def __add__(self, other: Any) -> TEfficiency:
        return TEfficiency(self).__iadd__(other)

    def Fit(self, f1: Any, option: str = "") -> Any:
        """Fits a `TF1` by the binomial likelihood, and keeps a copy in its list of functions."""
        from skirret._fit.fitting import fit

        return fit(self, f1, option)

    def CreateGraph(self, opt: str = "") -> TGraphAsymmErrors:
        """Returns a graph with a point for each bin that has events, or with `"e0"` for every bin.

        >>> trigger = ROOT.TEfficiency("trigger", "", 2, 0, 100)
        >>> trigger.Fill(True, 70.0)
        >>> graph = trigger.CreateGraph()
        >>> graph.GetN(), graph.GetPointX(0), graph.GetPointY(0)
        (1, 75.0, 1.0)
        """
        axis = self._total._only_axis("CreateGraph")
        graph = TGraphAsymmErrors()
        has_all = bool(parse_options(opt, "CreateGraph", "e0"))
        for bin in range(1, axis.bins + 1):
            if has_all or self._total.GetBinContent(bin):
                graph._add_bin(axis, bin, self._estimator(bin).estimate(self._counts(bin)))
        graph.SetName("eff_graph")
        graph._title = self._title
        self._copy_style_to(graph)
        return graph

    def CreateHistogram(self, opt: str = "") -> TH2F:
        """Returns the efficiencies as a `TH2F`. It needs two axes."""
        parse_options(opt, "CreateHistogram")
        if self.GetDimension() != 2:
            raise Error("CreateHistogram is for an efficiency with two axes")
        histogram: Any = self._total._detached(TH2F)
        histogram.Reset()
        histogram.Sumw2(False)
        histogram._name = "eff_histo"
        histogram._title = self._title
        for cell in range(histogram.GetNcells()):
            histogram.SetBinContent(cell, self.GetEfficiency(cell))
        histogram.SetStats(False)
        self._copy_style_to(histogram)
        return histogram  # type: ignore[no-any-return]

    def GetPaintedGraph(self) -> Any:
        """Returns the graph or histogram that is drawn for it. None until its pad is updated."""
        return self._painted

    GetPaintedHistogram = GetPaintedGraph

    def _refreshed(self, option: str = "") -> Any:
        """Returns the painted object with the current numbers. Its axes keep their settings."""
        fresh: Any = (
            self.CreateGraph(option) if self.GetDimension() == 1 else self.CreateHistogram()
        )
        if self._painted is None:
            self._painted = fresh
        elif self.GetDimension() == 1:
            self._painted._room = fresh._room
            self._painted._count = fresh._count
            self._painted._take_style_of(self)
        else:
            fresh._bins.extremes = self._painted._bins.extremes
            self._painted._bins.assign(fresh._bins)
        return self._painted

    def _copy_style_to(self, other: Any) -> None:
        for name in (*TAttLine._defaults, *TAttFill._defaults, *TAttMarker._defaults):
            other._members[name] = self._member(name)
        for get in ("GetXaxis", "GetYaxis"):
            getattr(other, get)().SetTitle(getattr(self._total, get)().GetTitle())

    def _counts(self, bin: int) -> Counts:
        histograms = (self._passed, self._total)
        contents = (histogram.GetBinContent(bin) for histogram in histograms)
        return Counts(
            *contents, *(histogram.GetBinErrorSqUnchecked(bin) for histogram in histograms)
        )

    def _prior(self, bin: int) -> tuple[float, float]:
        """Returns the alpha and beta of a bin's own prior, or else of the common one."""
        packed = self._member("fBeta_bin_params")[16 * bin : 16 * bin + 16] if bin >= 0 else b""
        alpha, beta = array("d", packed) or (
            self._member("fBeta_alpha"),
            self._member("fBeta_beta"),
        )
        return alpha, beta

    def _estimator(self, bin: int) -> Estimator:
        return Estimator(
            self.GetStatisticOption(),
            self.GetConfidenceLevel(),
            prior=self._prior(bin if self.TestBit(_HAS_BIN_PRIORS) else -1),
            takes_mode=self.TestBit(_TAKES_MODE),
            is_shortest=self.TestBit(_IS_SHORTEST),
            is_weighted=self.TestBit(_IS_WEIGHTED),
        )

    def _replace(self, attribute: str, replacement: Any, option: str) -> bool:
        histogram = require_object(replacement, TH1, "TEfficiency")._detached()
        histograms = {"_passed": self._passed, "_total": self._total} | {attribute: histogram}
        if not parse_options(option, "setting a histogram", "f"):
            _require_consistent(*histograms.values())
        setattr(self, attribute, histogram)
        self._reset_norms()
        self.SetBit(_IS_WEIGHTED, any(map(_has_weights, histograms.values())))
        return True

    def _reset_norms(self) -> None:
        for histogram in (self._total, self._passed):
            histogram.SetNormFactor(0)
            histogram.ResetBit(TH1.kIsAverage)

    def _stored(self) -> Members:
        histograms = {
            "fPassedHistogram": self._passed._stored(),
            "fTotalHistogram": self._total._stored(),
        }
        return super()._stored() | histograms

    def _restore(self, members: Members) -> None:
        histograms = [members.pop(name, None) for name in ("fPassedHistogram", "fTotalHistogram")]
        if not all(stored and "bins" in stored for stored in histograms):
            raise Error(
                f'the TEfficiency "{members.get("fName")}" has no histograms that we can read'
            )
        self._passed, self._total = map(restored, histograms)
        super()._restore(members)


def _empty(binning: tuple[Any, ...]) -> TH1:
    """Makes an empty histogram, with as many axes as the arguments describe."""
    has_edges = (hasattr(argument, "__len__") for argument in binning)
    count = (len(binning) + sum(has_edges)) // 3
    axes, rest = parse_axes(binning, min(max(count, 1), 3))
    if rest or any("low" not in axis for axis in axes):
        raise ArgumentTypeError("a TEfficiency takes one to three axes, whose limits increase")
    histogram: TH1 = [TH1D, TH2D, TH3D][len(axes) - 1]._of(
        _core.Histogram.empty([*map(binning_of, axes)])
    )
    histogram.Sumw2(defaults.keeps_squares)
    return histogram


def _has_weights(histogram: TH1) -> bool:
    statistics = histogram._bins.statistics()
    weights = statistics.weights
    squares = statistics.squared_weights
    tolerance = 1e-5 if histogram._letter == "F" else 1e-12
    return bool(histogram.GetSumw2N()) and abs(weights - squares) > tolerance * max(
        abs(weights), squares
    )


def _require_consistent(passed: TH1, total: TH1) -> None:
    passed._alike(total, "TEfficiency")
    pairs = zip(passed._list("contents"), total._list("contents"), strict=True)
    if (
        cell := next((idx for idx, (part, whole) in enumerate(pairs) if part > whole), None)
    ) is not None:
        raise Error(
            f"bin {cell} of {passed} has more than that of {total}, so they give no efficiency"
        )


def _positive(number: float, what: str) -> float:
    if not number > 0:
        raise Error(f"{what} must be above zero, unlike {number}")
    return float(number)
