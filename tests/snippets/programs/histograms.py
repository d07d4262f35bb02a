"""A few histograms with the same bins, and methods that change them, with their options."""

SETUP = """
import copy
from array import array
import numpy as np
def filled(h, seed, count, is_weighted):
    rng = np.random.default_rng(seed)
    for row in rng.normal(5, 3, (count, 4)): h.Fill(*row[:h.GetDimension()], *[abs(row[3]) / 4] * is_weighted)
    return h
def profile(name, seed, axes, columns):
    x, y, z, w = np.random.default_rng(seed).normal(5, 3, (4, 60))
    frame = ROOT.RDF.FromNumpy(dict(x=x, y=y, z=z, w=abs(w) / 4))
    return (frame.Profile1D if len(axes) == 3 else frame.Profile2D)((name, "", *axes), *columns).GetValue().Clone(name)
def stored(name):
    file = ROOT.TFile("objects.root"); h = file.Get(name); h.SetDirectory(0); file.Close(); return h
def rewritten(h):
    with ROOT.TFile("again.root", "RECREATE") as file: h.Write("h")
    with ROOT.TFile("again.root") as file: h = file.Get("h"); h.SetDirectory(0)
    return h
def listed(h):
    others = ROOT.TList(); others.Add(h); return others
def state(h):
    cells = np.array([(h.GetBinContent(i), h.GetBinError(i)) for i in range(h.GetNcells())])
    places = 1 + np.arange(len(cells))
    axes = range(1, 1 + h.GetDimension())
    return dict(
        bins=[len(cells), *places @ abs(cells), *(cells < 0).sum(axis=0)], n=h.GetEntries(), eff=h.GetEffectiveEntries(),
        mean=[h.GetMean(i) for i in axes], std=[round(h.GetStdDev(i), 5) for i in axes],
        sum=h.Integral(), ends=[h.GetMinimum(), h.GetMaximum()],
    )
"""  # noqa: E501
REFUSALS = ("their bins differ", "not supported for a profile")

_AXES = {
    "TH1D": ["10, 0, 10", '6, array("d", [0, 1, 2, 4, 5, 8, 10])'],
    # Nothing falls below both axes, where ROOT's Rebin2D would lose its error.
    "TH2D": ["4, 0, 8, 6, -9, 9"],
    "TH3D": ["2, 0, 8, 3, 0, 9, 2, 2, 6"],
}
_STORED = ["maxed", "zoom", "avg", "notw", "normed", "ext", "statover", "pois", "cyc"]
_DERIVED = {
    1: ["GetCumulative()", "GetCumulative(False)"],
    2: ["ProjectionX()", 'ProjectionY("p", 1, 4)', 'ProjectionX("p", 2, 3, "e")'],
    3: ["ProjectionZ()", 'Project3D("yx")', 'Project3D("xze")', 'Project3D("y")'],
}
_NAMES = ["a", "b", "c"]


def _starts(rng):
    """Gives the number of axes, whether they are profiles, and an expression for each histogram."""
    kind = rng.choice(["TH1D", "TH1D", "TH2D", "TH3D", "stored", "stored", "profile"])
    seeds = [rng.randrange(1000) for _ in _NAMES]
    if kind == "stored":
        return 1, False, [f'stored("{rng.choice(_STORED)}")' for _ in _NAMES]
    if kind == "profile":
        axes, columns = rng.choice([((6, 0, 9), "xy"), ((4, 0, 8, 2, 2, 8), "xyz")])
        calls = [
            f'profile("p{seed}", {seed}, {axes}, "{columns}{rng.choice(["", "w"])}")'
            for seed in seeds
        ]
        return len(axes) // 3, True, calls
    axes, ns = rng.choice(_AXES[kind]), [0, 20, 60, 60]
    kind = kind[:3] + rng.choice("DDF")
    calls = [
        f'filled(ROOT.{kind}("{name}", "", {axes}), {seed}, {rng.choice(ns)}, {rng.randrange(2)})'
        for name, seed in zip(_NAMES, seeds, strict=True)
    ]
    return int(kind[2]), False, calls


def _steps(rng, own, dimensions, is_profile):
    one, other = rng.sample([name for name in _NAMES if name != own], 2)
    factor, second = (rng.choice([1, 1, 2, 0.25, -1.5]) for _ in range(2))
    # ROOT's projections lose the flows that are in a range.
    first, last = ((0, 2), (0, 4)) if dimensions == 1 else ((1, 2), (1, 2))
    steps = [
        f"{own}.Scale({factor})",
        f"{own}.Add({one})",
        f"{own}.Add({one}, {factor})",
        f'{own}.Reset("{rng.choice(["", "ICE", "ICES", "ICESM", "M"])}")',
        f"{own}.SetEntries(7)",
        f'{own} = {one}.Clone("{own}")',
        f"{own} = copy.copy({one})",
        f"{own} = rewritten({own})",
        f"{own}.GetXaxis().SetRange({rng.randint(*first)}, {rng.randint(*last)})",
    ]
    if is_profile:
        return [
            *steps,
            f'{own}.SetErrorOption("{rng.choice(["", "s", "i", "g"])}")',
            f"{own}.Add({one}, {other}, 2, 0.5)",
        ]
    point = ", ".join(f"{rng.uniform(-1, 11):.2f}" for _ in range(dimensions))
    bins = ", ".join(str(rng.randint(min(axis, 1), 3)) for axis in range(dimensions))
    return [
        *steps,
        f'{own}.Scale({factor}, "{rng.choice(["width", "nosw2", "WIDTH nosw2"])}")',
        f"{own}.Add({one}, {other}, {factor}, {second})",
        f"{own}.Merge(listed({one}))",
        f"{own}.Multiply({one})",
        f"{own}.Multiply({one}, {other}, {factor}, {second})",
        f"{own}.Divide({one})",
        f'{own}.Divide({one}, {other}, {factor}, {second}, "{rng.choice(["", "B"])}")',
        f"{own}.Fill({point})",
        f"{own}.Fill({point}, {factor})",
        f"{own}.SetBinContent({bins}, {abs(factor) * 3})",
        f"{own}.SetBinError({bins}, 0.5)",
        f"{own}.Sumw2({rng.choice([True, False])})",
        f"{own}.ResetStats()",
    ]


def _rebinnings(rng, dimensions):
    count = rng.choice([1, 2, 3])
    if dimensions == 1:
        return [f"Rebin({count})", f'RebinX({count}, "r")']
    if dimensions == 2:
        return [f"Rebin({count})", f"RebinX({count})", 'RebinY(2, "r")', f"Rebin2D({count}, 2)"]
    # With three axes, ROOT loses some of the flows.
    return ['Clone("r")']


def generate(rng):
    dimensions, is_profile, starts = _starts(rng)
    yield from (f"{name} = {start}" for name, start in zip(_NAMES, starts, strict=True))
    for _ in range(8):
        own = rng.choice(_NAMES)
        yield f"{rng.choice(_steps(rng, own, dimensions, is_profile))}; see(state({own}))"
    limits = ", ".join(f"{rng.randint(-1, 2)}, {rng.randint(-1, 5)}" for _ in range(dimensions))
    yield f'see(b.Integral({limits}, "{rng.choice(["", "width"])}"))'
    if not is_profile:
        yield f"see(state(c.{rng.choice(_DERIVED[dimensions])}))"
    # After a `Rebin` that loses bins, ROOT has no statistics unless the entries are positive.
    yield "a.SetEntries(max(a.GetEntries(), 1))"
    yield f"see(state(a.{rng.choice(_rebinnings(rng, dimensions))}))"
    yield "state(a)"
