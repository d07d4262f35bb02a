"""The bases of public classes, which turn anything unsupported into an `Error` that names it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, MissingNameError, is_ours

P = ParamSpec("P")
R = TypeVar("R")


def checked(function: Callable[..., Any], title: str) -> Callable[..., Any]:
    """Wraps a function so that arguments it cannot handle raise an `ArgumentTypeError`.

    ROOT overloads most names, and a script may use an overload that Skirret lacks.
    """

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            if isinstance(error, Error) or not _arose_in_skirret(error):
                raise
            raise ArgumentTypeError(f"{title} cannot take these arguments: {error}") from error

    return call


def also_named(**ours_by_roots: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Lets a method take ROOT's keywords too. Each is given as `roots_name="our_name"`."""

    def decorate(method: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> R:
            renamed = {ours_by_roots.get(name, name): value for name, value in keywords.items()}
            if len(renamed) < len(keywords):
                raise TypeError(f"two of {', '.join(keywords)} are names for the same")
            return method(*arguments, **renamed)

        return call

    return decorate


def _arose_in_skirret(error: Exception) -> bool:
    """Returns whether the traceback lies wholly in Skirret, and not in a user's function."""
    trace = error.__traceback__
    while trace is not None and is_ours(trace.tb_frame):
        trace = trace.tb_next
    return trace is None


class Explaining(type):
    """The metaclass of `Named`, which raises the same error for a missing class attribute."""

    if not TYPE_CHECKING:

        def __getattr__(cls, name: str) -> NoReturn:
            raise cls._lack_of(name)


class Named(metaclass=Explaining):
    """A base that reports missing attributes and unsupported overloads as Skirret's errors."""

    __slots__ = ()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name, value in list(vars(cls).items()):
            if name.startswith("_") and name != "__init__":
                continue
            title = cls.__name__ if name == "__init__" else name
            if isinstance(value, FunctionType):
                setattr(cls, name, checked(value, title))
            elif isinstance(value, staticmethod | classmethod):
                setattr(cls, name, type(value)(checked(value.__func__, title)))

    @classmethod
    def _public_name(cls) -> str:
        """Returns the class's name in error messages."""
        return cls.__name__

    @classmethod
    def _advice(cls, name: str) -> str:
        """Returns a hint on what to use in place of `name`, or an empty string."""
        from difflib import get_close_matches

        near = get_close_matches(name, [member for member in dir(cls) if member[0] != "_"], 1, 0.8)
        return f"did you mean {near[0]}?" if near else ""

    @classmethod
    def _lack_of(cls, name: str) -> MissingNameError:
        # Libraries probe for private names all the time.
        advice = "" if name.startswith("_") else cls._advice(name)
        return MissingNameError(
            f"Skirret's {cls._public_name()} has no {name}{advice and '; '}{advice}"
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise self._lack_of(name)


def _refusal(operation: str) -> Callable[..., NoReturn]:
    def refuse(self: Public, *_: object) -> NoReturn:
        raise ArgumentTypeError(
            f"Skirret's {self._public_name()} has no {operation}{self._for_operators}"
        )

    return refuse


class Public(Named):
    """A `Named` that also reports missing operators. It cannot be mixed with `list` or `str`."""

    __slots__ = ()
    # The end of the message for a missing operator.
    _for_operators = ""

    if not TYPE_CHECKING:
        __add__ = __radd__ = _refusal("operator +")
        __sub__ = __rsub__ = __neg__ = _refusal("operator -")
        __mul__ = __rmul__ = _refusal("operator *")
        __truediv__ = __rtruediv__ = _refusal("operator /")
        __pow__ = _refusal("operator **")
        __lt__ = __le__ = __gt__ = __ge__ = _refusal("order")
        __float__ = __int__ = _refusal("conversion to a number")
        __getitem__ = _refusal("indexing or iteration")
        __setitem__ = _refusal("assignment by index")
        __len__ = _refusal("len()")

        def __bool__(self) -> bool:
            return True
