"""What is released is promised for good, so no line of `interface.txt` may go or change."""

from pathlib import Path

from support import interface


def test_the_public_names_arguments_and_flags_are_those_on_record():
    assert interface.lines() == Path(__file__).with_name("interface.txt").read_text().splitlines()
