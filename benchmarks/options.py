"""What a suite is given, and what it gives."""

from collections.abc import Collection
from typing import NamedTuple

from .agreement import Comparison


class Options(NamedTuple):
    """The command line's choices. A suite heeds those that it has a use for."""

    scale: float
    queries: Collection[str]
    contestants: Collection[str]
    formats: Collection[str]
    layouts: Collection[str]


# Markdown, and the comparisons of answers, which must all agree.
Report = tuple[str, list[Comparison]]
