"""Counts, sums and cut flows, on our imitation of NanoAOD."""

REDUCTIONS = ["Sum", "Mean", "Min", "Max"]


def _reduce(frame, *columns):
    return {
        f"{action} {column}": getattr(frame, action)(column)
        for column in columns
        for action in REDUCTIONS
    }


def reductions_of_scalars(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    return _reduce(frame, "MET_pt", "genWeight", "event", "HLT_IsoMu24")


def reductions_of_lists(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Filter("MET_pt > 20")
    return _reduce(frame, "Jet_eta", "Muon_charge", "Jet_jetId")


def no_events(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    nothing = frame.Filter("MET_pt < 0", "impossible").Filter("nJet > 0", "unreached")
    return {
        **_reduce(nothing, "MET_pt", "Muon_charge"),
        "count": nothing.Count(),
        "histogram": nothing.Histo1D(("h", "", 4, 0, 1), "MET_pt"),
        "report": frame.Report(),
    }


def only_empty_lists(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Filter("nJet == 0")
    return {
        **_reduce(frame, "Jet_eta"),
        "count": frame.Count(),
        "histogram": frame.Histo1D(("h", "", 4, 0, 1), "Jet_eta"),
    }


def plain_filters(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    expressions = ["HLT_IsoMu24", "!nMuon", "Any(Muon_tightId)", "true", "false"]
    return {expression: frame.Filter(expression).Count() for expression in expressions}


def cut_flow_with_unnamed_filters(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    last = (
        frame.Filter("run < 3")
        .Filter("HLT_IsoMu24", "trigger")
        .Filter("nJet > 1")
        .Define("ht", "Sum(Jet_pt)")
        .Filter("ht > 150", "a name that is wider than its column")
        .Filter("true", "all")
    )
    return {"count": last.Count(), "from the top": frame.Report(), "from the end": last.Report()}


def cut_flow_with_branches(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    trunk = frame.Filter("HLT_IsoMu24", "trigger")
    muons = trunk.Filter("nMuon > 1", "muons")
    jets = trunk.Filter("nJet > 3", "jets")
    # No result depends on this one.
    met = frame.Filter("MET_pt > 50", "met")
    return {
        "count": muons.Count(),
        "every branch": frame.Report(),
        "trunk": trunk.Report(),
        "jets": jets.Report(),
        "met": met.Report(),
    }


def cut_flow_without_cuts(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    return {"count": frame.Filter("nJet > 1").Count(), "report": frame.Report()}


def several_files(ROOT, path):
    files = ROOT.std.vector("string")()
    for _ in range(3):
        files.push_back(path)
    frame = ROOT.ROOT.RDataFrame("Events", files)
    selected = frame.Filter("nJet > 2", "jets")
    return {**_reduce(selected, "MET_pt"), "report": frame.Report()}
