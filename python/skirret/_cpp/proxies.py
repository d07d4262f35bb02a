"""Python proxies for C++ functions, enumerators and objects."""

from __future__ import annotations

import ctypes
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from skirret._common.errors import ArgumentTypeError, Error, MissingNameError
from skirret._cpp import interpreter, links, lookup, messages, requests, runtime, source, states
from skirret._cpp.arguments import Argument, Kind, read
from skirret._cpp.calls import evaluate
from skirret._cpp.lookup import Meaning
from skirret._cpp.messages import Address
from skirret._cpp.names import DETAIL

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
TYPE_NAME = re.compile(r"[\w:<>,*&()\[\] -]+", re.ASCII)
_PYTHONS_TYPES = {bool: "bool", int: "int", float: "float", str: "std::string"}
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%", "and": "&", "or": "|"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def is_cpp_name(name: str) -> bool:
    """Whether an attribute may be C++'s. False for those that Python and notebooks probe for."""
    return bool(_IDENTIFIER.fullmatch(name)) and not name.startswith(("__", "_ipython", "_repr"))


def evaluate_or_explain(
    failure: str, pattern: str, *values: object, only_reads: bool = False
) -> Any:
    """Evaluates C++, and prefixes `failure` to the error if the arguments do not fit."""
    try:
        return evaluate(pattern, *values, only_reads=only_reads)
    except ArgumentTypeError as error:
        raise ArgumentTypeError(f"{failure}: {error}") from None


def call(title: str, pattern: str, values: Sequence[object], keywords: dict[str, object]) -> Any:
    """Calls a C++ function or constructor, which errors name as `title`. Keywords are refused."""
    if keywords:
        raise ArgumentTypeError(
            f"{title} takes its arguments by position, and not as {min(keywords)}="
        )
    return evaluate_or_explain(f"{title} cannot take these arguments", pattern, *values)


def with_types(name: str, types: object) -> str:
    """Returns `name<types>`. Each of `types` is a string, a number, or a Python or C++ class."""
    from skirret._cpp.scopes import Scope

    def spelled(argument: Any) -> str:
        text = (
            argument._name
            if isinstance(argument, Scope)
            else _PYTHONS_TYPES.get(argument, argument)
        )
        text = getattr(text, "__name__", str(text).lower() if isinstance(text, bool) else str(text))
        if not TYPE_NAME.fullmatch(text):
            raise ArgumentTypeError(f"{argument!r} is no argument for a template")
        return text

    return f"{name}<{', '.join(map(spelled, types if isinstance(types, tuple) else [types]))}>"


class Function:
    """A C++ function with all its overloads, or a method that is bound to `owner`."""

    def __init__(self, name: str, owner: Object | None = None) -> None:
        self._name = name
        self._owner = owner
        self.__name__ = name.removeprefix("::")

    def __call__(self, *values: object, **keywords: object) -> Any:
        if self._owner is None:
            return call(self.__name__, f"{self._name}($*)", values, keywords)
        pattern = f"{self._owner._holder_of(self._name)}.{self._member}($*)"
        return call(self.__name__, pattern, [self._owner, *values], keywords)

    def __getitem__(self, types: object) -> Any:
        from skirret._cpp.scopes import Class

        name = with_types(self._name, types)
        is_type = (
            self._owner is None and lookup.meaning_of(interpreter.current, name) is Meaning.TYPE
        )
        return Class(name) if is_type else Function(name, self._owner)

    @property
    def _member(self) -> str:
        return f"template {self._name}" if "<" in self._name else self._name

    def _callee(self) -> str:
        """Returns the C++ that names this function in a frame's expression."""
        if self._owner is None:
            return self._name
        interpreter.current.kept_alive.append(self._owner)
        number = evaluate("skirret_keep(std::addressof($0))", self._owner)
        owner = f"(*skirret_kept<{self._owner._qualified}*>({number}))"
        return f"{self._owner._holder_of(self._name).replace('$0', owner)}.{self._member}"

    def _argument(self) -> Argument:
        # A lambda can stand for all the overloads, where the name alone cannot.
        callee = self._callee()
        any_overload = (
            f"[](auto&&... given) -> decltype({callee}(given...)) {{ return {callee}(given...); }}"
        )
        forms = [
            f"{DETAIL}depending_on({{}}, {function.replace('{', '{{').replace('}', '}}')})"
            for function in (callee, any_overload)
        ]
        return Argument(Kind("(reader.skip_none(), nullptr)", tuple(forms)), None)

    def __repr__(self) -> str:
        return f"<C++ function {self.__name__}>"


