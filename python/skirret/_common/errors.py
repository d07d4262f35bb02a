"""Our exceptions. Each is an `Error`, and also the built-in kind that callers may expect."""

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
    pass


class PassingError(Error):
    """The same read may well succeed in a while."""


class ProcessError(Error):
    """The process lacks memory, descriptors or permission, so any other file might fail too."""


class UnknownKeyError(Error, KeyError):
    # A KeyError shows its message in quotes, with the line breaks escaped.
    __str__ = Error.__str__


class MissingPackageError(Error, ImportError):
    pass


class MissingNameError(Error, AttributeError):
    pass


class ArgumentTypeError(Error, TypeError):
    pass


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "skirret"


def warn(message: str) -> None:
    """Warns at the line of the user's code that has led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (is_ours(frame) or frame.f_globals.get("__name__") == "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def require_text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ArgumentTypeError(f"{what} must be a string, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Error(f"{what} is not valid text: {value!a}") from None
    return value


def require_integer(value: Any, what: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{what} must be a whole number, not {value!r}") from None


def require_package(name: str, purpose: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingPackageError(f"{purpose} needs {name}: pip install {name}") from error
