"""The steps beside Define and Filter, and what a frame says of itself."""

import tempfile
from pathlib import Path


def redefinitions(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Define("before", "MET_pt * 2").Alias("met", "MET_pt")
    changed = frame.Redefine("MET_pt", "int(MET_pt) / 10").Redefine("Jet_pt", "Jet_pt[Jet_pt > 40]")
    sums = {name: changed.Sum(name) for name in ("before", "MET_pt", "met", "Jet_pt", "nJet")}
    return sums | {
        "unchanged": frame.Sum("met"),
        "of an alias": frame.Alias("again", "met").Max("again"),
    }


def ranges(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    jets = frame.Filter("nJet > 3")
    selections = {
        "first": frame.Range(5),
        "stride": frame.Range(3, 30, 7),
        "to the end": frame.Range(990, 0),
        "beyond": frame.Range(995, 2000),
        "none": frame.Range(7, 7),
        "after a filter": jets.Range(2, 12, 3),
        "before a filter": frame.Range(40).Filter("nJet > 3"),
        "of a range": jets.Range(0, 0, 50).Range(1, 4),
    }
    return {name: each.Take["ULong64_t"]("rdfentry_") for name, each in selections.items()}


def more_actions(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Define("far", "1e9 + MET_pt").Define("w", "nJet + 0.5")
    one, none = frame.Filter("rdfentry_ == 3"), frame.Filter("false")
    return {
        **{f"StdDev {name}": frame.StdDev(name) for name in ("MET_pt", "nJet", "Jet_eta")},
        "StdDev of one": one.StdDev("MET_pt"),
        "StdDev of none": none.StdDev("MET_pt"),
        "Stats": frame.Stats("MET_pt"),
        "Stats of lists": frame.Stats("Jet_pt"),
        "weighted Stats": frame.Stats("MET_pt", "w"),
        "exact Sum": frame.Define("big", "(1l << 53) + nJet").Sum["long"]("big"),
        "Take": frame.Filter("nJet > 6").Take["float"]("MET_pt"),
        "Cache": frame.Filter("nJet > 2")
        .Cache(["Jet_pt", "w"])
        .Histo1D(("h", "", 3, 20, 80), "Jet_pt", "w"),
    }


def queries(ROOT, path):
    source = ROOT.RDataFrame("Events", path)
    defined = (
        source.Define("z", "Jet_pt * 2.")
        .Alias("met", "MET_pt")
        .Define("a", "nJet > 1")
        .Redefine("run", "0.5f")
    )
    filtered = defined.Filter("a", "jets").Filter("met > 3").Define("p", "ROOT::Math::XYZTVector()")
    varied = filtered.Vary("run", "ROOT::RVecF{1, 2}", ["down", "up"])
    return {
        "columns": [*map(str, filtered.GetColumnNames())],
        "defined": [*map(str, filtered.GetDefinedColumnNames())],
        "types": [
            str(filtered.GetColumnType(name)) for name in ("z", "a", "run", "p", "met", "Muon_pt")
        ],
        "has": [bool(defined.HasColumn(name)) for name in ("z", "met", "p", "nJet", "rdfentry_")],
        "filters": [[*map(str, each.GetFilterNames())] for each in (filtered, source)],
        "variations": str(varied.GetVariations().AsString()),
        "files": source.GetNFiles(),
        "display": source.Filter("nMuon > 1").Display(["nMuon", "Muon_pt", "HLT_IsoMu24"], 3),
    }


def _parts(ROOT, path, folder):
    """Files of 30 and of 20 events, of which only the second has `extra`."""
    paths = [str(Path(folder) / name) for name in ("signal.root", "data.root")]
    ROOT.RDataFrame("Events", path).Range(30).Snapshot("t", paths[0], ["MET_pt"])
    ROOT.RDataFrame("Events", path).Range(30, 50).Define("extra", "MET_phi").Snapshot(
        "t", paths[1], ["MET_pt", "extra"]
    )
    return paths


def data_sets(ROOT, path):
    with tempfile.TemporaryDirectory() as folder:
        paths, experimental = _parts(ROOT, path, folder), ROOT.RDF.Experimental
        lacking_first, lacking_last = (ROOT.RDataFrame("t", each) for each in (paths, paths[::-1]))
        results = {
            "default, first": lacking_first.DefaultValueFor["float"]("extra", -1.0).Sum("extra"),
            "default, last": lacking_last.DefaultValueFor["float"]("extra", -1.0).Sum("extra"),
            "available": lacking_last.FilterAvailable("extra").Sum("extra"),
            "missing": lacking_first.FilterMissing("extra").Count(),
            "not needed": lacking_last.Filter("rdfentry_ < 20").Sum("extra"),
            "per sample": lacking_first.DefinePerSample(
                "w", 'rdfsampleinfo_.Contains("signal") ? 0.5 : 100.'
            ).Sum("w"),
        }

        spec = experimental.RDatasetSpec()
        for idx, name in enumerate(["signal", "data"]):
            metadata = experimental.RMetaData()
            metadata.Add("xs", 0.25 + idx)
            metadata.Add("year", 2016 + idx)
            metadata.Add("kind", name.upper())
            spec.AddSample(experimental.RSample(name, "t", paths[idx], metadata))
        spec.WithGlobalRange((25, 40))
        facts = [
            'rdfsampleinfo_.GetD("xs") * rdfsampleinfo_.GetI("year")',
            'rdfsampleinfo_.GetS("kind") == "DATA"',
            'rdfsampleinfo_.GetSampleName() == "signal"',
            "rdfsampleinfo_.GetSampleId()",
        ]
        samples = ROOT.RDataFrame(spec)
        results |= {each: samples.DefinePerSample("x", each).Sum("x") for each in facts}

        whole = str(Path(folder) / "whole.root")
        ROOT.RDataFrame(50).Define("MET_pt", "-1.f").Define("n", "int(rdfentry_)").Snapshot(
            "f", whole
        )
        chain, friend = ROOT.TChain("t"), ROOT.TChain("f")
        for each in paths:
            chain.Add(each)
        friend.Add(whole)
        chain.AddFriend(friend, "pal")
        joined = ROOT.RDataFrame(chain).Define("x", "MET_pt * n + pal.MET_pt")
        results |= {name: joined.Sum(name) for name in ("MET_pt", "pal.MET_pt", "pal.n", "x")}
        return {name: result.GetValue() for name, result in results.items()}
