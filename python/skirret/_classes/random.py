"""Random numbers for histograms and functions. They are C++'s, so one `gRandom` serves all."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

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
