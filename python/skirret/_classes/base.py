"""`TObject`, `TNamed` and `TClass`: the bases of every object that a file can hold."""

from __future__ import annotations

import copy
import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from skirret import _core, _pyroot
from skirret._classes import current_style
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._common.public import Public

# An object as the core reads and writes it: "class", and its members by ROOT's names.
Members = dict[str, Any]
Self = TypeVar("Self", bound="TObject")

# Skirret's classes, by ROOT's names for them.
classes: dict[str, type[TObject]] = {}
# The bases of the classes that Skirret lacks, as the files that hold them describe them.
foreign_bases: dict[str, list[str]] = {}


class TObject(Public):
    """The base of ROOT's classes: an object that can be named, cloned, drawn and written.

    >>> h = ROOT.TH1D("mass", "Dimuons", 10, 0, 100)
    >>> h.ClassName(), h.InheritsFrom("TObject")
    ('TH1D', True)
    """

    kSingleKey = 1
    kOverwrite = 2
    kWriteDelete = 4
    kCanDelete = 1 << 0
    kMustCleanup = 1 << 3

    # The default values of the members that matter only to drawing and to files.
    _defaults: ClassVar[Members] = {}
    # For each member that starts from `gStyle`, the name of the setting there.
    _style_settings: ClassVar[Mapping[str, str]] = {}
    # Whether a pad's layout creates such objects, in a histogram's or graph's list of functions.
    _is_made_by_layout: ClassVar[bool] = False
    _class_name: ClassVar[str] = "TObject"
    _name = _title = ""

    def __init_subclass__(cls, name: str | None = None, **keywords: Any) -> None:
        """Registers a class. `name` is ROOT's if Python's differs, or "" for an internal base."""
        super().__init_subclass__(**keywords)
        cls._defaults = {
            member: value
            for base in reversed(cls.__mro__)
            for member, value in vars(base).get("_defaults", {}).items()
        }
        if name != "" and cls.__module__.startswith("skirret."):
            cls._class_name = name or cls.__name__
            classes[cls._class_name] = cls

    def __new__(cls: type[Self], *_: Any, **__: Any) -> Self:
        self = super().__new__(cls)
        # The members that have been read or set. `_defaults` has the others.
        self._members = {}
        if current_style.changes:
            self._members = current_style.members_from(cls._style_settings, current_style.changes)
        return self

    _members: Members

    def GetName(self) -> str:
        """Returns the name, by which directories and lists find the object."""
        return self._name

    def GetTitle(self) -> str:
        """Returns the title, without those of any axes."""
        return self._title

    def ClassName(self) -> str:
        """Returns ROOT's name for the object's class, such as `"TH1D"`."""
        return self._class_name

    @classmethod
    def Class(cls) -> TClass:
        """Returns the `TClass` of this class."""
        return TClass(cls._class_name)

    @classmethod
    def Class_Name(cls) -> str:
        """Returns ROOT's name for this class."""
        return cls._class_name

    def IsA(self) -> TClass:
        """Returns the `TClass` of the object."""
        return TClass(self.ClassName())

    def InheritsFrom(self, base: str | TClass) -> bool:
        """Returns whether the object's class is `base`, or derives from it."""
        return self.IsA().InheritsFrom(base)

    def IsZombie(self) -> bool:
        """Returns False. Where ROOT makes a zombie, Skirret raises an error."""
        return False

    def IsFolder(self) -> bool:
        """Returns whether the object contains others, as directories, lists and trees do."""
        return False

    def GetUniqueID(self) -> int:
        """Returns the number that `SetUniqueID` has set, by default 0."""
        return int(self._members.get("fUniqueID", 0))

    def SetUniqueID(self, uid: int) -> None:
        """Tags the object with a 32-bit number, which is saved with it."""
        self._members["fUniqueID"] = require_integer(uid, "an id") & 0xFFFF_FFFF

    def TestBit(self, bits: int) -> bool:
        """Returns whether any of these status bits is set."""
        return bool(self._bits & bits)

    def SetBit(self, bits: int, is_set: bool = True) -> None:
        """Sets these status bits, or clears them if `is_set` is false."""
        self._bits = self._bits | bits if is_set else self._bits & ~bits

    def ResetBit(self, bits: int) -> None:
        """Clears these status bits."""
        self.SetBit(bits, False)

    def Clone(self: Self, newname: str = "") -> Self:
        """Returns a deep copy, under `newname` if that is given.

        >>> ROOT.TNamed("tag", "v2").Clone("copy")
        <TNamed "copy">
        """
        clone = copy.deepcopy(self)
        if newname and isinstance(clone, TNamed):
            clone.SetName(newname)
        return clone

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes the object into the current directory, and returns the number of bytes.

        `name` is that of the key, by default the object's. The option `kOverwrite` or
        `kWriteDelete` replaces the latest cycle. `bufsize` is ignored.

        >>> with ROOT.TFile("tagged.root", "RECREATE") as file:
        ...     _ = ROOT.TNamed("tag", "v2").Write()
        ...     file.Get("tag").GetTitle()
        'v2'
        """
        from skirret._classes import directory

        return directory.current()._write(self, name or self.GetName(), option)

    def SaveAs(self, filename: str, option: str = "") -> None:
        """Writes the object alone into a new file, whose name must end in `.root`."""
        from skirret._classes.files import TFile

        if option or not str(filename).endswith(".root"):
            raise Error(f'a {self.ClassName()} can be saved only as a ".root" file, with no option')
        with TFile(filename, "RECREATE"):
            self.Write()

    def Draw(self, option: str = "") -> None:
        """Puts the object in the current pad, which is cleared first unless the option has `SAME`.

        >>> canvas = ROOT.TCanvas("canvas")
        >>> h = ROOT.TH1D("mass", "", 10, 0, 100)
        >>> h.Draw("hist")
        >>> h.GetDrawOption()
        'hist'
        >>> canvas.Close()
        """
        from skirret._graphics.drawing import draw

        draw(self, option)

    def DrawClone(self: Self, option: str = "") -> Self:
        """Draws a copy and returns it. Later changes to the object do not show."""
        clone = copy.deepcopy(self)
        clone.Draw(option)
        return clone

    DrawCopy = DrawClone

    def GetDrawOption(self) -> str:
        """Returns the option that the object was drawn with in the current pad, or `""`."""
        from skirret._graphics import pad

        drawn = current.GetListOfPrimitives()._with_options() if (current := pad.current()) else ()
        return next((option for item, option in drawn if item is self), "")

    def UseCurrentStyle(self) -> None:
        """Replaces the object's style attributes by those of `gStyle`."""
        self._take_style(current_style.all_settings())

    def Delete(self, option: str = "") -> None:
        """Takes the object out of its directory. Python frees it once nothing refers to it."""
        self._leave_directory()

    def Print(self, option: str = "") -> None:
        """Prints the class, the name and the title."""
        print(f"OBJ: {self.ClassName()}\t{self.GetName()}\t{self.GetTitle()}")

    def __cast_cpp__(self) -> Any:
        """Returns real ROOT's counterpart, when the object is passed to a function of PyROOT's."""
        from skirret._pyroot import exports

        return exports.export_object(self)

    def __copy__(self: Self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self.GetName()}">'

    @classmethod
    def _public_name(cls) -> str:
        return cls._class_name

    @property
    def _bits(self) -> int:
        return int(self._member("fBits") or 0)

    @_bits.setter
    def _bits(self, bits: int) -> None:
        self._members["fBits"] = bits

    def _member(self, name: str) -> Any:
        return self._members.get(name, self._defaults.get(name))

    def _take_style(self, style: current_style.Changes) -> None:
        self._members |= current_style.members_from(self._style_settings, style)

    def _leave_directory(self) -> None:
        """Takes the object out of its directory. Only an `Owned` can be in one."""

    def _store(self, output: _core.Output, path: str) -> int | None:
        """Adds the object to a file, and returns the number of bytes if that is known."""
        return output.add_object(path, self._stored())

    def _stored(self) -> Members:
        """Returns the members that the core writes."""
        identity = {"class": self.ClassName(), "fName": self._name, "fTitle": self._title}
        return self._defaults | self._members | identity

    def _restore(self, members: Members) -> None:
        """Takes the members that the core has read. A subclass first pops those it keeps apart."""
        self._name = members.pop("fName", "")
        self._title = members.pop("fTitle", "")
        self._members = members


