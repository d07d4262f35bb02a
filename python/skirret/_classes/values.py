"""`TObjString` and `TParameter`, which hold one text or one number, and a stored `TVectorD`."""

from __future__ import annotations

import functools
import operator
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from skirret._classes.base import Members, TObject, classes, merge_into
from skirret._common.errors import Error, require_text
from skirret._common.public import Explaining


class Text(str):
    """A `str` with the methods by which scripts read a `TString`."""

    def Data(self) -> str:
        """Returns the text as a plain `str`."""
        return str(self)

    def Length(self) -> int:
        """Returns the length in bytes of UTF-8."""
        return len(self.encode())


@functools.total_ordering
class TObjString(TObject):
    """A string that can be put in a list or a file. It compares and hashes as a `str` does.

    >>> ROOT.TObjString("tight") == "tight"
    True
    """

    def __init__(self, s: str = "") -> None:
        self.SetString(s)

    def GetName(self) -> str:
        """Returns the string, which also serves as the name."""
        return str(self._members["fString"])

    def GetTitle(self) -> str:
        """Returns the fixed title that ROOT has for this class."""
        return "Collectable string class"

    def GetString(self) -> str:
        """Returns the string, with the `Data` and `Length` of a `TString`."""
        return Text(self.GetName())

    def SetString(self, s: str) -> None:
        """Replaces the string."""
        self._members["fString"] = require_text(s, "a string")

    def Print(self, option: str = "") -> None:
        """Prints the class and the string."""
        print(f"TObjString = {self}")

    String = GetString
    CopyString = GetString
    __str__ = GetName

    def __len__(self) -> int:
        return len(self.GetName())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | TObjString) and str(self) == str(other)

    def __lt__(self, other: object) -> bool:
        return str(self) < str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return repr(str(self))

    def _stored(self) -> Members:
        return super()._stored() | {"fTitle": self.GetTitle()}


class TParameter(TObject, name=""):
    """A named number that can be written and merged: `TParameter["double"](name, value)`.

    A third argument says how it is merged, as for `SetMergeMode`.

    >>> total = ROOT.TParameter["double"]("luminosity", 1.5)
    >>> _ = total.Merge([ROOT.TParameter["double"]("luminosity", 2.0)])
    >>> total.GetVal()
    3.5
    """

    kMultiply, kMax, kMin, kFirst, kLast, kIsConst = (1 << bit for bit in range(16, 22))

    _defaults: ClassVar[Members] = {"fBits": kIsConst}
    # The `array` type code of the value.
    _code: ClassVar[str]

    def __class_getitem__(cls, item_type: Any) -> type[TObject]:
        name = item_type if isinstance(item_type, str) else item_type.__name__
        name = {"long long": "Long64_t"}.get(name, name.removesuffix("_t").lower())
        name = {"long64": "Long64_t"}.get(name, name)
        if (kind := classes.get(f"TParameter<{name}>")) is None:
            raise Error(f"a TParameter holds {', '.join(_CODES)}, and no {item_type}")
        return kind

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        """`TParameter("double")` is the same as `TParameter["double"]`."""
        return super().__new__(cls) if cls is not TParameter else cls.__class_getitem__(*arguments)

    def __init__(self, name: str = "", val: Any = 0, mergemode: str = "+") -> None:
        self._name = require_text(name, "a name")
        self.SetVal(val)
        self.SetMergeMode(mergemode)

    def GetVal(self) -> Any:
        """Returns the value, as a `float`, an `int` or a `bool`."""
        return bool(self._members["fVal"]) if self._code == "B" else self._members["fVal"]

    def SetVal(self, val: Any) -> None:
        """Sets the value, converted to the parameter's type."""
        number = (
            val if self._code in "fd" else bool(val) if self._code == "B" else operator.index(val)
        )
        self._members["fVal"] = array(self._code, [number])[0]

    def IsConst(self) -> bool:
        """Returns whether all the parameters that were merged into this one had the same value."""
        return self.TestBit(self.kIsConst)

    def SetMergeMode(self, mergemode: str = "+") -> None:
        """Chooses how values are merged.

        `"+"` adds, `"*"` multiplies, `"M"` and `"m"` keep the maximum and the minimum, and `"f"`
        and `"l"` the first and the last.
        """
        modes = dict(
            zip(
                "+*Mmfl",
                (0, self.kMultiply, self.kMax, self.kMin, self.kFirst, self.kLast),
                strict=True,
            )
        )
        if mergemode not in modes:
            raise Error(f"the ways to merge are {', '.join(modes)}, and not {mergemode!r}")
        self.ResetBit(sum(modes.values()))
        self.SetBit(modes[mergemode])

    def Merge(self, others: Iterable[TParameter]) -> int:
        """Merges other parameters into this one, and returns how many they are."""
        merge_into(self, others := list(others))
        return len(others)

    def Print(self, option: str = "") -> None:
        """Prints the class, the name and the value."""
        value = self._members["fVal"]
        print(f"{self.ClassName()}\t{self._name} = {value:{'g' if self._code in 'fd' else 'd'}}")


_CODES = {"double": "d", "float": "f", "int": "i", "long": "q", "Long64_t": "q", "bool": "B"}
for _item, _code in _CODES.items():
    # Pickles find a class by its name in this module.
    _name = f"TParameter_{_item}"
    _fields = {"_code": _code, "__module__": __name__, "__doc__": TParameter.__doc__}
    globals()[_name] = Explaining(_name, (TParameter,), _fields, name=f"TParameter<{_item}>")


class StoredVector(TObject, name="TVectorT<double>"):
    """A `TVectorD` from a file. It can be read and written again, but not changed."""

    def GetName(self) -> str:
        """Returns the name of the class, since a vector has none of its own."""
        return self.ClassName()

    def GetNrows(self) -> int:
        """Returns the number of elements."""
        return len(self._values)

    def GetLwb(self) -> int:
        """Returns the index of the first element, which need not be 0."""
        return int(self._members["fRowLwb"])

    def Sum(self) -> float:
        """Returns the sum of the elements."""
        return sum(self._values, 0.0)

    def __getitem__(self, idx: int) -> float:
        if not 0 <= idx - self.GetLwb() < len(self):
            raise Error(f"the vector has {len(self)} numbers, and none at {idx}")
        return self._values[idx - self.GetLwb()]

    def __iter__(self) -> Iterator[float]:
        return iter(self._values)

    GetNoElements = GetNrows
    __len__ = GetNrows
    __call__ = __getitem__

    @functools.cached_property
    def _values(self) -> array[float]:
        return array("d", self._members["fElements"])
