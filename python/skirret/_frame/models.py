"""What a histogram is booked with."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._errors import ArgumentTypeError, require_text
from skirret._histogram import Histogram, stored_histogram
from skirret._histogram.binning import finite_limits, parse_axes
from skirret._histogram.profile import Profile, error_mode
from skirret._public import WithoutFields

_AUTOMATIC_BINS = 128


class Model(WithoutFields):
    """A name, a title, and each axis as `bins, low, high` or as `bins, edges`.

    Unless `low < high`, an axis is fitted to the values. The title may go on with those of the
    axes, as in `"Dimuons;mass;events"`. A profile's model may end with the limits of the values
    that it takes in, and an option for its errors.
    """

    _dimensions: ClassVar[int]
    _is_profile: ClassVar[bool] = False

    def __init__(self, name: Any = "", title: str = "", *arguments: Any) -> None:
        if isinstance(name, Histogram):
            name, title, arguments = name.GetName(), name.GetTitle(), self._arguments_of(name)
        self._name = require_text(name, "a histogram's name")
        self._title = require_text(title, "a histogram's title")
        self._axes, rest = parse_axes(arguments, self._dimensions)
        self._limits: list[float] | None = None
        if self._is_profile:
            self._error_mode = error_mode(rest.pop() if rest and isinstance(rest[-1], str) else "")
            self._limits, rest = finite_limits(rest[:2] or [0, 0]), rest[2:]
        if rest:
            raise ArgumentTypeError(f"a histogram's model has more than it needs: {rest!r}")

    def _arguments_of(self, histogram: Histogram) -> tuple[Any, ...]:
        """As in ROOT, its labels and the titles of its axes stay behind."""
        axes = tuple(value for axis in histogram._axes for value in axis._arguments())
        if self._is_profile and isinstance(histogram, Profile):
            return (*axes, *histogram._limits, " sig"[histogram._error_mode])
        return axes

    @classmethod
    def _of(cls, model: object) -> Model:
        if isinstance(model, cls):
            return model
        if isinstance(model, Histogram):
            return cls(model)
        if isinstance(model, tuple | list) and len(model) >= 2 + 2 * cls._dimensions:
            parsed = cls.__new__(cls)
            # Without the defaults of a subclass, which would hide a missing limit.
            Model.__init__(parsed, *model)
            return parsed
        form = ", ".join(["name, title", *["bins, low, high"] * cls._dimensions])
        raise ArgumentTypeError(f"a histogram's model is ({form}), not {model!r}")

    def _filled(self, fields: dict[str, Any], keeps_squares: bool) -> Histogram:
        """From what the core computed."""

        def if_needed(squares: bytes, weights: bytes) -> bytes:
            """ROOT starts to keep the squares at the first weight that is not one."""
            are_all_one = (
                squares == weights and sum(memoryview(weights).cast("d")) == fields["entries"]
            )
            return b"" if are_all_one else squares

        if fields["profile"]:
            weights, squares = fields["profile"][:2]
            fields["profile"] = (
                weights,
                if_needed(squares, weights),
                self._error_mode,
                self._limits,
            )
        else:
            fields["squares"] = if_needed(fields["squares"], fields["contents"])
        histogram = stored_histogram(fields | {"name": self._name})
        if keeps_squares:
            histogram.Sumw2()
        histogram.SetTitle(self._title)
        return histogram


class TH1DModel(Model):
    _dimensions = 1

    def __init__(
        self,
        name: Any = "",
        title: str = "",
        nbinsx: int = _AUTOMATIC_BINS,
        xlow: Any = 0.0,
        xup: float | None = None,
    ) -> None:
        limits = [xlow] if hasattr(xlow, "__len__") and xup is None else [xlow, xup or 0.0]
        super().__init__(name, title, nbinsx, *limits)

    @classmethod
    def _named_after(cls, column: str, weight: str | None = None) -> TH1DModel:
        if weight is None:
            return cls(column, f"{column};{column};count")
        title = f"{column}, weights: {weight};{column};count * {weight}"
        return cls(f"{column}_weighted_{weight}", title)


class TH2DModel(Model):
    _dimensions = 2


class TH3DModel(Model):
    _dimensions = 3


class TProfile1DModel(Model):
    _dimensions, _is_profile = 1, True


class TProfile2DModel(Model):
    _dimensions, _is_profile = 2, True
