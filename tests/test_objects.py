"""Strings, containers and classes hold what was written into them, however they are stored."""

import pytest
from fixtures import objects
from skirret import RDataFrame
from support.checks import assert_column
from support.paths import fixture
from support.tables import assert_every_range, open_table, recorded

WHOLE = {
    "objects-ttree": {name: column for name, column in objects.TTREE.items() if name != "track"},
    "objects-rntuple": objects.RNTUPLE,
    "containers-ttree": objects.CONTAINERS,
    "containers-rntuple": objects.CONTAINERS,
    "objectwise-ttree": objects.CONTAINERS | {"event": objects.EVENTS},
}


def member(rows, path):
    """Follow a dotted path into records, through any lists on the way."""
    if isinstance(rows, list):
        return [member(row, path) for row in rows]
    name, _, rest = path.partition(".")
    return member(rows[name], rest) if rest else rows[name]


@pytest.mark.parametrize(
    ("stem", "name"), [(stem, name) for stem, table in WHOLE.items() for name in table]
)
def test_whole_column(stem, name):
    assert_every_range(open_table(stem)[name], WHOLE[stem][name].rows)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("text", "string"),
        ("texts", "var * string"),
        ("nested", "var * var * float32"),
        ("set", "var * int32"),
        ("map", "var * {first: string, second: var * int32}"),
        (
            "tracks",
            "var * {id: int32, origin: {x: float32, y: float64}, label: string,"
            " residuals: var * float32}",
        ),
    ],
)
def test_both_formats_give_the_same_type(form, name, expected):
    assert str(open_table(f"objects-{form}")[name].array().type.content) == expected


def test_bitset_holds_booleans(form):
    assert str(open_table(f"objects-{form}")["bits"].array().type).endswith(" * bool")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pair", "{first: int32, second: string}"),
        ("matrix", "2 * 2 * int32"),
        ("optional", "?float64"),
        ("pointer", "?{x: float32, y: float64}"),
        ("byte", "uint8"),
        ("colour", "int16"),
    ],
)
def test_type_of_a_field(name, expected):
    assert str(open_table("objects-rntuple")[name].array().type.content) == expected


@pytest.mark.parametrize(
    ("name", "source", "path"),
    [
        ("event/number", objects.EVENTS, "number"),
        ("event/name", objects.EVENTS, "name"),
        ("event/vertex/vertex.y", objects.EVENTS, "vertex.y"),
        ("event/matrix[2][3]", objects.EVENTS, "matrix"),
        ("event/points/points.x", objects.EVENTS, "points.x"),
        ("event/groups", objects.EVENTS, "groups"),
        ("event/names/names.first", objects.EVENTS, "names.first"),
        ("event/names/names.second", objects.EVENTS, "names.second"),
        ("event/seen", objects.EVENTS, "seen"),
        ("dotted./dotted.number", objects.EVENTS, "number"),
        ("dotted./dotted.points/dotted.points.y", objects.EVENTS, "points.y"),
        ("tracks/tracks.id", objects.TRACKS, "id"),
        ("tracks/tracks.origin.y", objects.TRACKS, "origin.y"),
        ("tracks/tracks.label", objects.TRACKS, "label"),
        ("tracks/tracks.residuals", objects.TRACKS, "residuals"),
        ("hits/hits.channel", objects.HITS, "channel"),
        ("hits/hits.tag", objects.HITS, "tag"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_member_of_a_split_class(name, source, path):
    assert_every_range(open_table("split-ttree")[name], member(source.rows, path))


@pytest.mark.parametrize(
    ("stem", "name", "source", "path"),
    [
        ("split-ttree", "vertex.y", objects.EVENTS, "vertex.y"),
        ("split-ttree", "event.vertex.y", objects.EVENTS, "vertex.y"),
        ("split-ttree", "event.number", objects.EVENTS, "number"),
        ("split-ttree", "dotted.number", objects.EVENTS, "number"),
        ("split-ttree", "tracks.id", objects.TRACKS, "id"),
        ("split-ttree", "tracks.residuals", objects.TRACKS, "residuals"),
        ("split-ttree", "hits.charge", objects.HITS, "charge"),
        ("objects-ttree", "track.id", objects.TRACK, "id"),
        ("objects-ttree", "leaves.b", objects.TTREE["leaves"], "b"),
        ("objects-ttree", "leaves.c", objects.TTREE["leaves"], "c"),
        ("objects-rntuple", "track.origin.x", objects.TRACK, "origin.x"),
        ("objects-rntuple", "tracks.origin.y", objects.TRACKS, "origin.y"),
        ("objects-rntuple", "tracks.residuals", objects.TRACKS, "residuals"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_table_and_frame_know_a_member_by_its_dotted_name(stem, name, source, path):
    expected = member(source.rows, path)
    assert open_table(stem)[name].array().tolist() == expected
    assert as_lists(RDataFrame("t", fixture(stem)).AsNumpy([name])[name]) == expected


def as_lists(array):
    return [as_lists(row) for row in array] if array.dtype == object else array.tolist()


@pytest.mark.usefixtures("_each_batch_size")
def test_frame_computes_on_nested_vectors(form):
    frame = RDataFrame("t", fixture(f"objects-{form}"))
    nested = frame.AsNumpy(["nested"])["nested"]
    assert as_lists(nested) == objects.TTREE["nested"].rows
    assert nested[0][0].dtype == "float32"

    last = frame.Filter("nested.size() > 0").Define("last", "Sum(nested[nested.size() - 1])")
    assert_column(last.AsNumpy(["last"])["last"], "float32", [-1, 4])


@pytest.mark.parametrize("name", objects.REDUCED_LEAVES)
def test_float16_and_double32_leaves(name):
    assert_every_range(open_table("reduced-ttree")[name], recorded("reduced_branches")[name])


@pytest.mark.parametrize("name", [*objects.REDUCED_MEMBERS, "d_array"])
def test_float16_and_double32_members(name):
    table, expected = open_table("reduced-ttree"), recorded("reduced_branches")
    assert table["whole"].array()[name].tolist() == expected[f"whole.{name}"]
    assert_every_range(table[f"split.{name}"], expected[f"split.{name}"])


@pytest.mark.parametrize(("name", "dtype"), [("floats", "float32"), ("doubles", "float64")])
def test_tntuple(name, dtype):
    arrays = open_table("tntuples", name).arrays(library="np")
    assert_column(arrays["x"], dtype, [0, 1, 2])
    assert_column(arrays["y"], dtype, [0, 0.1, 0.2])


def shape(number):
    """As `pointers.cxx` makes it."""
    return [
        {"id": number, "radius": number + 0.5},
        {"id": number, "side": number + 0.25},
        {"id": number},
        None,
    ][number % 4]


def drawing(entry):
    idxs = range(entry % 3)
    return {
        "first": shape(entry),
        "shapes": [shape(entry + idx + 1) for idx in idxs],
        "samples": [{"adc": 10 * entry + idx} for idx in idxs],
        "mixed": [{"fString": "note"}, {"adc": entry}][: len(idxs)],
        "count": len(idxs),
        "counted": [{"adc": -entry - idx} for idx in idxs],
    }


def test_pointers_to_derived_classes_and_roots_lists():
    table, expected = open_table("pointers"), [*map(drawing, range(6))]
    assert table["whole"].array().tolist() == expected
    assert table["array"].array().tolist() == member(expected, "samples")
    for name in expected[0]:
        assert table[f"split.{name}"].array().tolist() == member(expected, name)
