"""The queries in uproot, Awkward Array and NumPy, a batch of events at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

from . import axes
from .axes import Axis

Array = Any  # An Awkward array.
Counts = NDArray[np.int64]

_TTREE_STEP = 500_000
# Combinations multiply the data many times over. Slices keep the temporaries in the CPU's cache.
_COMBINATIONS_STEP = 20_000


def run(query: str, table: str, paths: list[str], columns: list[str]) -> list[list[float]]:
    """Returns the bin contents of the query's histograms, underflow first and overflow last."""
    partials = [_QUERIES[query](batch) for path in paths for batch in batches(path, table, columns)]
    return [counts.tolist() for counts in _added(partials)]


def batches(path: str, name: str, columns: list[str]) -> Iterator[Array]:
    """Yields a table's columns in batches, of the size that suits its format."""
    handler = None if "://" in path else uproot.MemmapSource
    with uproot.open(path, handler=handler, array_cache=None) as file:
        table = file[name]
        if isinstance(table, uproot.TTree):
            yield from table.iterate(columns, step_size=_TTREE_STEP)
            return
        # uproot decodes an RNTuple's clusters whole, so any other step would repeat work.
        for cluster in table.cluster_summaries:
            start = cluster.num_first_entry
            yield table.arrays(columns, entry_start=start, entry_stop=start + cluster.num_entries)


def _added(partials: list[list[Counts]]) -> list[Counts]:
    return [np.sum(counts, axis=0) for counts in zip(*partials, strict=True)]


def _histogram(values: Array, axis: Axis) -> Counts:
    """Bins as ROOT does: in double precision, with the upper limit in the overflow."""
    flat = ak.to_numpy(ak.flatten(values, axis=None))
    inside, _ = np.histogram(flat, axis.bins, (np.float64(axis.low), np.float64(axis.high)))
    inside[-1] -= np.count_nonzero(flat == axis.high)
    below = np.count_nonzero(flat < axis.low)
    return np.concatenate([[below], inside, [flat.size - below - inside.sum()]])


def _momenta(events: Array, collection: str) -> list[Array]:
    pt, eta, phi, mass = (events[f"{collection}_{name}"] for name in ("pt", "eta", "phi", "mass"))
    px = pt * np.cos(phi)
    py = pt * np.sin(phi)
    pz = pt * np.sinh(eta)
    return [px, py, pz, np.sqrt(px * px + py * py + pz * pz + mass * mass)]


def _mass(px: Array, py: Array, pz: Array, energy: Array) -> Array:
    with np.errstate(invalid="ignore"):  # Rounding can make a collinear pair spacelike.
        return np.sqrt(energy * energy - px * px - py * py - pz * pz)


def adl1(events: Array) -> list[Counts]:
    """Histograms the missing transverse energy (MET) of all events."""
    return [_histogram(events.MET_pt, axes.MET)]


def adl2(events: Array) -> list[Counts]:
    """Histograms the pT of all jets."""
    return [_histogram(events.Jet_pt, axes.JET_PT)]


def adl3(events: Array) -> list[Counts]:
    """Histograms the pT of the jets with |eta| < 1."""
    pt = ak.flatten(events.Jet_pt)
    eta = ak.flatten(events.Jet_eta)
    return [_histogram(pt[abs(eta) < 1], axes.JET_PT)]


def adl4(events: Array) -> list[Counts]:
    """Histograms the MET of events with at least two jets above 40 GeV."""
    return [_histogram(events.MET_pt[ak.sum(events.Jet_pt > 40, axis=1) >= 2], axes.MET)]


def adl5(events: Array) -> list[Counts]:
    """Histograms the MET of events with an opposite-charge muon pair of 60 to 120 GeV."""
    events = ak.to_packed(events[ak.num(events.Muon_pt) >= 2])
    muons = ak.zip([*_momenta(events, "Muon"), events.Muon_charge])
    first, second = (ak.unzip(muon) for muon in ak.unzip(ak.combinations(muons, 2)))
    *momentum, charge = (a + b for a, b in zip(first, second, strict=True))
    mass = _mass(*momentum)
    has_z = ak.any((charge == 0) & (mass > 60) & (mass < 120), axis=1)
    return [_histogram(events.MET_pt[has_z], axes.MET)]


def adl6(events: Array) -> list[Counts]:
    """Histograms the pT and highest b-tag of the trijet whose mass is nearest the top quark's."""
    events = ak.to_packed(events[ak.num(events.Jet_pt) >= 3])
    jets = ak.zip([*_momenta(events, "Jet"), events.Jet_btag])
    starts = range(0, max(len(jets), 1), _COMBINATIONS_STEP)
    return _added([_top_candidates(jets[start : start + _COMBINATIONS_STEP]) for start in starts])


