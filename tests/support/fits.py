"""Seeded fits and a file of functions. The same code runs on either engine."""

import ctypes
import importlib
import warnings
from array import array

import numpy as np

# Each is a kind of data, a formula, an option, and any starting values.
CASES = [
    *(
        ("peak", "gaus", option, ())
        for option in ("", "L", "I", "W", "WW", "P", "WIDTH", "LE", "E")
    ),
    *(("weighted peak", "gaus", option, ()) for option in ("", "WL", "PW")),
    *(("tail", "landau", option, ()) for option in ("", "L")),
    *(("decay", "expo", option, ()) for option in ("", "L", "LI", "R")),
    *(("decay", formula, "", ()) for formula in ("pol4", "cheb2", "1++x++exp(-x/3)")),
    ("peak", "breitwigner", "L", (300, 5, 2)),
    ("skewed peak", "crystalball", "L", (150, 6, 0.7, 1, 5)),
    *(("bump", "gaus(0)+pol1(3)", option, (100, 5, 1, 50, 0)) for option in ("", "L", "E")),
    ("bump", "[n]*TMath::Gaus(x,[m],[s],true)+[b]", "LR", (50, 5, 200, 1)),
    *(("blob", formula, "", ()) for formula in ("xygaus", "bigaus")),
    ("blob", "bigaus", "LB", (2000, 5, 1, 5, 1, 0)),
    ("blob", "pol1", "", ()),
    ("profile", "pol1", "", ()),
    *(
        (kind, formula, "", ())
        for kind in ("TGraph", "TGraphErrors", "TGraphAsymmErrors")
        for formula in ("expo", "pol2")
    ),
    ("TGraphErrors", "expo", "EX0", ()),
    ("efficiency", "[0]/(1+exp(([1]-x)/[2]))", "", (0.8, 3, 1.5)),
]


def fit_all(engine, seeds):
    """What each case gives for each seed."""
    root = importlib.import_module(engine)
    root.TH1.AddDirectory(False)
    if engine == "ROOT":
        # A warning from a fit that has let go of the GIL would crash PyROOT.
        root.TH1.Fit.__release_gil__ = root.TGraph.Fit.__release_gil__ = False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return [_fit(root, seed, *case) for case in CASES for seed in seeds]
    finally:
        root.TH1.AddDirectory(True)


def _fit(root, seed, kind, formula, option, start):
    data = _data(root, kind, np.random.default_rng(seed))
    is_plane = formula in ("xygaus", "bigaus")
    function = root.TF2("f", formula, 0, 10, 0, 10) if is_plane else root.TF1("f", formula, 1, 9)
    for idx, value in enumerate(start):
        function.SetParameter(idx, value)
    result = data.Fit(function, f"{option}QNS")
    idxs = range(function.GetNpar())
    errors = [function.GetParError(idx) for idx in idxs]
    if "E" in option.replace("EX0", ""):
        errors += [get(idx) for get in (result.LowerError, result.UpperError) for idx in idxs]
    return {
        "case": f"{formula} to {kind}, option {option!r}, seed {seed}",
        "values": [function.GetParameter(idx) for idx in idxs],
        "errors": errors,
        "chi2": function.GetChisquare(),
        "ndf": function.GetNDF(),
        "status": int(result),
    }


def _data(root, kind, dice):
    if kind.startswith("TGraph"):
        xs = np.linspace(1, 9, 15)
        ys = np.exp(1 + 0.2 * xs) + dice.normal(0, 0.5, 15)
        sizes = {"TGraph": [], "TGraphErrors": [0.1, 0.5]}.get(kind, [0.1, 0.2, 0.4, 0.6])
        return getattr(root, kind)(15, xs, ys, *(size * dice.uniform(1, 2, 15) for size in sizes))
    if kind == "efficiency":
        xs = dice.uniform(0, 10, 2000)
        has_passed = dice.uniform(0, 1, 2000) < 0.9 / (1 + np.exp(4 - xs))
        return root.TEfficiency(_filled(root, xs[has_passed]), _filled(root, xs))
    if kind in ("blob", "profile"):
        xs, ys = dice.multivariate_normal([5, 5], [[2, 0.6], [0.6, 1.5]], 3000).T.copy()
        histogram = root.TH2D("h", "", 12, 0, 10, 12, 0, 10)
        histogram.FillN(len(xs), xs, ys, np.ones(len(xs)))
        return histogram.ProfileX() if kind == "profile" else histogram
    peak = dice.normal(5, 1, 1000)
    xs = {
        "tail": 3 + 0.5 * dice.gumbel(0, 1, 1000) + 0.1 * dice.pareto(1, 1000),
        "decay": dice.exponential(3, 2000),
        "skewed peak": np.concatenate([dice.normal(6, 0.7, 1500), 6 - dice.lognormal(0, 1, 1000)]),
        "bump": np.concatenate([peak, dice.uniform(0, 10, 2000)]),
    }.get(kind, peak)
    return _filled(root, xs, dice.uniform(0.5, 2, len(xs)) if kind == "weighted peak" else None)


