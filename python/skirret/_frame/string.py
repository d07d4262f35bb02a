"""`std::string`, for scripts that need one which can change, such as a branch's buffer."""

from __future__ import annotations

from typing import Any

from skirret._common.errors import require_text
from skirret._common.public import Public


class String(Public):
    def __init__(self) -> None:
        self._text = ""

    @classmethod
    def _public_name(cls) -> str:
        return "std::string"

    def assign(self, text: str | String) -> String:
        self._text = _text_of(text)
        return self

    def append(self, text: str | String) -> String:
        self._text += _text_of(text)
        return self

    def replace(self, start: int, count: int, text: str | String) -> String:
        """Puts `text` in place of so many characters."""
        return self.assign(self._text[:start] + _text_of(text) + self._text[start:][:count])

    def clear(self) -> None:
        self._text = ""

    def size(self) -> int:
        return len(self._text.encode(errors="surrogateescape"))

    def empty(self) -> bool:
        return not self._text

    def __str__(self) -> str:
        return self._text

    length, __len__, __iadd__ = size, size, append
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
        """C++ gets a copy."""
        from skirret._cpp.arguments import argument_of

        return argument_of(self._text)


def _text_of(given: str | String) -> str:
    return str(given) if isinstance(given, str | String) else require_text(given, "a string's text")
