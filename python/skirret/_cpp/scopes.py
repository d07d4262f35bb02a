"""Python proxies for C++ namespaces, classes and class templates."""

from __future__ import annotations

from typing import Any

from skirret._common.errors import ArgumentTypeError, MissingNameError
from skirret._cpp import interpreter, lookup
from skirret._cpp.calls import evaluate
from skirret._cpp.lookup import Meaning
from skirret._cpp.proxies import (
    TYPE_NAME,
    Function,
    Object,
    call,
    evaluate_or_explain,
    is_cpp_name,
    with_types,
)


def resolve(name: str) -> Any:
    """Returns the proxy or the value that a qualified name stands for. None if it is unknown."""
    match lookup.meaning_of(interpreter.current, name):
        case Meaning.NAMESPACE:
            return Scope(name)
        case Meaning.TYPE:
            return Class(name)
        case Meaning.TEMPLATE:
            return Template(name)
        case Meaning.FUNCTION:
            return Function(name)
        case Meaning.VALUE:
            value = evaluate(name, only_reads=True)
            # The type of a lambda has no name of its own.
            if isinstance(value, Object) and not TYPE_NAME.fullmatch(value._type_name):
                vars(value)["_type_name"] = f"std::remove_cvref_t<decltype({name})>"
            return value
    return None


def assign(name: str, value: object) -> None:
    """Assigns to the C++ variable that has this qualified name."""
    evaluate_or_explain(f"{name.removeprefix('::')} cannot be set", f"void({name} = $*)", value)
    # The variable may be a pointer into `value`, which must therefore stay alive.
    interpreter.current.assigned[name] = value


class Scope:
    """A C++ namespace, whose members are its attributes."""

    _name: str

    def __init__(self, name: str) -> None:
        vars(self)["_name"] = name

    def __getattr__(self, name: str) -> Any:
        if not is_cpp_name(name) or (value := resolve(f"{self._name}::{name}")) is None:
            raise MissingNameError(f"Skirret's C++ has no {self._title}::{name}")
        return value

    def __setattr__(self, name: str, value: object) -> None:
        getattr(self, name)
        assign(f"{self._name}::{name}", value)

    @property
    def _title(self) -> str:
        return self._name.removeprefix("::")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._name,)

    def __repr__(self) -> str:
        return f"<C++ {type(self).__name__.lower()} {self._title}>"


class Class(Scope):
    """A C++ class. Calling it constructs an object, and its static members are attributes."""

    def __call__(self, *values: object, **keywords: object) -> Any:
        return call(self._title, f"std::type_identity_t<{self._name}>($*)", values, keywords)

    def __instancecheck__(self, value: object) -> bool:
        test = (
            isinstance(value, Object)
            and f"std::is_convertible_v<std::add_pointer_t<{value._type_name}>, {self._name}*>"
        )
        return bool(test and evaluate(test))

    def __mro_entries__(self, _: object) -> None:
        raise ArgumentTypeError(f"a class of Python's cannot derive from C++'s {self._title}")


class Template(Scope):
    """A C++ class template. It takes its arguments as in `vector["int"]` or `vector("int")`."""

    def __getitem__(self, types: object) -> Class:
        return Class(with_types(self._name, types))

    def __call__(self, *values: object) -> Any:
        if values and all(isinstance(value, str | type | Scope) for value in values):
            return self[values]
        return call(self._title, f"{self._name}($*)", values, {})
