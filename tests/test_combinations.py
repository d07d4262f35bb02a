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


@pytest.fixture
def lists():
    """Of two kinds, with some that are longer than a vector."""
    random = np.random.default_rng(1)
    lengths = {"u": [*random.integers(0, 7, 300), 19, 0], "w": [*random.integers(0, 3, 300), 0, 18]}
    return {
        name: ak.unflatten(random.uniform(1, 2, sum(own)).astype("float32"), own)
        for name, own in lengths.items()
    }


def frame_of(path, lists):
    with uproot.recreate(path) as file:
        file.mktree("t", dict.fromkeys(lists, "var * float32")).extend(lists)
    return RDataFrame("t", path)


FORMULAS = [
    "{0} - {1}",
    "{1} - {0}",
    "{0} / {1} * {2}",
    "{2} / ({0} * {1})",
    "{2} - {0} * {1} + {1} * {1}",
    "({0} > 1.5) + 2 * ({0} > {1}) + 4 * ({2} < {1})",
    "({0} + 0.1 * {1}) * ({2} + 1)",
]


@pytest.mark.parametrize("loops", [1, 2, 3, 4, 5, "two lists"])
def test_any_formula_of_the_members_is_that_of_nested_loops(path, lists, loops):
    if loops == "two lists":
        made, names, members = "u, w", "uw", ak.unzip(ak.cartesian([lists["u"], lists["w"]]))
    else:
        made, names = f"u, {loops}", "u" * loops
        members = ak.unzip(ak.combinations(lists["u"], loops))
    chosen = [0, len(members) // 2, len(members) - 1]
    frame = frame_of(path, lists).Define("c", f"Combinations({made})")
    for idx, formula in enumerate(FORMULAS):
        frame = frame.Define(
            f"f{idx}", formula.format(*(f"Take({names[at]}, c[{at}])" for at in chosen))
        )
    found = frame.AsNumpy([f"f{idx}" for idx in range(len(FORMULAS))])

    flat = {
        name: ak.to_numpy(ak.flatten(members[at])) for name, at in zip("abc", chosen, strict=True)
    }
    for formula, column in zip(FORMULAS, found.values(), strict=True):
        in_python = formula.format(*flat).replace("0.1 * b", "0.1 * b.astype(float)")
        assert list(map(len, column)) == ak.num(members[0]).tolist()
        assert np.concatenate(column).tolist() == eval(in_python, flat.copy()).tolist(), formula


def test_pairs_with_an_empty_list_are_none_however_long_the_other(path, lists):
    frame = frame_of(path, lists).Define("ways", "Combinations(4000000000u, 0 * nw)[0].size()")
    assert frame.Sum("ways").GetValue() == 0


def test_concatenated_lists_of_any_length(path, lists):
    found = frame_of(path, lists).Define("both", "Concatenate(w, u)").AsNumpy(["both"])["both"]
    assert list(map(list, found)) == ak.concatenate([lists["w"], lists["u"]], axis=1).tolist()
