"""An analysis that a seeded physicist keeps editing, and the files that it reads."""

import json
import uuid
from dataclasses import dataclass, replace

import awkward as ak
import numpy as np
import skirret
from skirret import ROOT

ENTRIES = 9000
FORMS = ("ttree", "rntuple")


def events(seed, entries=ENTRIES):
    """Sums of these round differently in almost any other order."""
    random = np.random.default_rng(seed)
    lengths = random.poisson(2, entries)

    def jets(values):
        return ak.unflatten(values.astype(np.float32), lengths)

    return {
        "run": random.integers(1, 4, entries).astype(np.uint32),
        "luminosityBlock": random.integers(1, 50, entries).astype(np.uint32),
        "event": np.arange(entries),
        "x": random.normal(0, 1, entries),
        "y": random.exponential(1, entries).astype(np.float32),
        "w": random.lognormal(0, 2, entries),
        "pt": jets(random.exponential(30, lengths.sum())),
        "eta": jets(random.normal(0, 2, lengths.sum())),
    }


def write_events(path, seed, entries=ENTRIES):
    with skirret.create(path, format=FORMS[seed % 2], compression="zlib:1") as file:
        file["t"] = events(seed, entries)
    return path


def write_friend(path, seed, entries=ENTRIES):
    skirret.write(path, {"u": {"score": np.random.default_rng(seed).random(entries)}})
    return path


@dataclass(frozen=True)
class Analysis:
    cuts: tuple = ("x > 0.3", "Sum(pt > 25) >= 2", "y < 1.5")
    results: tuple = ("ht", "mean", "report")
    constant: float = 1.1
    bins: int = 20
    shifts: tuple = (1.03, 0.97)
    factors: tuple = (0.9, 1.2)
    last_block: int = 45
    cross_section: float = 2.5
    # Each file's number, and the seeds of its events and of its friend's.
    files: tuple = ((0, 0, 0), (1, 1, 1))
    has_friends: bool = False
    # The versions of the declared code and of its header. None without C++.
    code: tuple | None = None
    build: str = ""
    threads: int = 1

    def edited(self, random):
        """With one thing changed."""
        files, results = list(self.files), list(self.results)
        spot, number = random.randrange(len(files)), random.randrange(4)
        renewed = (files[spot][0], random.randrange(9), files[spot][2])
        befriended = (*files[spot][:2], random.randrange(9))
        others = [each for each in files if each[0] != files[spot][0]]
        cut_idx = random.randrange(len(self.cuts))
        cuts = [*self.cuts[:cut_idx], random.choice(CUTS), *self.cuts[cut_idx + 1 :]]
        choices = [
            {"cuts": cuts},
            {"cuts": [*self.cuts[:-1], f"y < {random.choice([0.2, 1, 2])}"]},
            {"cuts": random.sample(self.cuts, len(self.cuts))},
            {"results": {*results, random.choice([*RESULTS])}},
            {"results": {*results, random.choice([*RESULTS])}},
            {"results": random.sample([*RESULTS], 2)},
            {"constant": random.choice([1.1, 1.2, 1.1 + 2**-50])},
            {"bins": random.choice([20, 21, 700, 5000])},
            {"shifts": random.sample([1.03, 0.97, 1.1], random.randint(1, 3))},
            {"factors": (0.9, random.choice([1.2, 1.3]))},
            {"last_block": random.choice([20, 45])},
            {"cross_section": random.choice([2.5, 3.5])},
            {"files": [*others, renewed]},
            {"files": [*others, befriended]},
            {"files": random.sample(files, len(files))},
            {"files": [each for each in files if each[0] != number] + [(number, number, 0)]},
            {"files": others or files},
            {"has_friends": not self.has_friends},
            {"build": random.choice(["", "another"])},
            {"threads": random.choice([1, 3])},
            *[{"code": (random.randrange(2), random.randrange(2))}] * (3 if self.code else 0),
        ]
        ((name, value),) = random.choice(choices).items()
        value = sorted(value) if isinstance(value, set) else value
        return replace(self, **{name: tuple(value) if isinstance(value, list) else value})

    def write_files(self, folder, written):
        """Replaces those that differ from what is `written`, which it brings up to date."""
        for number, *seeds in self.files:
            for name, write, seed in zip("tu", (write_events, write_friend), seeds, strict=True):
                if written.get(path := folder / f"{name}{number}.root") != seed:
                    path.unlink(missing_ok=True)
                    written[write(path, seed)] = seed
        (folder / "golden.json").write_text(
            json.dumps({run: [[1, self.last_block]] for run in "123"})
        )

    def frames(self, folder, cache, **options):
        """The whole data set, and what passes each cut."""
        paths = {name: [str(folder / f"{name}{it[0]}.root") for it in self.files] for name in "tu"}
        sample = {"trees": ["t"], "files": paths["t"], "metadata": {"xs": self.cross_section}}
        spec = {"samples": {"top": sample}}
        if self.has_friends:
            spec["friends"] = {"friend": {"trees": ["u"], "files": paths["u"]}}
        frame = ROOT.RDF.Experimental.FromSpec(spec, cache=cache, **options)
        table = ROOT.TH1D("", "", 2, 0, 2)
        for idx, factor in enumerate(self.factors):
            table.SetBinContent(idx + 1, factor)
        shifted = ", ".join(f"pt * {shift}f" for shift in self.shifts)
        frame = (
            frame.DefinePerSample("xs", 'rdfsampleinfo_.GetD("xs")')
            .DefineLookup("sf", table, ["y"])
            .Vary("pt", f"RVec<RVecF>{{{shifted}}}", len(self.shifts), "scale")
            .Define("weight", f"w * xs * sf * {self.constant!r}")
            .Define("ht", "corrected(Sum(pt))" if self.code else "Sum(pt)")
            .Define("tag", "score" if self.has_friends else "y")
        )
        frames = [frame, frame.FilterLuminosity(folder / "golden.json", "golden")]
        for idx, cut in enumerate(self.cuts):
            frames.append(frames[-1].Filter(cut, f"cut {idx}"))
        return frames

    def run(self, folder, cache, **options):
        """Gives the bits of all its results, and the statistics of the run."""
        skirret.EnableImplicitMT(self.threads)
        frames = self.frames(folder, cache, **options)
        getters = {name: RESULTS[name](self, frames, folder) for name in self.results}
        return {name: bits(get()) for name, get in getters.items()}, frames[0].RunStats()


