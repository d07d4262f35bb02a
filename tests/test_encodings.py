"""The reading interface decodes every way in which the formats store numbers and their lists."""

import pytest
import uproot
from fixtures import contents
from skirret import RDataFrame
from support.checks import assert_table
from support.paths import fixture
from support.tables import assert_contents, assert_every_range, open_table, recorded

# The specification has this column type, but ROOT cannot write it.
SPLIT_REAL16 = 0x17

NUMBERS = {
    "types-ttree": contents.types(),
    "types-rntuple": contents.types(),
    "unsplit-rntuple": contents.types(),
    "arrays-ttree": contents.arrays(),
    "rvecs-ttree": contents.rvecs(),
    "rvecs-rntuple": contents.rvecs(),
    "offset-map-ttree": contents.ramp(150),
}

REPRESENTATIONS = {
    "x": [i / 4 for i in range(20)],
    "list": [[i] * (i % 3) for i in range(20)],
    "text": [chr(ord("a") + i) * (i % 4) for i in range(20)],
}


@pytest.mark.parametrize("stem", NUMBERS)
def test_numbers(stem):
    assert_contents(open_table(stem), NUMBERS[stem])


@pytest.mark.parametrize("stem", ["unsplit-rntuple", "offset-map-ttree"])
def test_numbers_in_a_frame(stem):
    assert_table(RDataFrame("t", fixture(stem)), NUMBERS[stem])


@pytest.mark.parametrize("codec", contents.CODECS)
def test_codec(codec, form):
    assert_contents(open_table(f"codec-{codec}-{form}"), contents.ramp(300))


def test_dimensions_keep_their_shape():
    table = open_table("arrays-ttree")
    assert str(table["matrix"].array().type) == "6 * 2 * 3 * int16"
    assert str(table["triples"].array().type) == "6 * var * 3 * float64"


@pytest.mark.parametrize("name", recorded("reduced_fields"))
def test_half_truncated_and_quantised_floats(name):
    column = open_table("reduced-rntuple")[name]
    assert_every_range(column, recorded("reduced_fields")[name])
    assert column.array(library="np").dtype == {"f": "float32", "d": "float64"}[name[0]]


@pytest.mark.parametrize("name", REPRESENTATIONS)
def test_representation_changes_between_clusters(name):
    assert_every_range(open_table("representations-rntuple")[name], REPRESENTATIONS[name])


def test_projected_and_cardinality_fields():
    ramp, table = contents.ramp(150), open_table("projected-rntuple")
    assert_contents(table, {"also_x": ramp["x"], "also_floats": ramp["floats"]})
    assert table["count32"].array(60, 145).tolist() == ramp["n"].values()[60:145]


def test_fixtures_use_every_column_type():
    used = set()
    for stem in ("types", "unsplit", "objects", "reduced", "representations"):
        with uproot.open(fixture(f"{stem}-rntuple")) as file:
            used |= {column.type for column in file["t"].column_records}
    assert used == set(range(0x1E)) - {SPLIT_REAL16}
