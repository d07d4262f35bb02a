"""`read_bulk` puts one page into the caller's buffer."""

import re
import struct

import numpy as np
import pytest
import uproot
from fixtures import contents
from support.checks import naming, raises_error
from support.paths import FORMATS, fixture
from support.tables import open_table, recorded

ROOM = 2048
RAMP = contents.ramp(400)

TABLES = {
    **{f"pages-{form}": RAMP for form in FORMATS},
    **{f"types-{form}": contents.types() for form in FORMATS},
    **{
        f"codec-{codec}-{form}": contents.ramp(300) for codec in contents.CODECS for form in FORMATS
    },
    "unsplit-rntuple": contents.types(),
    "embedded-ttree": contents.ramp(110),
    "offset-map-ttree": contents.ramp(150),
}


@pytest.fixture
def table(form):
    return open_table(f"pages-{form}")


def pages(column, entries, out, counts=None, serialized=False):
    """Read each page in turn into the same buffers, and yield its entries."""
    entry = 0
    while entry < entries:
        first, count = column.read_bulk(entry, out, counts, serialized)
        assert (first, count > 0) == (entry, True)
        entry += count
        yield range(first, entry)
    assert entry == entries


@pytest.mark.parametrize("stem", TABLES)
def test_pages_add_up_to_the_column(stem):
    table = open_table(stem)
    for name, column in TABLES[stem].items():
        out = np.empty(ROOM, column.dtype)
        counts = None if column.storage in ("scalar", "fixed") else np.empty(ROOM, "int32")
        with naming(name):
            for entries in pages(table[name], table.num_entries, out, counts):
                expected = column.select(entries)
                elements = expected.elements()
                assert out[: elements.size].tobytes() == elements.tobytes()
                if counts is not None:
                    assert counts[: len(entries)].tolist() == [row.size for row in expected.rows]


@pytest.mark.parametrize("name", ["x", "floats"])
def test_any_entry_gives_its_whole_page(table, name):
    out, counts = np.empty(ROOM, RAMP[name].dtype), np.empty(ROOM, "int32")
    counts = counts if name == "floats" else None
    ranges = list(pages(table[name], 400, out, counts))
    assert len(ranges) > 5
    for entries in reversed(ranges):
        assert table[name].read_bulk(entries[-1], out, counts) == (entries.start, len(entries))
        expected = RAMP[name].select(entries).elements()
        np.testing.assert_array_equal(out[: expected.size], expected)


def test_reduced_floats_are_decoded():
    out = np.empty(3, "float32")
    assert open_table("reduced-ttree")["half_range"].read_bulk(0, out) == (0, 3)
    assert out.tolist() == recorded("reduced_branches")["half_range"]
    assert open_table("reduced-rntuple")["f_quantised13"].read_bulk(0, out) == (0, 3)
    assert out.tolist() == recorded("reduced_fields")["f_quantised13"]


def test_entries_before_a_deferred_column_are_zero():
    out = np.full(ROOM, np.nan)
    column = open_table("deferred-rntuple")["x"]
    values = [x for entries in pages(column, 30, out) for x in out[: len(entries)]]
    assert values == [0] * 13 + [i / 4 for i in range(13, 30)]


@pytest.mark.parametrize("make", [bytearray, lambda size: np.zeros(size, "uint8")])
def test_buffer_of_bytes(table, make):
    out = make(ROOM)
    first, count = table["x"].read_bulk(200, out)
    assert np.frombuffer(out, "float64", count).tolist() == RAMP["x"].values()[first:][:count]


def test_buffer_of_bytes_need_not_be_aligned(table):
    out = np.zeros(ROOM, "uint8")[1:]
    _, count = table["x"].read_bulk(0, out)
    assert list(struct.unpack_from(f"{count}d", out)) == RAMP["x"].values()[:count]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_types_of_counts(table, dtype):
    counts = np.full(ROOM, 99, dtype)
    first, count = table["shorts"].read_bulk(77, np.empty(ROOM, "int16"), counts)
    assert counts.tolist() == RAMP["n"].values()[first:][:count] + [99] * (ROOM - count)


@pytest.mark.parametrize("name", ["i", "x", "third", "shorts", "floats"])
def test_serialized_is_the_basket_as_stored(name):
    out = bytearray(4 * ROOM)
    with uproot.open(fixture("pages-ttree")) as file:
        branch = file["t"][name]
        column = open_table("pages-ttree")[name]
        for index, entries in enumerate(pages(column, 400, out, serialized=True)):
            stored = branch.basket(index).data.tobytes()
            assert (entries.start, entries.stop) == branch.basket_entry_start_stop(index)
            assert out[: len(stored)] == stored


def test_rntuple_has_no_serialized_form():
    with raises_error("serialized", "RNTuple"):
        open_table("pages-rntuple")["x"].read_bulk(0, bytearray(ROOM), serialized=True)


@pytest.mark.parametrize("name", ["x", "floats"])
def test_small_buffer_states_the_bytes_needed(table, name):
    first, count = table[name].read_bulk(77, bytearray(ROOM))
    needed = RAMP[name].select(range(first, first + count)).elements().nbytes

    with raises_error(str(needed), "bytes"):
        table[name].read_bulk(77, bytearray(needed - 1))
    guarded = np.full(needed + 64, 0xAA, "uint8")
    assert table[name].read_bulk(77, guarded[:needed]) == (first, count)
    assert set(guarded[needed:]) == {0xAA}


def test_small_counts_states_the_size_needed(table):
    out = np.empty(ROOM, "float32")
    _, count = table["floats"].read_bulk(0, out)
    with raises_error("counts") as caught:
        table["floats"].read_bulk(0, out, np.empty(count - 1, "int32"))
    assert {str(count), str(4 * count)} & set(re.findall(r"\d+", str(caught.value)))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "out",
    [
        np.zeros(ROOM, "float32"),
        np.zeros(ROOM, "int64"),
        np.zeros(ROOM, np.dtype("float64").newbyteorder()),
        np.zeros(ROOM, object),
        np.zeros(2 * ROOM)[::2],
        read_only(np.zeros(ROOM)),
        bytes(ROOM),
        [0.0] * ROOM,
    ],
    ids=["narrow", "integer", "swapped", "object", "strided", "read-only", "bytes", "list"],
)
def test_unfit_buffer_is_refused_and_left_alone(table, out):
    with raises_error("out"):
        table["x"].read_bulk(1, out)
    assert not any(out)


@pytest.mark.parametrize(
    "counts",
    [np.zeros(ROOM, "float32"), np.zeros(ROOM, "int16"), read_only(np.zeros(ROOM, "int32"))],
    ids=["float", "narrow", "read-only"],
)
def test_unfit_counts(table, counts):
    with raises_error("counts"):
        table["floats"].read_bulk(0, np.empty(ROOM, "float32"), counts)


def test_overlapping_buffers(table):
    out = np.empty(ROOM, "float32")
    with raises_error("counts", "out"):
        table["floats"].read_bulk(0, out, out.view("int32"))


@pytest.mark.parametrize("entry", [400, -401, 2**70])
def test_entry_outside_the_table(table, entry):
    with raises_error("entry", str(entry)):
        table["x"].read_bulk(entry, np.empty(ROOM))


@pytest.mark.parametrize("name", ["nested", "tracks", "map"])
def test_objects_have_no_bulk_form(form, name):
    with raises_error(name):
        open_table(f"objects-{form}")[name].read_bulk(0, bytearray(ROOM))
