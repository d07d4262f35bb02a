"""Fits beside ROOT's, functions in files, and what the snippets of `functions.txt` cannot show."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
import skirret
from skirret import ROOT
from snippets.cases import agree
from support import fits
from support.checks import raises_error

OURS = "skirret.ROOT"

pytestmark = pytest.mark.filterwarnings("ignore:Replacing existing")


@pytest.fixture
def peak():
    histogram = ROOT.TH1D("peak", "", 20, -4, 4)
    histogram.Fill(np.random.default_rng(0).normal(0, 1, 500))
    return histogram


@pytest.fixture(scope="module")
def roots_file(tmp_path_factory, call_in_root):
    path = str(tmp_path_factory.mktemp("functions") / "functions.root")
    call_in_root("support.fits", "write", "ROOT", path)
    return path


@pytest.fixture(scope="module")
def seen_by_root(call_in_root):
    return lambda path, *names: call_in_root("support.fits", "describe", "ROOT", str(path), names)


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        assert agree(found[name], expected[name]), (name, found[name], expected[name])


def copy_objects(source, target):
    with ROOT.TFile(str(source)) as old, ROOT.TFile(str(target), "RECREATE") as new:
        for key in old.GetListOfKeys():
            item = key.ReadObj()
            if isinstance(item, ROOT.TH1 | ROOT.TGraph):
                # Until the list is asked for, its functions stay as the core has read them.
                item.GetListOfFunctions()
            new.WriteTObject(item, key.GetName())


@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 50), marks=pytest.mark.exhaustive)], ids=str
)
def test_fits_agree_with_roots(call_in_root, seeds):
    expected = call_in_root("support.fits", "fit_all", "ROOT", [*seeds])
    for ours, roots in zip(fits.fit_all(OURS, seeds), expected, strict=True):
        case = roots["case"]
        assert (ours["status"], ours["ndf"]) == (roots["status"], roots["ndf"]), case
        # Where a parameter has run off along a flat valley, its end is a matter of rounding.
        if roots["status"] == 0 and max(map(abs, roots["values"])) < 1e6:
            shifts = np.subtract(ours["values"], roots["values"])
            assert (abs(shifts) <= 0.01 * np.array(roots["errors"][: len(shifts)])).all(), case
            assert ours["errors"] == pytest.approx(roots["errors"], rel=0.02), case
            assert ours["chi2"] == pytest.approx(roots["chi2"], rel=1e-5), case


def test_we_read_roots_functions_and_lose_nothing_of_them(path, roots_file, seen_by_root):
    expected = seen_by_root(roots_file)
    assert len(expected) == 12
    assert_same(fits.describe(OURS, roots_file), expected)
    copy_objects(roots_file, path)
    assert seen_by_root(path) == expected


def test_root_reads_our_functions_and_fits_with_them(path, roots_file, seen_by_root, call_in_root):
    fits.write(OURS, str(path))
    assert_same(seen_by_root(path), seen_by_root(roots_file))
    refitted = call_in_root("support.fits", "refit", "ROOT", str(path))
    assert agree(refitted, fits.refit(OURS, roots_file))


def test_rare_functions_are_copied_whole(path, tmp_path, seen_by_root, call_in_root):
    rare = str(tmp_path / "rare.root")
    call_in_root("support.fits", "write_rare", rare)
    copy_objects(rare, path)
    expected = seen_by_root(rare)
    assert seen_by_root(path) == expected
    del expected["convolution/convolution"]
    assert_same(fits.describe(OURS, rare, ["wide"]), expected)
    with raises_error("convolution", "Eval"):
        ROOT.TFile(rare).Get("convolution").Eval(1)


def test_names_that_root_cannot_store_are_made_storable(path, seen_by_root):
    function = ROOT.TF1("f", "pol2")
    function.SetParNames("mass [GeV]", "a", "a")
    function.SetParameters(1, 2, 3)
    function.SaveAs(str(path))
    assert seen_by_root(path)["f/f"][6:9] == [["mass (GeV)", 1], ["a", 2], ["a_2", 3]]
    assert seen_by_root(path)["f/f"][5][2] == function.Eval(2) == 17


def test_the_usual_shapes_need_no_compiler_and_load_libraries_late():
    script = """if True:
        import sys
        from skirret import ROOT
        ROOT.TF1("f", "gaus+landau(3)+crystalball(6)+breitwigner(11)+cheb3(14)+expo(18)")
        assert ROOT.TMath.Prob(0, 1) == 1 and not {"numpy", "iminuit"} & {*sys.modules}
        ROOT.Math.MinimizerOptions.SetDefaultStrategy(2)
        ROOT.gROOT.GetFunction("f").Integral(0, 1), ROOT.TF2("g", "bigaus").Eval(0, 0)
        graph = ROOT.TGraph([1, 2, 3, 4], [1, 3, 4, 2])
        assert graph.Fit("gaus", "QS").GetCovarianceMatrix()(0, 0) > 0
    """
    environment = {"PYTHONPATH": ":".join(sys.path), "CXX": "no-such-compiler"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_a_fit_names_the_package_that_it_lacks(peak, monkeypatch):
    monkeypatch.setitem(sys.modules, "iminuit", None)
    with pytest.raises(ImportError, match="pip install iminuit") as caught:
        peak.Fit("gaus", "Q0")
    assert isinstance(caught.value, skirret.Error)


@pytest.mark.parametrize("formula", ["[0]*sqrt(-1-x*x)+[1]", "x++2*x"])
def test_a_fit_that_fails_says_so_even_when_quiet(peak, formula):
    with pytest.warns(RuntimeWarning, match="Abnormal termination"):
        result = peak.Fit(ROOT.TF1("f", formula), "Q0S")
    assert int(result) > 0
    assert not result.IsValid()


def test_only_a_fit_without_n_or_0_shows_itself(peak, monkeypatch):
    shown = []
    monkeypatch.setattr(ROOT.TH1, "_show_fit", lambda self, goption: shown.append(goption))
    for option in ("Q", "QN", "Q0"):
        peak.Fit("gaus", option, option.lower())
    assert shown == ["q"]


def test_an_exception_in_a_function_comes_out_as_it_is(peak):
    with pytest.raises(ZeroDivisionError):
        peak.Fit(ROOT.TF1("f", lambda x, p: x[0] / p[0], 0, 1, 1), "Q0")


def test_a_fitted_histogram_can_be_pickled_whatever_its_function(peak):
    peak.Fit(ROOT.TF1("f", lambda x, p: p[0] * math.exp(-(x[0] ** 2) / 2), 0, 1, 1), "Q0")
    own, twin = (each.GetFunction("f") for each in (peak, pickle.loads(pickle.dumps(peak))))
    assert twin.Eval(0.3) == pytest.approx(own.Eval(0.3), rel=1e-3)
    with raises_error("saved"):
        peak.Fit(twin)


def test_the_text_of_a_lambda_is_compiled():
    function = ROOT.TF1("f", "[&](double *x, double *p) { return p[0] * x[0] * x[0]; }", 0, 2, 1)
    function.SetParameter(0, 3)
    assert (function.Eval(2), function.Integral(0, 1)) == pytest.approx((12, 1))


def test_a_frame_takes_eval_as_a_function_of_python():
    function = ROOT.TF1("squared", "[0]*x*x")
    function.SetParameter(0, 2)
    frame = ROOT.RDataFrame(4).Define("x", "1. * rdfentry_")
    assert frame.Define("y", function.Eval, ["x"]).Sum("y").GetValue() == 28


def test_arrays_of_any_shape_and_length_are_evaluated():
    xs, ys = np.linspace(0, 1, 5000)[:, None], np.arange(3)
    assert ROOT.TF2("f", "x+2*y")._values(xs, ys) == pytest.approx(xs + 2 * ys)
    assert ROOT.TF1("f", "7")._values(xs).shape == xs.shape
    assert ROOT.TF1("f", "x")._values([]).shape == (0,)


@pytest.mark.parametrize(
    "formula",
    [
        *("", "x+", "(x", "x)", "gaus(", "gaus()", "gaus(1,2)", "^", "x^", "[]", "[0", "x;x", "é"),
        *('"text"', "x%2", "x*y", "[99999]", "[0]++x", "pol1(99999999999)", "sin()", "x[7]"),
        "ROOT::Math::Chebyshev2(x)",
        "gaus(" * 40 + "x" + ")" * 40,
        "expo(" * 2000 + "x" + ")" * 2000,
    ],
    ids=lambda formula: formula[:20],
)
def test_a_wrong_formula_is_an_error(formula):
    with pytest.raises(skirret.Error, match=r"formula|variables"):
        ROOT.TF1("f", formula)


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (lambda h: h.Fit("gaus+pol1(3)"), "make a TF1"),
        (lambda h: h.Fit(ROOT.TF1("f", "x")), "no parameters"),
        (lambda h: h.Fit("xygaus"), "2 variables"),
        (lambda h: h.Fit("gaus", "LP"), "either L"),
        (lambda h: h.Fit("gaus", "Q0").Chi2(), '"S"'),
        (lambda h: ROOT.TGraph(h).Fit("gaus", "L"), "no option"),
        (lambda _: ROOT.TF1("f", "gaus").IntegralError(0, 1), "covariance"),
        (lambda _: ROOT.TF1("f", "0*x").Mean(0, 1), "no moments"),
        (lambda _: ROOT.TF2("f", "x*y").Derivative(0), "one variable"),
        (lambda _: ROOT.Math.MinimizerOptions.SetDefaultMinimizer("Fumili"), "Minuit2"),
    ],
)
def test_what_cannot_be_done_says_why(peak, use, advice):
    with raises_error(advice):
        use(peak)
