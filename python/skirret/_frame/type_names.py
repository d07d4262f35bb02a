"""Parses the C++ types that scripts put in brackets, as in `df.Max["int"]("n")`."""

from __future__ import annotations

import re
import struct
import sys
from typing import NamedTuple

from skirret._common.errors import Error

_LIST = re.compile(r"(?:\w+::)*(?:RVec|vector) *<(.+)>")
_SHORT_LIST = re.compile(r"(?:\w+::)*RVec([A-Z]+)")
_SHORT_ITEMS = {
    **{"B": "bool", "C": "char", "D": "double", "F": "float", "I": "int", "L": "long"},
    **{"LL": "long long", "U": "unsigned", "UL": "unsigned long", "ULL": "unsigned long long"},
}
# A regex for the C++ spellings of each type, by its name in the core and in NumPy.
_SPELLINGS = {
    "bool": "Bool_t",
    "int8": "(signed )?char|Char_t",
    "uint8": "unsigned char|UChar_t",
    "int16": "short( int)?|Short_t",
    "uint16": "unsigned short( int)?|UShort_t",
    "int32": "int|Int_t",
    "uint32": "unsigned( int)?|UInt_t",
    "int64": "long( long)?( int)?|Long(64)?_t",
    "uint64": "unsigned long( long)?( int)?|ULong(64)?_t|size_t",
    "float32": "float|Float(16)?_t",
    "float64": "double|Double(32)?_t",
    "text": "string|TString|str",
}
_LARGEST_FLOAT = 3.4028234663852886e38


class CppType(NamedTuple):
    """A number or a string inside `depth` levels of lists. `inside` is a dtype, or "text"."""

    depth: int
    inside: str

    @classmethod
    def parse(cls, name: str) -> CppType | None:
        """Parses a C++ type. Returns None for a class, and for a name that is no type."""
        name = " ".join(name.split())
        if listed := _LIST.fullmatch(name) or _SHORT_LIST.fullmatch(name):
            items = cls.parse(_SHORT_ITEMS.get(listed[1], listed[1]))
            return items and cls(items.depth + 1, items.inside)
        for inside, spellings in _SPELLINGS.items():
            if re.fullmatch(rf"(std::)?({inside}(_t)?|{spellings})", name):
                return cls(0, inside)
        return None

    @property
    def is_integer(self) -> bool:
        return "int" in self.inside or self.inside == "bool"

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest value of an item, which must be a number."""
        if self.inside == "bool":
            return False, True
        if not self.is_integer:
            largest = _LARGEST_FLOAT if self.inside == "float32" else sys.float_info.max
            return -largest, largest
        count = 2 ** int(self.inside.partition("int")[2])
        return (0, count - 1) if self.inside[0] == "u" else (-count // 2, count // 2 - 1)

    def holds(self, other: CppType) -> bool:
        """Returns whether this type's items are of a kind that can represent those of `other`."""
        if not {self.inside, other.inside} <= _SPELLINGS.keys() - {"text"}:
            return self.inside == other.inside
        if self.is_integer:
            return other.is_integer
        return self.limits[1] >= other.limits[1]

    def holds_exactly(self, other: CppType) -> bool:
        """Returns whether this type has the depth of `other`, and room for each of its values."""
        if self.depth != other.depth or not self.holds(other):
            return False
        return not self.is_integer or all(
            self.limits[0] <= end <= self.limits[1] for end in other.limits
        )

    def converted(self, value: float, what: str) -> float:
        """Converts a number to the items' type. An integer that does not fit is an error."""
        lowest, highest = self.limits
        if self.inside == "bool":
            return bool(value)
        if self.is_integer and not lowest <= value <= highest:
            raise Error(
                f"{what} is {value}, which does not fit {self.inside}; ask for a wider type"
            )
        if self.inside == "float32" and lowest <= value <= highest:
            return float(struct.unpack("f", struct.pack("f", value))[0])
        return value


DOUBLE = CppType(0, "float64")
