"""The code behind both stand-ins. It may run in a child's Python that has no Skirret."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path


def give_way(name: str) -> None:
    """Replaces the module that is being imported with Skirret's, or else with this Python's own."""
    if find_spec("skirret"):
        from skirret._scripts import imports

        imports.install()
    else:
        sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
        del sys.modules[name]
        import_module(name)
