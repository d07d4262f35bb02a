"""Copies a user's function with its variables, so that trials leave the original untouched."""

from __future__ import annotations

import copy
import dis
import random
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import IOBase, TextIOBase
from itertools import pairwise
from pathlib import Path
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from skirret._callables.effects import STAND_INS, sink, stopping_effects
from skirret._common.trials import Untriable

_LIBRARIES = (sysconfig.get_path("stdlib"), "<frozen ", f"{Path(__file__).parents[1]}/")
# A larger container is assumed to be a lookup table, and is not deep-copied.
_MAX_ITEMS = 10_000
_MAX_BYTES = 8 << 20
_SEEDING = ("default_rng", "RandomState", "seed")
_LOADING_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_GLOBAL", "LOAD_DEREF")


class Sandbox:
    """A copy of a function, with its own copies of the variables that it names.

    What it prints or writes is discarded. What cannot be copied, such as a compiled model, is
    shared, and so is the state of libraries.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._copier = _Copier()
        self._function = self._copier.copy(function)

    def __call__(self, *arguments: Any) -> Any:
        with stopping_effects():
            return self._function(*arguments)

    @property
    def inverts(self) -> bool:
        """Whether its code, or any user code that it calls, has a `~`."""
        return self._copier.inverts

    @property
    def has_fixed_seed(self) -> bool:
        """Whether that code seeds a generator with a constant or a variable from outside."""
        return self._copier.has_fixed_seed


@contextmanager
def restoring_random_state(is_needed: bool = True) -> Iterator[None]:
    """Restores the global generators of `random` and `numpy.random` on exit."""
    if not is_needed:
        yield
        return
    of_python = random.getstate()
    of_numpy = np.random.get_state()
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


def is_users_file(name: str) -> bool:
    """Whether a source file is outside the standard library, installed packages and Skirret."""
    return not name.startswith(_LIBRARIES) and "-packages/" not in name


def instructions_of(code: CodeType) -> Iterator[dis.Instruction]:
    """Yields the bytecode instructions of some code, and of the functions nested in it."""
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from instructions_of(inner)


def _is_users(value: object) -> bool:
    return isinstance(value, FunctionType) and is_users_file(value.__code__.co_filename)


def _is_users_module(module: object) -> bool:
    name = getattr(module, "__file__", None)
    return name is not None and is_users_file(name)


def _is_plain_class(cls: type) -> bool:
    """Whether a class is the user's, and its instances are no more than their `__dict__`."""
    module = sys.modules.get(cls.__module__)
    is_own = cls.__module__ == "__main__" or _is_users_module(module)
    has_plain_bases = all(base is object or _is_plain_class(base) for base in cls.__bases__)
    return is_own and has_plain_bases and type(cls) is type and "__slots__" not in vars(cls)


class _Copier:
    """Deep-copies a function and all that it names, and notes two traits of its code on the way."""

    def __init__(self) -> None:
        # Each copy, by the `id` of its original.
        self._copies: dict[int, Any] = {}
        self.inverts = self.has_fixed_seed = False

    def copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, GeneratorType) or type(value).__name__.endswith("Queue"):
            raise Untriable("it uses a generator or a queue")
        if isinstance(value, IOBase):
            if not value.closed and not value.writable():
                raise Untriable("it reads from an open file")
            return sink(is_binary=not isinstance(value, TextIOBase))
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type):
            return self._class(value) if _is_plain_class(value) else value
        if _is_users(value):
            return self._function(value)
        return self._wrapper(value) or self._data(value)

    def _wrapper(self, value: Any) -> Any:
        """Copies a method or a `partial`. None for any other value."""
        if isinstance(value, MethodType):
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType):
            return getattr(self.copy(value.__self__), value.__name__, value)
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self.copy(value.__func__))
        if isinstance(value, partial):
            keywords = self._copy_values(value.keywords)
            return partial(self.copy(value.func), *map(self.copy, value.args), **keywords)
        return None

    def _data(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray and value.nbytes > _MAX_BYTES:
            # A read-only view is as safe as a copy.
            return np.broadcast_to(value, value.shape)
        if kind in (dict, list, set) and len(value) > _MAX_ITEMS:
            return self._copies.setdefault(id(value), value.copy())
        if kind is list:
            items = self._copies[id(value)] = []
            items.extend(map(self.copy, value))
            return items
        if kind is dict or _is_plain_class(kind):
            clone = self._copies[id(value)] = (
                {} if kind is dict else object.__new__(self.copy(kind))
            )
            fields, original_fields = (clone, value) if kind is dict else (vars(clone), vars(value))
            fields.update(self._copy_values(original_fields))
            return clone
        with suppress(Exception):
            return self._copies.setdefault(id(value), copy.deepcopy(value))
        return value

    def _module(self, module: ModuleType) -> ModuleType:
        if not _is_users_module(module):
            return module
        clone = self._copies[id(module)] = ModuleType(module.__name__)
        vars(clone)["__getattr__"] = lambda name: self.copy(getattr(module, name))
        return clone

    def _class(self, cls: type) -> type:
        bases = tuple(map(self.copy, cls.__bases__))
        clone = self._copies[id(cls)] = type(cls.__name__, bases, {})
        for name, value in vars(cls).items():
            if name not in ("__dict__", "__weakref__"):
                setattr(clone, name, self.copy(value))
        return clone

    def _function(self, function: FunctionType) -> FunctionType:
        variables = function.__globals__
        if id(variables) not in self._copies:
            self._copies[id(variables)] = STAND_INS | variables
        new_globals = self._copies[id(variables)]
        closure = function.__closure__ or ()
        cells = [self._copies.setdefault(id(cell), CellType()) for cell in closure]
        clone = FunctionType(function.__code__, new_globals, function.__name__, None, tuple(cells))
        # Register the copy before copying what it names, which may lead back to it.
        self._copies[id(function)] = clone
        clone.__defaults__ = tuple(map(self.copy, function.__defaults__ or ()))
        clone.__kwdefaults__ = self._copy_values(function.__kwdefaults__ or {})
        vars(clone).update(self._copy_values(vars(function)))
        instructions = [*instructions_of(function.__code__)]
        self.has_fixed_seed |= any(
            instruction.argval in _SEEDING and after.opname in _LOADING_CONSTANTS
            for instruction, after in pairwise(
                candidate for candidate in instructions if candidate.opname != "PUSH_NULL"
            )
        )
        for instruction in instructions:
            self.inverts |= instruction.opname == "UNARY_INVERT"
            if instruction.opname.endswith("_GLOBAL") and instruction.argval in variables:
                new_globals[instruction.argval] = self.copy(variables[instruction.argval])
        for cell, new_cell in zip(closure, cells, strict=True):
            # A variable of the enclosing function may have no value yet.
            with suppress(ValueError):
                new_cell.cell_contents = self.copy(cell.cell_contents)
        return clone

    def _copy_values(self, by_key: dict[Any, Any]) -> dict[Any, Any]:
        return {key: self.copy(value) for key, value in by_key.items()}
