"""A worker that launches a program for each run, and passes on the program's own timing.

    python -m benchmarks.reading.rust_worker PROGRAM ARGUMENT...

The program prints `sum=<number> seconds=<number>`.
"""

import subprocess
import sys

from ..protocol import Run, serve


def run() -> Run:
    """Runs the program once, and parses its sum and its time."""
    line = subprocess.check_output(sys.argv[1:], text=True)
    fields = dict(field.split("=") for field in line.split())
    return Run(float(fields["seconds"]), [[float(fields["sum"])]])


if __name__ == "__main__":
    serve(run)
