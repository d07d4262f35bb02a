"""The histogram that a `Draw` fills: one that is there already, or a new one by ROOT's rules."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from skirret import _core, _histogram, _pyroot
from skirret._classes import directory
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker
from skirret._classes.graph import TGraph
from skirret._classes.messages import warn_as_root
from skirret._common.errors import Error
from skirret._graphics import options, pad

_TEMPORARY = "htemp"
_DESTINATION = re.compile(r"\s*(\+?)\s*([^()]*?)\s*(?:\(([^()]*)\)\s*)?")
# The numbers of bins of new histograms, by their classes. As in ROOT's `gEnv`, a number that a
# script has once given in brackets stays for the later ones.
_bins = {
    "TH1F": [100],
    "TH2F": [40, 40],
    "TH3F": [20] * 3,
    "TProfile": [100],
    "TProfile2D": [100] * 2,
}
_CLASSES = {1: ["TH1F"], 2: ["TH2F", "TProfile"], 3: ["TH3F", "TProfile2D"]}


class Target:
    """The histogram of one `Draw`, as its `>>` and its option describe it."""

    def __init__(
        self,
        tree: Any,
        destination: str | None,
        formulas: list[str],
        are_integers: list[bool],
        title: str,
        option: str,
    ) -> None:
        """Parses `destination`, which follows `>>`. As in `Draw`, the last formula is x."""
        self._tree = tree
        self._title = title
        self._is_temporary = destination is None
        self._formulas = formulas[::-1]
        self._are_integers = are_integers[::-1]
        self._option = option = option.lower()
        if refused := re.search(
            "entrylist|candle|gl5d" if "goff" in option else "entrylist|para|candle|gl5d", option
        ):
            raise Error(f'Draw has no option "{refused[0]}"')
        if len(formulas) > 3 and ("goff" not in option or destination is not None):
            raise Error('no histogram takes over three formulas; with "goff", GetVal has them')
        parsed = _DESTINATION.fullmatch(_TEMPORARY if destination is None else destination)
        if parsed is None or not parsed[2]:
            raise Error(f'">>{destination}" is not of the form ">>h", ">>+h" or ">>h(100, 0, 1)"')
        self._name = parsed[2]
        self._binning = self._parsed_binning(parsed[3])
        self._existing = self._earlier(
            is_added_to=bool(parsed[1]), is_replaced=parsed[3] is not None
        )
        if self._existing is None and not self._is_temporary and _pyroot.has_histogram(self._name):
            raise Error(f'"{self._name}" is a histogram of ROOT\'s own; make it with ROOT.TH1D')
        self._painting = None if "goff" in option else re.sub("prof[sig]?|norm", "", option)
        if self._painting is not None:
            kind = "TH1" if len(formulas) == 1 + self._is_profile else "TH2"
            options.parse(self._painting, "TH3" if len(formulas) == 3 + self._is_profile else kind)
        if "same" in option and self._is_temporary:
            self._take_bins_of_pad()
        if len(formulas) == 3 and "col" in option and not self._is_profile:
            raise Error('with the option "col", ROOT fills no histogram from three formulas')

    def histogram_for(self, columns: list[Any]) -> Any:
        """Returns the histogram to fill. Automatic axes cover `columns`, one for each formula."""
        if self._existing is not None or len(columns) > 3:
            return self._existing
        class_name = _CLASSES[len(columns)][-1 if self._is_profile else 0]
        counts = _bins[class_name]
        requested = zip(counts, self._binning, strict=False)
        axes = [(int(bins) or usual, low, high) for usual, (bins, low, high) in requested]
        is_automatic = any(low >= high for _, low, high in axes)
        if is_automatic:
            axes = list(map(_covering_axis, counts, columns[::-1], self._are_integers))
        errors = re.findall("prof([sig])", self._option)[:1] if self._is_profile else []
        limits = (number for axis in axes for number in axis)
        histogram = getattr(_histogram, class_name)(self._name, self._title, *limits, *errors)
        if is_automatic:
            histogram.SetCanExtend(histogram.kAllAxes)
        self._set_up(histogram)
        return histogram

    def fill(self, histogram: Any, columns: list[Any]) -> None:
        """Fills the histogram from a column for each formula, and a last one of weights."""
        *values, weights = columns
        if histogram is not None and len(weights) and not self._is_scatter_plot:
            histogram._fill_columns(values[::-1], None if (weights == 1).all() else weights)

    def finish(self, histogram: Any, columns: list[Any]) -> None:
        """Normalises and draws, if the option says so. `columns` has a scatter plot's points."""
        if histogram is None:
            return
        histogram.SetCanExtend(histogram.kNoAxis)
        if "norm" in self._option and (total := histogram.GetSumOfWeights()):
            histogram.Scale(1 / total)
        if self._painting is None:
            return
        if self._is_scatter_plot and len(self._formulas) == 2:
            histogram.Draw("same axis" if "same" in self._painting else "axis")
            points = TGraph(len(columns[0]), columns[1], columns[0])
            points._take_style_of(histogram)
            points.Draw("".join(re.findall("[p*l]", self._painting)) or "p")
        else:
            histogram.Draw(self._painting)

    def _take_bins_of_pad(self) -> None:
        current = pad.current()
        if current is not None and (frame := current._scene().frame):
            ranges = zip(self._binning, (frame.x, frame.y), frame.histogram._axes, strict=False)
            for binning, limits, axis in ranges:
                binning[:] = axis.GetLast() - axis.GetFirst() + 1, *limits

    @property
    def _is_profile(self) -> bool:
        if self._existing is not None:
            return bool(self._existing.ClassName().startswith("TProfile"))
        return "prof" in self._option and len(self._formulas) > 1

    @property
    def _is_scatter_plot(self) -> bool:
        """Whether ROOT would paint points, and leave its temporary histogram empty."""
        if not self._is_temporary or self._is_profile or len(self._formulas) == 1:
            return False
        has_markers = len(self._formulas) == 2 and re.search("[p*l]", self._option)
        has_bins = re.search("surf|lego|cont|col|hist|scat|box", self._option)
        return self._option.strip() in ("", "same") or bool(has_markers and not has_bins)

    def _parsed_binning(self, text: str | None) -> list[list[float]]:
        """Returns each axis's number of bins and its limits, with zeros for what is left out."""
        count = 3 * len(self._formulas)
        try:
            numbers = [float(word.strip() or 0) for word in (text or "").split(",")]
        except ValueError:
            raise Error(f'the bins in "({text})" must be plain numbers') from None
        if len(numbers) > count or not all(0 <= bins < 2**31 for bins in numbers[::3]):
            raise Error(f'"({text})" is not a number of bins and two limits for each axis')
        numbers += [0] * (count - len(numbers))
        for class_name in _CLASSES.get(len(self._formulas), []):
            pairs = zip(numbers[::3], _bins[class_name], strict=False)
            _bins[class_name] = [int(bins) or usual for bins, usual in pairs]
        return [numbers[start : start + 3] for start in range(0, count, 3)]

    def _earlier(self, is_added_to: bool, is_replaced: bool) -> Any:
        """Returns the existing histogram of this name if it is to be filled, or else removes it."""
        if self._is_temporary:
            for folder in (directory.current(), directory.memory):
                folder.Remove(folder.FindObject(_TEMPORARY))
            return None
        if (existing := directory.current().Get(self._name)) is None:
            return None
        if not existing.InheritsFrom("TH1"):
            raise Error(f'"{self._name}" is a {existing.ClassName()}, and no histogram')
        is_profile = existing.ClassName().startswith("TProfile")
        wants_profile = "prof" in self._option and len(self._formulas) > 1
        fits = (
            existing.GetDimension() + is_profile == len(self._formulas)
            and is_profile >= wants_profile
        )
        if not is_added_to:
            existing.Reset()
        if fits and not is_replaced:
            return existing
        if not is_replaced:
            warn_as_root(
                "TSelectorDraw::Begin",
                "Deleting old histogram with different dimensions",
            )
        existing.SetDirectory(None)
        return None

    def _set_up(self, histogram: Any) -> None:
        """Gives a new histogram its directory, the tree's style, and the titles of its axes."""
        for style in (TAttLine, TAttFill, TAttMarker):
            for member in style._defaults:
                getattr(histogram, f"Set{member[1:]}")(self._tree._member(member))
        # In ROOT the canvas owns a drawn `htemp`: no file writes it, but `gROOT` finds it.
        is_painted = self._is_temporary and "goff" not in self._option
        histogram.SetDirectory(directory.memory if is_painted else directory.current())
        if self._is_temporary and not self._is_profile:
            axes = histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()
            for axis, formula in zip(axes, self._formulas, strict=False):
                axis.SetTitle(formula)
        if len(self._formulas) == 1 and "e" in self._option.replace("same", ""):
            histogram.Sumw2()


def _covering_axis(bins: int, values: Any, is_integer: bool) -> tuple[int, float, float]:
    if not len(finite := values[np.isfinite(values)]):
        return bins, 0, 0
    axis = _core.covering_axis(bins, finite.min(), finite.max(), is_integer)
    return axis.bins, axis.low, axis.high
