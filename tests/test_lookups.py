"""Luminosity masks, scale factors and random numbers."""

import hist
import numpy as np
import pytest
from skirret import ROOT
from support.checks import raises_error

pytestmark = pytest.mark.usefixtures("_each_mode")


def taken(frame, column):
    return frame.AsNumpy([column])[column]


def test_a_luminosity_mask(tmp_path):
    runs, blocks = (each.ravel().astype(np.uint32) for each in np.mgrid[1:5, 0:12])
    frame = ROOT.RDataFrame({"run": runs, "luminosityBlock": blocks})
    text = (
        '{"3": [[9, 9], [1, 2]], "1": [[2, 5], [4, 6], [7, 7]], "2": [], "3": [[11, 99999999999]]}'
    )
    (path := tmp_path / "golden.json").write_text(text, "utf-8-sig")
    good = frame.FilterLuminosity(path, "golden")
    found = list(zip(taken(good, "run"), taken(good, "luminosityBlock"), strict=True))
    assert found == [*((1, block) for block in range(2, 8)), (3, 1), (3, 2), (3, 9), (3, 11)]
    assert good.Report()["golden"].GetPass() == 10
    swapped = frame.FilterLuminosity({11: [(1, 3)]}, run="luminosityBlock", block="run")
    assert (swapped.Count().GetValue(), frame.FilterLuminosity({}).Count().GetValue()) == (3, 0)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{", "JSON"),
        ("[]", "must map runs"),
        ("[[1, 2]]", "must map runs"),
        ('{"A": []}', "not the number of a run"),
        ('{"1": [1, 2]}', "a first and a last"),
        ('{"1": [[2, 1]]}', "a first and a last"),
        ('{"1": [["1", 2.5]]}', "a first and a last"),
    ],
)
def test_a_bad_mask(tmp_path, text, problem):
    (path := tmp_path / "golden.json").write_text(text)
    with raises_error(problem, "golden.json"):
        ROOT.RDataFrame({"run": [1], "luminosityBlock": [1]}).FilterLuminosity(path)


def test_scale_factors_are_those_of_the_bins():
    factors = ROOT.TH2D("sf", "", 3, [0, 20, 50, 100], 10, 0, 1)
    for cell in range(factors.GetNcells()):
        factors.SetBinContent(cell, 1 + cell / 7)
        factors.SetBinError(cell, cell / 100)
    pts, etas = [[-1, 0, 19.9, 20], [], [100, 70, np.nan]], [0.3, 5, -0.1]
    frame = ROOT.RDataFrame({"pt": pts, "eta": etas})
    cells = [factors.FindBin(pt, eta) for row, eta in zip(pts, etas, strict=True) for pt in row]
    raised = frame.DefineLookup("sf", factors, ["pt", "eta"], shift=1, clamp=False)
    assert np.hstack(taken(raised, "sf")).tolist() == [
        factors.GetBinContent(c) + factors.GetBinError(c) for c in cells
    ]
    nearest = [(1, 3), (1, 3), (1, 3), (2, 3), (3, 1), (3, 1), (3, 1)]
    clamped = taken(frame.DefineLookup("sf", factors, ["pt", "eta"]), "sf")
    assert np.hstack(clamped).tolist() == [factors.GetBinContent(*bins) for bins in nearest]
    with raises_error("2 axes"):
        frame.DefineLookup("sf", factors, ["pt"])
    with raises_error("unknown column"):
        frame.DefineLookup("sf", factors, ["pt", "eta) + (1"])


def test_a_lookup_takes_other_libraries_histograms_and_follows_variations():
    factors = hist.Hist.new.Reg(2, 0, 2).Double().fill([0.5, 1.5], weight=[2, 3])
    frame = (
        ROOT.RDataFrame({"x": [0.5]})
        .Vary("x", "RVecD{x + 1}", ["up"])
        .DefineLookup("sf", factors, ["x"])
    )
    assert dict(ROOT.RDF.Experimental.VariationsFor(frame.Sum("sf"))) == {"nominal": 2, "x:up": 3}


def test_random_numbers_depend_on_their_keys_alone(use_threads):
    frame = ROOT.RDataFrame(100_000).Define("u", "skirret::Uniform(7, rdfentry_)")
    use_threads(1)
    uniform = taken(frame, "u")
    use_threads(4)
    np.testing.assert_array_equal(taken(frame.Filter("rdfentry_ % 3 == 1"), "u"), uniform[1::3])

    def mixed(state):
        z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    # Published analyses depend on these very numbers.
    assert mixed(0) == 0xE220A8397B1DCDAF
    assert uniform[5] == ((mixed(mixed(7) ^ 5) >> 12) + 0.5) / 2**52

    normal = np.vstack(taken(frame.Define("g", "skirret::Normal(7, rdfentry_, Range(2))"), "g"))
    assert np.abs(np.histogram(uniform, 10, (0, 1))[0] - 10_000).max() < 400
    np.testing.assert_allclose(
        [normal.mean(), normal.var(), (normal**4).mean() / 3], [0, 1, 1], atol=0.02
    )
    assert np.abs(np.corrcoef([*normal.T, uniform, np.roll(uniform, 1)]) - np.eye(4)).max() < 0.015
    with raises_error("integers"):
        frame.Define("g", "skirret::Normal(u)")


def test_a_mask_as_people_type_it(tmp_path):
    text = '{"_comment": "2018", "1": [["1", 2.0]], " 2 ": [[3, "3"]]}'
    (path := tmp_path / "golden.json").write_text(text, "utf-8-sig")
    frame = ROOT.RDataFrame({"run": [1, 1, 1, 2, 2], "luminosityBlock": [1, 2, 3, 2, 3]})
    assert list(frame.FilterLuminosity(path).Take("rdfentry_").GetValue()) == [0, 1, 4]
    path.write_text(text, "utf-16")
    with raises_error("golden.json", "UTF-8"):
        frame.FilterLuminosity(path)
