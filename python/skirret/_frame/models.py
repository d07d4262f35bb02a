"""Histogram models: the name, title and axes with which a histogram is booked."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, ClassVar

from skirret import _core
from skirret._classes import current_style
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._common.public import Public
from skirret._frame.vector import Vector
from skirret._histogram import TH1, histogram_of
from skirret._histogram.binning import finite_limits, parse_axes
from skirret._histogram.profile import Profile, error_mode
from skirret._histogram.sparse import THnBase, THnD, THnSparseD

_USUAL_AXIS = (128, 0.0, 64.0)
_LETTERS = "XYZ"
_FIELDS_OF_ND = ("fName", "fTitle", "fDim", "fNbins", "fXmin", "fXmax", "fBinEdges", "fChunkSize")
# ROOT's names for the arguments, in their order.
_KEYWORDS = [
    *(key for x in "xyz" for key in (f"nbins{x}", f"{x}low", f"{x}up", f"{x}bins")),
    "option",
]


class Model(Public):
    """The base of the models of histograms and profiles.

    The arguments are a name, a title, and each axis as `bins, low, high` or `bins, edges`; or else
    a histogram to imitate. Unless `low < high`, an axis is fitted to the values. The title may
    include those of the axes, as in `"Dimuons;mass;events"`. A profile's model may end with the
    limits of the values that it accepts, and an option for its errors. The fields are ROOT's, such
    as `fNbinsX`.
    """

    _dimensions: ClassVar[int]
    _is_profile: ClassVar[bool] = False

    def __init__(self, name: Any = "", title: str = "", *arguments: Any, **keywords: Any) -> None:
        if isinstance(name, TH1):
            histogram = name
            name = histogram.GetName()
            title = histogram.GetTitle()
            arguments = self._arguments_of(histogram)
        arguments += tuple(keywords.pop(key) for key in _KEYWORDS if key in keywords)
        if keywords:
            raise ArgumentTypeError(f"a histogram's model has no argument {next(iter(keywords))}")
        fields = vars(self)
        fields["fName"] = require_text(name, "a histogram's name")
        fields["fTitle"] = require_text(title, "a histogram's title")
        axes, rest = parse_axes(arguments or _USUAL_AXIS * self._dimensions, self._dimensions)
        for letter, axis in zip(_LETTERS, axes, strict=False):
            low, high = (
                _USUAL_AXIS[1:]
                if "edges" in axis
                else (axis.get("low", 0.0), axis.get("high", 0.0))
            )
            fields |= {f"fNbins{letter}": axis["bins"], f"f{letter}Low": low, f"f{letter}Up": high}
            fields[f"fBin{letter}Edges"] = Vector(axis.get("edges", ()))
        if self._is_profile:
            fields["fOption"] = rest.pop() if rest and isinstance(rest[-1], str) else ""
            error_mode(fields["fOption"])
            letter = _LETTERS[self._dimensions]
            fields[f"f{letter}Low"], fields[f"f{letter}Up"] = finite_limits(rest[:2] or [0, 0])
            rest = rest[2:]
        if rest:
            raise ArgumentTypeError(f"a histogram's model has more than it needs: {rest!r}")

    def __setattr__(self, name: str, value: object) -> None:
        if name not in vars(self):
            raise self._lack_of(name)
        vars(self)[name] = value

    def GetHistogram(self) -> TH1:
        """Returns an empty histogram or profile with the model's axes."""
        from skirret._frame import RDataFrame

        columns = ["rdfentry_"] * (self._dimensions + self._is_profile)
        return RDataFrame(0)._histogram("", type(self), (self, *columns)).GetValue()  # type: ignore[no-any-return]

    GetProfile = GetHistogram

    def _axes(self) -> list[dict[str, Any]]:
        fields = vars(self)
        arguments = []
        for letter in _LETTERS[: self._dimensions]:
            edges = fields[f"fBin{letter}Edges"]
            limits = [edges] if len(edges) else [fields[f"f{letter}Low"], fields[f"f{letter}Up"]]
            arguments += [fields[f"fNbins{letter}"], *limits]
        return parse_axes(arguments, self._dimensions)[0]

    def _limits(self) -> list[float] | None:
        """Returns the limits of the values that a profile accepts, or None for a histogram."""
        if not self._is_profile:
            return None
        return finite_limits(
            [vars(self)[f"f{_LETTERS[self._dimensions]}{end}"] for end in ("Low", "Up")]
        )

    def _arguments_of(self, histogram: TH1) -> tuple[Any, ...]:
        """Returns a histogram's axes as arguments. As in ROOT, labels and titles are dropped."""
        axes = tuple(value for axis in histogram._axes for value in axis._arguments())
        if self._is_profile and isinstance(histogram, Profile):
            return (*axes, *histogram._bins.value_limits, histogram.GetErrorOption())
        return axes

    @classmethod
    def _of(cls, model: object) -> Model:
        """Makes a model from a tuple, a histogram or a model, which is copied as it may change."""
        if isinstance(model, cls):
            return copy.deepcopy(model)
        if isinstance(model, TH1):
            return cls(model)
        if isinstance(model, tuple | list) and len(model) >= 2 + 2 * cls._dimensions:
            parsed = cls.__new__(cls)
            # Without the defaults of a subclass, which would hide a missing limit.
            Model.__init__(parsed, *model)
            return parsed
        form = ", ".join(["name, title", *["bins, low, high"] * cls._dimensions])
        raise ArgumentTypeError(f"a histogram's model is ({form}), not {model!r}")

    def _filled(
        self, bins: _core.Histogram, keeps_squares: bool, style: current_style.Changes
    ) -> TH1:
        """Wraps the core's bins in a histogram, with the defaults that held at booking."""
        histogram = histogram_of(bins, require_text(vars(self)["fName"], "a histogram's name"))
        if style != current_style.changes:
            histogram._take_style(current_style.all_settings(style))
        if isinstance(histogram, Profile):
            histogram.SetErrorOption(vars(self)["fOption"])
        for axis, binning in zip(histogram._axes, self._axes(), strict=True):
            axis.SetCanExtend("low" not in binning)
        if keeps_squares:
            histogram.Sumw2()
        histogram.SetTitle(vars(self)["fTitle"])
        return histogram


