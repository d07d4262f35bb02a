"""What a histogram is booked with."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from skirret._errors import ArgumentTypeError, Error, require_text

_AUTOMATIC_BINS = 128
_FORM = "(name, title, bins, low, high)"


class TH1DModel:
    """A histogram's name, title and axis. Unless `xlow < xup`, the axis is fitted to the values.

    The title may go on with those of the axes, as in `"Dimuons;mass;events"`.
    """

    def __init__(
        self,
        name: str = "",
        title: str = "",
        nbinsx: int = _AUTOMATIC_BINS,
        xlow: float = 0.0,
        xup: float = 0.0,
    ) -> None:
        self._name = require_text(name, "a histogram's name")
        self._title = require_text(title, "a histogram's title")
        try:
            bins, is_finite = operator.index(nbinsx), math.isfinite(xlow) and math.isfinite(xup)
        except TypeError:
            found = f"{nbinsx!r}, {xlow!r}, {xup!r}"
            raise ArgumentTypeError(
                f"a histogram needs a whole number of bins and two limits, not {found}"
            ) from None
        if not 0 < bins < 2**63 or not is_finite:
            raise Error(f"a histogram cannot have {bins} bins from {xlow} to {xup}")
        limits = {"low": float(xlow), "high": float(xup)} if xlow < xup else {}
        self._binning = {"bins": bins, **limits}

    @classmethod
    def _of(cls, model: object) -> TH1DModel:
        if isinstance(model, cls):
            return model
        if isinstance(model, tuple | list) and len(model) == 5:
            return cls(*model)
        raise ArgumentTypeError(f"a histogram's model is {_FORM}, not {model!r}")

    @classmethod
    def _named_after(cls, column: str, weight: str | None) -> TH1DModel:
        if weight is None:
            return cls(column, f"{column};{column};count")
        title = f"{column}, weights: {weight};{column};count * {weight}"
        return cls(f"{column}_weighted_{weight}", title)


Model = TH1DModel | Sequence[Any]
