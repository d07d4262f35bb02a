"""`gInterpreter`, `gSystem` and `gROOT`, through which scripts bring in their C++."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from skirret._classes import current_style, directory, messages
from skirret._classes.base import TClass
from skirret._classes.directory import TDirectory
from skirret._classes.lists import TList
from skirret._common.errors import ArgumentTypeError, Error, MissingFileError, require_text
from skirret._common.public import Named
from skirret._fit import registry
from skirret._frame.host import current_interpreter
from skirret._pyroot.loading import real_root
from skirret.ROOT._system import FileSystem

VERSION = "6.40.00"

_Name = str | os.PathLike[str]
_USES_ROOFIT = re.compile(rb'#\s*include\s*["<]Roo(Abs|Real)\w+\.h')
_SETS_LEVEL = re.compile(rf"\s*gErrorIgnoreLevel\s*=\s*(-?\d+|{'|'.join(messages.LEVELS)})[\s;]*")


def _path(name: _Name) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise ArgumentTypeError(f"a path is a string, not {type(name).__name__}")
    return Path(os.path.expandvars(name)).expanduser().absolute()


def _declare(code: str, origin: str = "Declare") -> int:
    from skirret._cpp import interpreter

    return interpreter.current.declare(require_text(code, "C++ code"), origin)


def _add_include_paths(paths: _Name) -> None:
    """Adds a folder to search for headers, or any number with `-I` before each."""
    from skirret._cpp import interpreter

    is_flags = isinstance(paths, str) and paths.lstrip().startswith("-I")
    names = [word.removeprefix("-I") for word in shlex.split(str(paths))] if is_flags else [paths]
    if flags := [name for name in names if str(name).lstrip().startswith("-")]:
        raise Error(f"{flags[0]} is no folder of headers; SKIRRET_CXXFLAGS takes other options")
    for path in map(_path, filter(None, names)):
        if path not in interpreter.current.include_paths:
            interpreter.current.include_paths.append(path)


def _load(name: _Name) -> int:
    """Loads a C++ source file or a shared library, and returns 0.

    The libraries that our headers replace, such as `libPhysics`, return 1, as if loaded already.
    Code that uses RooFit or TMVA is passed to real ROOT.
    """
    text = _without_options(name)
    if re.search(r"\.(so|dylib)(\.\d+)*$", text) or "." not in Path(text).name:
        return _load_library(text)
    path = _source_file(text)
    if _USES_ROOFIT.search(path.read_bytes()):
        return int(real_root(f"{text}, which uses RooFit,").gROOT.LoadMacro(os.fspath(name)))
    _declare(including(path))
    return 0


def _execute(call: str) -> int:
    """Runs a macro, as `file.C` or `file.C(arguments)`, and returns its value.

    The file is one block in braces, or has a function that is named after it.
    """
    from skirret._cpp import tokens

    name, bracket, arguments = require_text(call, "a macro").strip().rstrip(";").partition("(")
    path = _source_file(_without_options(name))
    code = path.read_text("utf-8", "replace")
    first = next((token for token in tokens.tokenize(code) if token.kind != "directive"), None)
    if first and first.text == "{":
        return _declare(code, "ProcessLine")
    _declare(including(path))
    return _declare(f"{path.stem}({arguments if bracket else ')'};", "ProcessLine")


def _without_options(name: _Name) -> str:
    """Strips the `+` by which a file's name asks ROOT to compile it, as we always do."""
    return re.sub(r"\+\+?[gOkf]*$", "", os.fspath(name).strip())


def _source_file(name: str) -> Path:
    from skirret._cpp import interpreter

    places = [_path(name), *(folder / name for folder in interpreter.current.include_paths)]
    if (path := next(filter(Path.is_file, places), None)) is None:
        raise MissingFileError(f"{name}: the file does not exist")
    return path


def including(path: _Name) -> str:
    """Returns the `#include` line for a file."""
    if re.search('["\n]', str(path)):
        raise Error(f"{str(path)!r}: C++ cannot include a file of such a name")
    return f'#include "{path}"'


