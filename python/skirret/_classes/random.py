"""The random numbers that histograms draw. They are C++'s, so that one `gRandom` serves all."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from skirret._errors import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray


def generator_or_global(generator: Any) -> Any:
    from skirret._cpp import scopes

    return scopes.found("::gRandom") if generator is None else generator


def uniform_numbers(generator: Any, count: int) -> NDArray[Any]:
    """What so many calls of `Rndm` would give."""
    import numpy as np

    numbers = np.zeros(max(count, 0))
    if count > 0:
        generator.RndmArray(count, numbers)
    return numbers


def standard_function(name: str) -> Any:
    """One of the functions that ROOT has from the start, with its parameters."""
    from skirret._cpp import scopes

    if not re.fullmatch(r"gausn?|landaun?|expo|pol[0-9]", name):
        raise Error(f'there is no standard function "{name}"; pass the TF1 itself')
    function = scopes.found("::TF1")(name, name, -1.0, 1.0)
    for idx in range(function.GetNpar()):
        function.SetParameter(idx, 0.0 if idx == 1 and name[0] in "gl" else 1.0)
    return function
