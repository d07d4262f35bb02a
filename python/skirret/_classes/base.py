"""`TObject`, `TNamed` and `TClass`, which all that a file can hold is built on."""

from __future__ import annotations

import copy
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

# Ours, by ROOT's names for them.
classes: dict[str, type[TObject]] = {}
# The bases of other classes, as the files that hold them say.
foreign_bases: dict[str, list[str]] = {}


class TObject(Public):
    """An object that can be named, cloned and written."""

    kSingleKey, kOverwrite, kWriteDelete = 1, 2, 4
    kCanDelete, kMustCleanup = 1 << 0, 1 << 3

    # What a new one has of the members that only drawing and files care about.
    _defaults: ClassVar[Members] = {}
    # The setting of `gStyle` that each of these members starts as.
    _style_settings: ClassVar[Mapping[str, str]] = {}
    # Whether a pad makes it for the histogram or graph whose list of functions it is in.
    _is_made_by_layout: ClassVar[bool] = False
    _class_name: ClassVar[str] = "TObject"
    _name = _title = ""

    def __init_subclass__(cls, name: str | None = None, **keywords: Any) -> None:
        """`name` is ROOT's for it, if that is no name for Python. "" marks a helper of ours."""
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
        # Those that have been read or set. `_defaults` has the others.
        self._members = {}
        if current_style.changes:
            self._members = current_style.members_from(cls._style_settings, current_style.changes)
        return self

    _members: Members

    def GetName(self) -> str:
        return self._name

    def GetTitle(self) -> str:
        return self._title

    def ClassName(self) -> str:
        return self._class_name

    @classmethod
    def Class(cls) -> TClass:
        return TClass(cls._class_name)

    @classmethod
    def Class_Name(cls) -> str:
        return cls._class_name

    def IsA(self) -> TClass:
        return TClass(self.ClassName())

    def InheritsFrom(self, base: str | TClass) -> bool:
        return self.IsA().InheritsFrom(base)

    def IsZombie(self) -> bool:
        """What cannot be made or read is an error instead."""
        return False

    def IsFolder(self) -> bool:
        return False

    def GetUniqueID(self) -> int:
        return int(self._members.get("fUniqueID", 0))

    def SetUniqueID(self, uid: int) -> None:
        self._members["fUniqueID"] = require_integer(uid, "an id") & 0xFFFF_FFFF

    def TestBit(self, bits: int) -> bool:
        return bool(self._bits & bits)

    def SetBit(self, bits: int, is_set: bool = True) -> None:
        self._bits = self._bits | bits if is_set else self._bits & ~bits

    def ResetBit(self, bits: int) -> None:
        self.SetBit(bits, False)

    def Clone(self: Self, newname: str = "") -> Self:
        twin = copy.deepcopy(self)
        if newname and isinstance(twin, TNamed):
            twin.SetName(newname)
        return twin

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes it into the current directory, and gives the number of bytes."""
        from skirret._classes import directory

        return directory.current()._write(self, name or self.GetName(), option)

    def SaveAs(self, filename: str, option: str = "") -> None:
        """Writes it alone into a new ROOT file."""
        from skirret._classes.files import TFile

        if option or not str(filename).endswith(".root"):
            raise Error(f'a {self.ClassName()} can be saved only as a ".root" file, with no option')
        with TFile(filename, "RECREATE"):
            self.Write()

    def Draw(self, option: str = "") -> None:
        """Puts it in the current pad, which is cleared first unless the option has `SAME`."""
        from skirret._graphics.drawing import draw

        draw(self, option)

    def DrawClone(self: Self, option: str = "") -> Self:
        """Draws a copy, which later changes to the object leave alone."""
        twin = copy.deepcopy(self)
        twin.Draw(option)
        return twin

    DrawCopy = DrawClone

    def GetDrawOption(self) -> str:
        """The option that it has in the current pad."""
        from skirret._graphics import pad

        drawn = current.GetListOfPrimitives()._with_options() if (current := pad.current()) else ()
        return next((option for item, option in drawn if item is self), "")

    def UseCurrentStyle(self) -> None:
        self._take_style(current_style.all_settings())

    def Delete(self, option: str = "") -> None:
        """Takes it out of its directory. Python frees it once nothing refers to it."""
        self._leave_directory()

    def Print(self, option: str = "") -> None:
        print(f"OBJ: {self.ClassName()}\t{self.GetName()}\t{self.GetTitle()}")

    def __cast_cpp__(self) -> Any:
        """What a function of real ROOT's gets for it."""
        from skirret._pyroot import loans

        return loans.lend(self)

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
        """Only an object that a directory can own has anything to do."""

    def _store(self, output: _core.Output, path: str) -> int | None:
        """Adds it to a file, and gives the number of bytes if it knows that."""
        return output.add_object(path, self._stored())

    def _stored(self) -> Members:
        """What the core writes."""
        own = {"class": self.ClassName(), "fName": self._name, "fTitle": self._title}
        return self._defaults | self._members | own

    def _restore(self, members: Members) -> None:
        """Takes over what the core has read. A subclass first takes out what it keeps apart."""
        self._name, self._title = members.pop("fName", ""), members.pop("fTitle", "")
        self._members = members


