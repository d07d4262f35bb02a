"""How the harness talks to a contestant's process, its worker.

For each line on its standard input, a worker does its job from the opening of the file, and
replies with one line of JSON: `{"seconds": 0.5, "answer": [[0, 12, 3], ...]}`. The harness thus
repeats every contestant by one rule, whatever its language.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

# Histograms' bin contents, or checksums. Empty from a contestant that decodes nothing.
Answer = list[list[float]]

_Result = TypeVar("_Result")


class Run(NamedTuple):
    """One run of a job: its time and its answer."""

    seconds: float
    answer: Answer


def timed(work: Callable[[], _Result], digest: Callable[[_Result], Answer]) -> Run:
    """Times `work`. The clock stops before its result is digested into an answer, or freed."""
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return Run(seconds, digest(result))


def serve(run: Callable[[], Run]) -> None:
    """Calls `run` for each line on standard input, and prints its result as a line of JSON."""
    for _ in sys.stdin:
        print(json.dumps(run()._asdict()), flush=True)
