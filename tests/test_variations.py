"""What `Vary` does beyond ROOT's recorded answers in `analyses/variations.py`."""

import numpy as np
import pytest
from skirret import ROOT
from support.checks import raises_error

pytestmark = pytest.mark.usefixtures("_each_mode")

VariationsFor = ROOT.RDF.Experimental.VariationsFor


@pytest.fixture
def shifted(ramp):
    return ramp.Vary("i", "RVecI{i - 10, i + 10}", ["down", "up"])


def test_a_cut_flow_is_varied_in_the_same_pass(shifted):
    selected = shifted.Filter("x >= 0", "all").Filter("i < 100", "low")
    flows, counts = VariationsFor(selected.Report()), VariationsFor(selected.Count())
    assert ROOT.RDF.RunGraphs([flows, counts]) == shifted.GetNRuns() == 1
    assert dict(counts) == {"nominal": 100, "i:down": 110, "i:up": 90}
    assert [(cut.GetPass(), cut.GetAll()) for cut in flows["i:up"]] == [(400, 400), (90, 400)]
    with raises_error('"i:sideways"', "i:down"):
        counts["i:sideways"]


def test_branches_may_use_one_name_for_different_variations(ramp):
    sums = [VariationsFor(ramp.Vary("i", f"RVecI{{{k}}}", 1, "v").Sum("i")) for k in (1, 2)]
    assert [each["v:0"] for each in sums] == [400, 800]


def test_a_variation_passes_through_redefine_alias_and_another_vary(shifted):
    frame = shifted.Alias("j", "i").Redefine("i", "2 * i").Vary("j", "RVecI{0}", ["zero"], "other")
    assert dict(VariationsFor(frame.Max("j"))) == {
        "nominal": 798,
        "i:down": 778,
        "i:up": 818,
        "other:zero": 0,
    }


def test_varied_histograms_share_their_automatic_axis(shifted):
    varied = VariationsFor(shifted.Histo1D("i"))
    assert varied["i:up"].axes == varied["nominal"].axes
    assert [each.Integral() for each in varied.values()] == [400] * 3


@pytest.mark.parametrize("threads", [1, 3])
def test_many_histograms_are_filled_as_each_would_be_alone(use_threads, threads):
    use_threads(threads)
    values = np.random.default_rng(0).random(70_000)
    frame = ROOT.RDataFrame({"x": values}).Vary("x", "x * Linspace(0.5, 2., 4)", 4, "scale")
    booked = [VariationsFor(frame.Histo1D(("h", "", 2**16, 0, 2), "x")) for _ in range(2)]
    for key, factor in zip(booked[1], [1, 0.5, 1, 1.5, 2], strict=True):
        np.testing.assert_array_equal(
            booked[1][key].values(), np.histogram(values * factor, 2**16, (0, 2))[0]
        )


def test_a_wrong_number_of_values_is_an_error_only_for_varied_results(ramp):
    for expression in ("RVecI{1, 2, 3}", "RVecI(i < 7 ? 2 : 1)"):
        frame = ramp.Vary("i", expression, 2)
        assert frame.Max("i").GetValue() == 399
        with raises_error("one value for each variation", expression):
            VariationsFor(frame.Max("i"))["i:0"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("x", "RVecD{1, 2}", 2), "must be RVec<float>"),
        (("x", "x", 1), "must be RVec<float>"),
        (("y", "RVecF{1}", 1), 'unknown column "y"'),
        (("x", "RVecF{1, 2}", ["a", "a"]), "twice"),
        (("x", "RVecF{}", 0), "not 0"),
        ((["x"], "RVec<RVecF>{{1}}", 1), "needs a name"),
    ],
)
def test_mistakes(shifted, arguments, problem):
    with raises_error(problem):
        shifted.Redefine("x", "float(x)").Vary(*arguments)


def test_histograms_that_share_a_column_or_an_axis_keep_their_own_bins():
    x = np.random.default_rng(0).uniform(-1, 11, 20_000).astype("float32")
    frame = ROOT.RDF.FromNumpy({"x": x, "y": x[::-1].copy()}).Define("w", "0.5")
    frame = frame.Vary("w", "ROOT::RVecD{1., 2.}", 2, "scale")
    axes = [np.linspace(0, 8, 5), np.linspace(0, 10, 5), np.array([0.0, 1, 2, 3, 10])]
    booked = [
        (edges, ROOT.RDF.Experimental.VariationsFor(frame.Histo1D(("", "", 4, edges), name, "w")))
        for name in "xyx"
        for edges in axes
    ]
    for edges, varied in booked:
        for key, weight in {"nominal": 0.5, "scale:0": 1, "scale:1": 2}.items():
            counts = np.histogram(x, edges)[0]
            assert varied[key].values().tolist() == (weight * counts).tolist()
            assert varied[key].variances().tolist() == (weight**2 * counts).tolist()


@pytest.mark.parametrize("columns", [["a"], ["list"], ["a", "b"]])
@pytest.mark.parametrize("bins", [3, 2000])
def test_each_variation_of_a_weight_has_the_bits_of_a_histogram_by_itself(columns, bins):
    frame = (
        ROOT.RDataFrame(3000)
        .Define("a", "float(sin(1. * rdfentry_))")
        .Define("b", "int(rdfentry_ % 5) - 2")
        .Define("list", "Take(RVecF{a, 2 * a, a * a}, int(rdfentry_ % 4))")
        .Define("w", "1 + 0.3 * cos(2. * rdfentry_)")
    )
    weights = [f"w * {1 + idx / 7} - a" for idx in range(9)]

    def booked(node):
        book = node.Histo1D if len(columns) == 1 else node.Histo2D
        return book(("", "", bins, -0.9, 0.9, *(4, -1, 3)[: 3 * len(columns[1:])]), *columns, "w")

    def bits(histogram):
        axes = range(1, len(columns) + 1)
        moments = [(histogram.GetMean(axis), histogram.GetStdDev(axis)) for axis in axes]
        contents = histogram.values(flow=True).tolist(), histogram.variances(flow=True).tolist()
        return histogram.GetEntries(), moments, contents

    varied = VariationsFor(booked(frame.Vary("w", f"RVecD{{{', '.join(weights)}}}", 9, "v")))
    alone = {f"v:{idx}": frame.Redefine("w", weight) for idx, weight in enumerate(weights)}
    for key, node in ({"nominal": frame} | alone).items():
        assert bits(varied[key]) == bits(booked(node).GetValue()), key
