"""`skirret codecs`."""

import shlex

import awkward as ak
import numpy as np
import pytest
import skirret
from support import commands
from support.paths import fixture


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Its name needs quoting, and looks like an option."""
    random, lengths = np.random.default_rng(4), np.arange(12_000) % 3
    noise = random.normal(size=(3, 12_000)).astype(np.float32)
    columns = {
        "noise": noise[0].astype(np.float64) ** 3,
        "jet_pt": ak.unflatten(noise[1].round(1), lengths),
        "jet_eta": ak.unflatten(noise[2].astype(np.float16), lengths),
        "event": np.arange(12_000) * 7,
    }
    path = tmp_path_factory.mktemp("codecs") / "-it's $here.root"
    skirret.write(path, {"t": columns}, format="ttree")
    return path


@pytest.fixture(scope="module")
def report(source):
    return commands.run_json("codecs", source, "--seconds", 600)


def by_setting(outcomes):
    return {(each["layout"], each["preconditioner"], each["codec"]): each for each in outcomes}


def test_only_what_root_reads_is_marked_so(report):
    outcomes = by_setting(report["outcomes"])
    assert {codec.partition(":")[0] for *_, codec in outcomes} == {
        "none",
        "lz4",
        "zstd",
        "zlib",
        "lzma",
        "zstd-dictionary",
        "pcodec",
    }
    for (_, steps, codec), outcome in outcomes.items():
        is_foreign = steps in ("bitshuffle", "delta") or codec.startswith(
            ("pcodec", "zstd-dictionary")
        )
        assert outcome["root_can_read"] != is_foreign
        assert min(outcome["write_mb_per_second"], outcome["read_mb_per_second"]) > 0


def test_the_heaviest_columns_each_have_their_own_answer(report):
    heaviest = {column["name"]: by_setting(column["outcomes"]) for column in report["heaviest"]}
    assert next(iter(heaviest)) == "noise"
    assert heaviest["noise"]["rntuple", "chosen", "none"]["bytes"] == 8 * 12_000
    sizes = [
        heaviest["event"]["pages", steps, "lz4:1"]["bytes"] for steps in ("plain", "split", "delta")
    ]
    assert sizes[0] > sizes[1] > sizes[2]


def test_each_recommended_command_runs_and_gives_about_that_size(source, monkeypatch):
    monkeypatch.chdir(source.parent)
    advice = commands.run_json("codecs", f"./{source.name}", "--seconds", 600)["recommendations"]
    assert list(advice) == ["smallest", "fastest", "balanced"]
    assert advice["smallest"]["bytes"] == min(each["bytes"] for each in advice.values())
    best = advice["smallest"]
    written = [commands.run_json(*shlex.split(each["command"])[1:]) for each in advice.values()]
    assert written[0]["output_bytes"] == pytest.approx(best["bytes"], rel=0.05)


def test_a_sample_stands_for_the_columns_that_there_was_no_time_for(path):
    random = np.random.default_rng(5)
    skirret.write(path, {"t": {f"x{idx}": random.integers(0, 9, 2000) for idx in range(40)}})
    report = commands.run_json("codecs", path, "--seconds", 1e-9, "--threads", 1)
    assert (report["num_sampled"], report["num_columns"]) == (1, 40)
    estimate = by_setting(report["outcomes"])["rntuple", "chosen", "zstd:5"]["bytes"]
    assert estimate == pytest.approx(report["stored_bytes"], rel=0.01)


def test_what_a_ttree_cannot_hold_is_not_tried_as_one(path):
    skirret.write(path, {"t": {"gapped": [[1.5, None], []]}})
    layouts = {each["layout"] for each in commands.run_json("codecs", path)["outcomes"]}
    assert layouts == {"rntuple", "pages", "small_pages"}


def test_the_report_and_the_plot(path):
    picture = path.with_suffix(".svg")
    out, _ = commands.run("codecs", fixture("pages-rntuple"), "-o", picture)
    assert all(
        words in out for words in ("TTree, 32 kB baskets", "pcodec", "Balanced:", "skirret convert")
    )
    assert "Compression ratio" in picture.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([fixture("empty-ttree")], "it has no entries"),
        ([fixture("mixed")], "choose a table with --table"),
        ([fixture("pages-ttree"), "--seconds", "nan"], "--seconds is above 0"),
        ([fixture("pages-ttree"), "-o", "plot.txt"], "a picture's name ends in"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(commands.Failure, match=message):
        commands.run("codecs", *arguments)
