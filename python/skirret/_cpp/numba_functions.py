"""`ROOT.Numba.Declare`: Numba compiles a Python function, and C++ calls it as `Numba::name`."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, require_package, require_text
from skirret._cpp import interpreter, messages, runtime
from skirret._cpp.arguments import Kind, read
from skirret._cpp.classes import NUMBERS
from skirret._cpp.thunks import thunk_of
from skirret._frame.type_names import CppType

F = TypeVar("F", bound=Callable[..., Any])

# The source of the function that C++ calls. It takes a pointer and a count for each argument, and
# stores the same for its result, which the caller frees. It returns whether it succeeded.
_WRAPPER = """
def wrapper({parameters}):
    try:
        items = np.asarray({result}).astype(dtype)
        memory = allocate(max(items.nbytes, 1))
        numba.carray(as_pointer(memory), items.size, dtype)[:] = items
        result[0], result[1] = memory, items.size
    except Exception:
        return False
    return True
"""


def Declare(
    input_types: Sequence[str], return_type: str | None = None, name: str | None = None
) -> Callable[[F], F]:
    """Returns the decorator. Each type is a number or an `RVec` of numbers, passed as an array."""

    def declare(function: F) -> F:
        cpp_name = require_text(name or function.__name__, "the name of a function")
        if not re.fullmatch(r"[A-Za-z_]\w*", cpp_name, re.ASCII):
            raise Error(f"{cpp_name!r} is no name for C++; give one as name=")
        inputs = [*map(_parsed, input_types)]
        result = _parsed(return_type) if return_type else _inferred(function, inputs)
        binding = Binding(cpp_name, function, inputs, result)
        compiled = binding.compiled()
        returned = return_type or (
            f"ROOT::RVec<{NUMBERS[result.inside]}>" if result.depth else NUMBERS[result.inside]
        )
        parameters = ", ".join(
            f"const {type_name}& x{idx}" for idx, type_name in enumerate(input_types)
        )
        arguments = "".join(f", x{idx}" for idx in range(len(inputs)))
        session = interpreter.current
        session.declare(
            "namespace Numba { using ROOT::VecOps::RVec;"
            " using ROOT::RVecB, ROOT::RVecD, ROOT::RVecF, ROOT::RVecI, ROOT::RVecL, ROOT::RVecU;"
            f" void* skirret_{cpp_name};"
            f" {returned} {cpp_name}({parameters}) {{"
            f" return skirret::detail::call_numba<{returned}>("
            f'"{cpp_name}", skirret_{cpp_name}{arguments}); }} }}'
        )
        with session.recording(binding):
            binding.bind(session, compiled)
        return function

    return declare


@dataclass
class Binding:
    """A Python function that C++ calls through a pointer. Each worker compiles it again."""

    name: str
    function: Callable[..., Any]
    inputs: list[CppType]
    result: CppType

    def compiled(self) -> Any:
        """Compiles the function and its wrapper with Numba, and returns the `cfunc`."""
        import numpy as np

        numba = require_package("numba", "Numba.Declare")
        allocate = ctypes.CDLL(None).malloc
        allocate.argtypes = [ctypes.c_size_t]
        allocate.restype = ctypes.c_ssize_t
        names = [f"x{idx}" for idx in range(len(self.inputs))]
        pairs = zip(names, self.inputs, strict=True)
        arguments = (f"numba.carray({x}, {x}_size)" if ty.depth else f"{x}[0]" for x, ty in pairs)
        call = f"function({', '.join(arguments)})"
        source = _WRAPPER.format(
            parameters=", ".join([*(f"{x}, {x}_size" for x in names), "result"]),
            result=call if self.result.depth else f"[{call}]",
        )
        scope: dict[str, Any] = {
            "np": np,
            "numba": numba,
            "function": _jitted(self.function, self.inputs),
            "allocate": allocate,
            "as_pointer": _as_pointer(),
            "dtype": np.dtype(self.result.inside).type,
        }
        exec(source, scope)
        pointers = (
            numba.types.CPointer(numba.from_dtype(np.dtype(input_type.inside)))
            for input_type in self.inputs
        )
        parameters = [parameter for pointer in pointers for parameter in (pointer, numba.intp)]
        try:
            return numba.cfunc(numba.boolean(*parameters, numba.types.CPointer(numba.intp)))(
                scope["wrapper"]
            )
        except numba.core.errors.NumbaError as error:
            raise Error(f"{self.name} does not return what it is declared to: {error}") from None

    def bind(self, session: interpreter.Interpreter, compiled: Any) -> None:
        """Points C++'s function pointer at the compiled wrapper."""
        session.kept_alive.append(compiled)
        thunk = thunk_of(
            session, f"void(::Numba::skirret_{self.name} = $*)", (Kind(read("void*")),)
        )
        runtime.exchange(thunk.address, messages.encoded([compiled.address]))

    def repeat(self, session: interpreter.Interpreter) -> None:
        """Compiles and binds the function on a worker."""
        self.bind(session, self.compiled())


def _parsed(name: str) -> CppType:
    ty = CppType.parse(require_text(name, "a type"))
    if ty is None or ty.depth > 1 or ty.inside == "text":
        raise ArgumentTypeError(f"Numba.Declare takes numbers and lists of numbers, and no {name}")
    return ty


def _jitted(function: Callable[..., Any], inputs: list[CppType]) -> Any:
    import numpy as np

    numba = require_package("numba", "Numba.Declare")
    items = (numba.from_dtype(np.dtype(input_type.inside)) for input_type in inputs)
    types = tuple(
        item[::1] if input_type.depth else item
        for item, input_type in zip(items, inputs, strict=True)
    )
    try:
        return numba.njit(types, boundscheck=True)(getattr(function, "py_func", function))
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise Error(f"Numba cannot compile {function.__name__}: {error}") from None


def _inferred(function: Callable[..., Any], inputs: list[CppType]) -> CppType:
    returned = _jitted(function, inputs).nopython_signatures[0].return_type
    ty = CppType(getattr(returned, "ndim", 0), str(getattr(returned, "dtype", returned)))
    if ty.depth > 1 or ty.inside not in NUMBERS:
        raise Error(
            f"{function.__name__} returns {returned}, which is no number and no list of numbers"
        )
    return ty


def _as_pointer() -> Any:
    """Returns an intrinsic that casts an integer to a pointer, which Numba lacks."""
    import numba

    def typed(_: object, address: Any) -> object:
        def generate(context: Any, builder: Any, _: object, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

        return numba.types.voidptr(address), generate

    return numba.extending.intrinsic(typed)
