"""Generates the C++ for a file's classes, from the templates in `records.hpp`.

Each class gets a column type that reads it, and a struct unless the user has declared one.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container, Iterable
from itertools import accumulate

from skirret._common.errors import Error
from skirret._core import Type
from skirret._cpp.names import DETAIL

NUMBERS = {
    "bool": "bool",
    "int8": "char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float32": "float",
    "float64": "double",
    "text": "std::string",
}
_CHECKS = (
    'static_assert(fits, "a member of the declared {name} cannot hold the values in the file");'
    ' static_assert(!has_more, "the declared {name} has a member that the file lacks,'
    ' or that a frame cannot take");'
)
_MAPS = ("map", "multimap", "unordered_map", "unordered_multimap")
_PLAIN_NAME = re.compile(r"(?!ROOT::|std::)\w+(::\w+)*", re.ASCII)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# A class's name is pasted into code, so it may have only the characters of a type's name.
_TYPE_NAME = re.compile(r"[\w:<>,* ]+", re.ASCII)


def key_of(ty: Type) -> str:
    """Returns the identifier of a record type, used in C++ and in `Interpreter.classes`."""
    return "skirret_" + hashlib.sha256(ty.with_depth(0).json().encode()).hexdigest()[:12]


def records_in(ty: Type) -> list[Type]:
    """Returns the record types in `ty`, itself included, with members before their owners."""
    inner = [record for _, member in ty.members for record in records_in(member)]
    return inner + [ty.with_depth(0)] * (ty.inside == "record")


def last_word(ty: Type) -> str:
    """Returns the name of a type's class, without namespaces or template arguments."""
    return (ty.class_name or "").partition("<")[0].rpartition("::")[2]


def is_vector(ty: Type) -> bool:
    """Whether the type is one of ROOT's physics vectors that our headers define."""
    name = ty.class_name or ""
    return Type.of_vector(name) == ty.with_depth(0) and "Position" not in name


def value_of(ty: Type, list_name: str = "ROOT::RVec") -> str:
    """Returns the C++ spelling of a type, with the template `list_name` for its lists."""
    if ty.depth == 1 and ty.class_name in _MAPS:
        return _standard(ty.class_name, ty)
    if ty.depth > 0:
        return f"{list_name}<{value_of(ty.with_depth(ty.depth - 1), list_name)}>"
    return NUMBERS.get(ty.inside) or f"{key_of(ty)}::Value"


def column_of(ty: Type, list_name: str = "ROOT::RVec") -> str:
    """Returns the C++ spelling of the column class that reads and writes a type."""
    if ty.inside != "record":
        return f"{DETAIL}Column<{value_of(ty, list_name)}>"
    if ty.depth == 0:
        return f"{key_of(ty)}_column"
    items = column_of(ty.with_depth(ty.depth - 1), list_name)
    return f"{DETAIL}ListColumn<{value_of(ty, list_name)}, {items}>"


def _standard(template: str, ty: Type) -> str:
    return (
        f"std::{template}<{', '.join(value_of(member, 'std::vector') for _, member in ty.members)}>"
    )


