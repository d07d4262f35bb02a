"""Many clients at once."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import skirret

from ..analyses import rdataframe
from ..measure import megabytes
from ..samples import LHCB
from ..verdicts import Verdict

_NUM_CLIENTS = 200
# How long a client that requires pushdown waits for a busy server.
_TIMEOUT_SECONDS = 25
_MAX_MEGABYTES = 1000


def verdict(storage: Any, path: Path) -> Verdict:
    """Sends many clients to one server at once, and judges their answers and its memory."""

    def analyse(location: object, **options: Any) -> list[list[float]]:
        engine = SimpleNamespace(RDataFrame=partial(skirret.RDataFrame, **options))
        return rdataframe.run(engine, "lhcb", LHCB.table, [str(location)])

    def outcome(_: int) -> str:
        start.wait()
        try:
            answer = analyse(url, pushdown=True, storage_options={"timeout": _TIMEOUT_SECONDS})
        except skirret.Error as error:
            return "busy" if str(error).endswith("the server is busy") else str(error)
        return "right" if answer == expected else "wrong"

    url = storage.url + path.name
    expected = analyse(path)
    start = threading.Barrier(_NUM_CLIENTS)
    with ThreadPoolExecutor(_NUM_CLIENTS) as pool:
        outcomes = Counter(pool.map(outcome, range(_NUM_CLIENTS)))
    peak = sum(megabytes(pid, "VmHWM") for pid in [storage.process.pid, *storage.workers()])
    counts = ", ".join(f"{count} {name}" for name, count in outcomes.most_common())
    return Verdict(
        f"{_NUM_CLIENTS} clients at once: right or busy, in under {_MAX_MEGABYTES} MB",
        f"{counts}; {peak:.0f} MB",
        outcomes.keys() <= {"right", "busy"} and peak < _MAX_MEGABYTES,
    )
