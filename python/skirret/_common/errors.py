"""Skirret's exceptions, and checks of arguments.

Each exception is an `Error`, and also the built-in kind that a caller may expect.
"""

import importlib
import operator
import sys
import warnings
from types import FrameType
from typing import Any


class Error(Exception):
    """The base of all of Skirret's exceptions."""

    __module__ = "skirret"


class MissingFileError(Error, FileNotFoundError):
    """A file does not exist, or a glob matches none."""


class TransientError(Error):
    """A transient failure: the same read may succeed if it is retried."""


class ProcessError(Error):
    """The process lacks memory, descriptors or permission, so any other file might fail too."""


class UnknownKeyError(Error, KeyError):
    """A lookup by name has failed, as of an object in a file or a column in a table."""

    # A KeyError shows its message in quotes, with the line breaks escaped.
    __str__ = Error.__str__


class MissingPackageError(Error, ImportError):
    """A feature needs an optional package that is not installed."""


class MissingNameError(Error, AttributeError):
    """A module or an object lacks an attribute, often one that ROOT has."""


class ArgumentTypeError(Error, TypeError):
    """A call's arguments are of a type or a form that the function does not take."""


def is_ours(frame: FrameType) -> bool:
    """Returns whether a stack frame runs Skirret's own code."""
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "skirret"


def warn(message: str) -> None:
    """Issues a warning, attributed to the nearest calling line outside Skirret."""
    frame = sys._getframe()
    level = 1
    while frame.f_back and (is_ours(frame) or frame.f_globals.get("__name__") == "contextlib"):
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, stacklevel=level)


def require_text(value: object, what: str) -> str:
    """Returns `value` if it is a string that UTF-8 can encode. An error calls it `what`."""
    if not isinstance(value, str):
        raise ArgumentTypeError(f"{what} must be a string, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Error(f"{what} is not valid text: {value!a}") from None
    return value


def require_integer(value: Any, what: str) -> int:
    """Returns `value` as an `int`, refusing floats. An error calls it `what`."""
    try:
        return operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{what} must be a whole number, not {value!r}") from None


def require_package(name: str, purpose: str) -> Any:
    """Imports an optional package. If it is missing, the error says that `purpose` needs it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingPackageError(f"{purpose} needs {name}: pip install {name}") from error
