"""RNTuples from later writers: what may be ignored is, and the rest is refused by name."""

import struct

import pytest
import skirret
from fixtures import contents
from support import commands, ntuple_editor
from support.checks import raises_error
from support.ntuple_editor import FEATURE_FLAGS, WORD
from support.paths import fixture
from support.tables import assert_contents

RAMP = contents.ramp(300)


@pytest.fixture
def editor():
    return ntuple_editor.Editor(fixture("codec-none-rntuple"))


@pytest.fixture
def reopen(editor, path):
    return lambda: skirret.open(editor.save(path))["t"]


@pytest.mark.parametrize("part", ["MAJOR_VERSION", "MINOR_VERSION"])
def test_later_version_without_new_features(editor, reopen, part):
    editor.set_version(getattr(ntuple_editor, part), 9)
    assert_contents(reopen(), RAMP)


def test_later_epoch(editor, reopen):
    editor.set_version(ntuple_editor.EPOCH, 2)
    with raises_error("version", "2"):
        reopen()


@pytest.mark.parametrize("envelope", ["header", "footer"])
def test_unknown_feature_flag(editor, reopen, envelope):
    struct.pack_into("<Q", getattr(editor, envelope), FEATURE_FLAGS, 1 << 41)
    with raises_error("feature", "41"):
        reopen()


def test_unknown_feature_flag_in_a_further_word(editor, reopen):
    editor.footer[FEATURE_FLAGS : FEATURE_FLAGS + WORD] = struct.pack("<QQ", 1 << 63, 1 << 5)
    with raises_error("feature"):
        reopen()


def test_further_word_without_flags(editor, reopen):
    editor.footer[FEATURE_FLAGS : FEATURE_FLAGS + WORD] = struct.pack("<QQ", 1 << 63, 0)
    assert_contents(reopen(), RAMP)


def test_more_data_at_the_end_of_a_frame(editor, reopen):
    editor.extend_group(b"from the future")
    assert_contents(reopen(), RAMP)


def test_more_data_at_the_end_of_an_envelope(editor, reopen):
    editor.footer += struct.pack("<qQ", 16, 42)
    assert_contents(reopen(), RAMP)


def test_large_locator(editor, reopen):
    editor.use_large_locator()
    assert_contents(reopen(), RAMP)


@pytest.mark.parametrize("what", ["column_type", "field_version"])
def test_what_is_unknown_spoils_only_its_field(editor, reopen, what):
    getattr(editor, f"set_{what}")(1, 0x7F)
    table = reopen()

    assert_contents(table, {name: column for name, column in RAMP.items() if name != "x"})
    assert "x" in table
    with raises_error("x", what.partition("_")[2]):
        table["x"].array()


def test_a_copy_keeps_the_flags_and_the_version(editor, tmp_path):
    editor.add_field_flag(0, 0x08)
    editor.set_version(ntuple_editor.MINOR_VERSION, 9)
    source, copy = editor.save(tmp_path / "later.root"), tmp_path / "copy.root"
    commands.run_json("convert", source, copy, "--compression", "none")
    copied = ntuple_editor.Editor(copy)
    assert copied.field_flags(0) == 0x08
    assert struct.unpack_from(">H", copied.anchor, ntuple_editor.MINOR_VERSION) == (9,)
    assert b"ROOT v6." in bytes(copied.header)
