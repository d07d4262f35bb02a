"""What `TF1` and `TF2` share: ranges, limits of parameters, a fit's results, and storage."""

from __future__ import annotations

import copy
from array import array
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from skirret import _core
from skirret._classes import current_style
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker, accessors
from skirret._classes.base import Members
from skirret._classes.options import words_in
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._fit import probability, registry
from skirret._fit.bodies import Body, Callback, Compiled, Formula, Saved, rejection
from skirret._fit.formula import NOT_GLOBAL, Parametrised, TFormula, padded
from skirret._fit.notation import numbered_names
from skirret._histogram import TH1, TH1D, TH2F
from skirret._histogram.axis import TAxis
from skirret._histogram.buffers import give
from skirret._histogram.styles import UNSET

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Ranged")

_OF_FORMULA, _OF_CODE = 0, 1
# The members that have a number for each parameter.
_ARRAYS = ("fParErrors", "fParMin", "fParMax")
_STYLES = (*TAttLine._defaults, *TAttFill._defaults, *TAttMarker._defaults)


def _whole(value: Any) -> int:
    return require_integer(value, "a count")


class Ranged(Parametrised, TAttLine, TAttFill, TAttMarker, name=""):
    kNotDraw = 1 << 9

    _style_settings = current_style.FUNCTION | current_style.MARKER
    _defaults: ClassVar[Members] = {
        **{"fLineColor": 2, "fLineWidth": 2, "fFillColor": 19, "fFillStyle": 0},
        **{"fNpx": 100, "fNpfits": 0, "fNDF": 0, "fChisquare": 0.0},
        **{"fMinimum": UNSET, "fMaximum": UNSET},
    }
    # The letters of its axes, as its members have them.
    _letters: ClassVar[str]
    _errors: array[float]
    _lower_limits: array[float]
    _upper_limits: array[float]
    # That of its last fit.
    _covariance: NDArray[Any] | None = None
    # The histogram that has its axes, once they are asked for.
    _histogram: TH1 | None = None

    GetChisquare, SetChisquare = accessors("fChisquare", float)
    GetNumberFitPoints, SetNumberFitPoints = accessors("fNpfits", _whole)

    def GetNDF(self) -> int:
        """As in ROOT, a stored 0 stands for the points of the fit less all the parameters."""
        return int(self._member("fNDF") or max(self.GetNumberFitPoints() - self.GetNpar(), 0))

    def SetNDF(self, ndf: int) -> None:
        self._members["fNDF"] = _whole(ndf)

    def GetProb(self) -> float:
        return probability(self.GetChisquare(), self._member("fNDF"))

    def GetParError(self, ipar: int | str) -> float:
        return self._errors[self._idx(ipar)]

    def GetParErrors(self) -> array[float]:
        return self._errors

    def SetParError(self, ipar: int | str, error: float) -> None:
        self._errors[self._idx(ipar)] = error

    def SetParErrors(self, errors: Any) -> None:
        self._errors[:] = self._given(errors)

    def GetParLimits(self, ipar: int | str, parmin: Any, parmax: Any) -> None:
        give(parmin, [self._lower_limits[self._idx(ipar)]])
        give(parmax, [self._upper_limits[self._idx(ipar)]])

    def SetParLimits(self, ipar: int | str, parmin: float, parmax: float) -> None:
        """Limits that do not increase fix the parameter, unless one of them is 0."""
        idx = self._idx(ipar)
        self._lower_limits[idx], self._upper_limits[idx] = parmin, parmax

    def FixParameter(self, ipar: int | str, value: float) -> None:
        self.SetParameter(ipar, value)
        self.SetParLimits(ipar, value or 1.0, value or 1.0)

    def ReleaseParameter(self, ipar: int | str) -> None:
        self.SetParLimits(ipar, 0.0, 0.0)

    def GetNumberFreeParameters(self) -> int:
        return sum(not self._is_fixed(idx) for idx in range(self.GetNpar()))

    @staticmethod
    def RejectPoint(reject: bool = True) -> None:
        """Called in a function of Python's, it leaves the current point out of a fit."""
        rejection.is_asked = bool(reject)

    @staticmethod
    def RejectedPoint() -> bool:
        return rejection.is_asked

    def GetFormula(self) -> TFormula | None:
        """Its formula, which shares its parameters. None if it is made of code."""
        if not isinstance(self._body, Formula):
            return None
        formula = TFormula.__new__(TFormula)
        shared = ("_body", "_dimensions", "_names", "_parameters")
        vars(formula).update({name: getattr(self, name) for name in shared})
        formula.SetNameTitle(self._of_formula("fName"), self._of_formula("fTitle"))
        formula._bits = self._of_formula("fBits")
        return formula

    def GetXmin(self) -> float:
        return self._ranges[0][0]

    def GetXmax(self) -> float:
        return self._ranges[0][1]

    def GetRange(self, *targets: Any) -> None:
        """Writes the lower limit of each axis, and then the upper."""
        for target, limit in zip(targets, self._limits_for(len(targets)), strict=True):
            give(target, [limit])

    def SetRange(self, *limits: float) -> None:
        """Takes the lower limit of each axis, and then the upper."""
        if len(limits) not in (2, 2 * len(self._letters)):
            raise ArgumentTypeError("SetRange takes a lower and an upper limit for each axis")
        count = len(limits) // 2
        for letter, low, high in zip(self._letters, limits[:count], limits[count:], strict=False):
            self._members |= {f"f{letter}min": float(low), f"f{letter}max": float(high)}

    def IsInside(self, x: Any) -> bool:
        return all(low <= x[idx] <= high for idx, (low, high) in enumerate(self._ranges))

    def GetNpx(self) -> int:
        return self._counts[0]

    def SetNpx(self, npx: int = 100) -> None:
        """Sets the number of steps for drawing, searching, saving and random numbers."""
        self._set_count("fNpx", npx)

    GetMinimumStored, SetMinimum = accessors("fMinimum", float, UNSET)
    GetMaximumStored, SetMaximum = accessors("fMaximum", float, UNSET)

    def SetTitle(self, title: str = "") -> None:
        """It may go on with those of the axes, as in `"Resolution;mass;events"`."""
        super().SetTitle(title)
        if self._histogram is not None:
            self._histogram.SetTitle(title)

    def GetHistogram(self) -> TH1:
        """The histogram that has its axes, and its present values at the centres of the steps."""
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
        return self.GetHistogram().Clone()

    def GetXaxis(self) -> TAxis:
        return self._frame().GetXaxis()

    def GetYaxis(self) -> TAxis:
        return self._frame().GetYaxis()

    def GetZaxis(self) -> TAxis:
        return self._frame().GetZaxis()

    def Clone(self: Self, newname: str = "") -> Self:
        twin = super().Clone(newname)
        twin._join_registry()
        return twin

    def Copy(self, other: Any) -> None:
        """Makes another of its class the same as this one."""
        if type(other) is not type(self):
            raise ArgumentTypeError(f"Copy takes a {self.ClassName()}, not {type(other).__name__}")
        other.__dict__ = vars(copy.deepcopy(self))

    def Print(self, option: str = "") -> None:
        words_in(option, "Print")
        if formula := self.GetFormula():
            print(f"Formula based function:     {self._name} ")
            formula.Print()
        else:
            counts = f"Ndim = {self.GetNdim()}, Npar = {self.GetNpar()}"
            print(f"Compiled based function: {self._name}  based on a functor object.  {counts}")

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """As in a file, a function of code leaves only its values."""
        return vars(self) | {"_body": self._portable_body()}

    @property
    def _ranges(self) -> list[tuple[float, float]]:
        return [(self._members[f"f{x}min"], self._members[f"f{x}max"]) for x in self._letters]

    @property
    def _counts(self) -> list[int]:
        """The number of steps along each axis."""
        return [self._member(f"fNp{x.lower()}") for x in self._letters]

    def _start(self, name: Any, source: Any, limits: list[float], rest: tuple[Any, ...]) -> None:
        """Does the work of the constructors. `rest` is what they got after the limits."""
        if isinstance(name, type(self)):
            return name.Copy(self)
        self._name = self._title = require_text(name, "a name")
        self._dimensions = len(self._letters)
        if rest[1:] not in ((), (self._dimensions,)) or not all(map(_is_whole, rest)):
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
            self._names = numbered_names(_whole(rest[0]) if rest else 0)
            self._parameters = padded(None, len(self._names))
        self._take_arrays({})
        pairs = [sorted(pair) for pair in zip(limits[::2], limits[1::2], strict=True)]
        self.SetRange(*(low for low, _ in pairs), *(high for _, high in pairs))
        if not self.TestBit(NOT_GLOBAL):
            registry.add(self)

    def _take_arrays(self, members: Members) -> None:
        arrays = (padded(members.pop(name, None), len(self._names)) for name in _ARRAYS)
        self._errors, self._lower_limits, self._upper_limits = arrays

    def _join_registry(self) -> None:
        if not self.TestBit(NOT_GLOBAL):
            registry.add_if_new(self)

    def _join_owner(self, owner: Any) -> None:
        """Values that ROOT has saved at the bins of a histogram need its axis."""
        if isinstance(self._body, Saved) and self._body.is_at_bins and isinstance(owner, TH1):
            axis, saved = owner.GetXaxis(), array("d", self._body.numbers)
            first = axis.FindFixBin(saved[-3:][0])
            edges = [*map(axis.GetBinLowEdge, range(first, first + len(saved) - 2))]
            self._body = Saved(self._body.numbers, 1, edges)

    def _is_fixed(self, idx: int) -> bool:
        low, high = self._lower_limits[idx], self._upper_limits[idx]
        return low * high != 0 and low >= high

    def _limits_for(self, count: int) -> list[float]:
        """The lower limits and then the upper of `count` / 2 axes. One that it lacks has zeros."""
        ranges = [*self._ranges, (0.0, 0.0), (0.0, 0.0)][: count // 2]
        return [pair[side] for side in (0, 1) for pair in ranges]

    def _set_count(self, member: str, count: int) -> None:
        most = 10_000_000 if self._dimensions == 1 else 10_000
        if not 4 <= _whole(count) <= most:
            raise Error(f"a {self.ClassName()} has from 4 to {most:,} steps, not {count}")
        self._members[member] = count

    def _edges(self) -> list[NDArray[Any]]:
        """Those of the steps along each axis."""
        import numpy as np

        pairs = zip(self._ranges, self._counts, strict=True)
        return [np.linspace(low, high, count + 1) for (low, high), count in pairs]

    def _frame(self) -> TH1:
        """Its histogram, with its present range and whatever contents."""
        pairs = zip(self._counts, self._ranges, strict=True)
        binnings = [(count, low, high, list[float]()) for count, (low, high) in pairs]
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
        members |= {name: own.tobytes() for name, own in zip(_ARRAYS, arrays, strict=True)}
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


def _is_whole(value: Any) -> bool:
    return hasattr(value, "__index__")


def _is_lambda(text: str) -> bool:
    return "".join(text.split()).startswith(("[](", "[&](", "[=]("))


def _body_of(source: Any) -> Body:
    """The body for the text of a lambda, or for a function of C++'s or of Python's."""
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
