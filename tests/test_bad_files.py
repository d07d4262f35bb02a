"""Files that are missing, foreign, cut short or damaged."""

from pathlib import Path

import pytest
from fixtures import contents
from skirret import RDataFrame
from support import layout
from support.checks import assert_table, raises_error
from support.paths import fixture

# A compression block starts with the codec's tag, a version and two sizes of three bytes each.
BLOCK_HEADER = 9
UNPACKED_SIZE = 6


@pytest.fixture
def flip(path):
    """Copy a file with one bit changed."""

    def flipped(source, offset):
        data = bytearray(Path(source).read_bytes())
        data[offset] ^= 1
        path.write_bytes(data)
        return path

    return flipped


def read(path):
    return RDataFrame("t", path).AsNumpy()


def test_missing_file(path):
    with raises_error("does not exist", path.name):
        RDataFrame("t", path)


def test_missing_file_later_in_a_chain(path):
    with raises_error("does not exist", path.name):
        RDataFrame("t", [fixture("pages-ttree"), path]).Count().GetValue()


def test_directory(path):
    path.mkdir()
    with raises_error("directory", path.name):
        RDataFrame("t", path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<!DOCTYPE html>\n<html><body><h1>404 Not Found</h1></body></html>\n", "HTML"),
        ("<html><head><title>Sign in</title></head></html>", "HTML"),
        (f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n", "Git LFS"),
        ("pt,eta,phi\n" + "1,2,3\n" * 100, "not a ROOT file"),
        ("hi", "not a ROOT file"),
        ("root files:\n" + "events.root\n" * 100, "not a ROOT file"),
        ("root files are listed below\n", "not a ROOT file"),
    ],
    ids=["empty", "doctype", "html", "lfs", "csv", "short", "same magic", "short with same magic"],
)
def test_foreign_file(path, text, cause):
    path.write_text(text)
    with raises_error(cause, path.name):
        RDataFrame("t", path)


@pytest.mark.parametrize("length", [10, 60, 150, 1000, -1000, -100])
def test_truncated_file(path, form, length):
    path.write_bytes(Path(fixture(f"codec-zstd-{form}")).read_bytes()[:length])
    with raises_error("truncated", path.name):
        RDataFrame("t", path)


def test_file_truncated_after_the_frame_is_made(path, form):
    data = Path(fixture(f"codec-none-{form}")).read_bytes()
    path.write_bytes(data)
    frame = RDataFrame("t", path)
    path.write_bytes(data[:1000])
    with raises_error("truncated", path.name):
        frame.AsNumpy()


def checksum_offset(codec, source, block):
    """A byte of a block's checksum, so that the data still decompress when it changes."""
    if codec == "lz4":
        return block[BLOCK_HEADER]
    if codec == "zlib":
        return block[-1]
    # An xz stream ends with the check, an index, and a footer that gives the index's size.
    footer = block.stop - 12
    index_size = 4 * (Path(source).read_bytes()[footer + 4] + 1)
    return footer - index_size - 1


# ROOT's ZSTD frames carry no checksum. The libraries for zlib and xz do not say what was wrong.
@pytest.mark.parametrize(
    ("codec", "cause"), [("zlib", "corrupt"), ("lzma", "corrupt"), ("lz4", "checksum")]
)
def test_basket_with_a_wrong_checksum(flip, codec, cause):
    source = fixture(f"codec-{codec}-ttree")
    damaged = flip(source, checksum_offset(codec, source, layout.basket(source, "x")))
    with raises_error(cause, damaged.name, "x"):
        read(damaged)


@pytest.mark.parametrize("offset", [0, UNPACKED_SIZE, BLOCK_HEADER], ids=["tag", "size", "start"])
@pytest.mark.parametrize("codec", ["zlib", "lzma", "lz4", "zstd"])
def test_basket_with_a_damaged_block(flip, codec, offset):
    source = fixture(f"codec-{codec}-ttree")
    damaged = flip(source, layout.basket(source, "x")[offset])
    with raises_error(damaged.name, "x"):
        read(damaged)


def test_damaged_tree_record(flip):
    source = fixture("codec-zlib-ttree")
    damaged = flip(source, layout.record(source)[100])
    with raises_error("corrupt", damaged.name):
        RDataFrame("t", damaged)


def test_counter_that_disagrees_with_its_array(flip):
    source = fixture("codec-none-ttree")
    # The last byte of the second entry: its length of one becomes zero.
    damaged = flip(source, layout.basket(source, "n")[7])
    with raises_error("corrupt", damaged.name):
        RDataFrame("t", damaged).AsNumpy(["n", "shorts"])


@pytest.mark.parametrize("codec", contents.CODECS)
def test_damaged_page(flip, codec):
    source = fixture(f"codec-{codec}-rntuple")
    damaged = flip(source, layout.page(source, column_index=1)[-1])
    with raises_error("checksum", damaged.name, "x"):
        read(damaged)


@pytest.mark.parametrize("name", ["Header", "Footer", "PageList"])
def test_damaged_envelope(flip, name):
    source = fixture("codec-none-rntuple")
    envelope = layout.envelope(source, name)
    damaged = flip(source, envelope[len(envelope) // 2])
    with raises_error("checksum", damaged.name):
        read(damaged)


def test_damaged_anchor(flip):
    source = fixture("codec-none-rntuple")
    # The last byte before the checksum is of the maximum key size, which nothing else would notice.
    damaged = flip(source, layout.record(source)[-9])
    with raises_error("checksum", damaged.name):
        RDataFrame("t", damaged)


def test_only_the_columns_in_use_are_read(flip, form):
    source = fixture(f"codec-lz4-{form}")
    data = layout.basket(source, "x") if form == "ttree" else layout.page(source, column_index=1)
    frame = RDataFrame("t", flip(source, data[-1])).Define("unused", "x * 2")

    assert_table(frame, {name: each for name, each in contents.ramp(300).items() if name != "x"})
    with raises_error("checksum"):
        frame.Sum("x").GetValue()
