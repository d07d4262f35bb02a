"""`skirret merge`: merges files, with the flags of `hadd`."""

import re
from contextlib import closing
from typing import Annotated

import typer

from skirret._cli import destination
from skirret._cli.convert import print_outcome
from skirret._cli.output import AsJson
from skirret._common import locations
from skirret._common.config import set_threads
from skirret._common.errors import Error
from skirret._common.progress import ProgressBar
from skirret._write import merge as merging
from skirret._write.destination import target_of
from skirret._write.storage import compression_named

# Typer cannot parse flags such as `-f505` and `-Ltype`, so it passes them on.
SETTINGS = {"ignore_unknown_options": True}

_SWITCHES = {"-a": "appends", "-k": "skips_bad_files", "-O": "rewrites", "-T": "skips_tables"}
_FORCE = re.compile(r"-f(k?)(f?)([0-9]*)")
# The flags that take a value. For -v and -j it is a number, and may be left out.
_VALUED = re.compile(r"-(v|j|n|cachesize|dbg|d|Ltype|L)(?:=(.*)|([0-9]+))?")


def merge(
    arguments: Annotated[list[str], typer.Argument(metavar="[FLAG...] OUTPUT INPUT...")],
    drop_unsupported: Annotated[
        bool,
        typer.Option("--drop-unsupported", help="Leave out what cannot be merged, and name it."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Merge files, as hadd does. An input @LIST stands for the files that LIST names.

    \b
    -f       Replace the output; -f505 also sets its compression, and -ff takes the first input's
    -a       Merge into the output
    -k       Skip the inputs that are missing or cannot be opened
    -T       Leave the tables out
    -O       Cut and encode the tables' pages anew
    -j N     Use N threads
    -n N     Keep at most N files open
    -v 0     Print only what went wrong
    -L FILE -Ltype SkipListed|OnlyListed
             Leave out, or merge only, the objects and directories that FILE names
    """
    options = merging.MergeOptions(drops_unsupported=drop_unsupported)
    files, values = _parse(arguments, options)
    if len(files) < 2:
        raise Error("merge takes the output, and then one or more inputs")
    _take_values(values, options)
    output = target_of(files[0])
    paths = merging.listed_files(files[1:], options.skips_bad_files)
    destination.check(output, paths, options.replaces or options.appends, "-f")
    with closing(ProgressBar()) as bar:
        outcome = merging.merge(paths, output, options, lambda done: bar.update(None, done))
    if values.get("v") == "0" and not as_json:
        return outcome.tell_notes()
    print_outcome(outcome, output, files[0], as_json)


def _parse(arguments: list[str], options: merging.MergeOptions) -> tuple[list[str], dict[str, str]]:
    """Sets the switches in `options`, and returns the files and the other flags' values."""
    files = []
    values = {}
    rest = list(arguments)
    while rest:
        argument = rest.pop(0)
        if argument in _SWITCHES:
            setattr(options, _SWITCHES[argument], True)
        elif force := _FORCE.fullmatch(argument):
            keeps_pages, takes_first, setting = force.groups()
            options.replaces = True
            options.takes_first_compression = bool(takes_first and not keeps_pages)
            options.compression = (
                compression_named(setting) if setting and not keeps_pages else None
            )
        elif valued := _VALUED.fullmatch(argument):
            name = valued[1]
            value = valued[2] or valued[3]
            if not value and name != "dbg" and rest and (name not in "vj" or rest[0].isdigit()):
                value = rest.pop(0)
            values[name] = value or ""
        elif argument.startswith("-"):
            raise Error(f"merge has no flag {argument}; --help lists them")
        else:
            files.append(argument)
    return files, values


def _take_values(values: dict[str, str], options: merging.MergeOptions) -> None:
    """Applies the flags with values. `-d`, `-dbg` and `-cachesize` matter only to `hadd`."""
    for name in "jn":
        if not re.fullmatch(r"[0-9]{0,6}", values.get(name, "")):
            raise Error(f"-{name} takes a number, not {values[name]!r}")
    set_threads(int(values.get("j") or 0))
    if most_open := int(values.get("n") or 0):
        options.most_open = min(max(most_open - 2, 0), options.most_open)
    if "L" in values or "Ltype" in values:
        if not values.get("L") or values.get("Ltype") not in ("SkipListed", "OnlyListed"):
            raise Error("-L FILE goes with -Ltype SkipListed or -Ltype OnlyListed")
        path = locations.output(values["L"])
        lines = locations.read_text(path, f"{path}: cannot read the list").splitlines()
        options.listed = {line.strip() for line in lines if not line.lstrip().startswith("#")}
        options.takes_listed = values["Ltype"] == "OnlyListed"
