"""The symmetric matrices of a fit's result. Unlike C++'s `TMatrixDSym`, they need no compiler."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._common.public import Public

if TYPE_CHECKING:
    from numpy.typing import NDArray

_COLUMNS_PER_SHEET = 5


class Matrix(Public):
    """A fit's covariances or correlations. Index it as `m(i, j)`, `m[i][j]` or `m[i, j]`."""

    def __init__(self, elements: NDArray[Any]) -> None:
        self._elements = elements.copy()

    def GetNrows(self) -> int:
        """Returns the number of rows, which is also the number of columns."""
        return len(self._elements)

    GetNcols = GetNrows

    def GetMatrixArray(self) -> NDArray[Any]:
        """Returns the elements as a flat array, row after row."""
        return self._elements.ravel()

    def Print(self, option: str = "") -> None:
        """Prints the elements in blocks of five columns."""
        parse_options(option, "Print")
        size = self.GetNrows()
        print(f"\n{size}x{size} matrix is as follows")
        for start in range(0, size, _COLUMNS_PER_SHEET):
            columns = range(start, min(start + _COLUMNS_PER_SHEET, size))
            print("\n     |" + "".join(f"{column:7}    |" for column in columns))
            print("-" * (5 + 13 * min(size, _COLUMNS_PER_SHEET)))
            for idx, row in enumerate(self._elements):
                print(f"{idx:4} |" + "".join(f"{row[column]:11.4g} " for column in columns))
        print()

    def __call__(self, row: int, column: int) -> float:
        if not 0 <= min(row, column) <= max(row, column) < self.GetNrows():
            raise Error(f"the matrix has {self.GetNrows()} rows, and no element ({row}, {column})")
        return float(self._elements[row, column])

    def __getitem__(self, key: Any) -> Any:
        return self._elements[key]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self._elements.astype(dtype or float)

    @classmethod
    def _public_name(cls) -> str:
        return "matrix of a fit"

    @classmethod
    def _advice(cls, name: str) -> str:
        return "numpy.array(matrix) has much more"
