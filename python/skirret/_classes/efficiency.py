"""`TEfficiency`: in each bin, the share of the events that pass, and its interval."""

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
from skirret._classes.options import words_in
from skirret._classes.with_functions import WithFunctions
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram import TH1, TH1D, TH2D, TH2F, TH3D, defaults
from skirret._histogram.binning import binning_of, parse_axes

_IS_BAYESIAN, _TAKES_MODE, _IS_SHORTEST, _HAS_BIN_PRIORS, _IS_WEIGHTED = (
    1 << bit for bit in range(14, 19)
)


def _limit_by(method: int) -> Any:
    def limit(total: float, passed: float, level: float, bUpper: bool) -> float:
        return _core.efficiency_limit(method, total, passed, level, bool(bUpper))

    return staticmethod(limit)


class TEfficiency(Owned, WithFunctions, TAttLine, TAttFill, TAttMarker):
    """`TEfficiency(passed, total)` copies two histograms. It also takes their arguments."""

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
            self._total, self._passed = (
                _empty(binning or (10, 0, 10)),
                _empty(binning or (10, 0, 10)),
            )
            self.SetNameTitle(first, second)
            if binning and defaults.joins_directory:
                self._join_current()
        else:
            passed, total = (require_object(each, TH1, "TEfficiency") for each in (first, second))
            _require_consistent(passed, total)
            self._passed, self._total = passed._detached(), total._detached()
            self.SetName(f"{total.GetName()}_clone")
            self.SetBit(_IS_WEIGHTED, _has_weights(passed) or _has_weights(total))
            self._reset_norms()

    @staticmethod
    def CheckConsistency(passed: Any, total: Any, option: str = "") -> bool:
        """Whether the two have the same bins, and no more have passed than there are in all."""
        try:
            _require_consistent(
                *(require_object(each, TH1, "TEfficiency") for each in (passed, total))
            )
        except ArgumentTypeError:
            raise
        except Error:
            return False
        return True

    ClopperPearson = _limit_by(intervals.CLOPPER_PEARSON)
    Normal = _limit_by(intervals.NORMAL)
    Wilson = _limit_by(intervals.WILSON)
    AgrestiCoull = _limit_by(intervals.AGRESTI_COULL)
    FeldmanCousins = _limit_by(intervals.FELDMAN_COUSINS)
    MidPInterval = _limit_by(intervals.MID_P)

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
        return intervals.bayesian_limit(
            passed + alpha, total - passed + beta, level, bool(bUpper), bShortest
        )

    def SetName(self, name: str) -> None:
        super().SetName(name)
        self._total.SetName(f"{name}_total")
        self._passed.SetName(f"{name}_passed")

    def SetTitle(self, title: str = "") -> None:
        """It may go on with those of the axes."""
        for histogram, role in ((self._total, "total"), (self._passed, "passed")):
            histogram.SetTitle(title)
            histogram._title += f" ({role})"
        self._title = split_title(title)[0]

    def GetDimension(self) -> int:
        return self._total.GetDimension()

    def GetPassedHistogram(self) -> TH1:
        return self._passed

    def GetTotalHistogram(self) -> TH1:
        return self._total

    def GetCopyPassedHisto(self) -> TH1:
        return self._passed._detached()

    def GetCopyTotalHisto(self) -> TH1:
        return self._total._detached()

    def SetPassedHistogram(self, rPassed: Any, opt: str) -> bool:
        """With `"f"`, it is taken even if it does not go with the other."""
        return self._replace("_passed", rPassed, opt)

    def SetTotalHistogram(self, rTotal: Any, opt: str) -> bool:
        return self._replace("_total", rTotal, opt)

    def SetPassedEvents(self, bin: int, events: float) -> bool:
        if events > self._total.GetBinContent(bin):
            raise Error(f"bin {bin} cannot have more events that passed than it has in all")
        self._passed.SetBinContent(bin, events)
        return True

    def SetTotalEvents(self, bin: int, events: float) -> bool:
        if events < self._passed.GetBinContent(bin):
            raise Error(f"bin {bin} cannot have fewer events in all than have passed")
        self._total.SetBinContent(bin, events)
        return True

    def GetGlobalBin(self, binx: int, biny: int = 0, binz: int = 0) -> int:
        return self._total.GetBin(binx, biny, binz)

    def FindFixBin(self, x: float, y: float = 0, z: float = 0) -> int:
        return self._total.FindFixBin(x, y, z)

    def Fill(self, bPassed: bool, *point: float) -> None:
        for histogram in [self._total, self._passed][: 1 + bool(bPassed)]:
            histogram.Fill(*(*point, 0, 0)[: self.GetDimension()])

    def FillWeighted(self, bPassed: bool, weight: float, *point: float) -> None:
        if not self.UsesWeights():
            self.SetUseWeightedEvents()
        for histogram in [self._total, self._passed][: 1 + bool(bPassed)]:
            histogram.Fill(*(*point, 0, 0)[: self.GetDimension()], weight)

    def GetEfficiency(self, bin: int) -> float:
        return self._estimator(bin).value(self._counts(bin))

    def GetEfficiencyErrorLow(self, bin: int) -> float:
        estimate = self._estimator(bin).estimate(self._counts(bin))
        return estimate.value - estimate.low

    def GetEfficiencyErrorUp(self, bin: int) -> float:
        estimate = self._estimator(bin).estimate(self._counts(bin))
        return estimate.high - estimate.value

    def GetConfidenceLevel(self) -> float:
        return float(self._member("fConfLevel"))

    def SetConfidenceLevel(self, level: float) -> None:
        if not 0 < level < 1:
            raise Error(f"a confidence level lies between 0 and 1, unlike {level}")
        self._members["fConfLevel"] = float(level)

    def GetStatisticOption(self) -> int:
        return int(self._member("fStatisticOption"))

    def SetStatisticOption(self, option: int) -> None:
        if option not in range(9):
            raise Error(f"there is no way number {option} to get an interval")
        self._members["fStatisticOption"] = int(option)
        self.SetBit(_IS_BAYESIAN, Estimator(option).is_bayesian)
        if option in (self.kBJeffrey, self.kBUniform):
            self.SetBetaAlpha(0.5 if option == self.kBJeffrey else 1)
            self.SetBetaBeta(self.GetBetaAlpha())
            self.ResetBit(_HAS_BIN_PRIORS)

    def GetBetaAlpha(self, bin: int = -1) -> float:
        return self._prior(bin)[0]

    def GetBetaBeta(self, bin: int = -1) -> float:
        return self._prior(bin)[1]

    def SetBetaAlpha(self, alpha: float) -> None:
        self._members["fBeta_alpha"] = _positive(alpha, "the prior's alpha")

    def SetBetaBeta(self, beta: float) -> None:
        self._members["fBeta_beta"] = _positive(beta, "the prior's beta")

    def SetBetaBinParameters(self, bin: int, alpha: float, beta: float) -> None:
        priors = array("d", self._member("fBeta_bin_params"))
        priors = priors or array("d", self._prior(-1) * self._total.GetNcells())
        if not 0 <= 2 * bin < len(priors):
            raise Error(f"the efficiency has no bin {bin}")
        priors[2 * bin], priors[2 * bin + 1] = alpha, beta
        self._members["fBeta_bin_params"] = priors.tobytes()
        self.SetBit(_HAS_BIN_PRIORS)

    def GetWeight(self) -> float:
        return float(self._member("fWeight"))

    def SetWeight(self, weight: float) -> None:
        self._members["fWeight"] = _positive(weight, "the weight")

    UsesBayesianStat = switch(_IS_BAYESIAN)[0]
    UsesPosteriorMode = switch(_TAKES_MODE)[0]
    UsesWeights = switch(_IS_WEIGHTED)[0]
    UsesShortestInterval, SetShortestInterval = switch(_IS_SHORTEST)

    def SetPosteriorMode(self, on: bool = True) -> None:
        self.SetBit(_TAKES_MODE, on)
        self.SetShortestInterval(on)

    def SetPosteriorAverage(self, on: bool = True) -> None:
        self.SetBit(_TAKES_MODE, not on)

    def SetCentralInterval(self, on: bool = True) -> None:
        self.SetShortestInterval(not on)

    def SetUseWeightedEvents(self, on: bool = True) -> None:
        self.SetBit(_IS_WEIGHTED, on)
        for histogram in (self._total, self._passed):
            histogram.Sumw2(on)

    def Add(self, rEff: Any) -> None:
        self.Merge([rEff])

    def Merge(self, others: Iterable[Any]) -> int:
        histograms = self._total, self._passed
        merge_into(self, others)
        # A script may hold the two.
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
        """A point for each bin that has events, or with `"e0"` for each bin."""
        axis, graph = self._total._only_axis("CreateGraph"), TGraphAsymmErrors()
        has_all = bool(words_in(opt, "CreateGraph", "e0"))
        for bin in range(1, axis.bins + 1):
            if has_all or self._total.GetBinContent(bin):
                graph._add_bin(axis, bin, self._estimator(bin).estimate(self._counts(bin)))
        graph.SetName("eff_graph")
        graph._title = self._title
        self._lend_style(graph)
        return graph

    def CreateHistogram(self, opt: str = "") -> TH2F:
        """The efficiencies of one with two axes."""
        words_in(opt, "CreateHistogram")
        if self.GetDimension() != 2:
            raise Error("CreateHistogram is for an efficiency with two axes")
        histogram: Any = self._total._detached(TH2F)
        histogram.Reset()
        histogram.Sumw2(False)
        histogram._name, histogram._title = "eff_histo", self._title
        for cell in range(histogram.GetNcells()):
            histogram.SetBinContent(cell, self.GetEfficiency(cell))
        histogram.SetStats(False)
        self._lend_style(histogram)
        return histogram  # type: ignore[no-any-return]

    def GetPaintedGraph(self) -> Any:
        """The graph or histogram that stands for it in a pad, from when that is laid out."""
        return self._painted

    GetPaintedHistogram = GetPaintedGraph

    def _refreshed(self, option: str = "") -> Any:
        """The painted object with today's numbers. Its axes stay as the script has set them."""
        fresh: Any = (
            self.CreateGraph(option) if self.GetDimension() == 1 else self.CreateHistogram()
        )
        if self._painted is None:
            self._painted = fresh
        elif self.GetDimension() == 1:
            self._painted._room, self._painted._count = fresh._room, fresh._count
            self._painted._take_style_of(self)
        else:
            fresh._bins.extremes = self._painted._bins.extremes
            self._painted._bins.assign(fresh._bins)
        return self._painted

    def _lend_style(self, other: Any) -> None:
        for name in (*TAttLine._defaults, *TAttFill._defaults, *TAttMarker._defaults):
            other._members[name] = self._member(name)
        for get in ("GetXaxis", "GetYaxis"):
            getattr(other, get)().SetTitle(getattr(self._total, get)().GetTitle())

    def _counts(self, bin: int) -> Counts:
        both = (self._passed, self._total)
        contents = (each.GetBinContent(bin) for each in both)
        return Counts(*contents, *(each.GetBinErrorSqUnchecked(bin) for each in both))

    def _prior(self, bin: int) -> tuple[float, float]:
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

    def _replace(self, attribute: str, given: Any, option: str) -> bool:
        histogram = require_object(given, TH1, "TEfficiency")._detached()
        both = {"_passed": self._passed, "_total": self._total} | {attribute: histogram}
        if not words_in(option, "setting a histogram", "f"):
            _require_consistent(*both.values())
        setattr(self, attribute, histogram)
        self._reset_norms()
        self.SetBit(_IS_WEIGHTED, any(map(_has_weights, both.values())))
        return True

    def _reset_norms(self) -> None:
        for histogram in (self._total, self._passed):
            histogram.SetNormFactor(0)
            histogram.ResetBit(TH1.kIsAverage)

    def _stored(self) -> Members:
        both = {
            "fPassedHistogram": self._passed._stored(),
            "fTotalHistogram": self._total._stored(),
        }
        return super()._stored() | both

    def _restore(self, members: Members) -> None:
        both = [members.pop(name, None) for name in ("fPassedHistogram", "fTotalHistogram")]
        if not all(each and "bins" in each for each in both):
            raise Error(
                f'the TEfficiency "{members.get("fName")}" has no histograms that we can read'
            )
        self._passed, self._total = map(restored, both)
        super()._restore(members)


def _empty(binning: tuple[Any, ...]) -> TH1:
    has_edges = (hasattr(each, "__len__") for each in binning)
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
    weights, squares, *_ = histogram._bins.statistics()
    tolerance = 1e-5 if histogram._letter == "F" else 1e-12
    return bool(histogram.GetSumw2N()) and abs(weights - squares) > tolerance * max(
        abs(weights), squares
    )


def _require_consistent(passed: TH1, total: TH1) -> None:
    passed._alike(total, "TEfficiency")
    pairs = zip(passed._list("contents"), total._list("contents"), strict=True)
    if (
        cell := next((idx for idx, (some, all) in enumerate(pairs) if some > all), None)
    ) is not None:
        raise Error(
            f"bin {cell} of {passed} has more than that of {total}, so they give no efficiency"
        )


def _positive(number: float, what: str) -> float:
    if not number > 0:
        raise Error(f"{what} must be above zero, unlike {number}")
    return float(number)
