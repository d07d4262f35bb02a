"""Reduces a compiler's output to its first error, and the line of user code that caused it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

_PLACE = re.compile(r"(?P<title>.+?):(?P<line>\d+):(?:(?P<column>\d+):)? *(?P<rest>.*)")
_ERROR = re.compile(r"(?:^|: )(?:fatal )?error: (.*)")
_LONGEST_MESSAGE = 600
_PLAIN_WORDS = {
    r"\s*\{aka '[^']*'\}| \(aka '[^']*'\)": "",
    r"ROOT::VecOps::|__cxx11::|skirret::detail::": "",
    r"skirret_step_\w+\([^()]*\)::": "",
    r"(?<=\w)\$(?=\w)": ".",
}


class Diagnosis(NamedTuple):
    """A compiler's first error, worded for the user."""

    message: str
    # The titles of the user's texts that are involved, innermost first.
    titles: list[str]


def diagnose(output: str, texts: Mapping[str, str]) -> Diagnosis:
    """Explains the first error in `output`. `texts` has the user's code, by its `#line` titles."""
    lines = [line for line in output.splitlines() if line and not line[0].isspace()]
    errors = [idx for idx, line in enumerate(lines) if _ERROR.search(line)]
    if not errors:
        return Diagnosis(f"the C++ compiler failed: {output.strip()[:_LONGEST_MESSAGE]}", [])
    first, end = [*errors, len(lines)][:2]
    # GCC prints the chain of instantiations before the error, and Clang after it.
    context = [
        *lines[:first],
        *(line for line in lines[first:end] if re.search("requested here|in expansion", line)),
    ]
    matches = (_PLACE.match(line) for line in [lines[first], *context])
    places = [place for place in matches if place and place["title"] in texts]
    message = _ERROR.findall(lines[first])[0]
    for pattern, replacement in _PLAIN_WORDS.items():
        message = re.sub(pattern, replacement, message)
    message = message[:_LONGEST_MESSAGE]
    if places and not texts[places[0]["title"]]:
        message = "a closing brace or a semicolon is missing"
    shown = {place["title"]: _shown(place, texts) for place in reversed(places)}
    titles = list(dict.fromkeys(place["title"] for place in places))
    return Diagnosis("\n".join([message, *(shown[title] for title in titles[:2])]), titles)


def titles_with_errors(output: str) -> set[str]:
    """Returns the titles of all the texts that have an error, or that led to one."""
    places = (_PLACE.match(line) for line in output.splitlines() if line and not line[0].isspace())
    return {place["title"] for place in places if place and not place["rest"].startswith("note:")}


def unknown_names(message: str) -> set[str]:
    """Returns the names that the first line of a message reports as undeclared."""
    line = message.partition("\n")[0]
    is_unknown = re.search(
        "not (been )?declared|does not name a|undeclared|unknown type|not a member", line
    )
    return (
        set(re.findall(r"\w+", " ".join(re.findall(r"'([^']*)'", line)))) if is_unknown else set()
    )


def redefined_name(message: str) -> str:
    """Returns the name that a message reports as redefined, or "" for any other message."""
    match = re.match(r"(?:redefinition of|conflicting declaration) '([^']*)'", message)
    words = re.findall(r"\w+", re.sub(r"[(\[].*|_skirret\d+", "", match[1])) if match else []
    return words[-1] if words else ""


@contextmanager
def printing(kind: type[Exception]) -> Iterator[None]:
    """Prints an error of this kind in place of raising it, as ROOT does for a declaration."""
    try:
        yield
    except kind as error:
        print(f"error: {error}", file=sys.stderr)


def _shown(place: re.Match[str], texts: Mapping[str, str]) -> str:
    """Formats a line of user code, with a caret under the column if that is known."""
    title = place["title"]
    lines = texts[place["title"]].rstrip().expandtabs().split("\n")
    number = min(max(int(place["line"]), 1), len(lines))
    line = lines[number - 1]
    where = "in the expression" if title.startswith("expression ") else f"in {title}, line {number}"
    if not line:
        return f"  at {title}"
    column = int(place["column"] or 0) - 1 - (len(line) - len(line.lstrip()))
    is_exact = number == int(place["line"]) and 0 <= column < len(line.strip())
    return f"  {where}:\n    {line.strip()}" + (f"\n    {' ' * column}^" if is_exact else "")