def _filled(root, xs, weights=None):
    histogram = root.TH1D("h", "", 40, 0, 10)
    histogram.FillN(len(xs), xs, np.ones(len(xs)) if weights is None else weights)
    return histogram


def _product(x, p):
    return p[0] * x[0] * x[0]


def _sheet(x, p):
    return p[0] * x[0] + x[1] * x[1]


def write(engine, path):
    """A function of each kind, alone and in the lists of a histogram and of a graph."""
    root = importlib.import_module(engine)
    formulas = {"shape": "gausn", "sum": "landau(0)+cheb2(3)", "terms": "x++sin(x)", "line": "pol1"}
    functions = [root.TF1(name, formula, -1, 4) for name, formula in formulas.items()]
    functions += [root.TF1("named", "[b]*x^2+[a]", 0, 2), root.TF1("code", _product, 0, 3, 1)]
    functions += [root.TF2("plane", "xygaus", 0, 2, 1, 3), root.TF2("sheet", _sheet, 0, 2, 1, 3, 1)]
    for function in functions:
        for idx in range(function.GetNpar()):
            function.SetParameter(idx, idx + 1.5)
            function.SetParError(idx, 0.1 * idx)
        function.SetParLimits(0, -5, 5)
        function.SetLineStyle(3)
    functions[0].SetParName(1, "the mean")
    histogram = _data(root, "peak", np.random.default_rng(0))
    histogram.Fit("gaus", "Q0", "", 3, 7)
    histogram.Fit(root.TF1("parabola", _product, 0, 10, 1), "Q0+")
    graph = _data(root, "TGraphErrors", np.random.default_rng(0))
    graph.Fit("pol2", "Q EX0")
    with root.TFile(path, "RECREATE") as file:
        for item in [*functions, root.TFormula("formula", "x*y+[0]"), histogram, graph]:
            file.WriteTObject(item, item.GetName())


def write_rare(path):
    """What only ROOT can make: a convolution, and values that are saved at a histogram's bins."""
    root = importlib.import_module("ROOT")
    convolution = root.TF1("convolution", "CONV(gaus, expo)", 0, 5)
    convolution.SetParameters(1, 2, 0.5, 0, -1)
    histogram = root.TH1D("wide", "", 4, array("d", [0.01, 0.1, 1, 10, 100]))
    for bin in range(1, 5):
        histogram.SetBinContent(bin, bin**3)
    histogram.Fit(root.TF1("parabola", _product, 0, 10, 1), "Q0")
    with root.TFile(path, "RECREATE"):
        convolution.Write()
        histogram.Write()


def describe(engine, path, names=None):
    """All that the functions of a file hold, and what they give."""
    root = importlib.import_module(engine)
    with root.TFile(path) as file:
        items = [
            file.Get(name) for name in names or [key.GetName() for key in file.GetListOfKeys()]
        ]
        return {
            f"{item.GetName()}/{function.GetName()}": _description(function)
            for item in items
            for function in (
                [item] if item.ClassName().startswith("TF") else item.GetListOfFunctions()
            )
        }


def _description(function):
    idxs = range(function.GetNpar())
    fields = [function.ClassName(), function.GetTitle(), function.GetNdim(), function.GetNumber()]
    fields += [bool(function.IsLinear()), [function.Eval(x, 1.7) for x in (0.25, 1.3, 2, 6.5)]]
    fields += [[str(function.GetParName(idx)), function.GetParameter(idx)] for idx in idxs]
    if function.ClassName() != "TFormula":
        low, high = ctypes.c_double(), ctypes.c_double()
        function.GetParLimits(0, low, high)
        fields += [low.value, high.value, [function.GetParError(idx) for idx in idxs]]
        fields += [function.GetXmin(), function.GetXmax(), function.GetNpx(), function.GetNDF()]
        fields += [function.GetChisquare(), function.GetLineStyle(), function.TestBit(1 << 9)]
    return fields


def refit(engine, path):
    """Fits with stored functions, for which ROOT needs their terms and numbers."""
    root = importlib.import_module(engine)
    histogram = _data(root, "peak", np.random.default_rng(1))
    with root.TFile(path) as file:
        functions = [file.Get(name) for name in ("terms", "line")]
        for function in functions:
            function.ReleaseParameter(0)
        results = [histogram.Fit(function, "QNS") for function in functions]
        return [
            [str(each.MinimizerType()), each.Parameter(1), each.ParError(1)] for each in results
        ]
