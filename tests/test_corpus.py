"""Real files from many writers and versions read as they do in uproot."""

from fnmatch import fnmatchcase

import numpy as np
import pytest
import skirret
import uproot
from corpus import exceptions, report
from corpus.survey import Verdict, distinct_files, survey
from support.checks import naming
from support.histograms import axes, dimensions_of

HISTOGRAM_CLASSES = "TH[123][CSILFD]", "TProfile"

# Reading a bin is a Python call, and the corpus has millions of them.
MOST_CELLS = 200


@pytest.fixture(scope="module")
def outcomes(corpus):
    return survey(distinct_files(corpus))


def test_nearly_every_column_is_equal(outcomes, capsys):
    with capsys.disabled():
        print(f"\n{report.counts(outcomes)}")
    assert len(outcomes) > 10_000
    assert report.share_equal(outcomes) >= 0.99


@pytest.mark.parametrize(
    ("verdict", "patterns"),
    [
        (Verdict.DIFFERENT, exceptions.DIFFERENT),
        (Verdict.REFUSED, exceptions.REFUSED),
        (Verdict.CRASHED, {}),
    ],
    ids=["different", "refused", "crashed"],
)
def test_list_of_exceptions_is_exact(outcomes, verdict, patterns):
    def listed(outcome):
        return [pattern for pattern in patterns if fnmatchcase(str(outcome), pattern)]

    unlisted = [each for each in outcomes if each.verdict is verdict and not listed(each)]
    assert not unlisted, "\n".join(report.by_kind(unlisted, examples=3))

    used = {pattern for each in outcomes if each.verdict is verdict for pattern in listed(each)}
    assert used == set(patterns), "some exceptions are no longer needed"
    too_broad = [str(each) for each in outcomes if each.verdict is Verdict.EQUAL and listed(each)]
    assert not too_broad


def assert_same_histogram(ours, theirs):
    dimensions = dimensions_of(theirs.classname)
    assert (ours.GetName(), ours.GetTitle()) == (theirs.member("fName"), theirs.member("fTitle"))
    assert ours.GetEntries() == theirs.member("fEntries")

    for axis, expected in zip(axes(ours, dimensions), theirs.axes, strict=True):
        edges = [axis.GetBinLowEdge(index + 1) for index in range(axis.GetNbins())]
        span = abs(expected.high - expected.low)
        np.testing.assert_allclose([*edges, axis.GetXmax()], expected.edges(), atol=1e-12 * span)

    # Half of the sample is of the bins that hold the most, since most bins are often empty.
    values, errors = theirs.values(flow=True), theirs.errors(flow=True)
    fullest = np.argsort(-np.abs(values), axis=None)[: MOST_CELLS // 2]
    spread = np.linspace(0, values.size - 1, MOST_CELLS // 2, dtype=int)
    sample = np.unravel_index(np.union1d(fullest, spread), values.shape)
    indices = np.transpose(sample).tolist()
    np.testing.assert_allclose([ours.GetBinContent(*at) for at in indices], values[sample], 1e-12)
    np.testing.assert_allclose([ours.GetBinError(*at) for at in indices], errors[sample], 1e-6)


def test_histograms(corpus):
    compared = 0
    for path in distinct_files(corpus):
        with uproot.open(path) as theirs, skirret.open(path) as ours:
            for name in theirs.keys(filter_classname=HISTOGRAM_CLASSES, cycle=False):
                with naming(f"{name} of {path.name}"):
                    assert_same_histogram(ours[name], theirs[name])
                compared += 1
    assert compared > 100
