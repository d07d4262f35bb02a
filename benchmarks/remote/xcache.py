"""XRootD's own proxy cache, in front of an XRootD server that is as far away as the web server."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..servers import start
from .origin import Origin

# Each run that fills the proxy knows the file by a new name.
_MAX_RUNS = 100


@contextmanager
def proxy_for(path: Path, origin: Origin) -> Iterator[tuple[str, str]]:
    """Yields a proxied URL that contains `{run}`, and the URL that `origin` counts it under."""
    counted_as = origin.publish(path)
    with start.xrootd() as (folder, url):
        shutil.copyfile(path, folder / path.name)
        for run in range(_MAX_RUNS):
            (folder / str(run)).symlink_to(".")
        near_port = int(url.rstrip("/").rpartition(":")[2])
        with (
            origin.link.relay(near_port, origin.name_in(counted_as)) as port,
            start.xrootd(port) as (_, proxy),
        ):
            yield f"{proxy}/{{run}}/{path.name}", counted_as