classes["TObject"] = TObject


class TNamed(TObject):
    """An object with a name and a title. On its own, it stores a line of text in a file.

    >>> tag = ROOT.TNamed("campaign", "Run 2012")
    >>> tag.GetName(), tag.GetTitle()
    ('campaign', 'Run 2012')
    """

    def __init__(self, name: str | TNamed = "", title: str = "") -> None:
        if isinstance(name, TNamed):
            title = name.GetTitle()
            name = name.GetName()
        self._name = require_text(name, "a name")
        self._title = require_text(title, "a title")

    def SetName(self, name: str) -> None:
        """Sets the name, by which directories and lists find the object."""
        self._name = require_text(name, "a name")

    def SetTitle(self, title: str = "") -> None:
        """Sets the title, or clears it."""
        self._title = require_text(title, "a title")

    def SetNameTitle(self, name: str, title: str) -> None:
        """Calls `SetName` and `SetTitle`."""
        self.SetName(name)
        self.SetTitle(title)


class TClass(Public):
    """A class, known by its name: one of Skirret's, or one that a file has described.

    >>> ROOT.TClass.GetClass("TProfile").InheritsFrom("TH1")
    True
    """

    def __init__(self, name: str) -> None:
        self._name = name

    @staticmethod
    def GetClass(name: str, load: bool = True, silent: bool = False) -> TClass:
        """Returns the class of that name. An unknown one is an error, where ROOT returns null."""
        import_classes()
        name = "TDirectoryFile" if name == "TDirectory" else name
        if name not in classes and name not in foreign_bases:
            raise Error(f"Skirret has no class {name}, nor has it seen one in a file")
        return TClass(name)

    def GetName(self) -> str:
        """Returns ROOT's name for the class."""
        return self._name

    def InheritsFrom(self, base: str | TClass) -> bool:
        """Returns whether this class is `base`, or derives from it."""
        name = base.GetName() if isinstance(base, TClass) else require_text(base, "a class")
        if self._name not in classes:
            return name in (self._name, *foreign_bases.get(self._name, ()))
        bases = classes[self._name].__mro__
        return any(vars(ancestor).get("_class_name") == name for ancestor in bases)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TClass) and other._name == self._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f'<TClass "{self._name}">'