class Classes:
    """The stored classes that one library needs, and their generated code."""

    def __init__(
        self, types: Iterable[Type], declared: Container[str], ours: Container[str]
    ) -> None:
        """`declared` has the qualified names of the user's classes, and `ours` our headers'."""
        self.records = list(dict.fromkeys(record for ty in types for record in records_in(ty)))
        self._declared = declared
        self._ours = ours
        self._by_name: dict[str | None, Type] = {}
        # Of two versions of a class, only the first can have its name.
        for record in self.records:
            self._by_name.setdefault(record.class_name, record)

    @property
    def words(self) -> set[str]:
        """The class names that our headers must be included for."""
        return {last_word(record) for record in self.records if is_vector(record)}

    @property
    def has_maps(self) -> bool:
        return any(record.class_name in _MAPS for record in self.records)

    def is_declared(self, ty: Type) -> bool:
        """Whether the user has declared the class, or a class that it is nested in."""
        scopes = accumulate((ty.class_name or "").partition("<")[0].split("::"), "{}::{}".format)
        return not self._is_library(ty) and any(scope in self._declared for scope in scopes)

    def before_declarations(self) -> list[str]:
        """Returns the code of the classes that need no declaration. User code may name them."""
        return [
            line
            for record in self.records
            if not self.is_late(record)
            for line in self._code(record)
        ]

    def after_declarations(self) -> list[str]:
        """Returns the code of the classes that depend on the user's declarations."""
        return [
            line for record in self.records if self.is_late(record) for line in self._code(record)
        ]

    def _is_library(self, ty: Type) -> bool:
        return is_vector(ty) or ty.class_name in ("pair", "tuple", *_MAPS)

    def is_late(self, ty: Type) -> bool:
        """Whether the code of a type must follow the user's declarations."""
        return any(map(self.is_declared, records_in(ty)))

    def _code(self, ty: Type) -> list[str]:
        key = key_of(ty)
        name = ty.class_name or ""
        lines = [f'#line 1 "the class {name if _TYPE_NAME.fullmatch(name) else key}"']
        if is_vector(ty):
            numbers = _numbers_in(ty)
            getters = ", ".join(f"vector.{member[1:]}()" for member, _ in numbers)
            value = name.replace(",ROOT::Math::DefaultCoordinateSystemTag", "")
            body = f"return std::array{{{getters}}};"
            access = f"static auto coordinates(const Value& vector) {{ {body} }}"
            template = "VectorColumn"
            members = [column_of(number_type) for _, number_type in numbers]
        else:
            value, names = self._definition(ty, lines)
            tied = ", ".join(
                f"std::get<{member_name}>(object)"
                if member_name.isdigit()
                else f"object.{member_name}"
                for member_name in names
            )
            checks = _CHECKS.format(name=name) if self.is_declared(ty) else ""
            access = (
                f"template <bool fits, bool has_more> static void check() {{ {checks} }}"
                f" static auto members([[maybe_unused]] auto& object)"
                f" {{ return std::tie({tied}); }}"
            )
            list_name = "std::vector" if self._is_library(ty) else "ROOT::RVec"
            template = "RecordColumn"
            members = [column_of(member_type, list_name) for _, member_type in ty.members]
        return [
            *lines,
            f"struct {key} {{ using Value = {value};"
            f' static constexpr auto key = "{key}"; {access} }};',
            f"using {key}_column = {DETAIL}{template}<{', '.join([key, *members])}>;",
        ]

    def _definition(self, ty: Type, lines: list[str]) -> tuple[str, list[str]]:
        """Returns a record's C++ type and member names. Adds a struct to `lines` if needed."""
        name = ty.class_name or ""
        if self._is_library(ty):
            value = _standard("tuple" if name == "tuple" else "pair", ty)
            return value, [str(idx) for idx in range(len(ty.members))]
        names = [member_name for member_name, _ in ty.members]
        if self.is_declared(ty):
            # `Base::x` is a member that a derived class hides.
            has_plain_members = all(map(_PLAIN_NAME.fullmatch, names))
            if not has_plain_members or not _TYPE_NAME.fullmatch(name):
                raise Error(
                    f"the file's {name} has members that C++ cannot name: {', '.join(names)}"
                )
            return f"::{name}", names
        names = [
            member_name if _IDENTIFIER.fullmatch(member_name) else f"skirret_{idx}"
            for idx, member_name in enumerate(names)
        ]
        members = " ".join(
            f"{value_of(member, 'std::vector')} {identifier}{{}};"
            for identifier, (_, member) in zip(names, ty.members, strict=True)
        )
        namespace, _, identifier = name.rpartition("::")
        is_free = (
            _PLAIN_NAME.fullmatch(name)
            and self._by_name[name] == ty
            and not any(other and name.startswith(f"{other}::") for other in self._by_name)
            and (namespace or identifier not in self._ours)
        )
        if not is_free:
            namespace = ""
            identifier = f"{key_of(ty)}_struct"
        struct = f"struct {identifier} {{ {members} }};"
        lines.append(f"namespace {namespace} {{ {struct} }}" if namespace else struct)
        return (f"::{namespace}::{identifier}" if namespace else f"::{identifier}"), names


def _numbers_in(ty: Type) -> list[tuple[str, Type]]:
    return [
        number
        for name, member in ty.members
        for number in (_numbers_in(member) if member.members else [(name, member)])
    ]
