"""Patches the methods of real ROOT's that would otherwise reveal that there are two ROOTs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from skirret._classes.base import TObject
from skirret._common.errors import Error
from skirret._histogram import defaults
from skirret._pyroot import copies, exports, replicas
from skirret._pyroot.loading import real_root

_Method = Callable[..., Any]

_is_adapted = False


def adapt() -> None:
    """Patches each class when PyROOT first loads it."""
    global _is_adapted
    real = real_root()
    _is_adapted = True
    # Load these first: PyROOT runs the hook while it iterates over its loaded classes.
    sampled = (real.TH1, real.TF1)

    def adapt_class(klass: Any, name: str) -> None:
        def replace(method: str, replacement: Callable[[_Method], _Method]) -> None:
            if method in vars(klass):
                setattr(klass, method, replacement(getattr(klass, method)))

        if name == "RooDataHist":
            replace("__init__", _taking_dicts_of_ours)
        elif name.startswith("Roo"):
            replace("fillHistogram", _returning_its_argument)
        elif issubclass(klass, sampled):
            for method in ("GetRandom", "GetRandom2", "GetRandom3"):
                replace(method, _sampling(method))
            replace("FillRandom", lambda _: _fill_random)

    real.pythonization("", is_prefix=True)(adapt_class)
    share_defaults()


def share_defaults() -> None:
    """Copies our defaults for new histograms to real ROOT, once `adapt` has run."""
    if not _is_adapted:
        return
    histograms = real_root().TH1
    histograms.SetDefaultSumw2(defaults.keeps_squares)
    histograms.AddDirectory(defaults.joins_directory)
    histograms.StatOverflows(defaults.counts_flows)


def _taking_dicts_of_ours(plain: _Method) -> _Method:
    """Wraps a method whose dicts PyROOT checks before cppyy can convert our objects in them."""

    def converted(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: exports.counterpart_if_ours(item) for key, item in value.items()}

    def method(*arguments: Any, **keywords: Any) -> Any:
        return plain(*map(converted, arguments), **{k: converted(v) for k, v in keywords.items()})

    return method


def _returning_its_argument(plain: _Method) -> _Method:
    """Wraps `fillHistogram` to return the script's own histogram, and not its counterpart."""

    def method(source: Any, hist: Any, *arguments: Any, **keywords: Any) -> Any:
        filled = plain(source, hist, *arguments, **keywords)
        return hist if filled and isinstance(hist, TObject) else filled

    return method


def _sampling(name: str) -> Callable[[_Method], _Method]:
    """Replaces a sampling method with ours, since the script's `gRandom` is ours."""

    def method(source: Any, *arguments: Any) -> Any:
        if source.InheritsFrom("TF1") and not source.GetFormula():
            raise Error(f"{name} of this function of ROOT's own would not follow gRandom")
        return getattr(replicas.replica_of(source), name)(*arguments)

    return lambda _: method


def _fill_random(histogram: Any, *arguments: Any) -> None:
    drawn = copies.from_root(histogram)
    drawn.Reset()
    drawn.FillRandom(*arguments)
    histogram.Add(copies.to_root(drawn))