def with_base_doc(cls: type[Self]) -> type[Self]:
    """Appends the base's docstring to a class's, so that `help(TH1F)` shows how to make one."""
    cls.__doc__ = f"{cls.__doc__}\n\n{inspect.getdoc(cls.__bases__[0])}"
    return cls


def import_classes() -> None:
    """Completes `classes` by importing the modules that are otherwise loaded on demand."""
    from skirret._classes import catalogue  # noqa: F401


def restored(members: Members) -> Any:
    """Builds the Python object from the members that the core has read."""
    if members["class"] not in classes:
        import_classes()
    kind = None if "opaque" in members else classes.get(members["class"])
    if kind is None:
        from skirret._classes.foreign import Foreign

        kind = Foreign
    instance = kind.__new__(kind)
    instance._restore(members)
    if current_style.is_forced:
        instance.UseCurrentStyle()
    return instance


def merge_into(target: TObject, others: Iterable[Any]) -> None:
    """Merges `others` into `target`, by the rules for merging files."""
    total = target._stored()
    for other in others:
        total = _core.merged(total, unwrapped(other)._stored())
    target._restore(total)


def unwrapped(value: Any) -> Any:
    """Returns the value of a frame's result, a copy of a real ROOT object, or else `value`."""
    value = value.GetValue() if hasattr(type(value), "IsReady") else value
    return _pyroot.replica_of(value) if _pyroot.is_real(value) else value


def require_own(value: Any, kind: type[Self], user: str) -> Self:
    """Like `require_object`, for an argument that is changed or watched, so a copy will not do."""
    if _pyroot.is_real(value):
        raise ArgumentTypeError(f"{user} takes no object of ROOT's own; see skirret.from_root")
    return require_object(value, kind, user)


def require_object(value: Any, kind: type[Self], user: str) -> Self:
    """Returns `value` unwrapped, and raises unless it is a `kind`. `user` names the caller."""
    value = unwrapped(value)
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"{user} takes a {kind._class_name}, not {type(value).__name__}")
    return value


def split_title(title: str) -> list[str]:
    """Splits `"Dimuons;mass"` into the object's title and those of its axes. `#;` escapes a `;`."""
    if ";" not in require_text(title, "a title"):
        return [title]
    return [part.replace("#;", ";") for part in re.split(r"(?<!#);", title)]
