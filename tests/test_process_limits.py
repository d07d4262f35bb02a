"""What the process lacks, such as descriptors or a valid token, is no fault of a file."""

import subprocess
import sys

import pytest
import skirret
from remote_fixtures import QUICK
from support.checks import raises_error
from support.paths import fixture

MANY_FRAMES = """
import resource, sys
from skirret import ROOT

resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
cache = sys.argv[2] or False
counts = [ROOT.RDataFrame("t", sys.argv[1], cache=cache).Max("i") for _ in range(1100)]
ROOT.RDF.RunGraphs(counts)
print(sum(each.GetValue() for each in counts))
"""

NO_DESCRIPTORS = """
import os, resource, sys, skirret

count = skirret.RDataFrame("t", [sys.argv[1]] * 3, on_error="skip").Sum("i")
skirret.RDataFrame("t", sys.argv[1]).Sum("i").GetValue()
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
try:
    print(count.GetValue())
except skirret.Error as error:
    print(error)
"""


def output_of(script, *arguments):
    command = [sys.executable, "-W", "error", "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("way", ["local", "cached", "http"])
def test_there_may_be_more_frames_than_descriptors(way, server, tmp_path):
    path = fixture("pages-ttree")
    location = server.publish("f.root", path) if way == "http" else path
    assert (
        float(output_of(MANY_FRAMES, location, tmp_path if way == "cached" else "")) == 1100 * 399
    )


def test_a_lack_of_descriptors_skips_no_file():
    message = output_of(NO_DESCRIPTORS, fixture("pages-ttree"))
    assert "Too many open files" in message
    assert "every file is bad" not in message


@pytest.mark.parametrize("status", [401, 403])
def test_a_token_that_expires_in_a_run_skips_no_file(server, status):
    urls = [server.publish(name, fixture("pages-ttree")) for name in ("early", "late")]
    server.intercept = lambda handler: handler.path == "/late" and handler.answer(status)
    frame = skirret.RDataFrame("t", urls, on_error="skip", storage_options=QUICK)
    with raises_error("late", str(status)):
        frame.Sum("i").GetValue()