def _load_library(name: str) -> int:
    from skirret._cpp import interpreter, libraries

    # Our headers replace these libraries. As in ROOT, 1 means that one is loaded already.
    if re.fullmatch(r"lib(Physics|GenVector|MathCore|Matrix|Hist|ROOT\w+)(\.so)?", name):
        return 1
    if re.fullmatch(r"lib(Roo\w+|HistFactory|TMVA)(\.so)?", name):
        return int(real_root(name).gSystem.Load(name))
    name += "" if "." in Path(name).name else ".so"
    libraries.load_users(name := str(_path(name)) if _path(name).exists() else name)
    interpreter.current.libraries.setdefault(name, None)
    return 0


def _process_line(line: str) -> int:
    """Runs C++ as ROOT's prompt would, and returns the value of the last statement, or 0.

    The line has declarations and statements, or is `.L file`, `.x file` or `.include folder`.

    >>> ROOT.gROOT.ProcessLine("6 * 7")
    42
    """
    match require_text(line, "a line").strip().split(maxsplit=1):
        case [".L", name]:
            _load(name.rstrip(";"))
        case [".x" | ".X", call]:
            return _execute(call)
        case [".I" | ".include", folder]:
            _add_include_paths(folder)
        case [command, *_] if command.startswith("."):
            raise Error(f"of ROOT's commands there are only .L, .x and .include, not {command}")
        case _ if setting := _SETS_LEVEL.fullmatch(line):
            name = setting[1]
            messages.ignore_level = messages.LEVELS[name] if name[0] == "k" else int(name)
            return messages.ignore_level
        case _:
            return _declare(f"{line}\n;", "ProcessLine")
    return 0


class _Global(Named):
    """A global object of ROOT's. The error for a missing method lists those that it has."""

    @classmethod
    def _advice(cls, name: str) -> str:
        return f"it has {', '.join(method for method in vars(cls) if not method.startswith('_'))}"


class gInterpreter(_Global):
    """Declares C++ for expressions and for Python. It uses the system's compiler, not Cling.

    >>> ROOT.gInterpreter.Declare("double to_gev(double mev) { return mev / 1000; }")
    True
    >>> ROOT.to_gev(125_000)
    125.0
    """

    @staticmethod
    def Declare(code: str) -> bool:
        """Compiles C++ and runs its initialisers. On an error, prints it and returns False."""
        from skirret._cpp import diagnostics, interpreter

        with diagnostics.printing(interpreter.RefusedError):
            _declare(code)
            return True
        return False

    AddIncludePath = staticmethod(_add_include_paths)
    ProcessLine = staticmethod(_process_line)
    LoadFile = staticmethod(_load)


class gSystem(_Global, FileSystem):
    """The operating system: files, the environment, commands and libraries.

    >>> ROOT.gSystem.mkdir("plots/muons", True)
    0
    >>> ROOT.gSystem.AccessPathName("plots/muons")  # As in ROOT, False means that it exists
    False
    """

    AddIncludePath = staticmethod(_add_include_paths)
    Load = staticmethod(_load)

    @staticmethod
    def CompileMacro(name: _Name, option: str = "") -> int:
        """Compiles and loads a macro, and returns 1. ROOT's build options have no effect."""
        if odd := set(option) - set("kfgOsvd-+ "):
            raise Error(f'CompileMacro has no option "{min(odd)}"')
        _load(name)
        return 1


