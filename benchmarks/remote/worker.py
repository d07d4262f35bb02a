"""Skirret through a cache, on one thread: `worker.py QUERY TABLE FILE SETTINGS`."""

import itertools
import json
import sys
from functools import partial
from types import SimpleNamespace

import skirret

from ..analyses import rdataframe
from ..protocol import Answer, serve, timed


def main() -> None:
    """Runs the query on each request. With `is_always_new`, each run has an empty cache."""
    query, table, location, text = sys.argv[1:]
    settings = json.loads(text)
    runs = itertools.count()
    cache_url, options, is_always_new = (
        settings.pop(key, None) for key in ("url", "storage_options", "is_always_new")
    )
    skirret.EnableImplicitMT(1)

    def analyse() -> Answer:
        run = str(next(runs) if is_always_new else 0)
        cache = cache_url is not None and skirret.Cache(f"{cache_url}/{run}", **settings)
        frame = partial(skirret.RDataFrame, cache=cache, storage_options=options)
        ROOT = SimpleNamespace(RDataFrame=rdataframe.behind_new_cut(frame))
        return rdataframe.run(ROOT, query, table, [location.replace("{run}", run)])

    serve(lambda: timed(analyse, digest=list))


if __name__ == "__main__":
    main()
