"""Abstract values: what a script's expression may be, and which attributes that has.

All of it is read from `skirret.ROOT` and our headers, so no list here can go out of date.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from skirret import ROOT, _pyroot
from skirret._classes.base import TObject, import_classes
from skirret._common.public import Named
from skirret._cpp.compiler import HEADERS
from skirret._frame.result import Result
from skirret._pyroot import loading
from skirret.ROOT import _declared, _missing


class Absent(Exception):
    """A lookup has failed. The arguments are the missing name, and advice on what to use."""


class Value:
    """An abstract value. This base class is the unknown one, on which every operation passes."""

    def attribute(self, name: str, is_called: bool) -> Value:
        """Returns the value of `self.name`, or raises `Absent`."""
        return UNKNOWN

    def called(self) -> Value:
        """Returns the value of `self(...)`."""
        return UNKNOWN

    def indexed(self) -> Value:
        """Returns the value of `self[...]`."""
        return UNKNOWN

    def joined(self, other: Value) -> Value:
        """Returns the value of a variable that may be either `self` or `other`."""
        if self == other:
            return self
        are_objects = all(isinstance(value, Instance | SomeObject) for value in (self, other))
        return SOME_OBJECT if are_objects else UNKNOWN


class SomeObject(Value):
    """An object of ROOT's whose class the code does not show."""

    def attribute(self, name: str, is_called: bool) -> Value:
        if is_called and name[0].isupper() and name not in all_methods():
            raise Absent(f".{name}", "no class of Skirret's has this method")
        return UNKNOWN


UNKNOWN = Value()
SOME_OBJECT = SomeObject()


@dataclass(frozen=True)
class Module(Value):
    """One of our modules, such as `ROOT` or `ROOT.RDF`."""

    module: ModuleType

    def attribute(self, name: str, is_called: bool) -> Value:
        title = f"{self.module.__name__.removeprefix('skirret.').removeprefix('_scripts.')}.{name}"
        if name.startswith("_") or isinstance(vars(type(self.module)).get(name), property):
            return UNKNOWN
        if name in dir(self.module):
            return value_of(getattr(self.module, name))
        if self.module is ROOT.std or name in self.module.__all__:
            return UNKNOWN
        if self.module is ROOT and _declared.is_in_headers(name):
            return InHeaders(title)
        if self.module is ROOT and _pyroot.provides(name):
            if loading.is_installed():
                return UNKNOWN
            raise Absent(title, loading.missing_root_message("it"))
        raise Absent(title, _missing.advice_on(name, self.module.__all__))


@dataclass(frozen=True)
class InHeaders(Value):
    """A namespace, a class or an object of our C++ headers, any word of which may be its member."""

    title: str

    def attribute(self, name: str, is_called: bool) -> Value:
        # Some members of this namespace are implemented in Python.
        if self.title == "ROOT.Math" and name in vars(ROOT.Math):
            return value_of(vars(ROOT.Math)[name])
        if name not in header_words() and not name.startswith("_"):
            raise Absent(f"{self.title}.{name}", "")
        return InHeaders(f"{self.title}.{name}")

    def called(self) -> Value:
        is_class = re.search(r"\.T[A-Z]\w+$|Vector$", self.title)
        return self if is_class else UNKNOWN


@dataclass(frozen=True)
class Class(Value):
    """One of our Python classes."""

    kind: type[Named]

    def attribute(self, name: str, is_called: bool) -> Value:
        if name in _attributes_of(self.kind):
            member = inspect.getattr_static(self.kind, name)
            return value_of(member) if isinstance(member, type) else _method(member, self.called())
        if self.kind is ROOT.TMath:
            return InHeaders("ROOT.TMath").attribute(name, is_called)
        if name.startswith("_") or self.kind is ROOT.Numba:
            return UNKNOWN
        raise _absence(self.kind, name)

    def called(self) -> Value:
        return Instance((self.kind,))

    def indexed(self) -> Value:
        return self