class Enumerator(int):
    """A value of a C++ enumeration: an `int` that remembers its type."""

    _type_name: str

    def _argument(self) -> Argument:
        forms = (f"{DETAIL}as<{self._type_name}>({{}})", f"{DETAIL}as<int>({{}})")
        typed_read = read(self._type_name) if TYPE_NAME.fullmatch(self._type_name) else None
        return Argument(Kind(typed_read, forms) if typed_read else Kind(read("int")), int(self))


class Object:
    """A C++ object. If Python owns it, it is destroyed together with this proxy."""

    _type_name: str
    _address: int
    _is_constant = False
    # The addresses of C++'s `destroy` and `describe_numbers` for it, or 0 where it has none.
    _destructor = _numbers = 0

    def __init__(self, type_name: str, address: int, **others: object) -> None:
        vars(self).update(
            {f"_{name}": value for name, value in others.items()},
            _type_name=type_name,
            _address=address,
        )

    def __del__(self) -> None:
        if self._destructor and not sys.is_finalizing():
            runtime.exchange(self._destructor, messages.encoded(Address(self._address)))

    @property
    def _qualified(self) -> str:
        return f"{'const ' * self._is_constant}std::type_identity_t<{self._type_name}>"

    def _checked_address(self) -> int:
        if not self._address:
            raise Error(f"this {self._type_name} is a null pointer")
        interpreter.current.catch_up()
        return self._address

    def _argument(self) -> Argument:
        if not self._address:
            return Argument(Kind(read(f"{self._qualified}*")), Address(0))
        forms = ("{}", "std::addressof({})", "{}.get()", f"{DETAIL}target_of({{}})", "{}.data()")
        return Argument(Kind(f"*{read(f'{self._qualified}*')}", forms), Address(self._address))

    def _callee(self) -> str:
        """Keeps a copy of this functor in C++, and returns its name for an expression."""
        number = evaluate_or_explain(
            f"a frame cannot copy a {self._type_name}", "skirret_keep($0)", self
        )
        return f"skirret_kept<{self._type_name}>({number})"

    def _holder_of(self, member: str) -> str:
        """Returns the C++ for the owner of a member: the object, or a smart pointer's target."""
        self._checked_address()
        has_member = lookup.member_meaning(
            interpreter.current, self._type_name, member.partition("<")[0], False
        )
        return "$0" if has_member else f"{DETAIL}target_of($0)"

    def _meaning_of(self, name: str) -> Meaning:
        meanings = (
            lookup.member_meaning(interpreter.current, self._type_name, name, is_of_target)
            for is_of_target in (False, True)
        )
        if not is_cpp_name(name) or (meaning := next(filter(None, meanings), None)) is None:
            raise MissingNameError(f"the C++ class {self._type_name} has no {name}")
        return meaning

    def __getattr__(self, name: str) -> Any:
        if self._meaning_of(name) is Meaning.FUNCTION:
            return Function(name, self)
        return evaluate(f"{self._holder_of(name)}.{name}", self, only_reads=True)

    def __setattr__(self, name: str, value: object) -> None:
        self._meaning_of(name)
        evaluate_or_explain(
            f"{name} cannot be set", f"void({self._holder_of(name)}.{name} = $*)", self, value
        )
        vars(self).setdefault("_assigned", {})[name] = value

    def _operate(self, what: str, pattern: str, *values: object, only_reads: bool = False) -> Any:
        self._checked_address()
        return evaluate_or_explain(
            f"{self._type_name} has no {what}", pattern, self, *values, only_reads=only_reads
        )

    def __call__(self, *values: object) -> Any:
        return self._operate("operator () for these arguments", "$0($*)", *values)

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, slice):
            return [*self][key]
        try:
            return self._operate("such operator []", f"{DETAIL}item_of($0, $*)", key)
        except runtime.CodeError as error:
            raise OutOfRangeError(str(error)) if "out of range" in str(error) else error from None

    def __setitem__(self, key: object, value: object) -> None:
        self._operate("such operator []", f"void({DETAIL}item_of($0, $1) = $*)", key, value)

    def __len__(self) -> int:
        return int(self._operate("size", "std::size($0)", only_reads=True))

    def __iter__(self) -> Iterator[Any]:
        is_pair = self._type_name.startswith("std::pair<")
        return iter(
            [self.first, self.second]
            if is_pair
            else self._operate("begin and end", f"{DETAIL}items_of($0)", only_reads=True)
        )

    def __contains__(self, key: object) -> bool:
        with suppress(ArgumentTypeError):
            return bool(evaluate("$0.count($*)", self, key, only_reads=True))
        return key in iter(self)

    def __bool__(self) -> bool:
        return bool(self._address and evaluate(f"{DETAIL}truth_of($0)", self, only_reads=True))

    def __neg__(self) -> Any:
        return self._operate("operator -", "-$0")

    def __hash__(self) -> int:
        return hash(self._address)

    def __copy__(self) -> Any:
        return self._operate("copy", f"std::type_identity_t<{self._type_name}>($0)")

    def __deepcopy__(self, _: object) -> Any:
        return self.__copy__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Converts to NumPy. A list of numbers shares its memory, unless `copy` is set."""
        import numpy as np

        if not self._numbers:
            return np.array([*self], dtype)
        return (np.array if copy else np.asarray)(_Numbers(self), dtype)

    def __float__(self) -> float:
        return float(
            self._operate("conversion to a number", "static_cast<double>($0)", only_reads=True)
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles the address, which a worker maps to the object that its replay has made."""
        if obstacle := interpreter.current.obstacle:
            raise Error(f"a worker cannot make this {self._type_name} again, since {obstacle}")
        return _on_worker, (interpreter.current, self._type_name, self._address)

    def __repr__(self) -> str:
        if self._numbers:
            return f"{{ {', '.join(map(str, self))} }}"
        return f"<C++ {self._type_name} at {self._address:#x}>"


