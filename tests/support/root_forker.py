"""Starts ROOT once, which takes seconds, and makes each call in a fresh copy of that process."""

import importlib
import json
import os
import signal
import sys
from pathlib import Path

import ROOT

MAX_SECONDS = 900

# The import is lazy: looking up a name completes it.
ROOT.TFile, ROOT.TTree, ROOT.RDataFrame  # noqa: B018

for line in sys.stdin:
    module, function, arguments, folder = json.loads(line)
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    log = os.open(Path(folder, "log"), os.O_WRONLY | os.O_CREAT)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    signal.alarm(MAX_SECONDS)
    answer = getattr(importlib.import_module(module), function)(*arguments)
    Path(folder, "answer").write_text(json.dumps(answer))
    break
