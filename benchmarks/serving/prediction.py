"""What the site planner expects of the same links, from its calibration alone."""

import os
from functools import cache, partial

import skirret

from ..cases import Case
from ..link import Link
from .worker import RANGES, STAGING, WHOLE, book

ACCESS = {STAGING: "staging", RANGES: "streaming", WHOLE: "pushdown"}
_NO_LIMIT = "1 TB/s"


@cache
def _calibrated(case: Case) -> dict[str, str]:
    return skirret.Site.calibrate(
        case.path, case.query.sample.table, partial(book, case.query.name)
    )


def seconds(case: Case, link: Link, way: str) -> tuple[float, float]:
    """Returns the predicted time and its upper bound, for files in memory rather than on disks."""
    cores = len(os.sched_getaffinity(0))
    size = f"{case.path.stat().st_size} B"
    of_cluster = {
        "nodes": 1,
        "cores_per_node": cores,
        "disks_per_node": 1,
        **dict.fromkeys(("disk_read", "disk_write", "link"), _NO_LIMIT),
    }
    changes = {
        **{
            f"{cluster}.{key}": value
            for cluster in ("storage", "compute")
            for key, value in of_cluster.items()
        },
        "network.backbone": f"{link.bytes_per_second} B/s",
        "network.round_trip": f"{link.round_trip_seconds} s",
        "workload.data": size,
        "workload.file_size": size,
        "workload.cores_per_job": cores,
        "workload.access": ACCESS[way],
    }
    report = skirret.Site(preset="example").changed(changes | _calibrated(case)).plan(seeds=1)
    baseline = report["scenarios"][0]
    return baseline["simulated_s"], baseline["range_s"][1]
