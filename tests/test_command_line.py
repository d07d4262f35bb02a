"""`skirret ls`, `skirret hist` and the example, each in a process of its own."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fixtures import contents
from skirret import __version__
from support.paths import CHECKOUT, fixture

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PAGES = fixture("pages-ttree")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def output_of(*command, **options):
    process = run(*command, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def skirret(*arguments):
    return output_of(sys.executable, "-m", "skirret", *arguments)


def skirret_json(*arguments):
    return json.loads(skirret(*arguments, "--json"))


def test_installed_script_lists_its_commands():
    usage = output_of(Path(sys.executable).with_name("skirret"), "--help")
    assert {"ls", "hist"} <= set(re.findall(r"\w+", re.sub(r"\x1b\[[\d;]*m", "", usage)))


def test_ls_lists_objects():
    objects = skirret_json("ls", fixture("mixed"))["objects"]
    assert sorted(objects, key=lambda each: each["name"]) == [
        {"name": "note", "class": "TNamed", "entries": None},
        {"name": "ntuple", "class": "ROOT::RNTuple", "entries": 10},
        {"name": "tree", "class": "TTree", "entries": 5},
    ]


@pytest.mark.parametrize(("stem", "name"), [("nested", "outer/inner/t"), ("cycles", "t")])
def test_ls_lists_each_table_once_by_its_path(form, stem, name):
    objects = skirret_json("ls", fixture(f"{stem}-{form}"))["objects"]
    assert [(each["name"], each["entries"]) for each in objects if each["entries"]] == [(name, 10)]


def test_ls_lists_columns(form):
    listing = skirret_json("ls", fixture(f"unsupported-{form}"), "t")
    columns = {column["name"]: column for column in listing["columns"]}

    assert (listing["table"], listing["entries"]) == ("t", 10)
    readable = {name for name in columns if columns[name]["readable"] and "." not in name}
    assert readable == {*contents.ramp(0), "lookup"}
    assert "map" in columns["lookup"]["type"]
    assert "float" in columns["floats"]["type"].lower()


def test_ls_for_people():
    assert re.search(r"Events.*TTree.*1,?000", skirret("ls", fixture("events-ttree")))
    columns = skirret("ls", fixture("events-ttree"), "Events")
    assert set(contents.events()) <= set(re.findall(r"\w+", columns))


def test_hist_with_every_option(form):
    result = skirret_json(
        *(
            "hist",
            fixture(f"pages-{form}"),
            "--table",
            "t",
            "--expr",
            "i - 20",
            "--weight",
            "x * 2",
        ),
        *("--filter", "i < 100", "--filter", "third", "--bins=4,-10,70", "--threads", "2"),
    )

    entries = np.arange(0, 100, 3)
    values, weights = entries - 20, entries / 2
    edges = [-10, 10, 30, 50, 70]
    index = np.digitize(values, edges)
    sums, squares = np.bincount(index, weights), np.bincount(index, weights**2)
    inside = (index > 0) & (index < 5)
    mean = np.average(values[inside], weights=weights[inside])
    variance = np.average((values[inside] - mean) ** 2, weights=weights[inside])
    assert result == {
        "edges": edges,
        "counts": list(sums[1:-1]),
        "errors": pytest.approx(list(np.sqrt(squares[1:-1]))),
        "underflow": sums[0],
        "overflow": sums[-1],
        "entries": 34,
        "mean": pytest.approx(mean),
        "std_dev": pytest.approx(np.sqrt(variance)),
        "cuts": [
            {"name": "i < 100", "pass": 100, "all": 400},
            {"name": "third", "pass": 34, "all": 100},
        ],
    }


def test_hist_finds_the_only_table_and_a_range(form):
    result = skirret_json("hist", fixture(f"nested-{form}"), "--expr", "shorts")
    assert sum(result["counts"]) == result["entries"] == 13
    assert len(result["edges"]) == len(result["counts"]) + 1


def test_hist_of_several_files():
    result = skirret_json("hist", PAGES, fixture("cycles-rntuple"), "--expr=i", "--bins=2,0,400")
    assert result["counts"] == [210, 200]


def test_hist_for_people():
    shown = skirret("hist", PAGES, "--expr", "i", "--filter", "i < 373", "--bins", "2,0,500")
    assert {"250", "123", "373"} <= set(re.findall(r"\d+", shown))
    assert "i < 373" in shown


def test_hist_saves_a_picture(tmp_path):
    skirret("hist", PAGES, "--expr", "x", "-o", tmp_path / "x.png")
    assert (tmp_path / "x.png").read_bytes().startswith(PNG_SIGNATURE)


FAILURES = {
    "missing file": (["ls", "absent.root"], ["absent.root", "does not exist"]),
    "foreign file": (["ls", __file__], ["not a ROOT file"]),
    "unknown table": (["ls", fixture("mixed"), "tre"], ["did you mean", "tree"]),
    "several tables": (["hist", fixture("mixed"), "--expr=i"], ["--table", "tree", "ntuple"]),
    "unknown column": (["hist", PAGES, "--expr=flots"], ["did you mean", "floats"]),
    "bad expression": (["hist", PAGES, "--expr=i + * 2"], ["i + * 2", "^"]),
    "fault": (["hist", PAGES, "--expr=floats[0]", "--threads=1"], ["floats[0]", "entry 0"]),
    "faulty weight": (["hist", PAGES, "--expr=i", "--weight=floats[0]"], ["floats[0]"]),
    "unpaired weights": (
        ["hist", PAGES, "--expr=floats * 2", "--weight=Concatenate(floats, floats)"],
        ["different lengths", "floats * 2", "Concatenate(floats, floats)"],
    ),
    "too few bins": (["hist", PAGES, "--expr=i", "--bins=0,0,1"], ["bins"]),
    "no upper edge": (["hist", PAGES, "--expr=i", "--bins=10,0"], ["bins"]),
    "unwritable picture": (["hist", PAGES, "--expr=i", "-o", "absent/x.png"], ["absent"]),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_failure_is_one_message(failure, tmp_path):
    arguments, phrases = FAILURES[failure]
    process = run(sys.executable, "-m", "skirret", *arguments, "--json", cwd=tmp_path)

    assert process.returncode > 0
    assert process.stdout == ""
    assert "Traceback" not in process.stderr
    assert "_skirret_" not in process.stderr
    assert [phrase for phrase in phrases if phrase.lower() not in process.stderr.lower()] == []


@pytest.mark.parametrize("files", [[], [fixture("events-rntuple")]], ids=["sample", "given"])
def test_dimuon_example(files, tmp_path):
    example = CHECKOUT / "examples" / "dimuon.py"
    cut_flow = output_of(sys.executable, example, *files, "-o", "plot.png", cwd=tmp_path)

    passing = [int(count) for count in re.findall(r"pass=(\d+)", cut_flow)]
    assert passing[0] > passing[-1] > 0
    assert (tmp_path / "plot.png").read_bytes().startswith(PNG_SIGNATURE)


def test_the_version_is_printed():
    process = run(sys.executable, "-m", "skirret", "--version")
    assert (process.returncode, process.stdout) == (0, f"skirret {__version__}\n")


def test_a_url_is_no_place_for_a_picture():
    command = ["hist", fixture("events-ttree"), "--expr", "1", "-o", "s3://bucket/h.png"]
    assert "must be a local file" in run(sys.executable, "-m", "skirret", *command).stderr
