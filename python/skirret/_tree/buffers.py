"""The buffers that a script passes to `Branch` and `SetBranchAddress`."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable
from functools import cached_property
from typing import Any

from skirret._common.errors import ArgumentTypeError, Error
from skirret._frame.string import String
from skirret._frame.vector import Vector
from skirret._tree.columns import Column, InnerList, Text, ValueType
from skirret._tree.leaf_lists import TYPE_CODES, Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.views import character

# Copies the value of one row of a batch into a buffer.
Loader = Callable[[int], object]


class Buffer(ABC):
    """Memory of the script's that `GetEntry` writes a column's value to, and `Fill` reads."""

    # The path of the branch that it is bound to.
    path = ""
    value_type: ValueType

    @abstractmethod
    def value(self) -> Any:
        """Returns the buffer's value. Changing an item of that changes the buffer."""

    def shown(self) -> Any:
        """Returns the value as the tree's attribute presents it."""
        return self.value()

    @abstractmethod
    def loader(self, column: Column) -> Loader:
        """Validates a column once, and returns the function that loads a row at each entry."""

    @abstractmethod
    def holds(self, column: Column, row: int) -> bool:
        """Returns whether the buffer still has the value of that row."""


class LeafBuffer(Buffer):
    """The bytes of one leaf in an array or a struct, up to the end if the leaf's size varies."""

    def __init__(self, data: memoryview, leaf: Leaf, owner: object) -> None:
        self.data = data
        self.leaf = leaf
        self.is_array = (leaf.length > 1 or leaf.counter is not None) and not leaf.is_string
        depth = len(self._inner_shape) + 1 if self.is_array else 0
        self.value_type = ValueType(depth, "text" if leaf.is_string else str(leaf.dtype))
        # Keeps a struct alive, since C++ frees it when its Python proxy goes.
        self._owner = owner

    def loader(self, column: Column) -> Loader:
        leaf = self.leaf
        data = self.data
        bytes_of = column.bytes_of
        if column.dtype != (None if leaf.is_string else leaf.dtype):
            raise Error(f'"{leaf.name}" holds {column.dtype} here, but its buffer {leaf.dtype}')
        if column.tree[0] == "numbers":
            numbers = column.rows
            number = data[: numbers.itemsize].cast(numbers.format)

            def load_number(row: int) -> None:
                number[0] = numbers[row]

            return load_number

        def load_array(row: int) -> None:
            stored = bytes_of(row)
            try:
                data[: len(stored)] = stored
            except ValueError:
                problem = f"has {len(data)} bytes, but this entry needs {len(stored)}"
                raise Error(f'the buffer of "{leaf.name}" {problem}') from None

        return load_array

    def value(self) -> Any:
        if self.leaf.is_string:
            return Text(bytes(self.data).partition(b"\0")[0], "utf-8", "surrogateescape")
        return self.items(1) if self.is_array else self._numbers[0]

    def shown(self) -> Any:
        return character(self.value()) if self.leaf.letter in "Bb" else self.value()

    def items(self, count: int) -> Any:
        """Returns the items of an array whose counter has this value."""
        items: Any = self._numbers[: max(count, 0) * self.leaf.length]
        for size in reversed(self._inner_shape):
            items = InnerList(items[start : start + size] for start in range(0, len(items), size))
        return items

    @cached_property
    def _inner_shape(self) -> list[int]:
        """The sizes of an array's dimensions after the first."""
        sizes = [int(size) for size in re.findall(r"\[(\d+)\]", self.leaf.title)]
        if self.leaf.counter is None:
            return sizes[1:]
        return sizes or ([self.leaf.length] if self.leaf.length > 1 else [])

    @cached_property
    def _numbers(self) -> Any:
        size = len(self.data) - len(self.data) % self.leaf.item_bytes
        code: Any = TYPE_CODES[self.value_type.inside]
        return self.data[:size].cast(code) if size else memoryview(array("b"))

    def holds(self, column: Column, row: int) -> bool:
        stored = column.bytes_of(row)
        return self.data[: len(stored)] == stored


