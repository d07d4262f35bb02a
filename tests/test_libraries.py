"""What NumPy, pandas and Arrow users get, and queries on a table as an Arrow stream."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fixtures import contents, objects
from support.checks import assert_column, naming, raises_error
from support.tables import open_table

RAMP = {name: column.values() for name, column in contents.ramp(400).items()}
OBJECTS = {"ttree": objects.TTREE, "rntuple": objects.RNTUPLE}


@pytest.fixture
def table(form):
    return open_table(f"pages-{form}")


def test_numpy(form):
    columns = contents.types()
    arrays = open_table(f"types-{form}").arrays(library="np")
    assert list(arrays) == list(columns)
    for name, column in columns.items():
        with naming(name):
            if column.storage in ("scalar", "fixed"):
                np.testing.assert_array_equal(arrays[name], np.array(column.rows), strict=True)
            else:
                assert_column(arrays[name], f"list<{column.dtype}>", column.values())


def test_numpy_keeps_fixed_dimensions():
    table, columns = open_table("arrays-ttree"), contents.arrays()
    matrix, triples = (table[name].array(library="np") for name in ("matrix", "triples"))
    np.testing.assert_array_equal(matrix, np.array(columns["matrix"].rows), strict=True)
    assert [row.shape for row in triples] == [row.shape for row in columns["triples"].rows]


def test_numpy_lists_of_equal_length_stay_objects(table):
    array = table["floats"].array(1, 2, library="np")
    assert (array.shape, array.dtype) == ((1,), object)


def test_numpy_strings(form):
    array = open_table(f"objects-{form}")["text"].array(library="np")
    assert (array.dtype, array.tolist()) == (object, objects.TEXTS)


def test_writing_to_an_array_does_not_change_the_next_read(form):
    column = open_table(f"codec-none-{form}")["x"]
    column.array(library="np")[:] = -1
    assert column.array(library="np").tolist() == RAMP["x"][:300]


def test_pandas_is_indexed_by_entry(table):
    frame = table.arrays(["x", "floats"], 75, 80, library="pd")
    expected = pd.Series(RAMP["x"][75:80], index=range(75, 80), name="x")
    assert list(frame.columns) == ["x", "floats"]
    assert [list(row) for row in frame["floats"]] == RAMP["floats"][75:80]
    pd.testing.assert_series_equal(frame["x"], expected)
    pd.testing.assert_series_equal(table["x"].array(75, 80, library="pd"), expected)


def test_pandas_steps_continue_the_index(table):
    frame = pd.concat(table.iterate("i", step_size=150, library="pd"))
    assert frame.index.tolist() == frame["i"].tolist() == RAMP["i"]


def test_pandas_holds_a_fixed_array_in_one_column():
    frame = open_table("arrays-ttree").arrays("matrix", library="pd")
    assert np.array(frame["matrix"].tolist()).tolist() == np.arange(36).reshape(6, 2, 3).tolist()


def test_arrow(table):
    arrow = table.arrays(entry_start=60, entry_stop=150, library="arrow")
    assert isinstance(arrow, pa.Table)
    assert arrow.to_pydict() == {name: values[60:150] for name, values in RAMP.items()}
    assert (arrow["i"].type, arrow["floats"].type.value_type) == (pa.int32(), pa.float32())


@pytest.mark.parametrize(
    ("form", "name"),
    [(form, name) for form, table in OBJECTS.items() for name in table if not table[name].split],
)
def test_arrow_objects(form, name):
    array = open_table(f"objects-{form}")[name].array(library="arrow")
    assert isinstance(array, pa.Array)
    array.validate(full=True)
    assert array.to_pylist() == OBJECTS[form][name].rows


@pytest.mark.parametrize("library", ["ak", "np", "pd", "arrow"])
@pytest.mark.parametrize(("stop", "entries"), [(0, 0), (None, 3)])
def test_every_library_takes_every_column(form, library, stop, entries):
    arrays = open_table(f"objects-{form}").arrays(entry_stop=stop, library=library)
    for name, column in OBJECTS[form].items():
        if not column.split:
            assert len(arrays[name]) == entries, name


def test_unknown_library(table):
    with raises_error("torch", "ak", "np", "pd", "arrow"):
        table.arrays(library="torch")


def test_stream_can_be_read_twice(table):
    assert [pa.table(table).to_pydict() for _ in range(2)] == [RAMP, RAMP]


def test_stream_of_an_empty_table_has_the_schema(form, table):
    empty = pa.table(open_table(f"empty-{form}"))
    assert (empty.num_rows, empty.schema) == (0, pa.table(table).schema)


def test_stream_refuses_what_it_cannot_read(form):
    with raises_error("unreadable: opaque"):
        pa.table(open_table(f"opaque-{form}"))


def test_polars(table):
    assert pl.DataFrame(table).to_dict(as_series=False) == RAMP


def test_duckdb(table):
    query = 'SELECT count(*), sum(x), max(len(floats)) FROM "table" WHERE NOT third'
    chosen = [i for i in range(400) if i % 3]
    assert duckdb.sql(query).fetchall() == [(len(chosen), sum(chosen) / 4, 150)]
