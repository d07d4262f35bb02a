"""Finding things in a file."""

from pathlib import Path

import pytest
import skirret
from fixtures import contents
from support.checks import raises_error
from support.paths import fixture
from support.tables import assert_contents


@pytest.fixture
def nested(form):
    with skirret.open(fixture(f"nested-{form}")) as file:
        yield file


@pytest.fixture
def mixed():
    with skirret.open(Path(fixture("mixed"))) as file:
        yield file


def test_tables_are_some_of_the_keys(mixed):
    assert sorted(mixed.keys()) == ["note", "ntuple", "tree"]
    assert sorted(mixed.tables()) == ["ntuple", "tree"]


def test_listing_descends_into_directories(nested):
    assert nested.keys() == ["outer", "outer/inner", "outer/inner/t"]
    assert nested.tables() == ["outer/inner/t"]


def test_directory_lists_paths_below_itself(nested):
    assert nested["outer"].keys() == ["inner", "inner/t"]
    assert nested["outer/inner"].tables() == ["t"]


def test_path_in_one_step_or_several(nested):
    assert_contents(nested["outer/inner/t"], contents.ramp(10))
    assert_contents(nested["outer"]["inner"]["t"], contents.ramp(10))


def test_contains(nested):
    names = ["outer", "outer/inner/t", "t", "outer/t", "outer/inner/t/u", "Outer"]
    assert [name for name in names if name in nested] == ["outer", "outer/inner/t"]


def test_unknown_name(mixed):
    with raises_error("ntupel", "did you mean", "ntuple", "mixed.root") as caught:
        mixed["ntupel"]
    assert isinstance(caught.value, KeyError)


def test_object_of_another_class(mixed):
    assert "note" in mixed
    assert (mixed["note"].ClassName(), mixed["note"].GetName()) == ("TNamed", "note")


def test_missing_file(path):
    with raises_error("does not exist", path.name):
        skirret.open(path)


@pytest.mark.parametrize(
    "use",
    [
        lambda file, table, column: file.keys(),
        lambda file, table, column: file["t"],
        lambda file, table, column: table.arrays(),
        lambda file, table, column: list(table.iterate()),
        lambda file, table, column: column.array(),
        lambda file, table, column: column.read_bulk(0, bytearray(4096)),
    ],
    ids=["keys", "getitem", "arrays", "iterate", "array", "read_bulk"],
)
def test_use_after_closing(form, use):
    with skirret.open(fixture(f"pages-{form}")) as file:
        table = file["t"]
        column = table["x"]
    with raises_error("closed"):
        use(file, table, column)


def test_arrays_outlive_their_file(form):
    file = skirret.open(fixture(f"codec-none-{form}"))
    floats = file["t"]["floats"].array()
    file.close()
    file.close()
    del file
    assert floats.tolist() == contents.ramp(300)["floats"].values()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_closing_releases_the_descriptor_while_a_table_lives(form):
    def is_open():
        return source in {entry.resolve() for entry in Path("/proc/self/fd").iterdir()}

    source = Path(fixture(f"double-{form}"))
    with skirret.open(source) as file:
        table = file["t"]
        assert table.num_entries == 3
        assert is_open()
    assert not is_open()


def test_a_negative_version_in_the_header(path):
    content = Path(fixture("pages-ttree")).read_bytes()
    path.write_bytes(content[:4] + (-938200).to_bytes(4, "big", signed=True) + content[8:])
    assert skirret.open(path)["t"]["i"].array().tolist() == list(range(400))
