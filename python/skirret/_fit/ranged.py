"""What `TF1` and `TF2` share: ranges, limits of parameters, a fit's results, and storage."""

from __future__ import annotations

import copy
from array import array
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from skirret import _core
from skirret._classes import current_style
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker, accessors
from skirret._classes.base import Members
from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._fit import probability, registry
from skirret._fit.bodies import Body, Callback, Compiled, Formula, Saved, rejection
from skirret._fit.formula import NOT_GLOBAL, Parametrised, TFormula, padded
from skirret._fit.notation import numbered_names
from skirret._histogram import TH1, TH1D, TH2F
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import Binning
from skirret._histogram.buffers import give
from skirret._histogram.styles import UNSET

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Ranged")

_OF_FORMULA = 0
_OF_CODE = 1
# The stored arrays that have one number for each parameter.
_ARRAYS = ("fParErrors", "fParMin", "fParMax")
_STYLES = (*TAttLine._defaults, *TAttFill._defaults, *TAttMarker._defaults)


def _require_count(value: Any) -> int:
    return require_integer(value, "a count")


class Ranged(Parametrised, TAttLine, TAttFill, TAttMarker, name=""):
    """The base of `TF1` and `TF2`: a function with a range, parameter limits and fit results."""

    kNotDraw = 1 << 9

    _style_settings = current_style.FUNCTION | current_style.MARKER
    _defaults: ClassVar[Members] = {
        **{"fLineColor": 2, "fLineWidth": 2, "fFillColor": 19, "fFillStyle": 0},
        **{"fNpx": 100, "fNpfits": 0, "fNDF": 0, "fChisquare": 0.0},
        **{"fMinimum": UNSET, "fMaximum": UNSET},
    }
    # The letters of the axes, as in the members `fXmin` and `fYmin`.
    _letters: ClassVar[str]
    _errors: array[float]
    _lower_limits: array[float]
    _upper_limits: array[float]
    # The covariance matrix of the last fit.
    _covariance: NDArray[Any] | None = None
    # The histogram that holds the function's axes, created on first use.
    _histogram: TH1 | None = None

    GetChisquare, SetChisquare = accessors(
        "fChisquare", float, about="the chi-square of the last fit"
    )
    GetNumberFitPoints, SetNumberFitPoints = accessors(
        "fNpfits", _require_count, about="the number of points in the last fit"
    )

    def GetNDF(self) -> int:
        """Returns the last fit's degrees of freedom.

        As in ROOT, a stored 0 stands for the number of points less the number of parameters.
        """
        return int(self._member("fNDF") or max(self.GetNumberFitPoints() - self.GetNpar(), 0))

    def SetNDF(self, ndf: int) -> None:
        """Overrides the degrees of freedom, which `GetProb` uses."""
        self._members["fNDF"] = _require_count(ndf)

    def GetProb(self) -> float:
        """Returns the p-value of the last fit's chi-square, or 0 without degrees of freedom."""
        return probability(self.GetChisquare(), self._member("fNDF"))

    def GetParError(self, ipar: int | str) -> float:
        """Returns the error of the parameter with this number or name."""
        return self._errors[self._idx(ipar)]

    def GetParErrors(self) -> array[float]:
        """Returns the live array of the parameters' errors."""
        return self._errors

    def SetParError(self, ipar: int | str, error: float) -> None:
        """Sets a parameter's error, which the next fit takes as its initial step size."""
        self._errors[self._idx(ipar)] = error

    def SetParErrors(self, errors: Any) -> None:
        """Sets the errors of all parameters from an array."""
        self._errors[:] = self._resolve_parameters(errors)

    def GetParLimits(self, ipar: int | str, parmin: Any, parmax: Any) -> None:
        """Writes a parameter's limits into two arrays or `ctypes` numbers. Both are 0 if unset."""
        give(parmin, [self._lower_limits[self._idx(ipar)]])
        give(parmax, [self._upper_limits[self._idx(ipar)]])

    def SetParLimits(self, ipar: int | str, parmin: float, parmax: float) -> None:
        """Bounds a parameter in fits. `parmin >= parmax` fixes it, unless either is 0."""
        idx = self._idx(ipar)
        self._lower_limits[idx] = parmin
        self._upper_limits[idx] = parmax

    def FixParameter(self, ipar: int | str, value: float) -> None:
        """Sets a parameter, and keeps it at that value in fits.

        >>> peak = ROOT.TF1("peak", "gaus", 60, 120)
        >>> peak.FixParameter("Mean", 91.19)
        >>> peak.GetNumberFreeParameters()
        2
        """
        self.SetParameter(ipar, value)
        self.SetParLimits(ipar, value or 1.0, value or 1.0)

    def ReleaseParameter(self, ipar: int | str) -> None:
        """Lets a parameter vary freely again, by removing its limits."""
        self.SetParLimits(ipar, 0.0, 0.0)

    def GetNumberFreeParameters(self) -> int:
        """Returns the number of parameters that are not fixed."""
        return sum(not self._is_fixed(idx) for idx in range(self.GetNpar()))

    @staticmethod
    def RejectPoint(reject: bool = True) -> None:
        """Leaves the current point out of a fit. Call it inside the fitted Python function."""
        rejection.is_asked = bool(reject)

    @staticmethod
    def RejectedPoint() -> bool:
        """Returns whether `RejectPoint` was called for the current point on this thread."""
        return rejection.is_asked

    def GetFormula(self) -> TFormula | None:
        """Returns the `TFormula`, which shares the parameters. None for a function of code."""
        if not isinstance(self._body, Formula):
            return None
        formula = TFormula.__new__(TFormula)
        shared = ("_body", "_dimensions", "_names", "_parameters")
        vars(formula).update({name: getattr(self, name) for name in shared})
        formula.SetNameTitle(self._of_formula("fName"), self._of_formula("fTitle"))
        formula._bits = self._of_formula("fBits")
        return formula

    def GetXmin(self) -> float:
        """Returns the lower limit of the range in x."""
        return self._ranges[0][0]

    def GetXmax(self) -> float:
        """Returns the upper limit of the range in x."""
        return self._ranges[0][1]

    def GetRange(self, *targets: Any) -> None:
        """Writes the range into the arguments: `xmin, xmax` or `xmin, ymin, xmax, ymax`."""
        for target, limit in zip(targets, self._limits_for(len(targets)), strict=True):
            give(target, [limit])

    def SetRange(self, *limits: float) -> None:
        """Sets the range from `xmin, xmax` or `xmin, ymin, xmax, ymax`."""
        if len(limits) not in (2, 2 * len(self._letters)):
            raise ArgumentTypeError("SetRange takes a lower and an upper limit for each axis")
        count = len(limits) // 2
        for letter, low, high in zip(self._letters, limits[:count], limits[count:], strict=False):
            self._members |= {f"f{letter}min": float(low), f"f{letter}max": float(high)}

    def IsInside(self, x: Any) -> bool:
        """Returns whether the point `x`, an array, lies in the range or on its edge."""
        return all(low <= x[idx] <= high for idx, (low, high) in enumerate(self._ranges))

    def GetNpx(self) -> int:
        """Returns the number of steps along x: by default 100 for a `TF1` and 30 for a `TF2`."""
        return self._counts[0]

    def SetNpx(self, npx: int = 100) -> None:
        """Sets the number of steps for drawing, searching, saving and random numbers."""
        self._set_count("fNpx", npx)

    GetMinimumStored, SetMinimum = accessors(
        "fMinimum", float, UNSET, about="the lowest value to draw, or -1111 for automatic"
    )
    GetMaximumStored, SetMaximum = accessors(
        "fMaximum", float, UNSET, about="the highest value to draw, or -1111 for automatic"
    )

    def SetTitle(self, title: str = "") -> None:
        """Sets the title, and optionally those of the axes: `"Resolution;mass;events"`."""
        super().SetTitle(title)
        if self._histogram is not None:
            self._histogram.SetTitle(title)

    def GetHistogram(self) -> TH1:
        """Returns the function's own histogram, refilled with its values at the bin centres."""
        import numpy as np

        histogram = self._frame()
        centres = [(edges[1:] + edges[:-1]) / 2 for edges in self._edges()]
        values = self._values(*np.meshgrid(*centres, indexing="ij"))
        histogram._put_grid("weights", np.pad(values, 1))
        histogram._bins.round_to(histogram._letter)
        histogram._bins.reset_statistics()
        histogram.SetEntries(values.size)
        histogram._members |= {name: self._member(name) for name in _STYLES}
        for member, set_extreme in (("fMinimum", TH1.SetMinimum), ("fMaximum", TH1.SetMaximum)):
            if member in self._members:
                set_extreme(histogram, self._members[member])
        return histogram

    def CreateHistogram(self) -> TH1:
        """Returns an independent copy of `GetHistogram()`."""
        return self.GetHistogram().Clone()

    def GetXaxis(self) -> TAxis:
        """Returns the x axis that the function is drawn with."""
        return self._frame().GetXaxis()

    def GetYaxis(self) -> TAxis:
        """Returns the y axis that the function is drawn with."""
        return self._frame().GetYaxis()

    def GetZaxis(self) -> TAxis:
        """Returns the z axis that a function of two variables is drawn with."""
        return self._frame().GetZaxis()

    def Clone(self: Self, newname: str = "") -> Self:
        """Returns an independent copy, which `gROOT` lists if its name is not yet taken."""
        clone = super().Clone(newname)
        clone._join_registry()
        return clone

    def Copy(self, other: Any) -> None:
        """Overwrites `other`, a function of the same class, with a copy of this one."""
        if type(other) is not type(self):
            raise ArgumentTypeError(f"Copy takes a {self.ClassName()}, not {type(other).__name__}")
        other.__dict__ = vars(copy.deepcopy(self))

    def Print(self, option: str = "") -> None:
        """Prints the name, the numbers of variables and parameters, and any formula."""
        parse_options(option, "Print")
        if formula := self.GetFormula():
            print(f"Formula based function:     {self._name} ")
            formula.Print()
        else:
            counts = f"Ndim = {self.GetNdim()}, Npar = {self.GetNpar()}"
            print(f"Compiled based function: {self._name}  based on a functor object.  {counts}")

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        clone = memo[id(self)] = type(self).__new__(type(self))
        vars(clone).update(copy.deepcopy(vars(self), memo))
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Pickles a function of code as its sampled values, as a file would store it."""
        return vars(self) | {"_body": self._portable_body()}

    @property
    def _ranges(self) -> list[tuple[float, float]]:
        return [(self._members[f"f{x}min"], self._members[f"f{x}max"]) for x in self._letters]

    @property
    def _counts(self) -> list[int]:
        """The number of steps along each axis."""
        return [self._member(f"fNp{x.lower()}") for x in self._letters]

    def _construct(
        self, name: Any, source: Any, limits: list[float], rest: tuple[Any, ...]
    ) -> None:
        """Implements the constructors of `TF1` and `TF2`. `rest` is what follows the limits."""
        if isinstance(name, type(self)):
            return name.Copy(self)
        self._name = self._title = require_text(name, "a name")
        self._dimensions = len(self._letters)
        if rest[1:] not in ((), (self._dimensions,)) or not all(map(_is_integer, rest)):
            raise ArgumentTypeError(
                f"after its range, a {self.ClassName()} takes only npar and ndim"
            )
        if isinstance(source, str) and not _is_lambda(source):
            self._title = source
            self._take_formula(source, self._dimensions)
            if self._dimensions > len(self._letters):
                raise Error(f'"{source}" has too many variables for a {self.ClassName()}')
            # ROOT takes a lone number for its `EAddToList`, even if it was meant as a count.
            self.SetBit(NOT_GLOBAL, len(rest) == 1 and rest[0] not in (0, 1))
        else:
            self._title = source if isinstance(source, str) else name
            self._body = _body_of(source)
            self._names = numbered_names(_require_count(rest[0]) if rest else 0)
            self._parameters = padded(None, len(self._names))
        self._take_arrays({})
        pairs = [sorted(pair) for pair in zip(limits[::2], limits[1::2], strict=True)]
        self.SetRange(*(low for low, _ in pairs), *(high for _, high in pairs))
        if not self.TestBit(NOT_GLOBAL):
            registry.add(self)

    def _take_arrays(self, members: Members) -> None:
        """Pops the parameters' errors and limits from `members`. Missing ones are zero."""
        arrays = (padded(members.pop(name, None), len(self._names)) for name in _ARRAYS)
        self._errors, self._lower_limits, self._upper_limits = arrays

    def _join_registry(self) -> None:
        if not self.TestBit(NOT_GLOBAL):
            registry.add_if_new(self)

    def _join_owner(self, owner: Any) -> None:
        """Attaches the owner's bin edges to values that ROOT has saved at a histogram's bins."""
        if isinstance(self._body, Saved) and self._body.is_at_bins and isinstance(owner, TH1):
            axis = owner.GetXaxis()
            saved = array("d", self._body.numbers)
            first = axis.FindFixBin(saved[-3:][0])
            edges = [*map(axis.GetBinLowEdge, range(first, first + len(saved) - 2))]
            self._body = Saved(self._body.numbers, 1, edges)

    def _is_fixed(self, idx: int) -> bool:
        low = self._lower_limits[idx]
        high = self._upper_limits[idx]
        return low * high != 0 and low >= high

    def _limits_for(self, count: int) -> list[float]:
        """Returns `count` limits, the lower ones first. An axis that it lacks has zeros."""
        ranges = [*self._ranges, (0.0, 0.0), (0.0, 0.0)][: count // 2]
        return [pair[side] for side in (0, 1) for pair in ranges]

    def _set_count(self, member: str, count: int) -> None:
        most = 10_000_000 if self._dimensions == 1 else 10_000
        if not 4 <= _require_count(count) <= most:
            raise Error(f"a {self.ClassName()} has from 4 to {most:,} steps, not {count}")
        self._members[member] = count

    def _edges(self) -> list[NDArray[Any]]:
        """Returns the edges of the steps along each axis."""
        import numpy as np

        pairs = zip(self._ranges, self._counts, strict=True)
        return [np.linspace(low, high, count + 1) for (low, high), count in pairs]

    def _frame(self) -> TH1:
        """Returns the function's histogram, rebinned to the current range but not refilled."""
        pairs = zip(self._counts, self._ranges, strict=True)
        binnings = [Binning(count, low, high, []) for count, (low, high) in pairs]
        if not all(low < high for low, high in self._ranges):
            raise Error(f"{self} has an empty range, and so no axes")
        if self._histogram is None:
            kind = TH1D if self._dimensions == 1 else TH2F
            self._histogram = kind._of(_core.Histogram.empty(binnings), "Func")
            self._histogram.SetTitle(self._title)
            self._histogram.SetStats(False)
        elif [axis._binning() for axis in self._histogram._axes] != binnings:
            self._histogram._bins.reshape(binnings)
        return self._histogram

    def _evaluated(self, columns: list[NDArray[Any]], parameters: array[float]) -> NDArray[Any]:
        self._require_unnormalised()
        return self._body.values(columns, parameters)

    def _require_unnormalised(self) -> None:
        if self._members.get("fNormalized"):
            raise Error(f"{self} was stored as normalised, which is not supported")

    def _portable_body(self) -> Body:
        """Returns a body that can be stored: this one, or else its values on the grid of steps."""
        import numpy as np

        if self._body.is_portable:
            return self._body
        values = self._values(*np.meshgrid(*self._edges(), indexing="ij")).ravel("F")
        counts = self._counts if self._dimensions > 1 else []
        numbers = np.concatenate([values, np.ravel(self._ranges), counts])
        return Saved(numbers.tobytes(), self._dimensions)

    def _stored(self) -> Members:
        arrays = (self._errors, self._lower_limits, self._upper_limits)
        members = super()._stored() | {"fNpar": self.GetNpar(), "fNdim": self._dimensions}
        members |= {name: values.tobytes() for name, values in zip(_ARRAYS, arrays, strict=True)}
        if isinstance(body := self._portable_body(), Formula):
            return members | {"fType": _OF_FORMULA, "fFormula": self._stored_formula(body)}
        assert isinstance(body, Saved)
        parameters = {"fParameters": self._parameters.tobytes(), "fParNames": [*self._names]}
        parameters_member = {"class": "TF1Parameters", **parameters}
        return {"fType": _OF_CODE} | members | {"fSave": body.numbers, "fParams": parameters_member}

    def _restore(self, members: Members) -> None:
        self._dimensions = len(self._letters)
        if formula := members.pop("fFormula", None):
            self._restore_formula(formula)
        else:
            parameters = members.pop("fParams", None) or {}
            self._names = [*parameters.get("fParNames", ())]
            self._parameters = padded(parameters.get("fParameters"), len(self._names))
            self._body = Saved(members.pop("fSave", None) or b"", self._dimensions)
        self._take_arrays(members)
        super()._restore(members)
        self._join_registry()


def _is_integer(value: Any) -> bool:
    return hasattr(value, "__index__")


def _is_lambda(text: str) -> bool:
    return "".join(text.split()).startswith(("[](", "[&](", "[=]("))


def _body_of(source: Any) -> Body:
    """Returns the body for the text of a C++ lambda, a C++ function or a Python callable."""
    if isinstance(source, str):
        # Outside a function there is nothing to capture.
        body = Compiled.calling("[]" + source.partition("]")[2])
    elif hasattr(type(source), "_callee"):
        body = Compiled.calling(source._callee())
    elif callable(source):
        return Callback(source)
    else:
        raise ArgumentTypeError(f"a function needs a formula or a callable, not {source!r}")
    body.check()
    return body
