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


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_over_trios_and_the_best_of_them(path, dtype):
    random = np.random.default_rng(0)
    lengths = [*random.integers(0, 12, 500), 40, 0, 3]
    u, v = (ak.unflatten(random.random(sum(lengths)).astype(dtype), lengths) for _ in "uv")
    with uproot.recreate(path) as file:
        file.mktree(
            "t", {"u": f"var * {dtype}", "v": f"var * {dtype}"}, counter_name=lambda _: "n"
        ).extend({"u": u, "v": v})
    frame = (
        RDataFrame("t", path)
        .Define("t", "Combinations(u, 3)")
        .Define("sums", "Take(u, t[0]) + Take(v, t[1]) + Take(u, t[2])")
        .Define("roots", "sqrt(Take(v, t[2]))")
        .Define("best", "t[1].at(ArgMax(sums), 99)")
    )
    found = frame.AsNumpy(["sums", "roots", "best"])

    first, second, third = ak.unzip(ak.argcombinations(u, 3))
    sums = u[first] + v[second] + u[third]
    best = ak.fill_none(ak.firsts(second[ak.argmax(sums, axis=1, keepdims=True)]), 99)
    assert [list(each) for each in found["sums"]] == sums.tolist()
    assert [list(each) for each in found["roots"]] == np.sqrt(v[third]).tolist()
    assert list(found["best"]) == best.tolist()
