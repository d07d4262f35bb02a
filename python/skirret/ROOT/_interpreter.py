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
    """One folder, or any number with `-I` before each."""
    from skirret._cpp import interpreter

    is_flags = isinstance(paths, str) and paths.lstrip().startswith("-I")
    names = [word.removeprefix("-I") for word in shlex.split(str(paths))] if is_flags else [paths]
    if flags := [name for name in names if str(name).lstrip().startswith("-")]:
        raise Error(f"{flags[0]} is no folder of headers; SKIRRET_CXXFLAGS takes other options")
    for path in map(_path, filter(None, names)):
        if path not in interpreter.current.include_paths:
            interpreter.current.include_paths.append(path)


def _load(name: _Name) -> int:
    """A file of source, or a library. One that is for RooFit goes to real ROOT."""
    text = _without_options(name)
    if re.search(r"\.(so|dylib)(\.\d+)*$", text) or "." not in Path(text).name:
        return _load_library(text)
    path = _source_file(text)
    if _USES_ROOFIT.search(path.read_bytes()):
        return int(real_root(f"{text}, which uses RooFit,").gROOT.LoadMacro(os.fspath(name)))
    _declare(including(path))
    return 0


def _execute(call: str) -> int:
    """Runs a macro, as `file.C` or `file.C(arguments)`: its one block, or its function."""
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
    """A `+` after a file's name asks ROOT to compile it, as we do anyway."""
    return re.sub(r"\+\+?[gOkf]*$", "", os.fspath(name).strip())


def _source_file(name: str) -> Path:
    from skirret._cpp import interpreter

    places = [_path(name), *(folder / name for folder in interpreter.current.include_paths)]
    if (path := next(filter(Path.is_file, places), None)) is None:
        raise MissingFileError(f"{name}: the file does not exist")
    return path


def including(path: _Name) -> str:
    """The line of C++ that includes a file."""
    if re.search('["\n]', str(path)):
        raise Error(f"{str(path)!r}: C++ cannot include a file of such a name")
    return f'#include "{path}"'


def _load_library(name: str) -> int:
    from skirret._cpp import interpreter, libraries

    # What scripts load of ROOT's own is in our headers.
    if re.fullmatch(r"lib(Physics|GenVector|MathCore|Matrix|Hist|ROOT\w+)(\.so)?", name):
        return 1
    if re.fullmatch(r"lib(Roo\w+|HistFactory|TMVA)(\.so)?", name):
        return int(real_root(name).gSystem.Load(name))
    name += "" if "." in Path(name).name else ".so"
    libraries.load_users(name := str(_path(name)) if _path(name).exists() else name)
    interpreter.current.libraries.setdefault(name, None)
    return 0


def _process_line(line: str) -> int:
    """Declarations, statements, `.L file`, `.x file` or `.include folder`. Gives the last value."""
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
    @classmethod
    def _advice(cls, name: str) -> str:
        return f"it has {', '.join(each for each in vars(cls) if not each.startswith('_'))}"


class gInterpreter(_Global):
    @staticmethod
    def Declare(code: str) -> bool:
        """Compile C++, and run its initialisers. If it is wrong, print why and give False."""
        from skirret._cpp import diagnostics, interpreter

        with diagnostics.printing(interpreter.RefusedError):
            _declare(code)
            return True
        return False

    AddIncludePath = staticmethod(_add_include_paths)
    ProcessLine = staticmethod(_process_line)
    LoadFile = staticmethod(_load)


class gSystem(_Global, FileSystem):
    AddIncludePath = staticmethod(_add_include_paths)
    Load = staticmethod(_load)

    @staticmethod
    def CompileMacro(name: _Name, option: str = "") -> int:
        """The options that it takes are about ROOT's own build, and change no result."""
        if odd := set(option) - set("kfgOsvd-+ "):
            raise Error(f'CompileMacro has no option "{min(odd)}"')
        _load(name)
        return 1


class TROOT(TDirectory):
    """`gROOT`: the directory in memory, and the way to the open files and to C++."""

    _is_batch = True

    def SetBatch(self, batch: bool = True) -> None:
        """`IsBatch` then says so. No window opens either way."""
        self._is_batch = bool(batch)

    def IsBatch(self) -> bool:
        return self._is_batch

    def GetVersion(self) -> str:
        """That of the ROOT whose answers we give."""
        return VERSION

    def GetVersionInt(self) -> int:
        return int(VERSION.replace(".", ""))

    def GetVersionCode(self) -> int:
        major, minor, patch = map(int, VERSION.split("."))
        return major << 16 | minor << 8 | patch

    def GetTutorialDir(self) -> str:
        """That of an installation of ROOT: the one that `ROOTSYS` names, or this Python's."""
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
        return str(self.GetTutorialDir())

    def GetListOfFiles(self) -> TList:
        return TList._of(directory.open_files.values())

    def GetFile(self, name: str | None = None) -> Any:
        return self.GetListOfFiles().FindObject(name) if name else directory.current_file()

    def SetStyle(self, stylename: str = "Default") -> None:
        """Makes one of ROOT's styles, or one that the script has made, `gStyle`."""
        from skirret._graphics import style

        style.choose(stylename)

    def GetStyle(self, name: str) -> Any:
        from skirret._graphics import style

        return style.named(name)

    def ForceStyle(self, force: bool = True) -> None:
        """Has the objects that are read from now on take the current style."""
        current_style.is_forced = bool(force)

    def GetForceStyle(self) -> bool:
        return current_style.is_forced

    def GetColor(self, color: int) -> Any:
        from skirret._graphics.colour import TColor

        return TColor._of(color)

    def GetListOfCanvases(self) -> TList:
        from skirret._graphics.canvas import canvases

        return TList._of(canvases)

    def GetListOfFunctions(self) -> TList:
        return registry.functions

    def GetFunction(self, name: str) -> Any:
        """The function that was last made under this name, or a standard one such as "gaus"."""
        return registry.find(name)

    def CloseFiles(self) -> None:
        for file in self.GetListOfFiles():
            file.Close()

    def FindObject(self, name: str) -> Any:
        """An open file, a function, or an object in memory, on a canvas or in `gDirectory`."""
        found = self.GetListOfFiles().FindObject(name) or registry.made_by_script(name)
        found = found or super().FindObject(name)
        if found is None and (canvas := sys.modules.get("skirret._graphics.canvas")):
            found = canvas.find(name)
        return (
            directory.current().Get(name)
            if found is None and directory.current() is not self
            else found
        )

    def FindObjectAny(self, name: str) -> Any:
        found = self.FindObject(name)
        return (
            directory.current().FindObjectAny(name)
            if found is None and directory.current() is not self
            else found
        )

    def Reset(self, option: str = "") -> None:
        """In ROOT it forgets what macros have declared, of which a script starts with none."""
        if (interpreter := current_interpreter()) and interpreter.names:
            raise Error("gROOT.Reset cannot take back what has been declared")

    GetClass = staticmethod(TClass.GetClass)
    ProcessLine = staticmethod(_process_line)
    LoadMacro = staticmethod(_load)
    Macro = staticmethod(_execute)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (found := self.Get(name)) is None:
            raise self._lack_of(name)
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (sys.modules["skirret.ROOT"], "gROOT")

    def _get(self, name: str) -> Any:
        return super().FindObject(name)

    def _has(self, name: str) -> bool:
        return self._get(name) is not None


gROOT = directory.memory = TROOT("PyROOT", "The ROOT of EVERYTHING")
