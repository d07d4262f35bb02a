"""The tests' servers: MinIO, XRootD, Dask and our own, on loopback."""

import importlib
import sys
from typing import Any

from .workspace import REPOSITORY

sys.path.append(str(REPOSITORY / "tests"))
start: Any = importlib.import_module("support.servers")