@dataclass(frozen=True)
class Instance(Value):
    """An instance of one of our Python classes."""

    # The classes that it may have. An attribute of any of them passes.
    kinds: tuple[type[Named], ...]

    def attribute(self, name: str, is_called: bool) -> Value:
        for kind in self.kinds:
            if name in _attributes_of(kind):
                return _method(inspect.getattr_static(kind, name), self)
        # An attribute that is not called may be a field, a tree's branch or a file's object.
        if not is_called or name.startswith("_"):
            return UNKNOWN
        if name in all_methods() and any(map(_passes_calls_on, self.kinds)):
            return UNKNOWN
        raise _absence(self.kinds[0], name)


@dataclass(frozen=True)
class Function(Value):
    """A function or a method, with the value that it returns."""

    result: Value

    def called(self) -> Value:
        return self.result

    def indexed(self) -> Value:
        """Returns the function itself, since `df.Take["float"]` only picks an overload."""
        return self


def value_of(member: Any) -> Value:
    """Returns the abstract value of an object from one of our modules."""
    if isinstance(member, ModuleType):
        return Module(member)
    if isinstance(member, type):
        return Class(member) if issubclass(member, Named) else UNKNOWN
    if isinstance(member, Named):
        return Instance((type(member),))
    if inspect.isfunction(member):
        return _method(member, UNKNOWN)
    # A forwarding object, such as `gDirectory`, may have the methods of any class.
    return SOME_OBJECT if hasattr(type(member), "__getattr__") else UNKNOWN


@cache
def all_methods() -> frozenset[str]:
    """Returns the attribute names of all our classes, in Python and in C++."""
    return python_methods() | header_words()


@cache
def python_methods() -> frozenset[str]:
    """Returns the attribute names of all our Python classes."""
    return frozenset(name for kind in _classes() for name in _attributes_of(kind))


@cache
def header_words() -> frozenset[str]:
    """Returns every identifier in our C++ headers, outside comments."""
    code = (re.sub("//.*", "", path.read_text("utf-8")) for path in HEADERS.rglob("*.hpp"))
    return frozenset(re.findall(r"\w+", "\n".join(code)))


@cache
def _attributes_of(kind: type) -> frozenset[str]:
    return frozenset(dir(kind))


def _passes_calls_on(kind: type) -> bool:
    """Whether a class forwards calls to an object of unknown class, as `TFitResultPtr` does."""
    return any("__getattr__" in vars(base) for base in kind.__mro__ if base not in (Named, Result))


def _absence(kind: type[Named], name: str) -> Absent:
    return Absent(f"{kind._public_name()}.{name}", kind._advice(name))


def _method(member: Any, owner: Value) -> Value:
    """Returns the abstract function for a method, with the result that its annotation names."""
    function = inspect.unwrap(getattr(member, "__func__", member))
    if not inspect.isfunction(function):
        return UNKNOWN
    words = re.findall(r"\w+", str(function.__annotations__.get("return", "")))
    words = [word for word in words if word != "None"]
    if words == ["Self"]:
        return Function(owner)
    if words == ["T"] and isinstance(owner, Instance):
        # `T` is the type of a `Result`'s value.
        return Function(Instance(tuple(kind for kind in owner.kinds if kind is not Result)))
    if words == ["Any"] and function.__name__ in ("Get", "ReadObj", "FindObject"):
        return Function(SOME_OBJECT)
    # A `Result` has its value's methods too. That class goes first, to be named in messages.
    names = words[::-1] if words[:1] == ["Result"] else words
    families = [_family_of(name) for name in names]
    if not (families and all(families)):
        return Function(UNKNOWN)
    return Function(Instance(tuple(kind for family in families for kind in family)))


@cache
def _family_of(class_name: str) -> tuple[type[Named], ...]:
    """Returns our classes that have this name, and those that derive from them."""
    named = tuple(kind for kind in _classes() if kind.__name__ == class_name)
    return (*named, *(kind for kind in _classes() if issubclass(kind, named) and kind not in named))


@cache
def _classes() -> list[type[Named]]:
    import_classes()
    for name in ROOT.__all__:
        getattr(ROOT, name)
    return list(dict.fromkeys([TObject, *_derived_from(Named)]))


def _derived_from(base: type[Named]) -> Iterator[type[Named]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _derived_from(kind)
