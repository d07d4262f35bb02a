"""The manual's examples run as they are printed."""

import re
import shlex
import subprocess
import sys

import pytest
from support.paths import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples():
    for page in PAGES:
        for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
            if language == "python":
                yield pytest.param(["-c", text], id=page.name)
            elif not language and text.startswith("skirret "):
                for command in text.replace("\\\n", "").splitlines():
                    yield pytest.param(["-m", *shlex.split(command)], id=page.name)


@pytest.mark.parametrize("arguments", list(examples()))
def test_an_example_runs_without_complaint(arguments, tmp_path):
    # Some examples write files, which must not land in the checkout.
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    process = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert (process.returncode, process.stderr) == (0, "")
