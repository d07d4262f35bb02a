"""Runs snippets on Skirret or on ROOT, each in a forked copy of one process."""

import ast
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from support import paths, peers

from snippets.cases import FOLDER, Outcome

_MAX_SECONDS = 180


def run(engine, setup, snippets):
    """Gives an outcome for each snippet. `engine` is "ROOT" or "Skirret"."""
    is_root = engine == "ROOT"
    process = subprocess.run(
        [peers.PYTHON if is_root else sys.executable, "-m", __name__, engine],
        input=json.dumps([setup, [each.code for each in snippets]]),
        env=peers.environment() if is_root else None,
        cwd=paths.TESTS,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return [Outcome(**fields) for fields in json.loads(process.stdout)]


def _plain(value):
    """As JSON can hold it, whichever engine's classes it has."""
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if type(value).__name__ in ("string", "TString"):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return [_plain(each) for each in value]


def _printed(call):
    """The words that `call` prints, from Python or from C++."""
    start = Path("output").stat().st_size
    call()
    sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
    return Path("output").read_bytes()[start:].decode().split()


def _in_child(code, scope, refusal):
    """Logs each answer as it comes, since a crash may follow."""
    signal.alarm(_MAX_SECONDS)
    output = os.open("output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    with Path("answers").open("w", buffering=1) as log:

        def see(value):
            print(json.dumps({"seen": _plain(value)}), file=log)

        scope.update(see=see, printed=_printed)
        module = ast.parse(code)
        last = ast.Expression(module.body.pop().value)
        try:
            exec(compile(module, "snippet", "exec"), scope)
            see(eval(compile(last, "snippet", "eval"), scope))
            end = {"error": None}
        except Exception as error:
            end = {"error": f"{type(error).__name__}: {error}"}
            end["is_refusal"] = isinstance(error, refusal)
        print(json.dumps(end), file=log)


def _outcome_of(code, scope, refusal):
    with tempfile.TemporaryDirectory(prefix="snippet") as folder:
        shutil.copytree(FOLDER / "files", folder, dirs_exist_ok=True)
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                _in_child(code, scope, refusal)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        lines = map(json.loads, Path(folder, "answers").read_text().splitlines())
    fields = {"seen": [], "error": "crash"}
    for line in lines:
        fields |= {"seen": [*fields["seen"], line["seen"]]} if "seen" in line else line
    return fields


def main():
    if sys.argv[1] == "ROOT":
        import ROOT

        ROOT.gROOT.SetBatch(True)
        # The first frame takes seconds to compile, which each snippet would otherwise pay.
        ROOT.RDataFrame(1).Define("x", "1.").Filter("x > 0").Sum("x").GetValue()
        refusal = ()
    else:
        import skirret
        from skirret import ROOT

        refusal = skirret.Error
    setup, codes = json.load(sys.stdin)
    scope = {"ROOT": ROOT, "CORPUS": f"{paths.CORPUS}/", "__name__": "snippet"}
    exec(setup, scope)
    print(json.dumps([_outcome_of(code, scope, refusal) for code in codes]))


if __name__ == "__main__":
    main()
