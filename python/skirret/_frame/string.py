"""A stand-in for `std::string`."""

from __future__ import annotations

from typing import Any

from skirret._common.errors import require_text
from skirret._common.public import Public


class String(Public):
    """A mutable string with the methods of `std::string`, as a branch's buffer needs."""

    def __init__(self) -> None:
        self._text = ""

    @classmethod
    def _public_name(cls) -> str:
        return "std::string"

    def assign(self, text: str | String) -> String:
        """Replaces the text, and returns this string."""
        self._text = _text_of(text)
        return self

    def append(self, text: str | String) -> String:
        """Appends text, and returns this string."""
        self._text += _text_of(text)
        return self

    def replace(self, start: int, count: int, text: str | String) -> String:
        """Replaces `count` characters from `start` with `text`, and returns this string."""
        return self.assign(self._text[:start] + _text_of(text) + self._text[start:][:count])

    def clear(self) -> None:
        self._text = ""

    def size(self) -> int:
        """Returns the length in bytes of UTF-8, as C++ counts it."""
        return len(self._text.encode(errors="surrogateescape"))

    def empty(self) -> bool:
        return not self._text

    def __str__(self) -> str:
        return self._text

    length = size
    __len__ = size
    __iadd__ = append
    c_str = data = __str__

    def __bool__(self) -> bool:
        return bool(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | String) and str(other) == self._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return repr(self._text)

    def _argument(self) -> Any:
        """Returns the string as an argument for C++, which receives a copy."""
        from skirret._cpp.arguments import argument_of

        return argument_of(self._text)


def _text_of(text: str | String) -> str:
    return str(text) if isinstance(text, str | String) else require_text(text, "a string's text")
