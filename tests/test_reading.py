"""Every column of every fixture holds what was written into it."""

import pytest
from fixtures import contents
from fixtures.columns import scalar
from skirret import RDataFrame
from support.checks import assert_column, assert_table
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_batch_size")


@pytest.mark.parametrize("name", contents.types())
def test_extremes_of_every_type(name, form):
    assert_table(RDataFrame("t", fixture(f"types-{form}")), {name: contents.types()[name]})


@pytest.mark.parametrize("stem", ["rvecs", "snapshot"])
def test_rvecs(stem, form):
    assert_table(RDataFrame("t", fixture(f"{stem}-{form}")), contents.rvecs())


@pytest.mark.parametrize("name", contents.arrays())
def test_counters_and_dimensions(name):
    assert_table(RDataFrame("t", fixture("arrays-ttree")), {name: contents.arrays()[name]})


def test_arrays_of_different_widths_share_a_counter():
    assert_table(RDataFrame("t", fixture("arrays-ttree")), contents.arrays())


@pytest.mark.parametrize("codec", contents.CODECS)
def test_codec(codec, form):
    assert_table(RDataFrame("t", fixture(f"codec-{codec}-{form}")), contents.ramp(300))


def test_pages_that_end_at_different_entries(ramp):
    assert_table(ramp, contents.ramp(400))


@pytest.mark.parametrize(
    ("condition", "entries"),
    [
        ("i % 7 == 0", range(0, 400, 7)),
        ("i == 77", [77]),
        ("i == 78", [78]),
        ("i == 0 || i == 399", [0, 399]),
        ("i >= 139 && i < 142", range(139, 142)),
        ("i > 300", range(301, 400)),
    ],
)
def test_pages_with_few_survivors_or_none(ramp, condition, entries):
    survivors = {name: column.select(entries) for name, column in contents.ramp(400).items()}
    assert_table(ramp.Filter(condition), survivors)


def test_last_basket_inside_the_trees_record():
    assert_table(RDataFrame("t", fixture("embedded-ttree")), contents.ramp(110))


def test_projected_and_cardinality_fields():
    table = contents.ramp(150)
    lengths = table["n"].values()
    projections = {
        "also_x": table["x"],
        "also_floats": table["floats"],
        "count32": scalar("uint32", lengths),
        "count64": scalar("uint64", lengths),
    }
    frame = RDataFrame("t", fixture("projected-rntuple"))
    assert_table(frame, projections)
    assert_table(frame, table | projections)

    everything = frame.AsNumpy()
    assert everything.keys() == (table | projections).keys()
    assert everything["count32"].tolist() == lengths


def test_nanoaod_layout(form):
    assert_table(RDataFrame("Events", fixture(f"events-{form}")), contents.events())


def test_operands_of_the_expression_tests(form):
    assert_table(RDataFrame("t", fixture(f"operands-{form}")), contents.operands())


def test_table_in_a_directory(form):
    assert_table(RDataFrame("outer/inner/t", fixture(f"nested-{form}")), contents.ramp(10))


def test_two_tables_in_one_file():
    assert_table(RDataFrame("tree", fixture("mixed")), contents.ramp(5))
    assert_table(RDataFrame("ntuple", fixture("mixed")), contents.ramp(10, first=100))


@pytest.mark.parametrize("stem", ["cycles-ttree", "cycles-rntuple", "kept-cycle-ttree"])
def test_latest_cycle_is_read(stem):
    assert_table(RDataFrame("t", fixture(stem)), contents.ramp(10, first=100))


def test_empty_table_keeps_its_schema(form):
    frame = RDataFrame("t", fixture(f"empty-{form}"))
    arrays = frame.AsNumpy()

    assert frame.Count().GetValue() == 0
    assert sorted(arrays) == sorted(contents.ramp(0))
    assert_column(arrays["x"], "float64", [])
    assert (arrays["floats"].dtype, len(arrays["floats"])) == (object, 0)


def test_unsupported_column_does_not_hinder_the_others(form):
    frame = RDataFrame("t", fixture(f"unsupported-{form}"))
    assert_table(frame, contents.ramp(10))
    assert frame.Define("size", "lookup.size()").Count().GetValue() == 10
