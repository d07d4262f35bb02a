"""`ROOT.TH1D` and its kin. Whatever the letter, the contents are doubles."""

import math
from typing import Any

from skirret._errors import ArgumentTypeError, Error
from skirret._histogram import (
    Histogram,
    Histogram1D,
    Histogram2D,
    Histogram3D,
    defaults,
    directories,
    stored_histogram,
)
from skirret._histogram.binning import parse_axes
from skirret._public import Explaining, Named, checked

_MOST_CELLS = 1 << 27


class _Constructor(Explaining):
    """Each of these names also stands for its class in `isinstance`."""

    _dimensions: int
    _class: type[Histogram]

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls._class)

    def __call__(cls, *arguments: Any, **keywords: Any) -> Histogram:
        return checked(cls._construct, cls.__name__)(*arguments, **keywords)  # type: ignore[no-any-return]

    def _construct(cls, name: Any, title: str = "", *arguments: Any) -> Histogram:
        if hasattr(name, "Clone"):
            if name.GetDimension() != cls._dimensions:
                raise ArgumentTypeError(
                    f"a {cls.__name__} cannot be a copy of a {name.ClassName()}"
                )
            return name.Clone()  # type: ignore[no-any-return]
        axes, rest = parse_axes(arguments, cls._dimensions)
        cells = math.prod(axis["bins"] + 2 for axis in axes)
        if rest or not axes:
            raise ArgumentTypeError(
                f"{cls.__name__} takes a name, a title and {cls._dimensions} axes"
            )
        if cells > _MOST_CELLS or any("low" not in axis for axis in axes):
            raise Error(
                f"{cls.__name__} needs limits that increase, and at most {_MOST_CELLS} bins"
            )
        fields = dict.fromkeys(("entries", "weights", "squared_weights"), 0.0) | {
            "name": "",
            "title": "",
            "axes": [
                (axis["bins"], axis["low"], axis["high"], "", axis.get("edges", ()))
                for axis in axes
            ],
            "contents_title": "",
            "contents": bytes(8 * cells),
            "squares": b"",
            "moments": [[0.0, 0.0] for _ in axes],
            "profile": None,
        }
        histogram = stored_histogram(fields)
        histogram.SetNameTitle(name, title)
        histogram.Sumw2(defaults.keeps_squares)
        directories.adopt(histogram, replaces=True)
        return histogram


class TH1(Named, metaclass=_Constructor):
    _dimensions, _class = 0, Histogram

    @staticmethod
    def AddDirectory(adopts: bool = True) -> None:
        directories.adopts = bool(adopts)

    @staticmethod
    def SetDefaultSumw2(keeps: bool = True) -> None:
        defaults.keeps_squares = bool(keeps)


class TH1D(TH1):
    _dimensions, _class = 1, Histogram1D


class TH2D(TH1):
    _dimensions, _class = 2, Histogram2D


class TH3D(TH1):
    _dimensions, _class = 3, Histogram3D
