"""Writes the C++ for a file's objects: a struct for each class that the user has not declared, and
the column that reads each. `records.hpp` has the templates."""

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
# A class's name goes into code, so it may have nothing that no name of a type has.
_TYPE_NAME = re.compile(r"[\w:<>,* ]+", re.ASCII)


def key_of(ty: Type) -> str:
    """Names the records of a type, in C++ and in `Interpreter.classes`."""
    return "skirret_" + hashlib.sha256(ty.with_depth(0).json().encode()).hexdigest()[:12]


def records_in(ty: Type) -> list[Type]:
    """Inner ones first."""
    inner = [each for _, member in ty.members for each in records_in(member)]
    return inner + [ty.with_depth(0)] * (ty.inside == "record")


def last_word(ty: Type) -> str:
    """Of the name of its class, without namespaces or the arguments of a template."""
    return (ty.class_name or "").partition("<")[0].rpartition("::")[2]


def is_vector(ty: Type) -> bool:
    """Whether it is one of ROOT's that our headers have."""
    name = ty.class_name or ""
    return Type.of_vector(name) == ty.with_depth(0) and "Position" not in name


def value_of(ty: Type, list_name: str = "ROOT::RVec") -> str:
    """Spells a type, with this template for its lists."""
    if ty.depth == 1 and ty.class_name in _MAPS:
        return _standard(ty.class_name, ty)
    if ty.depth > 0:
        return f"{list_name}<{value_of(ty.with_depth(ty.depth - 1), list_name)}>"
    return NUMBERS.get(ty.inside) or f"{key_of(ty)}::Value"


def column_of(ty: Type, list_name: str = "ROOT::RVec") -> str:
    """Spells the column that reads a type."""
    if ty.inside != "record":
        return f"{DETAIL}Column<{value_of(ty, list_name)}>"
    if ty.depth == 0:
        return f"{key_of(ty)}_column"
    items = column_of(ty.with_depth(ty.depth - 1), list_name)
    return f"{DETAIL}ListColumn<{value_of(ty, list_name)}, {items}>"


def _standard(template: str, ty: Type) -> str:
    return f"std::{template}<{', '.join(value_of(each, 'std::vector') for _, each in ty.members)}>"


class Classes:
    """Those of one library."""

    def __init__(
        self, types: Iterable[Type], declared: Container[str], ours: Container[str]
    ) -> None:
        """`declared` are the full names of the user's classes, and `ours` those in our headers."""
        self.records = list(dict.fromkeys(each for ty in types for each in records_in(ty)))
        self._declared, self._ours = declared, ours
        self._by_name: dict[str | None, Type] = {}
        # Of two versions of a class, only the first can have its name.
        for record in self.records:
            self._by_name.setdefault(record.class_name, record)

    @property
    def words(self) -> set[str]:
        """Those for which our headers have to be included."""
        return {last_word(each) for each in self.records if is_vector(each)}

    @property
    def has_maps(self) -> bool:
        return any(each.class_name in _MAPS for each in self.records)

    def is_declared(self, ty: Type) -> bool:
        """Whether the user has declared it, or a class that it is nested in."""
        scopes = accumulate((ty.class_name or "").partition("<")[0].split("::"), "{}::{}".format)
        return not self._is_library(ty) and any(scope in self._declared for scope in scopes)

    def before_declarations(self) -> list[str]:
        """What the user's code may name, and needs nothing of that."""
        return [
            line for each in self.records if not self.is_late(each) for line in self._code(each)
        ]

    def after_declarations(self) -> list[str]:
        return [line for each in self.records if self.is_late(each) for line in self._code(each)]

    def _is_library(self, ty: Type) -> bool:
        return is_vector(ty) or ty.class_name in ("pair", "tuple", *_MAPS)

    def is_late(self, ty: Type) -> bool:
        """Whether its code has to follow the declarations."""
        return any(map(self.is_declared, records_in(ty)))

    def _code(self, ty: Type) -> list[str]:
        key, name = key_of(ty), ty.class_name or ""
        lines = [f'#line 1 "the class {name if _TYPE_NAME.fullmatch(name) else key}"']
        if is_vector(ty):
            numbers = _numbers_in(ty)
            getters = ", ".join(f"vector.{member[1:]}()" for member, _ in numbers)
            value = name.replace(",ROOT::Math::DefaultCoordinateSystemTag", "")
            body = f"return std::array{{{getters}}};"
            access = f"static auto coordinates(const Value& vector) {{ {body} }}"
            template, members = "VectorColumn", [column_of(each) for _, each in numbers]
        else:
            value, names = self._definition(ty, lines)
            tied = ", ".join(
                f"std::get<{each}>(object)" if each.isdigit() else f"object.{each}"
                for each in names
            )
            checks = _CHECKS.format(name=name) if self.is_declared(ty) else ""
            access = (
                f"template <bool fits, bool has_more> static void check() {{ {checks} }}"
                f" static auto members([[maybe_unused]] auto& object)"
                f" {{ return std::tie({tied}); }}"
            )
            list_name = "std::vector" if self._is_library(ty) else "ROOT::RVec"
            template, members = (
                "RecordColumn",
                [column_of(each, list_name) for _, each in ty.members],
            )
        return [
            *lines,
            f"struct {key} {{ using Value = {value};"
            f' static constexpr auto key = "{key}"; {access} }};',
            f"using {key}_column = {DETAIL}{template}<{', '.join([key, *members])}>;",
        ]

    def _definition(self, ty: Type, lines: list[str]) -> tuple[str, list[str]]:
        """Adds a struct to `lines` if one is needed. Gives the type, and its members' names."""
        name = ty.class_name or ""
        if self._is_library(ty):
            value = _standard("tuple" if name == "tuple" else "pair", ty)
            return value, [str(idx) for idx in range(len(ty.members))]
        names = [each for each, _ in ty.members]
        if self.is_declared(ty):
            # `Base::x` is a member that a derived class hides.
            if not all(_PLAIN_NAME.fullmatch(each) for each in names) or not _TYPE_NAME.fullmatch(
                name
            ):
                raise Error(
                    f"the file's {name} has members that C++ cannot name: {', '.join(names)}"
                )
            return f"::{name}", names
        names = [
            each if _IDENTIFIER.fullmatch(each) else f"skirret_{idx}"
            for idx, each in enumerate(names)
        ]
        members = " ".join(
            f"{value_of(member, 'std::vector')} {own}{{}};"
            for own, (_, member) in zip(names, ty.members, strict=True)
        )
        namespace, _, own = name.rpartition("::")
        is_free = (
            _PLAIN_NAME.fullmatch(name)
            and self._by_name[name] == ty
            and not any(other and name.startswith(f"{other}::") for other in self._by_name)
            and (namespace or own not in self._ours)
        )
        if not is_free:
            namespace, own = "", f"{key_of(ty)}_struct"
        struct = f"struct {own} {{ {members} }};"
        lines.append(f"namespace {namespace} {{ {struct} }}" if namespace else struct)
        return (f"::{namespace}::{own}" if namespace else f"::{own}"), names


def _numbers_in(ty: Type) -> list[tuple[str, Type]]:
    return [
        number
        for name, member in ty.members
        for number in (_numbers_in(member) if member.members else [(name, member)])
    ]
