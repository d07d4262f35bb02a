"""Rewrite the demo's `examples/data/dimuon.root`: `python -m benchmarks.demo_sample`."""

from .samples import DIMUON, DIMUON_FILE
from .toolchain import require_root

if __name__ == "__main__":
    require_root()
    DIMUON.write(DIMUON.entries, [DIMUON_FILE])
