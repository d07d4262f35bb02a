"""Real files from many writers and versions read as they do in uproot."""

from collections import defaultdict
from fnmatch import fnmatchcase

import awkward as ak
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
MAX_CELLS = 200

# The bit of a TObject that ROOT sets in memory when it reads a referenced one.
MUST_CLEANUP = 8


@pytest.fixture(scope="module")
def outcomes(corpus, stride):
    return survey(distinct_files(corpus)[::stride])


def test_nearly_every_column_is_equal(outcomes, stride, capsys):
    with capsys.disabled():
        print(f"\n{report.counts(outcomes)}")
    assert len(outcomes) > 10_000 / stride**2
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
def test_list_of_exceptions_is_exact(outcomes, stride, verdict, patterns):
    def listed(outcome):
        text = outcome.detail if verdict is Verdict.REFUSED else str(outcome)
        return [pattern for pattern in patterns if fnmatchcase(text, pattern)]

    unlisted = [each for each in outcomes if each.verdict is verdict and not listed(each)]
    assert not unlisted, "\n".join(report.by_kind(unlisted, examples=3))

    used = {pattern for each in outcomes if each.verdict is verdict for pattern in listed(each)}
    assert used == set(patterns) or stride > 1, "some exceptions are no longer needed"
    too_broad = [str(each) for each in outcomes if each.verdict is Verdict.EQUAL and listed(each)]
    assert not too_broad


@pytest.mark.exhaustive
def test_branches_refused_as_never_filled_have_no_entries(corpus, outcomes):
    refused = {each.column for each in outcomes if "never filled" in each.detail}
    with uproot.open(corpus / "uproot-issue327.root") as file:
        branches = [file["DstTree"][column] for column in refused]
    assert branches
    for branch in branches:
        assert any(each.num_entries == 0 for each in (branch, *branch.values())), branch.name


@pytest.mark.exhaustive
def test_root_confirms_our_last_digits(corpus, outcomes, call_in_root):
    tables = defaultdict(list)
    for each in outcomes:
        if each.verdict is Verdict.DIFFERENT and each.typename.startswith(("Float16", "Double32")):
            tables[str(corpus / each.file), each.table].append(each.column.rpartition("/")[2])
    assert tables

    for (path, name), branches in tables.items():
        table = skirret.open(path)[name]
        ours = {}
        for branch in branches:
            array = table[branch].array()
            if isinstance(array.type.content, ak.types.RegularType):
                # Draw gives only the first item of these arrays unless it is given an index.
                ours |= {f"{branch}[{at}]": array[:, at] for at in range(len(array[0]))}
            else:
                ours[branch] = array
        assert_drawn(call_in_root, path, name, ours)


def test_root_confirms_our_bits_of_referenced_objects(corpus, call_in_root):
    path = corpus / "uproot-issue513.root"
    table = skirret.open(path)["Delphes"]
    names = [
        f"{kind}.fBits" for kind in ("Track", "EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron")
    ]
    ours = {name: table[name].array() | MUST_CLEANUP for name in names}
    assert_drawn(call_in_root, path, "Delphes", ours)


def test_root_confirms_our_arrays_of_objects(corpus, call_in_root):
    path = corpus / "uproot-issue-880.root"
    table = skirret.open(path)["Z"]
    ours = {
        "pg.fE": table["pg[6]"].array().fE,
        "Cluster.ERec": table["Cluster[6]"].array().ERec,
        "Vertex.pRec.fE": table["Vertex.pRec[2]"].array().fE,
        "Vertex.pRecPre.fE": table["Vertex.pRecPre[2]"].array().fE,
    }
    assert_drawn(call_in_root, path, "Z", ours)


def test_root_confirms_our_sizes_of_split_collections(corpus, call_in_root):
    path = corpus / "uproot-issue213.root"
    table = skirret.open(path)["T"]
    ours = {
        f"@{name}.size()": ak.num(table[name].array()[f"{name}.fUniqueID"])
        for name in ("fMCHits", "fMCDecayTrees")
    }
    assert_drawn(call_in_root, path, "T", ours)


def assert_drawn(call_in_root, path, name, ours):
    """Check arrays, keyed by expression, against `TTree::Draw`."""
    drawn = call_in_root("corpus.drawn", "values", str(path), name, list(ours))
    for (expression, array), expected in zip(ours.items(), drawn, strict=True):
        with naming(expression):
            np.testing.assert_array_equal(ak.ravel(array).tolist(), expected)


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
    fullest = np.argsort(-np.abs(values), axis=None)[: MAX_CELLS // 2]
    spread = np.linspace(0, values.size - 1, MAX_CELLS // 2, dtype=int)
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
