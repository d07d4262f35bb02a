"""Open the fixtures with the reading interface, and check what it returns."""

import json

import awkward as ak
import numpy as np
import skirret

from support.checks import naming
from support.paths import RECORDED, fixture


def open_table(stem, name="t"):
    return skirret.open(fixture(stem))[name]


def recorded(section):
    """ROOT's answers, from `fixtures.record`."""
    return json.loads(RECORDED.read_text())[section]


def assert_every_range(column, rows):
    """Check a short column as a whole, then from each entry to each later one."""
    assert column.array().tolist() == rows
    for start in range(len(rows) + 1):
        for stop in range(start, len(rows) + 1):
            assert column.array(start, stop).tolist() == rows[start:stop], (start, stop)


def assert_numbers(array, column):
    """Check an Awkward array against a `fixtures.columns.Column`, bit for bit."""
    assert isinstance(array, ak.Array)
    assert [np.size(row) for row in array.tolist()] == [row.size for row in column.rows]
    found = ak.to_numpy(ak.ravel(array))
    assert found.dtype == column.dtype
    np.testing.assert_array_equal(found, column.elements())
    assert found.tobytes() == column.elements().tobytes()
    if column.rows:
        assert array.ndim == 1 + column.rows[0].ndim


def assert_contents(table, columns):
    """Check every column of a table from `fixtures.contents`."""
    arrays = table.arrays(list(columns))
    assert table.num_entries == len(arrays)
    for name, column in columns.items():
        with naming(name):
            assert_numbers(arrays[name], column)
