"""Gathers in `build/manual` the pages, the README, the changelog and the API reference.

The reference is read from the imported package, since many of ROOT's methods are generated.
"""

import inspect
import re
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import skirret
from skirret import ROOT
from skirret._frame.node import templated
from skirret._frame.report import Cut, Report
from skirret._frame.result import Result
from skirret._frame.statistic import Statistic
from skirret._read import files as read_files
from skirret._read.table import Column, Table
from skirret._write.file import OutputFile

_CHECKOUT = Path(__file__).parents[1]
# Users get these from functions, and never name them.
_RETURNED = (Result, Report, Cut, Statistic, read_files.File, Table, Column, OutputFile)
# An example starts with a prompt, and ends at a blank line.
_EXAMPLE = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)
_GLOBAL = re.compile("g[A-Z]")
_NOTE = "The examples assume `import skirret`, `from skirret import ROOT` and `import numpy as np`."

Names = dict[str, Any]


def main() -> None:
    """Copies `docs`, and writes the other pages beside the copies."""
    folder = _CHECKOUT / "build" / "manual"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_CHECKOUT / "docs", folder, ignore=shutil.ignore_patterns("*.py"))
    rdf = _exported(ROOT.RDF, "ROOT.RDF")
    for name in ("Experimental", "Distributed"):
        rdf |= _exported(getattr(ROOT.RDF, name), f"ROOT.RDF.{name}")
    references = {
        "api-skirret.md": _exported(skirret, "skirret") | {cls.__name__: cls for cls in _RETURNED},
        "api-rdf.md": rdf,
        "api-root.md": _exported(ROOT, "ROOT"),
    }
    links: dict[Any, str] = {}
    for page, names in references.items():
        for name, value in names.items():
            links.setdefault(value, f"[`{name}`]({page}#{name.replace('.', '').lower()})")
    pages = {"index.md": _moved("README.md"), "changelog.md": _moved("CHANGELOG.md")}
    for (page, names), title in zip(
        references.items(), ("skirret", "ROOT.RDF", "ROOT"), strict=True
    ):
        sections = (part for item in names.items() for part in _section(*item, links))
        pages[page] = "\n\n".join([f"# {title}", _NOTE, *sections])
    for page, text in pages.items():
        (folder / page).write_text(text, "utf-8")


def _moved(name: str) -> str:
    """Returns a page of the checkout's top, with links that work from `docs`."""
    text = (_CHECKOUT / name).read_text("utf-8")
    return text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")


def _exported(module: Any, prefix: str) -> Names:
    """Returns a module's functions and classes, and the class of an object such as `gROOT`."""
    names = {}
    # An alias goes after the name that the definition has.
    for name in sorted(module.__all__, key=lambda name: (_is_alias(module, name), name)):
        value = getattr(module, name)
        if inspect.isfunction(value) or inspect.isclass(value):
            names[f"{prefix}.{name}"] = value
        elif _GLOBAL.match(name):
            names[f"{prefix}.{name}"] = type(value)
    return names


def _is_alias(module: Any, name: str) -> bool:
    value = getattr(module, name)
    return inspect.isfunction(value) and value.__name__ != name


def _section(name: str, value: Any, links: dict[Any, str]) -> Iterator[str]:
    """Yields the Markdown of a function, or of a class and its methods."""
    yield f"## {name}"
    if f"`{name}`" not in links[value]:
        yield f"The same as {links[value]}."
        return
    own_name = name.rpartition(".")[2]
    if value not in _RETURNED and not _GLOBAL.match(own_name):
        yield from _signature(own_name, value)
    yield _description(value)
    if not inspect.isclass(value):
        return
    bases = [base for base in value.__mro__[1:] if base in links]
    if bases:
        yield f"It also has the methods of {', '.join(links[base] for base in bases)}."
    for member_name in dir(value):
        member = inspect.getattr_static(value, member_name)
        is_inherited = any(
            inspect.getattr_static(base, member_name, None) is member for base in bases
        )
        member = (
            member._method if isinstance(member, templated) else getattr(member, "__func__", member)
        )
        is_shown = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_shown and not is_inherited and not member_name.startswith("_"):
            yield f"### {value.__name__}.{member_name}"
            yield from _signature(member_name, member)
            yield _description(member)


def _signature(name: str, value: Any) -> Iterator[str]:
    """Yields the signature without annotations, unless only the docstring knows the arguments."""
    function = value.__init__ if inspect.isclass(value) else value
    if inspect.isfunction(function):
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.name not in ("self", "cls")
        ]
        signature = re.sub("<[^>]*>", "...", str(inspect.Signature(parameters)))
        if not signature.startswith("(*arguments"):
            yield f"```python\n{name}{signature}\n```"


def _description(value: Any) -> str:
    return _EXAMPLE.sub(r"```pycon\n\g<0>\n```", inspect.getdoc(value) or "")


if __name__ == "__main__":
    main()
