"""Combinations can be far more numerous than the items that they are made of."""

from math import comb

import awkward as ak
import numpy as np
import pytest
import uproot
from skirret import RDataFrame
from support.checks import assert_column

pytestmark = pytest.mark.usefixtures("_each_mode")


def frame_of_lists(path, lengths):
    """The column `i` is the entry number, and the lists `v` have the given lengths."""
    lists = ak.unflatten(np.ones(sum(lengths), "float32"), lengths)
    with uproot.recreate(path) as file:
        tree = file.mktree("t", {"i": "int32", "v": "var * float32"})
        tree.extend({"i": np.arange(len(lengths), dtype="int32"), "v": lists})
    return RDataFrame("t", path)


def test_made_only_for_events_that_a_user_accepts(path):
    frame = frame_of_lists(path, [5, 6, 150, 7, 8])
    frame = frame.Define("chosen", "Combinations(v, 5)").Define("ways", "chosen[0].size()")
    few, more = frame.Filter("nv < 7").Sum("ways"), frame.Filter("nv == 7 || nv == 8").Sum("ways")
    assert (few.GetValue(), more.GetValue(), frame.GetNRuns()) == (1 + 6, 21 + 56, 1)


def test_batch_with_too_many_is_split(path):
    lengths = [250 if entry in (700, 701, 2500) else 3 + entry % 4 for entry in range(3000)]
    ways = [comb(length, 3) for length in lengths]
    frame = frame_of_lists(path, lengths)

    before = frame.Count(), frame.Sum("i")
    entries = frame.AsNumpy(["i"], lazy=True)
    triples = frame.Define("ways", "Combinations(v, 3)[0].size()")
    total, arrays = triples.Sum("ways"), triples.AsNumpy(["ways"], lazy=True)
    after = frame.Count(), frame.Sum("i")

    assert total.GetValue() == sum(ways)
    for count, entry_sum in (before, after):
        assert (count.GetValue(), entry_sum.GetValue()) == (3000, sum(range(3000)))
    assert_column(entries.GetValue()["i"], "int32", list(range(3000)))
    assert_column(arrays.GetValue()["ways"], "uint64", ways)
    assert frame.GetNRuns() == 1