def bits(value):
    if isinstance(value, dict):
        return {key: bits(each) for key, each in value.items()}
    if hasattr(value, "GetNcells"):
        statistics = np.zeros(13)
        value.GetStats(statistics)
        return bits([*value.values(flow=True).flat, *value.variances(flow=True).flat, *statistics])
    return np.asarray(value).tobytes()


def _varied(result):
    varied = ROOT.RDF.Experimental.VariationsFor(result)
    return lambda: {key: varied[key] for key in varied.GetKeys()}


def _report(frame):
    report = frame.Report()
    return lambda: [(cut.GetPass(), cut.GetAll()) for cut in report]


def _statistics(result):
    return lambda: (result.GetMean(), result.GetRMS(), result.GetW2(), result.GetMin())


def _snapshot(frame, folder):
    path = folder / f"skim-{uuid.uuid4().hex}.root"
    options = ROOT.RDF.RSnapshotOptions(fLazy=True)
    written = frame.Snapshot("t", path, ["event", "eta", "ht"], options)

    def read():
        written.GetValue()
        parts = sorted(folder.glob(f"{path.stem}*"))
        arrays = ak.concatenate([skirret.open(it, cache=False)["t"].arrays() for it in parts])
        return [ak.flatten(arrays[name], axis=None).to_numpy().tobytes() for name in arrays.fields]

    return read


CUTS = [
    "x > 0.3",
    "x > 1",
    "Sum(pt > 25) >= 2",
    "Any(abs(eta) > 3)",
    "tag < 0.3",
    "ht > 60",
    "x > 9",
]
# Each books a result, and gives what gets its value.
RESULTS = {
    "ht": lambda own, frames, _: _varied(
        frames[-1].Histo1D(("", "", own.bins, 0, 300), "ht", "weight")
    ),
    "jets": lambda own, frames, _: (
        frames[-2].Histo1D(("", "", 30, -5, 5), "eta", "weight").GetValue
    ),
    "map": lambda own, frames, _: (
        frames[2].Histo2D(("", "", 40, -3, 3, 40, 0, 4), "x", "tag", "w").GetValue
    ),
    "profile": lambda own, frames, _: frames[2].Profile1D(("", "", 9, -3, 3), "x", "w").GetValue,
    "automatic": lambda own, frames, _: frames[-2].Histo1D("x", "w").GetValue,
    "mean": lambda own, frames, _: _varied(frames[-1].Mean("ht")),
    "sum": lambda own, frames, _: frames[0].Sum("weight").GetValue,
    "statistics": lambda own, frames, _: _statistics(frames[2].Stats("pt", "w")),
    "entries": lambda own, frames, _: frames[-1].Take("rdfentry_").GetValue,
    "report": lambda own, frames, _: _report(frames[-1]),
    "snapshot": lambda own, frames, folder: _snapshot(frames[-2], folder),
}
