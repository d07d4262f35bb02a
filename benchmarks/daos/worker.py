"""Reads the LHCb selection's pages from a warm cache, and verifies them: `worker.py FILE CACHE`."""

import sys

import skirret

from ..analyses.queries import QUERIES
from ..protocol import serve, timed


def main() -> None:
    """Loads the query's pages through the cache on each request, on one thread."""
    path, cache = sys.argv[1:]
    query = QUERIES["lhcb"]
    skirret.EnableImplicitMT(1)

    def load() -> None:
        with skirret.open(path, cache=cache) as file:
            file[query.sample.table]._load(list(query.columns))

    serve(lambda: timed(load, digest=lambda _: []))


if __name__ == "__main__":
    main()
