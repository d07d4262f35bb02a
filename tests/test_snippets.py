"""ROOT as the judge: each snippet gives its answer, is refused, or differs as the manual says."""

import json
import re
import subprocess
from functools import cache

import pytest
from snippets import cases, programs, runner
from support import paths, peers

pytestmark = pytest.mark.usefixtures("corpus")

WRONG = cases.known_to_be_wrong(cases.WRONG.read_text())
WRITTEN = {
    f"{path.stem}: {snippet.name}": (path, snippet)
    for path in cases.WRITTEN
    for snippet in cases.read(path)[1]
}
NUM_LIVE = {"frames": 100, "histograms": 1200, "files": 400}

each_family = pytest.mark.parametrize("family", programs.FAMILIES, ids=str)


@cache
def outcomes_of(path):
    setup, snippets = cases.read(path)
    outcomes = runner.run("Skirret", setup, snippets)
    return {snippet.name: each for snippet, each in zip(snippets, outcomes, strict=True)}


def differences_in_the_manual():
    manual = (paths.CHECKOUT / "docs" / "from-root.md").read_text()
    section = manual.partition("## What differs")[2].partition("\n## ")[0]
    return re.findall(r"^\| (.*?) \|", section, re.MULTILINE)


@pytest.mark.parametrize("name", WRITTEN)
def test_snippet(name):
    path, snippet = WRITTEN[name]
    ours, notes = outcomes_of(path)[snippet.name], snippet.notes
    verdict = cases.verdict(ours, snippet.roots)
    if name in WRONG:
        assert verdict == "differs", "it is mended: take it out of wrong.txt"
        pytest.xfail(cases.first_difference(ours, snippet.roots))
    elif "differs" in notes:
        assert verdict == "differs"
        assert cases.verdict(ours, cases.Outcome(json.loads(notes["ours"]))) == "same", ours
        assert any(row.startswith(notes["differs"]) for row in differences_in_the_manual())
    elif "refused" in notes:
        assert verdict == "refused", cases.first_difference(ours, snippet.roots)
        assert notes["refused"] in ours.error
    else:
        assert verdict == "same", cases.first_difference(ours, snippet.roots)


def test_the_list_of_wrong_answers_only_shrinks():
    def git(*arguments):
        command = ["git", *arguments]
        return subprocess.run(command, cwd=cases.FOLDER, capture_output=True, text=True).stdout

    assert WRITTEN.keys() >= WRONG
    commits = git("log", "--format=%H", "--", cases.WRONG.name).split()
    if not commits:
        pytest.skip("this copy of the source has no history")
    for commit in commits:
        assert cases.known_to_be_wrong(git("show", f"{commit}:./{cases.WRONG.name}")) >= WRONG


def check_programs(family, snippets, roots):
    ours = runner.run("Skirret", family.setup, snippets)
    verdicts = list(map(cases.verdict, ours, roots))
    for snippet, own, theirs, verdict in zip(snippets, ours, roots, verdicts, strict=True):
        may_end = verdict == "refused" and any(each in own.error for each in family.module.REFUSALS)
        assert verdict == "same" or may_end, f"{snippet}\n{cases.first_difference(own, theirs)}"
    # Programs that end early would show little.
    assert sum(each.error is None for each in ours) >= 0.8 * len(ours)


@each_family
def test_recorded_programs(family):
    setup, snippets = cases.read(family.recorded)
    generated = family.programs(range(programs.NUM_RECORDED))
    recorded, current = ([each.code for each in own] for own in (snippets, generated))
    assert (setup, recorded) == (family.setup, current), "run `python -m snippets.record`"
    check_programs(family, snippets, [each.roots for each in snippets])


@pytest.mark.exhaustive
@each_family
def test_programs_on_both(family, require_peer):
    require_peer(peers.PYTHON)
    snippets = family.programs(range(NUM_LIVE[str(family)]))
    check_programs(family, snippets, runner.run("ROOT", family.setup, snippets))


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", cases.WRITTEN, ids=lambda path: path.stem)
def test_root_still_gives_the_recorded_answers(path, require_peer):
    require_peer(peers.PYTHON)
    setup, snippets = cases.read(path)
    # Where Skirret differs on purpose, ROOT's answer may be garbage.
    snippets = [each for each in snippets if "differs" not in each.notes]
    for snippet, now in zip(snippets, runner.run("ROOT", setup, snippets), strict=True):
        assert cases.agree(now.seen, snippet.roots.seen), snippet.name
        assert bool(now.error) == bool(snippet.roots.error), snippet.name