classes["TObject"] = TObject


class TNamed(TObject):
    def __init__(self, name: str | TNamed = "", title: str = "") -> None:
        if isinstance(name, TNamed):
            title, name = name.GetTitle(), name.GetName()
        self._name, self._title = require_text(name, "a name"), require_text(title, "a title")

    def SetName(self, name: str) -> None:
        self._name = require_text(name, "a name")

    def SetTitle(self, title: str = "") -> None:
        self._title = require_text(title, "a title")

    def SetNameTitle(self, name: str, title: str) -> None:
        self.SetName(name)
        self.SetTitle(title)


class TClass(Public):
    """A class by its name: one of ours, or one that a file has described."""

    def __init__(self, name: str) -> None:
        self._name = name

    @staticmethod
    def GetClass(name: str, load: bool = True, silent: bool = False) -> TClass:
        import_classes()
        name = "TDirectoryFile" if name == "TDirectory" else name
        if name not in classes and name not in foreign_bases:
            raise Error(f"Skirret has no class {name}, nor has it seen one in a file")
        return TClass(name)

    def GetName(self) -> str:
        return self._name

    def InheritsFrom(self, base: str | TClass) -> bool:
        name = base.GetName() if isinstance(base, TClass) else require_text(base, "a class")
        if self._name not in classes:
            return name in (self._name, *foreign_bases.get(self._name, ()))
        bases = classes[self._name].__mro__
        return any(vars(each).get("_class_name") == name for each in bases)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TClass) and other._name == self._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f'<TClass "{self._name}">'


def import_classes() -> None:
    """Makes `classes` complete. The modules of the rarer ones are loaded only on demand."""
    from skirret._classes import catalogue  # noqa: F401


def restored(members: Members) -> Any:
    """The object that the core has read."""
    if members["class"] not in classes:
        import_classes()
    kind = None if "opaque" in members else classes.get(members["class"])
    if kind is None:
        from skirret._classes.foreign import Foreign

        kind = Foreign
    made = kind.__new__(kind)
    made._restore(members)
    if current_style.is_forced:
        made.UseCurrentStyle()
    return made


def merge_into(target: TObject, others: Iterable[Any]) -> None:
    """Does to `target` what merging files does."""
    total = target._stored()
    for other in others:
        total = _core.merged(total, unwrapped(other)._stored())
    target._restore(total)


def unwrapped(value: Any) -> Any:
    """The object itself if `value` is a frame's result, and a copy if it is real ROOT's."""
    value = value.GetValue() if hasattr(type(value), "IsReady") else value
    return _pyroot.mirrored(value) if _pyroot.is_real(value) else value


def require_own(value: Any, kind: type[Self], user: str) -> Self:
    """For an argument that is to be changed or watched, so that a copy would not do."""
    if _pyroot.is_real(value):
        raise ArgumentTypeError(f"{user} takes no object of ROOT's own; see skirret.from_root")
    return require_object(value, kind, user)


def require_object(value: Any, kind: type[Self], user: str) -> Self:
    value = unwrapped(value)
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"{user} takes a {kind._class_name}, not {type(value).__name__}")
    return value


def split_title(title: str) -> list[str]:
    """Its own part and those for the axes, of a title such as `"Dimuons;mass"`. `#;` is a `;`."""
    if ";" not in require_text(title, "a title"):
        return [title]
    return [part.replace("#;", ";") for part in re.split(r"(?<!#);", title)]
