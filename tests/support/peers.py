"""Run code on real ROOT, which has a Python of its own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support.paths import PEERS, TESTS

PYTHON = PEERS / "bin" / "python"

# The answer goes to a file because ROOT writes to both standard streams.
_CALL = """
import importlib, json, pathlib, sys
module, function, arguments, output = sys.argv[1:]
answer = getattr(importlib.import_module(module), function)(*json.loads(arguments))
pathlib.Path(output).write_text(json.dumps(answer))
"""


def call_in_root(module, function, *arguments):
    """Call a function of one of the tests' modules in ROOT's Python, and return its result."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    # The inputs are tiny, so nearly all of ROOT's time goes into compiling.
    environment["EXTRA_CLING_ARGS"] = "-O0"
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "answer.json"
        process = subprocess.run(
            [PYTHON, "-c", _CALL, module, function, json.dumps(arguments), output],
            cwd=TESTS,
            env=environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert process.returncode == 0, process.stderr[:1000] + process.stderr[1000:][-3000:]
        return json.loads(output.read_text())
