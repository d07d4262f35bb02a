"""Function bodies: a formula, compiled C++, a Python callable, or saved values."""

from __future__ import annotations

import inspect
import re
import threading
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._classes.base import Members
from skirret._common.errors import ArgumentTypeError, Error
from skirret._fit.code import Code, code_of
from skirret._fit.notation import count_variables

if TYPE_CHECKING:
    from numpy.typing import NDArray

    # For each variable, an array of doubles with its value at each point.
    Coordinates = Sequence[NDArray[Any]]

_MAX_VARIABLES = 4


class _Rejection(threading.local):
    """The thread-local flag behind `TF1.RejectPoint`."""

    # Set by a function that wants the current point left out of a fit.
    is_asked = False


rejection = _Rejection()


class Body:
    """Computes a function's values. It is immutable, so copies of a function share it."""

    # Whether the body can be pickled or written to a file as it is.
    is_portable = False

    def values(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        """Evaluates the function at each point."""
        raise NotImplementedError

    def code(self) -> str:
        """Returns a C++ expression in the point `x` and the parameters `p`."""
        raise NotImplementedError

    def accepts(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        """Returns a mask that is false where the function calls `TF1.RejectPoint`."""
        import numpy as np

        return np.ones(len(coordinates[0]), bool)

    def __deepcopy__(self, memo: dict[int, Any]) -> Body:
        return self


class Formula(Body):
    """An expanded formula. The expression engine runs it if it can, and else the compiler."""

    is_portable = True

    def __init__(self, text: str, members: Members) -> None:
        self.text = text
        # The members of the `TFormula` that this was read from or created as.
        self.members = members

    def values(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        import numpy as np

        if self._engine_function is None:
            return Compiled(self.code()).values(coordinates, parameters)
        columns = [column.tobytes() for column in coordinates[: self._num_variables]]
        columns += [bytes(len(columns[0]))] * (self._num_variables - len(columns))
        return np.frombuffer(self._engine_function.values(columns, parameters.tobytes())).copy()

    def code(self) -> str:
        return self._code.text

    def check(self) -> None:
        """Raises now any error that the first evaluation would raise."""
        if self._engine_function is None:
            with naming_in_errors(self.members["fTitle"]):
                Compiled(self.code()).check()

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.text, self.members)

    @cached_property
    def _num_variables(self) -> int:
        return max(count_variables(self.text), 1)

    @cached_property
    def _code(self) -> Code:
        with naming_in_errors(self.members["fTitle"]):
            return code_of(self.text, len(self.members["fParams"]))

    @cached_property
    def _engine_function(self) -> _core.Function | None:
        """The formula as a function of the expression engine. None if it needs the compiler."""
        if self._code.uses_declared_name:
            return None
        names = [f"x{idx}" for idx in range(self._num_variables)]
        names += [f"p{idx}" for idx in range(len(self.members["fParams"]))]
        with naming_in_errors(self.members["fTitle"]):
            try:
                return _core.Function(re.sub(r"\[(\d+)\]", r"\1", self._code.text), names)
            except Error:
                if self._code.calls_root_math:
                    return None
                raise


class Compiled(Body):
    """A C++ expression of the point `x` and the parameters `p`."""

    def __init__(self, code: str) -> None:
        self._code = code

    @classmethod
    def calling(cls, callee: str) -> Compiled:
        """Returns a body that calls the C++ function or lambda `callee` with `(x, p)`."""
        if re.search(r"\$[\d*]", callee):
            raise Error("the C++ of a function cannot have a $")
        return cls(f"({callee})(x, p)")

    def values(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        import numpy as np

        from skirret._cpp.calls import evaluate

        points = np.zeros((len(coordinates[0]), _MAX_VARIABLES))
        points[:, : len(coordinates)] = np.transpose(coordinates)
        results = np.zeros(len(points))
        loop = f"""[](auto&& points, auto&& parameters, auto&& results) {{
            for (std::size_t idx = 0; idx < results.size(); ++idx) {{
                results[idx] = {as_lambda(self._code)}(
                    points.data() + {_MAX_VARIABLES} * idx, parameters.data());
            }} }}($*)"""
        evaluate(loop, points.ravel(), array("d", parameters), results, only_reads=True)
        return results

    def code(self) -> str:
        return self._code

    def check(self) -> None:
        """Compiles the code now, by evaluating it at no points."""
        import numpy as np

        self.values([np.zeros(0)], array("d"))


class Callback(Body):
    """A Python callable that takes a point and, optionally, the parameters."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._takes_parameters = _takes_two(function)

    def values(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        import numpy as np

        return np.fromiter(self._call_at_each_point(coordinates, parameters), float)

    def code(self) -> str:
        raise Error("C++ cannot take a TF1 of a Python function; give it a formula")

    def accepts(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        import numpy as np

        is_accepted = (
            not rejection.is_asked for _ in self._call_at_each_point(coordinates, parameters)
        )
        return np.fromiter(is_accepted, bool)

    def _call_at_each_point(
        self, coordinates: Coordinates, parameters: array[float]
    ) -> Iterator[float]:
        extra_arguments = [array("d", parameters)] * self._takes_parameters
        for point in zip(*(column.tolist() for column in coordinates), strict=True):
            rejection.is_asked = False
            value = self._function(array("d", point), *extra_arguments)
            if not hasattr(value, "__float__"):
                raise ArgumentTypeError(f"the function of a TF1 must give a number, not {value!r}")
            yield float(value)


class Saved(Body):
    """The sampled values that a file has in place of a function's code, to interpolate between."""

    is_portable = True

    def __init__(self, numbers: bytes, dimensions: int, edges: Sequence[float] = ()) -> None:
        """`numbers` is `fSave`: the values, then the grid's limits. `edges` are of any bins."""
        self.numbers = numbers
        self._dimensions = dimensions
        self._edges = edges

    @property
    def is_at_bins(self) -> bool:
        """Whether the values are at a histogram's bins, which ROOT marks by a repeated limit."""
        return self._dimensions == 1 and self.numbers[-16:-8] == self.numbers[-8:] != b""

    def values(self, coordinates: Coordinates, parameters: array[float]) -> NDArray[Any]:
        import numpy as np

        from skirret._fit.numerics import interpolated

        if len(self._edges) > 2:
            # As in ROOT, all of a bin lies on the line from its centre to the next.
            edges = np.array(self._edges)
            table = np.frombuffer(self.numbers)[:-3]
            centres = (edges[:-1] + edges[1:]) / 2
            return np.asarray(interpolated([centres], table, coordinates, bounds=[edges]))
        grids, table = self._grids_and_table()
        point = [*coordinates, np.zeros(len(coordinates[0]))]
        pairs = zip(point, grids, strict=False)
        is_outside = np.any([(xs < grid[0]) | (xs > grid[-1]) for xs, grid in pairs], 0)
        return np.where(is_outside, 0.0, interpolated(grids, table, point, bounds=grids))

    def code(self) -> str:
        raise Error("C++ cannot take a TF1 that has only saved values")

    def _grids_and_table(self) -> tuple[list[NDArray[Any]], NDArray[Any]]:
        """Unpacks `fSave`: the values, each axis's limits, and for two axes the step counts."""
        import numpy as np

        saved = np.frombuffer(self.numbers)
        if self._dimensions == 1 and len(saved) > 3 and not self.is_at_bins:
            return [np.linspace(saved[-2], saved[-1], len(saved) - 2)], saved[:-2]
        sizes = [int(count) + 1 for count in saved[-2:] if 1 <= count < len(saved)]
        if self._dimensions == len(sizes) == 2 and sizes[0] * sizes[1] == len(saved) - 6:
            pairs = zip(saved[-6:-2].reshape(2, 2), sizes, strict=True)
            grids = [np.linspace(low, high, size) for (low, high), size in pairs]
            return grids, saved[:-6].reshape(sizes, order="F")
        raise Error("the function was made of code, and its file has no usable values of it")


def as_lambda(code: str) -> str:
    """Wraps a C++ expression in a lambda of the point `x` and the parameters `p`."""
    return (
        f"[]([[maybe_unused]] double* x, [[maybe_unused]] double* p) -> double {{ return {code}; }}"
    )


@contextmanager
def naming_in_errors(formula: str) -> Iterator[None]:
    """Adds the formula's text to any error that is raised inside the block."""
    try:
        yield
    except (Error, RecursionError) as error:
        cause = error if isinstance(error, Error) else "it nests too deep"
        raise Error(f'the formula "{formula}" cannot be used: {cause}') from None


def _takes_two(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except TypeError:
        return False
    except ValueError:
        # Some built-in functions have no signature.
        pass
    return True
