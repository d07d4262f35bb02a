"""The ways to name a frame's files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from skirret import ROOT, RDataFrame
from support.checks import assert_column, raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode")

# The column `i` of each.
EARLY, EARLY_ENTRIES = fixture("unsupported-ttree"), list(range(10))
LATE, LATE_ENTRIES = fixture("cycles-ttree"), list(range(100, 110))


def entries(files):
    return RDataFrame("t", files).AsNumpy(["i"])["i"].tolist()


def std_vector(names):
    vector = ROOT.std.vector("string")()
    for name in names:
        vector.push_back(name)
    return vector


@pytest.mark.parametrize("spell", [str, Path])
def test_one_file(spell):
    assert entries(spell(EARLY)) == EARLY_ENTRIES


@pytest.mark.parametrize(
    "collect",
    [list, tuple, std_vector, lambda names: (Path(name) for name in names)],
    ids=["list", "tuple", "std.vector", "generator"],
)
def test_files_are_read_in_the_order_given(collect):
    assert entries(collect([LATE, EARLY, LATE])) == LATE_ENTRIES + EARLY_ENTRIES + LATE_ENTRIES


def test_generator_serves_more_than_one_pass():
    frame = RDataFrame("t", (name for name in (EARLY, LATE)))
    assert [frame.Count().GetValue() for _ in range(2)] == [20, 20]


def test_glob_is_read_in_sorted_order(tmp_path):
    shutil.copy(EARLY, tmp_path / "part-b.root")
    shutil.copy(LATE, tmp_path / "part-a.root")
    shutil.copy(EARLY, tmp_path / "other.root")
    pattern = str(tmp_path / "part-*.root")

    assert entries(pattern) == LATE_ENTRIES + EARLY_ENTRIES
    assert entries([EARLY, pattern]) == EARLY_ENTRIES + LATE_ENTRIES + EARLY_ENTRIES


def test_glob_that_matches_nothing(tmp_path):
    with raises_error("part-*.root"):
        RDataFrame("t", str(tmp_path / "part-*.root"))


def test_no_files():
    with raises_error():
        RDataFrame("t", [])


@pytest.mark.parametrize(
    "name",
    ["a:b.root", "a b.root", "a#b.root", "a?b.root", "a*b.root", "a[b].root", "é.root", "plain"],
)
def test_existing_path_is_taken_literally(tmp_path, name):
    shutil.copy(EARLY, tmp_path / name)
    # What the name would match as a pattern.
    for decoy in ("ab.root", "axb.root"):
        shutil.copy(LATE, tmp_path / decoy)
    assert entries(str(tmp_path / name)) == EARLY_ENTRIES


def test_empty_files_in_a_chain(form):
    empty = fixture(f"empty-{form}")
    assert entries([empty, EARLY, empty, empty, LATE, empty]) == EARLY_ENTRIES + LATE_ENTRIES


def test_formats_mix_in_a_chain():
    assert entries([fixture("cycles-rntuple"), EARLY]) == LATE_ENTRIES + EARLY_ENTRIES


@pytest.mark.parametrize("order", [("float", "double"), ("double", "float")], ids="-then-".join)
def test_each_file_keeps_its_own_precision(order, form):
    frame = RDataFrame("t", [fixture(f"{stem}-{form}") for stem in order])
    frame = frame.Define("wide", "x * 1.0").Define("above", "Sum(v > 0.1)")
    arrays = frame.AsNumpy(["wide", "above"])

    wide = {"float": [2.5, float(np.float32(0.1)), -7.25], "double": [2.5, 0.1, -7.25]}
    above = {"float": [2, 0, 0], "double": [1, 0, 0]}
    assert_column(arrays["wide"], "float64", [value for stem in order for value in wide[stem]])
    assert_column(arrays["above"], "int32", [value for stem in order for value in above[stem]])


def test_as_numpy_widens_to_the_first_files_type(form):
    frame = RDataFrame("t", [fixture(f"double-{form}"), fixture(f"float-{form}")])
    widened = [2.5, 0.1, -7.25, 2.5, float(np.float32(0.1)), -7.25]
    assert_column(frame.AsNumpy(["x"])["x"], "float64", widened)


def test_as_numpy_refuses_to_lose_digits(form):
    frame = RDataFrame("t", [fixture(f"float-{form}"), fixture(f"double-{form}")])
    with raises_error("x", f"double-{form}.root"):
        frame.AsNumpy(["x"])
