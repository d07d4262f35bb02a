"""Choosing a table's columns and entries."""

import random

import awkward as ak
import pytest
import uproot
from fixtures import contents
from support.checks import raises_error
from support.paths import fixture
from support.tables import open_table

RAMP = {name: column.values() for name, column in contents.ramp(400).items()}


@pytest.fixture
def table(form):
    return open_table(f"pages-{form}")


def sliced(start, stop, names=RAMP):
    return {name: RAMP[name][start:stop] for name in names}


def by_column(arrays):
    return {name: arrays[name].tolist() for name in arrays.fields}


@pytest.mark.parametrize(
    "stem", ["pages-ttree", "pages-rntuple", "split-ttree", "objects-ttree", "containers-rntuple"]
)
def test_keys_are_uproots(stem):
    with uproot.open(fixture(stem)) as file:
        expected = file["t"].keys()
    table = open_table(stem)
    assert table.keys() == list(table.typenames()) == expected
    assert all(name in table for name in expected)


def test_typenames(table):
    typenames = table.typenames()
    assert (typenames["x"], typenames["third"]) == ("double", "bool")
    assert typenames["floats"].endswith("vector<float>")
    assert (table["floats"].name, table["floats"].typename) == ("floats", typenames["floats"])


def test_default_is_every_column_in_order(table):
    assert list(by_column(table.arrays()).items()) == list(RAMP.items())


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("x", ["x"]),
        (["x", "i"], ["x", "i"]),
        (("odd",), ["odd"]),
        ("*s", ["shorts", "floats"]),
        ("?", ["i", "x", "n"]),
        (["[nx]", "th*"], ["x", "n", "third"]),
        (["floats", "*s"], ["floats", "shorts"]),
    ],
    ids=str,
)
def test_names_and_globs(table, columns, expected):
    arrays = table.arrays(columns)
    assert arrays.fields == expected
    assert by_column(arrays) == sliced(None, None, expected)


def test_name_with_brackets_is_not_taken_for_a_glob():
    arrays = open_table("split-ttree").arrays(["event/matrix[2][3]"], library="np")
    assert [array.shape for array in arrays.values()] == [(3, 2, 3)]


@pytest.mark.parametrize(
    "ask",
    [lambda table: table["flaots"], lambda table: table.arrays(["x", "flaots"])],
    ids=["getitem", "arrays"],
)
def test_unknown_column(table, ask):
    assert "flaots" not in table
    with raises_error("flaots", "did you mean", "floats") as caught:
        ask(table)
    assert isinstance(caught.value, KeyError)


def test_glob_that_matches_nothing(table):
    with raises_error("Jet_*"):
        table.arrays("Jet_*")


@pytest.mark.parametrize(
    ("start", "stop"),
    [
        *[(None, 1), (399, None), (77, 78), (69, 71), (89, 91), (139, 141), (125, 215)],
        *[(-3, None), (None, -398), (-300, -100), (-1000, 2), (398, 10**30)],
        *[(0, 0), (70, 70), (400, None), (500, 600), (30, 20)],
    ],
)
def test_range_is_a_python_slice(table, start, stop):
    assert by_column(table.arrays(entry_start=start, entry_stop=stop)) == sliced(start, stop)
    assert table["floats"].array(start, stop).tolist() == RAMP["floats"][start:stop]


def test_ranges_in_any_order_on_one_table(table):
    draw = random.Random(1).randrange
    for _ in range(100):
        start = draw(400)
        stop = start + draw(120)
        assert by_column(table.arrays(None, start, stop)) == sliced(start, stop), (start, stop)


@pytest.mark.parametrize("step", [1, 70, 133, 400, 1000])
def test_iterate_by_entries(table, step):
    steps = [by_column(arrays) for arrays in table.iterate(["i", "floats"], step_size=step)]
    assert steps == [sliced(at, at + step, ["i", "floats"]) for at in range(0, 400, step)]


def test_iterate_over_a_range(table):
    steps = table.iterate("i", step_size=100, entry_start=50, entry_stop=-130, library="np")
    assert [(step["i"][0], step["i"][-1]) for step in steps] == [(50, 149), (150, 249), (250, 269)]


def test_iterate_by_bytes(table):
    assert [len(step) for step in table.iterate()] == [400]
    steps = list(table.iterate(step_size="2 kB"))
    assert 2 <= len(steps) <= 20
    assert by_column(ak.concatenate(steps)) == RAMP


def test_iterate_over_nothing(form):
    assert list(open_table(f"empty-{form}").iterate()) == []


@pytest.mark.parametrize("step", [0, -1, "0 MB", "lots", "10 parsecs"])
def test_bad_step_size(table, step):
    with raises_error("step_size"):
        list(table.iterate(step_size=step))


def test_unreadable_column_is_listed_and_does_not_spoil_the_others(form):
    table = open_table(f"opaque-{form}")
    assert table.keys() == ["i", "opaque"]
    class_name = {"ttree": "TMap", "rntuple": "TList"}[form]
    assert table.typenames()["opaque"] == class_name
    assert table.arrays("i")["i"].tolist() == [0, 1, 2]
    for read in (table["opaque"].array, table.arrays, lambda: list(table.iterate())):
        with raises_error("opaque", class_name):
            read()