class _Numbers:
    """Exposes a C++ list's memory to NumPy, and detects writes, which no worker can replay."""

    def __init__(self, owner: Object) -> None:
        import numpy as np

        self._owner = owner
        self._interpreter = interpreter.current
        name, start, count = self._layout()
        # NumPy takes no null pointer, even for no items.
        data = (start or 1, owner._is_constant)
        self.__array_interface__ = {
            "shape": (count,),
            "typestr": np.dtype(name).str,
            "data": data,
            "version": 3,
        }
        self._width = np.dtype(name).itemsize
        self._checksum = self._checksum_now()
        self._interpreter.views.add(self)

    def _layout(self) -> Any:
        reply = runtime.exchange(
            self._owner._numbers, messages.encoded(Address(self._owner._address))
        )
        return messages.decoded(reply, lambda *_: None)

    def _checksum_now(self) -> int:
        _, start, count = self._layout()
        return zlib.crc32((ctypes.c_char * (count * self._width)).from_address(start))

    def note_change(self) -> None:
        """Marks the history as unfit for workers if the list has changed since it was exposed."""
        if self._interpreter.can_remember and self._checksum_now() != self._checksum:
            self._interpreter.obstacle = "a list of C++'s has changed while NumPy had its memory"

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.note_change()


class OutOfRangeError(Error, IndexError):
    """An index is beyond a C++ container. It is an `IndexError`, as Python expects."""

    pass


