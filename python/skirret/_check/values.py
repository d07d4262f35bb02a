"""What an expression of a script stands for, and which attributes that has.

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
    """Its arguments are the name that we lack, and what to use."""


class Value:
    """A value of which nothing is known. All that is asked of it passes."""

    def attribute(self, name: str, is_called: bool) -> Value:
        return UNKNOWN

    def called(self) -> Value:
        return UNKNOWN

    def indexed(self) -> Value:
        return UNKNOWN

    def joined(self, other: Value) -> Value:
        """What a variable is if it may be either."""
        if self == other:
            return self
        are_objects = all(isinstance(it, Instance | SomeObject) for it in (self, other))
        return SOME_OBJECT if are_objects else UNKNOWN


class SomeObject(Value):
    """An object of ROOT's whose class the code does not show."""

    def attribute(self, name: str, is_called: bool) -> Value:
        if is_called and name[0].isupper() and name not in all_methods():
            raise Absent(f".{name}", "no class of Skirret's has this method")
        return UNKNOWN


UNKNOWN, SOME_OBJECT = Value(), SomeObject()


@dataclass(frozen=True)
class Module(Value):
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
            raise Absent(title, loading.lack_of_root("it"))
        raise Absent(title, _missing.advice_on(name, self.module.__all__))


@dataclass(frozen=True)
class InHeaders(Value):
    """A namespace, a class or an object of our C++. Any word of the headers may be its member."""

    title: str

    def attribute(self, name: str, is_called: bool) -> Value:
        # Python has some members of this namespace itself.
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
    # It has the attributes of all of these.
    kinds: tuple[type[Named], ...]

    def attribute(self, name: str, is_called: bool) -> Value:
        for kind in self.kinds:
            if name in _attributes_of(kind):
                return _method(inspect.getattr_static(kind, name), self)
        # One that is not called may be a field, a branch of a tree or an object in a file.
        if not is_called or name.startswith("_"):
            return UNKNOWN
        if name in all_methods() and any(map(_passes_calls_on, self.kinds)):
            return UNKNOWN
        raise _absence(self.kinds[0], name)


@dataclass(frozen=True)
class Function(Value):
    result: Value

    def called(self) -> Value:
        return self.result

    def indexed(self) -> Value:
        """As in `df.Take["float"]`."""
        return self


def value_of(known: Any) -> Value:
    """For something that is in one of our modules."""
    if isinstance(known, ModuleType):
        return Module(known)
    if isinstance(known, type):
        return Class(known) if issubclass(known, Named) else UNKNOWN
    if isinstance(known, Named):
        return Instance((type(known),))
    if inspect.isfunction(known):
        return _method(known, UNKNOWN)
    # Such as `gDirectory`, which passes all on to another object.
    return SOME_OBJECT if hasattr(type(known), "__getattr__") else UNKNOWN


@cache
def all_methods() -> frozenset[str]:
    """Those of any class of ours, in Python or in C++."""
    return python_methods() | header_words()


@cache
def python_methods() -> frozenset[str]:
    return frozenset(name for kind in _classes() for name in _attributes_of(kind))


@cache
def header_words() -> frozenset[str]:
    code = (re.sub("//.*", "", path.read_text("utf-8")) for path in HEADERS.rglob("*.hpp"))
    return frozenset(re.findall(r"\w+", "\n".join(code)))


@cache
def _attributes_of(kind: type) -> frozenset[str]:
    return frozenset(dir(kind))


def _passes_calls_on(kind: type) -> bool:
    """Whether it may stand for an object of a class that is not known, as `TFitResultPtr` does."""
    return any("__getattr__" in vars(base) for base in kind.__mro__ if base not in (Named, Result))


def _absence(kind: type[Named], name: str) -> Absent:
    return Absent(f"{kind._public_name()}.{name}", kind._advice(name))


def _method(member: Any, owner: Value) -> Value:
    """A function whose result is what its annotation names."""
    function = inspect.unwrap(getattr(member, "__func__", member))
    if not inspect.isfunction(function):
        return UNKNOWN
    words = re.findall(r"\w+", str(function.__annotations__.get("return", "")))
    words = [word for word in words if word != "None"]
    if words == ["Self"]:
        return Function(owner)
    if words == ["T"] and isinstance(owner, Instance):
        # The value of a `Result`.
        return Function(Instance(tuple(kind for kind in owner.kinds if kind is not Result)))
    if words == ["Any"] and function.__name__ in ("Get", "ReadObj", "FindObject"):
        return Function(SOME_OBJECT)
    # A result has its own methods and those of its value. It is named after the value.
    names = words[::-1] if words[:1] == ["Result"] else words
    families = [_family_of(name) for name in names]
    if not (families and all(families)):
        return Function(UNKNOWN)
    return Function(Instance(tuple(kind for family in families for kind in family)))


@cache
def _family_of(class_name: str) -> tuple[type[Named], ...]:
    """The classes of ours that have this name, and those that derive from them."""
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
