"""Assertions on results and on errors."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
import skirret


def assert_column(actual, type_name, values, tolerance=0):
    """Check an array from AsNumpy against a type, such as `list<float32>`, and nested lists."""
    assert _type_name(actual) == type_name
    assert _lengths(actual) == _lengths(values)

    dtype = np.dtype(type_name.replace("list<", "").rstrip(">"))
    found, expected = (np.array(list(_elements(rows)), dtype) for rows in (actual, values))
    if tolerance:
        np.testing.assert_allclose(found, expected, rtol=tolerance)
        return
    np.testing.assert_array_equal(found, expected)
    if dtype.kind == "f":
        zeros = expected == 0
        signs = np.signbit(found[zeros]), np.signbit(expected[zeros])
        np.testing.assert_array_equal(*signs, err_msg="a zero has the wrong sign")


def assert_table(frame, table):
    """Check a frame's columns against a table from `fixtures.contents`."""
    arrays = frame.AsNumpy(list(table))
    for name, column in table.items():
        element = column.dtype.name
        with naming(name):
            type_name = element if column.storage == "scalar" else f"list<{element}>"
            assert_column(arrays[name], type_name, column.values())


def assert_agree(actual, expected, tolerance):
    """Compare nested dicts and lists, whose floats may differ by a relative tolerance."""

    def loosened(leaf):
        if isinstance(leaf, float):
            return pytest.approx(leaf, rel=tolerance, abs=0, nan_ok=True)
        return leaf

    assert _flatten(actual) == {path: loosened(leaf) for path, leaf in _flatten(expected).items()}


@contextmanager
def naming(column):
    """Say which column an assertion failed for."""
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"column {column}: {error}") from error


@contextmanager
def raises_error(*phrases):
    """Expect a `skirret.Error` whose message has each phrase, as whole words."""
    with pytest.raises(skirret.Error) as caught:
        yield caught
    message = str(caught.value)
    for phrase in phrases:
        assert re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", message, re.IGNORECASE), (
            f"{phrase!r} is not in {message!r}"
        )


def _flatten(value, path=""):
    """Every number and string by its path, so that a failure says which bin of which result."""
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf_path: leaf
        for key, child in children
        for leaf_path, leaf in _flatten(child, f"{path}/{key}").items()
    }


def _type_name(array):
    assert isinstance(array, np.ndarray)
    assert array.ndim == 1
    if array.dtype != object:
        return str(array.dtype)
    return f"list<{' or '.join(sorted({_type_name(row) for row in array}))}>"


def _is_nested(rows):
    return len(rows) > 0 and isinstance(rows[0], list | np.ndarray)


def _lengths(rows):
    return [_lengths(row) for row in rows] if _is_nested(rows) else len(rows)


def _elements(rows):
    if _is_nested(rows):
        for row in rows:
            yield from _elements(row)
    else:
        yield from rows
