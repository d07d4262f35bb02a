"""Leaves, and the lists that describe them, such as `"n/I:x[n][3]/F"`."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from skirret._common.errors import Error

# ROOT's letter, NumPy's name, the code of `array` and `memoryview`, and ROOT's name of each number.
_NUMBERS = [
    ("O", "bool", "?", "Bool_t"),
    ("B", "int8", "b", "Char_t"),
    ("b", "uint8", "B", "UChar_t"),
    ("S", "int16", "h", "Short_t"),
    ("s", "uint16", "H", "UShort_t"),
    ("I", "int32", "i", "Int_t"),
    ("i", "uint32", "I", "UInt_t"),
    ("L", "int64", "q", "Long64_t"),
    ("l", "uint64", "Q", "ULong64_t"),
    ("G", "int64", "q", "Long_t"),
    ("g", "uint64", "Q", "ULong_t"),
    ("F", "float32", "f", "Float_t"),
    ("D", "float64", "d", "Double_t"),
    ("C", "int8", "b", "Char_t"),
]
_DTYPES = {letter: dtype for letter, dtype, *_ in _NUMBERS}
_TYPE_NAMES = {letter: name for letter, *_, name in _NUMBERS}
TYPE_CODES = {dtype: code for _, dtype, code, _ in _NUMBERS}
# The letters of the members of classes, by ROOT's codes for their types.
_MEMBER_LETTERS = dict(enumerate("?BSIGFIBDdBbsigiLlOf"))
_SHORTENED = {"f": ("float32", "Float16_t"), "d": ("float64", "Double32_t")}
_LEAF = re.compile(r"(([^][/]*)((?:\[[^][]+\])*))(?:/(.))?")


class Leaf(NamedTuple):
    """The description of a leaf. The core reads and writes these fields by name."""

    name: str
    # The name with its dimensions, as in `x[n][3]`.
    title: str
    # The leaf's class, such as `TLeafF`.
    kind: str
    # The product of the fixed dimensions.
    length: int
    width: int
    is_unsigned: bool
    # The name of the leaf that counts its items.
    counter: str | None
    maximum: int = 0
    type_code: int = 0

    @property
    def letter(self) -> str:
        """The letter of the type in a leaf list, or "?" for objects."""
        if self.kind == "TLeafElement":
            return _MEMBER_LETTERS[self.type_code % 20] if 0 < self.type_code < 60 else "?"
        letter = {"F16": "f", "D32": "d", "Object": "?"}.get(self.kind[5:], self.kind[5:])
        return letter.lower() if self.is_unsigned and letter in "BSILG" else letter

    @property
    def dtype(self) -> str | None:
        return _SHORTENED[self.letter][0] if self.letter in _SHORTENED else _DTYPES.get(self.letter)

    @property
    def type_name(self) -> str | None:
        letter = self.letter
        return _SHORTENED[letter][1] if letter in _SHORTENED else _TYPE_NAMES.get(letter)

    @property
    def item_bytes(self) -> int:
        """The size in memory of one of its numbers."""
        return width_of(self.dtype or "uint8")

    @property
    def is_string(self) -> bool:
        return self.kind == "TLeafC"


def width_of(dtype: str) -> int:
    """Returns the size in bytes of a number, from NumPy's name for it."""
    return 1 if dtype == "bool" else int(dtype.lstrip("uintfloa")) // 8


def parsed(leaf_list: str, branch_name: str) -> list[Leaf]:
    """Parses a leaf list. As in ROOT, a leaf's type defaults to the previous one, or to float."""
    leaves = []
    letter = "F"
    for item in leaf_list.split(":"):
        match = _LEAF.fullmatch(item.strip())
        if not match or not (match[2] or match[4]) or (match[4] or letter) not in _DTYPES:
            raise Error(
                f'the leaf "{item}" of the branch "{branch_name}" is not of the form "x/F",'
                f' "x[3]/F" or "x[n]/F", with one of the types {" ".join(_DTYPES)}'
            )
        name = match[2] or branch_name
        letter = match[4] or letter
        sizes = re.findall(r"\[\s*(.*?)\s*\]", match[3])
        counter = sizes.pop(0) if sizes and not sizes[0].isdecimal() else None
        length = math.prod(int(size) if size.isdecimal() else 0 for size in sizes)
        if not 0 < length < 2**27:
            raise Error(f'the sizes in "{item}" must be positive numbers; only the first may vary')
        dtype = _DTYPES[letter]
        kind = f"TLeaf{letter.upper()}"
        is_unsigned = letter.islower()
        leaves.append(
            Leaf(name, name + match[3], kind, length, width_of(dtype), is_unsigned, counter)
        )
    return leaves