class TROOT(TDirectory):
    """The class of `gROOT`: the directory in memory, and the way to open files, styles and C++.

    >>> h = ROOT.TH1D("momentum", "", 10, 0, 100)
    >>> ROOT.gROOT.FindObject("momentum") is h
    True
    """

    _is_batch = True

    def SetBatch(self, batch: bool = True) -> None:
        """Sets what `IsBatch` returns. No window opens either way."""
        self._is_batch = bool(batch)

    def IsBatch(self) -> bool:
        """Returns what `SetBatch` has set. Unlike in ROOT, the default is True."""
        return self._is_batch

    def GetVersion(self) -> str:
        """Returns the version of ROOT whose results Skirret reproduces, such as "6.40.00"."""
        return VERSION

    def GetVersionInt(self) -> int:
        """Returns the version as decimal digits, such as 64000."""
        return int(VERSION.replace(".", ""))

    def GetVersionCode(self) -> int:
        """Returns the version as C++'s `ROOT_VERSION_CODE`, with a byte for each part."""
        major, minor, patch = map(int, VERSION.split("."))
        return major << 16 | minor << 8 | patch

    def GetTutorialDir(self) -> str:
        """Returns the tutorials of an installed ROOT: that in `ROOTSYS`, or this Python's."""
        from skirret._classes.values import Text

        prefixes = filter(None, [os.environ.get("ROOTSYS"), sys.prefix])
        places = ("tutorials", "share/root/tutorials", "share/doc/root/tutorials")
        for folder in (Path(prefix, place) for prefix in prefixes for place in places):
            if folder.is_dir():
                return Text(folder)
        raise MissingFileError(
            "ROOT's tutorials are not here; set ROOTSYS to the folder above them"
        )

    def GetTutorialsDir(self) -> str:
        """Returns `GetTutorialDir()` as a plain string."""
        return str(self.GetTutorialDir())

    def GetListOfFiles(self) -> TList:
        """Returns a list of the open `TFile`s."""
        return TList._of(directory.open_files.values())

    def GetFile(self, name: str | None = None) -> Any:
        """Returns the open file of this name, or None. By default it is the current file."""
        return self.GetListOfFiles().FindObject(name) if name else directory.current_file()

    def SetStyle(self, stylename: str = "Default") -> None:
        """Sets `gStyle` to the style of this name: one of ROOT's, or one of the script's."""
        from skirret._graphics import style

        style.choose(stylename)

    def GetStyle(self, name: str) -> Any:
        """Returns the style of this name, or None."""
        from skirret._graphics import style

        return style.named(name)

    def ForceStyle(self, force: bool = True) -> None:
        """Makes the objects that are read from now on take the current style."""
        current_style.is_forced = bool(force)

    def GetForceStyle(self) -> bool:
        """Returns what `ForceStyle` has set, which is False at first."""
        return current_style.is_forced

    def GetColor(self, color: int) -> Any:
        """Returns the `TColor` that has this index."""
        from skirret._graphics.colour import TColor

        return TColor._of(color)

    def GetListOfCanvases(self) -> TList:
        """Returns a list of the open canvases."""
        from skirret._graphics.canvas import canvases

        return TList._of(canvases)

    def GetListOfFunctions(self) -> TList:
        """Returns the list of the functions that `GetFunction` finds by name."""
        return registry.functions

    def GetFunction(self, name: str) -> Any:
        """Returns the latest function of this name, or a standard one such as "gaus"."""
        return registry.find(name)

    def CloseFiles(self) -> None:
        """Closes all open files, which completes those that are being written."""
        for file in self.GetListOfFiles():
            file.Close()

    def FindObject(self, name: str) -> Any:
        """Returns the object of this name, or None.

        It searches the open files, the functions, memory, the canvases and `gDirectory`, in turn.
        """
        item = self.GetListOfFiles().FindObject(name) or registry.registered(name)
        item = item or super().FindObject(name)
        if item is None and (canvas := sys.modules.get("skirret._graphics.canvas")):
            item = canvas.find(name)
        return (
            directory.current().Get(name)
            if item is None and directory.current() is not self
            else item
        )

    def FindObjectAny(self, name: str) -> Any:
        """Returns what `FindObject` does, or else an object from anywhere below `gDirectory`."""
        item = self.FindObject(name)
        return (
            directory.current().FindObjectAny(name)
            if item is None and directory.current() is not self
            else item
        )

    def Reset(self, option: str = "") -> None:
        """Does nothing, or raises an error if C++ has been declared, which ROOT would forget."""
        if (interpreter := current_interpreter()) and interpreter.names:
            raise Error("gROOT.Reset cannot take back what has been declared")

    GetClass = staticmethod(TClass.GetClass)
    ProcessLine = staticmethod(_process_line)
    LoadMacro = staticmethod(_load)
    Macro = staticmethod(_execute)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (item := self.Get(name)) is None:
            raise self._lack_of(name)
        return item

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (sys.modules["skirret.ROOT"], "gROOT")

    def _get(self, name: str) -> Any:
        return super().FindObject(name)

    def _has(self, name: str) -> bool:
        return self._get(name) is not None


gROOT = directory.memory = TROOT("PyROOT", "The ROOT of EVERYTHING")
