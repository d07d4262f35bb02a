"""Whole analyses give ROOT's results."""

import json

import pytest
from analyses import catalogue
from skirret import ROOT
from support.checks import assert_agree

pytestmark = pytest.mark.usefixtures("_each_mode")

RECORDED = json.loads(catalogue.RECORDED.read_text())


@pytest.fixture(scope="module")
def roots_on_corpus(corpus, call_in_root):
    return call_in_root("analyses.record", "on_corpus")


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize("job", catalogue.ON_FIXTURES, ids=str)
def test_on_fixtures(job):
    assert_agree(job.run(ROOT), RECORDED[job.analysis.__name__], job.tolerance)


@pytest.mark.parametrize("job", catalogue.ON_CORPUS, ids=str)
@pytest.mark.exhaustive
def test_on_corpus(job, roots_on_corpus):
    assert_agree(job.run(ROOT), roots_on_corpus[str(job)], job.tolerance)


@pytest.mark.here_only("it runs only ROOT")
@pytest.mark.exhaustive
def test_recorded_answers_are_still_roots(call_in_root):
    live = call_in_root("analyses.record", "on_fixtures")
    for job in catalogue.ON_FIXTURES:
        name = job.analysis.__name__
        assert_agree(live[name], RECORDED[name], job.tolerance)
