"""The manual's examples run as they are printed."""

import re
import shlex
import subprocess
import sys
from itertools import pairwise

import pytest
from support.paths import CHECKOUT

TUTORIAL = CHECKOUT / "docs" / "tutorial.md"
PAGES = [CHECKOUT / "README.md", *sorted(set((CHECKOUT / "docs").glob("*.md")) - {TUTORIAL})]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
END_OF_BLOCK = "--- end of block ---"


def blocks_of(page):
    """The language and the text of each fenced block."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands_in(language, text):
    """Python's arguments for each `skirret` command in a block."""
    if language or not text.startswith("skirret "):
        return []
    return [["-m", *shlex.split(command)] for command in text.replace("\\\n", "").splitlines()]


def examples():
    for page in PAGES:
        for language, text in blocks_of(page):
            runs = [["-c", text]] if language == "python" else commands_in(language, text)
            for arguments in runs:
                yield pytest.param(arguments, id=page.name)


def tutorial_steps():
    """The language and the text of each block, and the output that the page shows below it."""
    blocks = blocks_of(TUTORIAL)
    for (language, text), (next_language, next_text) in pairwise([*blocks, ("", "")]):
        yield language, text, next_text if next_language == "text" else ""


def output_of(arguments, folder):
    """What Python prints. It must succeed, with nothing on standard error."""
    process = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=120
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def lines_of(output):
    """Leaves out trailing spaces, which a page does not keep."""
    return [line.rstrip() for line in output.splitlines()]


@pytest.fixture
def folder(tmp_path):
    """Stands for the checkout, in which the files that examples write must not land."""
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    return tmp_path


@pytest.mark.parametrize("arguments", list(examples()))
def test_an_example_runs_without_complaint(arguments, folder):
    output_of(arguments, folder)


def test_the_tutorial_prints_what_it_shows_as_one_script(folder):
    steps = [(text, shown) for language, text, shown in tutorial_steps() if language == "python"]
    script = "".join(f"{text}print({END_OF_BLOCK!r})\n" for text, _ in steps)
    *printed, _ = output_of(["-c", script], folder).split(f"{END_OF_BLOCK}\n")
    assert [lines_of(output) for output in printed] == [lines_of(shown) for _, shown in steps]
    assert (folder / "tutorial.png").exists()


def test_the_tutorials_commands_print_what_it_shows(folder):
    for language, text, shown in tutorial_steps():
        if commands := commands_in(language, text):
            printed = "".join(output_of(arguments, folder) for arguments in commands)
            assert lines_of(printed) == lines_of(shown)
