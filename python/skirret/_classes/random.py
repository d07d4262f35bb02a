"""Random numbers for histograms and functions. They come from C++, so all share one `gRandom`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def generator_or_global(generator: Any) -> Any:
    """Returns `generator`, or `gRandom` if that is None."""
    from skirret._cpp import scopes

    return scopes.resolve("::gRandom") if generator is None else generator


def uniform_numbers(generator: Any, count: int) -> NDArray[Any]:
    """Returns what `count` calls of `Rndm` would, with a single call into C++."""
    import numpy as np

    numbers = np.zeros(max(count, 0))
    if count > 0:
        generator.RndmArray(count, numbers)
    return numbers
