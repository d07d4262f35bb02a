"""The jobs in uproot, Awkward Array and NumPy, a batch of events at a time.

`smear` is not among them: it draws its random numbers event by event, in an order set by its cut.
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import awkward as ak
import numpy as np
import uproot

from ..analyses.columnar import batches
from . import challenge
from .layouts import COLUMNS, SKIMMED, Layout, counter_of

Array = Any  # An Awkward array.
Events = dict[str, Array]


def run(job: str, layout: Layout, paths: list[str]) -> float:
    """Runs a job and returns its value: the histograms' summed integrals, or a skim's entries."""
    if job == "challenge":
        samples = zip(challenge.SAMPLES, challenge.by_sample(paths), strict=True)
        return sum(
            sample.picobarns * _top(events, sample.is_nominal)
            for sample, sample_paths in samples
            for events in _read(job, layout, sample_paths)
        )
    if job == "skim":
        return _skim(_read(job, layout, paths))
    return sum(map({"top": _top, "plots": _plots}[job], _read(job, layout, paths)))


def _read(job: str, layout: Layout, paths: list[str]) -> Iterator[Events]:
    branches = {column: layout.branch(column) for column in COLUMNS[job]}
    for path in paths:
        for batch in batches(path, layout.table, [branch.name for branch in branches.values()]):
            events = {}
            for column, (name, is_in_mev, is_first) in branches.items():
                values = batch[name][:, 0] if is_first else batch[name]
                events[column] = values / np.float32(1000) if is_in_mev else values
            yield events


def _integral(values: Array, weights: Array, bins: int, low: float, high: float) -> float:
    values, weights = (
        ak.to_numpy(ak.flatten(array, axis=None)) for array in ak.broadcast_arrays(values, weights)
    )
    # NumPy's last bin would take in the upper limit.
    limits = (low, np.nextafter(high, low))
    contents, _ = np.histogram(values.astype(float), bins, limits, weights=weights.astype(float))
    return float(contents.sum())


def _where(events: Events, mask: Array) -> Events:
    return {name: values[mask] for name, values in events.items()}


def _one_lepton(events: Events) -> Events:
    def passes(kind: str) -> Array:
        is_central = abs(events[f"{kind}_eta"]) < 2.1
        return (events[f"{kind}_pt"] > 30) & is_central & (events[f"{kind}_sip3d"] < 4)

    electrons = passes("Electron") & (events["Electron_cutBased"] == 4)
    muons = passes("Muon") & (events["Muon_tightId"] != 0) & (events["Muon_pfRelIso04_all"] < 0.15)
    return _where(events, ak.sum(electrons, axis=1) + ak.sum(muons, axis=1) == 1)


def _top(events: Events, is_varied: bool = True) -> float:
    events = _one_lepton(events)
    pt = events["Jet_pt"]
    scaled = [pt * np.float32(1.03), pt * np.float32(0.97), pt + np.float32(2), pt - np.float32(2)]
    total = _top_regions(events, pt, is_varied)
    return total + sum(_top_regions(events, varied_pt, False) for varied_pt in scaled if is_varied)


def _top_regions(events: Events, pt: Array, has_varied_weights: bool) -> float:
    members = {name: events[f"Jet_{name}"] for name in ("eta", "phi", "mass", "btagCSVV2")}
    is_good = (pt > 25) & (abs(members["eta"]) < 2.4) & (events["Jet_jetId"] >= 2)
    has_four = ak.sum(is_good, axis=1) >= 4
    jets = ak.zip({"pt": pt, **members})[is_good][has_four]
    weights = [np.where(events["genWeight"][has_four] > 0, 1.0, -1.0)]
    for idx in range(4 if has_varied_weights else 0):
        shift = ak.values_astype(jets.pt[:, idx], float) / 700
        weights += [weights[0] * (1 + shift), weights[0] * (1 - shift)]
    num_tags = ak.sum(jets.btagCSVV2 > 0.5, axis=1)
    regions = [
        (num_tags == 1, ak.sum(jets.pt[num_tags == 1], axis=1)),
        (num_tags > 1, _top_mass(jets[num_tags > 1])),
    ]
    return sum(
        _integral(values, weight[mask], 25, 50, 550)
        for mask, values in regions
        for weight in weights
    )


def _top_mass(jets: Array) -> Array:
    """Returns the mass of each event's tagged trijet with the highest transverse momentum."""
    pt, eta, phi, mass = (
        ak.values_astype(jets[name], float) for name in ("pt", "eta", "phi", "mass")
    )
    momenta = {"x": pt * np.cos(phi), "y": pt * np.sin(phi), "z": pt * np.sinh(eta)}
    momenta["e"] = np.sqrt(sum(component**2 for component in momenta.values()) + mass**2)
    trios = ak.combinations(ak.zip(momenta | {"is_tagged": jets.btagCSVV2 > 0.5}), 3)
    has_tag = trios["0"].is_tagged | trios["1"].is_tagged | trios["2"].is_tagged
    first, second, third = ak.unzip(trios[has_tag])
    x, y, z, e = (first[name] + second[name] + third[name] for name in "xyze")
    best = ak.argmax(x**2 + y**2, axis=1, keepdims=True)
    return np.sqrt((e**2 - x**2 - y**2 - z**2)[best][:, 0])


def _plots(events: Events) -> float:
    weights = events.pop("genWeight")
    events["nJet"] = ak.num(events["Jet_pt"])
    cuts = [
        slice(None),
        events["nJet"] >= 2,
        events["MET_pt"] > 30,
        ak.num(events["Muon_pt"]) >= 1,
        ak.sum(events["Jet_pt"] > 30, axis=1) >= 3,
    ]
    return sum(
        _integral(values[cut], weights[cut], 50, *((0, 200) if name.endswith("pt") else (-5, 15)))
        for cut in cuts
        for name, values in events.items()
    )


def _skim(all_events: Iterator[Events]) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        uproot.recreate(f"{folder}/skim.root", compression=uproot.ZSTD(5)) as file,
    ):
        tree = None
        for events in map(_one_lepton, all_events):
            columns = {name: events[name] for name in SKIMMED}
            if tree is None:
                types = {name: values.type.content for name, values in columns.items()}
                tree = file.mktree("Events", types, counter_name=counter_of)
            tree.extend(columns)
        return float(tree.num_entries if tree else 0)