def _top_candidates(jets: Array) -> list[Counts]:
    trios = ak.unzip(ak.combinations(jets, 3))
    *components, btags = zip(*(ak.unzip(jet) for jet in trios), strict=True)
    px, py, pz, energy = (a + b + c for a, b, c in components)
    top = ak.argmin(abs(_mass(px, py, pz, energy) - 172.5), axis=1, keepdims=True)
    btag = np.maximum(np.maximum(btags[0][top], btags[1][top]), btags[2][top])
    pt = np.sqrt(px[top] ** 2 + py[top] ** 2)
    return [_histogram(pt, axes.TRIJET_PT), _histogram(btag, axes.BTAG)]


def _leptons(events: Array, *members: str) -> dict[str, Array]:
    return {
        name: ak.concatenate([events[f"Muon_{name}"], events[f"Electron_{name}"]], axis=1)
        for name in members
    }


def adl7(events: Array) -> list[Counts]:
    """Histograms the summed pT of the jets above 30 GeV that are near no lepton above 10 GeV."""
    members = ("pt", "eta", "phi")
    jets = ak.zip({name: events[f"Jet_{name}"] for name in members})[events.Jet_pt > 30]
    leptons = ak.zip(_leptons(events, *members))
    jet, lepton = ak.unzip(ak.cartesian([jets, leptons[leptons.pt > 10]], nested=True))
    delta_phi = abs(jet.phi - lepton.phi)
    is_near = (jet.eta - lepton.eta) ** 2 + np.minimum(delta_phi, 2 * np.pi - delta_phi) ** 2 < 0.16
    return [_histogram(ak.sum(jets.pt[~ak.any(is_near, axis=2)], axis=1), axes.JET_SUM)]


def adl8(events: Array) -> list[Counts]:
    """Histograms the transverse mass of the MET and the hardest lepton outside the best Z pair."""
    events = ak.to_packed(events[ak.num(events.Muon_pt) + ak.num(events.Electron_pt) > 2])
    members = _leptons(events, "pt", "eta", "phi", "mass", "charge")
    pt = members["pt"]
    idx = ak.local_index(members["pt"])
    momenta = _momenta({f"Lepton_{name}": values for name, values in members.items()}, "Lepton")
    leptons = ak.zip([*momenta, members["charge"], idx < ak.num(events.Muon_pt), idx])
    a, b = ak.unzip(ak.combinations(leptons, 2))
    # Fields 0 to 3 are the four-momentum, 4 the charge, 5 the flavour and 6 the index.
    may_be_z = (a["4"] != b["4"]) & (a["5"] == b["5"])
    has_z = ak.any(may_be_z, axis=1)
    a, b = (ak.unzip(lepton[may_be_z][has_z]) for lepton in (a, b))
    mass = ak.nan_to_num(_mass(*(a[axis] + b[axis] for axis in range(4))))
    z = ak.argmin(abs(mass - 91.2), axis=1, keepdims=True)
    is_extra = (idx[has_z] != ak.flatten(a[6][z])) & (idx[has_z] != ak.flatten(b[6][z]))
    extra = ak.argmax(pt[has_z] * is_extra, axis=1, keepdims=True)
    pt, phi = (ak.to_numpy(ak.flatten(members[name][has_z][extra])) for name in ("pt", "phi"))
    met_pt, met_phi = (
        ak.to_numpy(events[name][has_z]).astype(np.float64) for name in ("MET_pt", "MET_phi")
    )
    return [_histogram(np.sqrt(2 * met_pt * pt * (1 - np.cos(phi - met_phi))), axes.MET)]


def lhcb(candidates: Array) -> list[Counts]:
    """Histograms the mass of the B candidates that decay to three kaons."""
    hadrons = ("H1", "H2", "H3")
    column = {name: ak.to_numpy(candidates[name]) for name in candidates.fields}
    is_kaon = [
        (column[f"{h}_isMuon"] == 0) & (column[f"{h}_ProbK"] > 0.5) & (column[f"{h}_ProbPi"] < 0.5)
        for h in hadrons
    ]
    selected = np.flatnonzero(np.all(is_kaon, axis=0))
    px, py, pz = (np.stack([column[f"{h}_P{axis}"][selected] for h in hadrons]) for axis in "XYZ")
    energy = np.sqrt(px * px + py * py + pz * pz + 493.677**2)
    return [_histogram(_mass(*(p.sum(axis=0) for p in (px, py, pz, energy))), axes.B_MASS)]


def floats(values: Array) -> list[Counts]:
    """Histograms one column of Gaussian floats."""
    return [_histogram(values.x, axes.GAUSSIAN)]


_QUERIES: dict[str, Callable[[Array], list[Counts]]] = {
    query.__name__: query
    for query in (adl1, adl2, adl3, adl4, adl5, adl6, adl7, adl8, lhcb, floats)
}
