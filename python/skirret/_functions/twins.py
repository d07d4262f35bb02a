"""Copies of a user's function, which can be tried out without a trace in the original's state."""

from __future__ import annotations

import copy
import dis
import random
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import IOBase, TextIOBase
from types import CellType, CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

import numpy as np

from skirret._functions.effects import STAND_INS, Untriable, sink, stopping_effects

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def twin_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with its own copies of the variables that it names.

    What it prints or writes goes nowhere. What cannot be copied, such as a compiled model, is
    shared. So is the state of libraries.
    """
    twin: Callable[..., Any] = _Copier().copy(function)
    return stopping_effects()(twin)


@contextmanager
def restoring_random_state() -> Iterator[None]:
    """For the generators that `random` and `numpy.random` keep themselves."""
    of_python, of_numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


def _is_users(value: object) -> bool:
    return isinstance(value, FunctionType) and not value.__code__.co_filename.startswith(_LIBRARIES)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (
        step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")
    )
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


class _Copier:
    def __init__(self) -> None:
        # By the `id` of the original, as `deepcopy` keeps them.
        self._copies: dict[int, Any] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, GeneratorType):
            raise Untriable
        if isinstance(value, IOBase):
            if not value.closed and not value.writable():
                raise Untriable
            return sink(is_binary=not isinstance(value, TextIOBase))
        if _is_users(value):
            return self._function(value)
        if isinstance(value, MethodType):
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if isinstance(value, partial):
            keywords = {name: self.copy(each) for name, each in value.keywords.items()}
            return partial(self.copy(value.func), *map(self.copy, value.args), **keywords)
        if isinstance(value, ModuleType | type):
            return value
        # A failure halfway must not leave half-made copies among the others.
        copies = dict(self._copies)
        try:
            twin = copy.deepcopy(value, copies)
        except Exception:
            return self._copy_piecewise(value)
        self._copies = copies
        return twin

    def _copy_piecewise(self, value: Any) -> Any:
        """For a container or an object of the user's, of which some part cannot be copied."""
        kind: Any = type(value)
        is_own = any(map(_is_users, vars(kind).values())) and hasattr(value, "__dict__")
        if not is_own and kind not in (dict, list):
            return value
        twin = self._copies[id(value)] = kind.__new__(kind)
        if is_own:
            vars(twin).update(self._copy_values(vars(value)))
        elif isinstance(value, dict):
            twin.update(self._copy_values(value))
        else:
            twin.extend(map(self.copy, value))
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        variables = function.__globals__
        if id(variables) not in self._copies:
            self._copies[id(variables)] = STAND_INS | variables
        own_variables, closure = self._copies[id(variables)], function.__closure__ or ()
        cells = [self._copies.setdefault(id(cell), CellType()) for cell in closure]
        twin = FunctionType(function.__code__, own_variables, function.__name__, None, tuple(cells))
        # It is known before what it names is copied, since that may lead back to it.
        self._copies[id(function)] = twin
        twin.__defaults__ = tuple(map(self.copy, function.__defaults__ or ()))
        twin.__kwdefaults__ = self._copy_values(function.__kwdefaults__ or {})
        vars(twin).update(self._copy_values(vars(function)))
        named = {
            name: variables[name] for name in _global_names(function.__code__) if name in variables
        }
        own_variables.update(self._copy_values(named))
        for cell, own in zip(closure, cells, strict=True):
            # A variable of the enclosing function may have no value yet.
            with suppress(ValueError):
                own.cell_contents = self.copy(cell.cell_contents)
        return twin

    def _copy_values(self, by_name: dict[str, Any]) -> dict[str, Any]:
        return {name: self.copy(value) for name, value in by_name.items()}
