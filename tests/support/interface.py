"""Lists all that a program can be written against. `python -m support.interface` prints it."""

import importlib
import inspect
import pkgutil
import re
from enum import Enum
from functools import cached_property

import skirret
import typer
from skirret._cli import commands
from skirret._frame.node import templated
from skirret._read.table import Column, Table
from skirret._tree.reading import BranchAttribute

MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(skirret.__path__, "skirret.")
    if not module.name.endswith(("__main__", "_core"))
]
CLASSES = {
    value
    for module in MODULES
    for value in vars(module).values()
    if inspect.isclass(value) and value.__module__.split(".")[0] == "skirret"
    if not value.__module__.startswith("skirret._cpp.")
}
_HOUSEKEEPING = re.compile(
    r"__(init|new|post_init|repr|del|annotate\w*|replace|hash|[gs]etstate|(set|del)attr|reduce|getnewargs)__"
)


def lines():
    found = set(_commands(typer.main.get_command(commands()), "skirret"))
    return sorted(found | {_described(name, value) for name, value in members()})


def members():
    """Yields the name and the value of each public name of a module or a class."""
    classes = {Table, Column}
    for module in [skirret, *(each for each in MODULES if "._" not in each.__name__)]:
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)
            classes |= _classes_from(getattr(module, name))
    pending = set(classes)
    while pending:
        cls = pending.pop()
        for name, value in _members(cls):
            yield f"{cls.__name__}.{name}", value
            pending |= _classes_from(value) - classes
            classes |= pending


def _commands(command, name):
    yield name
    for parameter in command.params:
        yield f"{name} {' '.join(parameter.opts + parameter.secondary_opts)}"
    for own_name, each in getattr(command, "commands", {}).items():
        if not each.hidden:
            yield from _commands(each, f"{name} {own_name}")


def _members(cls):
    for name, value in (dict.fromkeys(inspect.get_annotations(cls)) | dict(vars(cls))).items():
        is_operator = name.endswith("__") and inspect.isfunction(value)
        if isinstance(value, BranchAttribute):
            continue
        if not name.startswith("_") or (is_operator and not _HOUSEKEEPING.fullmatch(name)):
            yield name, _function_of(value)


def _function_of(value):
    return value._method if isinstance(value, templated) else getattr(value, "__func__", value)


def _classes_from(value):
    """Those whose members a program gets at through `value`."""
    if inspect.isclass(value):
        return set(value.__mro__) & CLASSES
    if isinstance(value, property | cached_property):
        value = getattr(value, "fget", None) or value.func
    if not inspect.isfunction(value):
        return set(type(value).__mro__) & CLASSES
    names = re.findall(r"\w+", str(value.__annotations__.get("return", "")))
    scope = vars(inspect.getmodule(inspect.unwrap(value)))
    named = {
        cls for cls in CLASSES if cls.__name__ in names and scope.get(cls.__name__, cls) is cls
    }
    related = {cls for cls in CLASSES if named & set(cls.__mro__)}
    return {base for cls in related for base in _classes_from(cls)}


def _described(name, value):
    is_ours = inspect.isclass(value) and value in CLASSES and not issubclass(value, Enum)
    if not inspect.isfunction(value) and not is_ours:
        return name
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:
        return name
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return name + re.sub(r"<[^>]*>", "...", str(inspect.Signature(plain)))


if __name__ == "__main__":
    print("\n".join(lines()))