class TH1DModel(Model):
    """The model for `Histo1D`: a name, a title, and `nbinsx, xlow, xup` or `nbinsx, xbins`.

    >>> model = ROOT.RDF.TH1DModel("pt", "Muons;p_{T} (GeV)", 3, [0, 10, 30, 100])
    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.Histo1D(model, "Muon_pt").GetBinWidth(3)
    70.0
    """

    _dimensions = 1

    def __init__(
        self,
        name: Any = "",
        title: str = "",
        nbinsx: int = _USUAL_AXIS[0],
        xlow: Any = 0.0,
        xup: float | None = None,
        *,
        xbins: Sequence[float] | None = None,
    ) -> None:
        xlow = xlow if xbins is None else xbins
        if hasattr(xlow, "__len__") and xup is None:
            super().__init__(name, title, nbinsx, xlow)
        else:
            is_bare = isinstance(name, str) and not name and xup is None
            super().__init__(name, title, nbinsx, xlow, _USUAL_AXIS[2] if is_bare else xup or 0.0)

    @classmethod
    def _named_after(cls, column: str, weight: str | None = None) -> TH1DModel:
        if weight is None:
            return cls(column, f"{column};{column};count")
        title = f"{column}, weights: {weight};{column};count * {weight}"
        return cls(f"{column}_weighted_{weight}", title)


class TH2DModel(Model):
    """The model for `Histo2D`: a name, a title, and two axes as in `TH1DModel`.

    >>> model = ROOT.RDF.TH2DModel("map", ";#eta;#phi", 10, -2.5, 2.5, 8, -3.2, 3.2)
    >>> model.GetHistogram().GetNbinsY()
    8
    """

    _dimensions = 2


class TH3DModel(Model):
    """The model for `Histo3D`: a name, a title, and three axes as in `TH1DModel`.

    >>> model = ROOT.RDF.TH3DModel("vertex", "", 10, -1, 1, 10, -1, 1, 40, -20, 20)
    >>> model.fNbinsZ, model.fZUp
    (40, 20.0)
    """

    _dimensions = 3