class ObjectBuffer(Buffer):
    """A buffer that is an object: a `std::vector`, a string, or one of ROOT's vectors."""

    def __init__(self, value: Any, ty: ObjectType) -> None:
        self._value = value
        self.type = ty
        is_plain = ty.inside in TYPE_CODES or ty.inside == "text"
        self.value_type = ValueType(ty.depth, ty.inside if is_plain else "record")
        if isinstance(value, Vector):
            value._is_buffer = True

    def value(self) -> Any:
        return self._value

    def check(self, column: Column, name: str) -> None:
        """Refuses a column of another type, whose values ROOT would misread."""
        if column.value_type != self.value_type:
            raise ArgumentTypeError(
                f'the branch "{name}" has another type, and cannot be read into a'
                f" {self.type.class_name}"
            )

    def loader(self, column: Column) -> Loader:
        self.check(column, self.path)
        value = self._value
        rows = column.rows
        if isinstance(value, String):
            return lambda row: value.assign(rows[row])
        if not isinstance(value, Vector):
            return lambda row: self.type.assign(value, rows[row])
        items_of = column.items_of
        whole = slice(None)
        return lambda row: value.__setitem__(whole, items_of(row))

    def holds(self, column: Column, row: int) -> bool:
        return bool(self.type.plain(self._value) == self.type.plain(column.rows[row]))


def leaf_buffers(address: Any, leaves: list[Leaf], is_filled: bool) -> list[LeafBuffer]:
    """Divides memory among leaves. As in ROOT, each follows the one before without padding.

    `is_filled` says whether the tree will write to the memory.
    """
    whole = _memory_of(address)
    if not whole.c_contiguous or (is_filled and whole.readonly):
        raise ArgumentTypeError("a branch needs memory that is contiguous, and that can be changed")
    data = whole.cast("B") if whole.nbytes else memoryview(bytearray())
    buffers = []
    offset = 0
    for idx, leaf in enumerate(leaves):
        if len(leaves) == 1 or len({other.dtype for other in leaves}) == 1:
            _check_type(whole, leaf, is_filled)
        size = leaf.length * leaf.item_bytes
        varies = leaf.counter is not None or leaf.is_string
        if varies and idx < len(leaves) - 1 and not (leaf.is_string and "[" in leaf.title):
            raise Error(f'"{leaf.title}" varies in size, so it must be the last leaf of its branch')
        if not varies and offset + size > len(data):
            raise Error(f'"{leaf.title}" needs {offset + size} bytes; its buffer has {len(data)}')
        buffers.append(LeafBuffer(data[offset : None if varies else offset + size], leaf, address))
        offset += size
    return buffers


def is_in_cpp(value: object) -> bool:
    """Returns whether `value` is a proxy for an object in compiled C++."""
    return hasattr(type(value), "_checked_address")


def object_type(value: Any) -> ObjectType | None:
    """Returns the type of an object that a branch can hold without a leaf list, or else None."""
    if isinstance(value, Vector) and value._item_type:
        return ObjectType.of_vector(value._item_type, value._long)
    if isinstance(value, String):
        return ObjectType.named("string")
    return ObjectType.named(value._type_name) if is_in_cpp(value) else None


def _memory_of(address: Any) -> memoryview:
    if is_in_cpp(address):
        import ctypes

        from skirret._cpp.calls import evaluate

        size = evaluate("sizeof($0)", address, only_reads=True)
        return memoryview((ctypes.c_char * size).from_address(address._checked_address()))
    try:
        return memoryview(address)
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            "a branch of numbers needs an array.array, a NumPy array, a number of ctypes or a"
            f" struct, not {type(address).__name__}"
        ) from None


def _check_type(memory: memoryview, leaf: Leaf, is_filled: bool) -> None:
    """Refuses an array whose numbers ROOT would misread. Bytes and structs have no type."""
    typed = re.fullmatch(r"([@=<>!]?)([hHiIlLqQefd])", memory.format)
    if not typed or leaf.is_string:
        return
    is_float = typed[2] in "efd"
    # The low bytes of a wider integer come first, and scripts rely on that.
    may_be_wider = not (is_float or is_filled or leaf.counter) and leaf.length == 1
    fits = memory.itemsize == leaf.item_bytes or (
        may_be_wider and memory.itemsize > leaf.item_bytes
    )
    if not fits or is_float != ("float" in (leaf.dtype or "")) or typed[1] in (">", "!"):
        raise ArgumentTypeError(
            f'"{leaf.name}" holds {leaf.dtype}, but its buffer has items of the type'
            f' "{memory.format}", {memory.itemsize} bytes wide'
        )
