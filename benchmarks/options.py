"""A suite's input and output."""

from collections.abc import Collection
from typing import NamedTuple

from .agreement import Comparison


class Options(NamedTuple):
    """The command line's choices. Each suite ignores those that do not apply to it."""

    scale: float
    queries: Collection[str]
    contestants: Collection[str]
    formats: Collection[str]
    layouts: Collection[str]


# A suite's Markdown, and its comparisons of answers, which must all agree.
Report = tuple[str, list[Comparison]]