class TProfile1DModel(Model):
    """The model for `Profile1D`: that of `Histo1D`, then optional limits of y and an error option.

    >>> model = ROOT.RDF.TProfile1DModel("pt", "", 5, -2.5, 2.5, 0, 100, "s")
    >>> model.fYUp, model.GetProfile().GetErrorOption()
    (100.0, 's')
    """

    _dimensions = 1
    _is_profile = True


class TProfile2DModel(Model):
    """The model for `Profile2D`: that of `Histo2D`, then optional limits of z and an error option.

    >>> model = ROOT.RDF.TProfile2DModel("pt", "", 5, -2.5, 2.5, 4, -3.2, 3.2, 0, 100)
    >>> model.fNbinsY, model.fZUp
    (4, 100.0)
    """

    _dimensions = 2
    _is_profile = True


class THnDModel(Public):
    """The model for `HistoND`: a name, a title, the number of axes, and lists that describe them.

    The lists are `nbins`, and then `xmin` and `xmax` or the edges `xbins`.

    >>> model = ROOT.RDF.THnDModel("muons", "", 2, [5, 10], [0, -2.5], [100, 2.5])
    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.HistoND(model, ["Muon_pt", "Muon_eta"]).GetNdimensions()
    2
    """

    _is_sparse: ClassVar[bool] = False

    def __init__(
        self,
        name: str,
        title: str,
        dim: int,
        nbins: Sequence[int],
        xmin: Sequence[Any] = (),
        xmax: Sequence[float] = (),
        *,
        xbins: Sequence[Sequence[float]] = (),
    ) -> None:
        if len(xmin) and hasattr(xmin[0], "__len__"):
            xbins = xmin
            xmin = ()
        self.fName = name
        self.fTitle = title
        self.fDim = dim
        self.fNbins = Vector(nbins)
        self.fXmin = Vector(xmin)
        self.fXmax = Vector(xmax)
        self.fBinEdges = Vector(map(Vector, xbins))
        self._axes()

    def __setattr__(self, name: str, value: object) -> None:
        if name not in _FIELDS_OF_ND:
            raise self._lack_of(name)
        vars(self)[name] = value

    @classmethod
    def _of(cls, model: Any) -> THnDModel:
        if isinstance(model, cls) and model._is_sparse == cls._is_sparse:
            return copy.deepcopy(model)
        if isinstance(model, tuple | list) and len(model) >= 5:
            return cls(*model)
        raise ArgumentTypeError(
            f"the model is (name, title, axes, bins, lows, highs), not {model!r}"
        )

    def _axes(self) -> list[dict[str, Any]]:
        lists = [
            self.fNbins,
            *([self.fBinEdges] if len(self.fBinEdges) else [self.fXmin, self.fXmax]),
        ]
        if any(len(values) != self.fDim for values in lists):
            raise Error(f"each list of the model needs a value for each of its {self.fDim} axes")
        arguments = [value for axis in zip(*lists, strict=True) for value in axis]
        axes, _ = parse_axes(arguments, self.fDim)
        if any("low" not in axis for axis in axes):
            raise Error("the limits of each of the model's axes must increase")
        return axes

    def _filled(self, bins: _core.Histogram, is_weighted: bool) -> THnBase:
        histogram = (THnSparseD if self._is_sparse else THnD)._of(bins, "")
        histogram.CalculateErrors(is_weighted)
        histogram.SetNameTitle(self.fName, self.fTitle)
        return histogram


class THnSparseDModel(THnDModel):
    """The model for `HistoNSparseD`, like `THnDModel`. ROOT's `chunksize` has no effect.

    >>> model = ROOT.RDF.THnSparseDModel("muons", "", 2, [500, 100], [0, -2.5], [100, 2.5])
    >>> model.fDim, model.fNbins
    (2, [500, 100])
    """

    _is_sparse = True

    def __init__(self, *arguments: Any, chunksize: int = 16_384, **keywords: Any) -> None:
        if len(arguments) > 5 and not hasattr(arguments[-1], "__len__"):
            *leading, chunksize = arguments
            arguments = tuple(leading)
        super().__init__(*arguments, **keywords)
        self.fChunkSize = chunksize