def _on_worker(session: interpreter.Interpreter, type_name: str, address: int) -> Object:
    session.activate()
    session.catch_up()
    return Object(type_name, session.addresses.get(address, address))


def _operator(pattern: str, is_in_place: bool = False) -> Callable[[Object, object], Any]:
    """Returns the method for a binary operator. Null pointers are compared in Python."""

    def operate(self: Object, other: object) -> Any:
        is_null = other is None or not self._address
        if is_null and pattern[3:5] in ("==", "!="):
            return (self._address == getattr(other, "_address", other or 0)) == (pattern[3] == "=")
        try:
            result = evaluate(pattern, self, other)
        except ArgumentTypeError:
            return NotImplemented
        return self if is_in_place else result

    return operate


for _name, _symbol in (_OPERATORS | _COMPARISONS).items():
    setattr(Object, f"__{_name}__", _operator(f"$0 {_symbol} $1"))
for _name, _symbol in _OPERATORS.items():
    setattr(Object, f"__r{_name}__", _operator(f"$1 {_symbol} $0"))
    setattr(Object, f"__i{_name}__", _operator(f"void($0 {_symbol}= $1)", is_in_place=True))


def value_of(letter: str, fields: Any, sources: Sequence[object] = ()) -> object:
    """Builds the Python value for what C++ has sent. An object may point into its `sources`."""
    match letter:
        case "e":
            enumerator = Enumerator(fields[1])
            enumerator._type_name = runtime.demangled(fields[0])
            return enumerator
        case "h":
            return requests.object_of(fields)
        case "t":
            return states.from_state(fields)
        case "k":
            return links.links_of(interpreter.current).received(*fields)
    type_name, address, actual_type, whole, is_constant, destructor, numbers = fields
    type_name, actual_type = runtime.demangled(type_name), runtime.demangled(actual_type)
    # Downcast only to a class that is declared: a library may return one that is not.
    word = actual_type.partition("<")[0].rpartition("::")[2]
    if actual_type != type_name and (
        word in interpreter.current.names or word in source.our_words()
    ):
        type_name = actual_type
        address = whole
    # An owned value that is computed from objects alone does not keep them alive, or a sum would
    # keep all its terms.
    kept = (
        sources
        if not destructor or numbers or any(not isinstance(operand, Object) for operand in sources)
        else ()
    )
    return Object(
        type_name,
        address,
        is_constant=is_constant,
        destructor=destructor,
        numbers=numbers,
        sources=kept,
    )


def addressof(value: object) -> int:
    """Returns the address of a C++ object, or of the C++ copy of a linked one."""
    session = interpreter.current
    if not isinstance(value, Object | states.Linkable):
        raise ArgumentTypeError(f"a {type(value).__name__} has no address in C++")
    address: int = (
        value._address if isinstance(value, Object) else evaluate("std::uintptr_t($*)", value)
    )
    session.told_addresses.add(address)
    session.obstacle = (
        session.obstacle or "code may have an address from addressof, which holds only here"
    )
    return address


def SetOwnership(value: object, is_owned: bool) -> None:
    """Sets whether Python destroys a C++ object when the proxy is dropped."""
    if not isinstance(value, Object):
        # C++ has its own copy of any other value, so only the Python side needs keeping alive.
        interpreter.current.kept_alive += [] if is_owned else [value]
    elif not is_owned:
        vars(value)["_destructor"] = 0
    elif value._address and not value._destructor:
        vars(value)["_destructor"] = evaluate(
            f"std::uintptr_t(&{DETAIL}destroy<{value._type_name}>)"
        )
