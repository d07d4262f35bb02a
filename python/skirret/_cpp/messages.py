"""Encodes the messages between Python and C++. `messages.hpp` has the other side.

A value starts with a letter as its tag. Numbers are in native byte order.

| Letter | Then | Is |
|---|---|---|
| `n` | | None |
| `b`, `c`, `i`, `u`, `d` | The value | A bool, a char, an `int64`, a `uint64`, a double |
| `s`, `a`, `l` | A count, and the items | A string, an array of doubles, a list of values |
| `p`, `h` | A number | The address of a C++ object; the handle of a Python object |
| `e`, `o`, `t`, `k` | A list | From C++: an enumerator, an object, a state, a linked object |
| `x` | A string | From Python: an exception's message |
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

from skirret._common.errors import ArgumentTypeError

_FORMATS = {"b": "?", "i": "q", "u": "Q", "d": "d"}

# Builds a Python value from a tag that this module does not handle, and the fields after it.
Convert = Callable[[str, Any], object]


class Address(NamedTuple):
    """The address of a C++ object, as distinct from a plain integer."""

    value: int


def encoded(value: object) -> bytes:
    """Encodes a value. A class can supply a stand-in for itself with a method `_encodable`."""
    match value:
        case None:
            return b"n"
        case bool():
            return struct.pack("=c?", b"b", value)
        case int() if -(2**63) <= value < 2**64:
            return struct.pack("=cq", b"i", value) if value < 0 else struct.pack("=cQ", b"u", value)
        case float():
            return struct.pack("=cd", b"d", value)
        case str():
            text = value.encode(errors="surrogateescape")
            return struct.pack("=cQ", b"s", len(text)) + text
        case Address(address):
            return struct.pack("=cQ", b"p", address)
        case array(typecode="d"):
            return struct.pack("=cQ", b"a", len(value)) + value.tobytes()
        case _ if hasattr(type(value), "_encodable"):
            return encoded(value._encodable())  # type: ignore[attr-defined]
        case list() | tuple():
            return struct.pack("=cQ", b"l", len(value)) + b"".join(map(encoded, value))
    raise ArgumentTypeError(f"C++ cannot take {value!r}")


def decoded(content: bytes, convert: Convert) -> Any:
    """Decodes one value. `convert` builds handles, enumerators and objects."""
    return _Reader(content, convert).value()


def first_of(content: bytes) -> Any:
    """Decodes only the first item of an encoded list, which must be a plain value."""
    return decoded(content[struct.calcsize("=cQ") :], lambda *_: None)


class _Reader:
    """A cursor over an encoded message."""

    def __init__(self, content: bytes, convert: Convert) -> None:
        self._content = content
        self._convert = convert
        self._position = 0

    def value(self) -> Any:
        match letter := self._bytes(1).decode():
            case "n":
                return None
            case "s":
                return self._bytes(self._number("Q")).decode(errors="surrogateescape")
            case "a":
                return array("d", self._bytes(8 * self._number("Q")))
            case "l":
                return [self.value() for _ in range(self._number("Q"))]
            case "c":
                return chr(self._number("B"))
            case "b" | "i" | "u" | "d":
                return self._number(_FORMATS[letter])
            case _:
                return self._convert(letter, self._number("Q") if letter == "h" else self.value())

    def _bytes(self, count: int) -> bytes:
        self._position += count
        return self._content[self._position - count : self._position]

    def _number(self, code: str) -> Any:
        return struct.unpack(f"={code}", self._bytes(struct.calcsize(f"={code}")))[0]
