"""Events for the examples to run on. They have the right columns and peaks, and no more."""

from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import skirret
from numpy.typing import NDArray

# Four-vectors: a row each for px, py, pz and the energy, and a column for each event.
Vectors = NDArray[np.float64]
EVENTS = 20_000


def sample(name: str, folder: Path) -> Path:
    """Returns the input of the example `name`, generating it in `folder` if need be."""
    if name == "dimuon":
        return Path(__file__).parent / "data" / "dimuon.root"
    table, make = {
        "b_to_kkk": ("DecayTree", _b_to_kkk),
        "higgs_to_4l": ("Events", _higgs_to_4l),
        "top_pairs": ("Events", _top_pairs),
    }[name]
    skirret.write(path := folder / f"{name}.root", {table: make(Generator())}, format="ttree")
    return path


class Generator:
    """Draws random quantities for all events at once, from a fixed seed."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(1)

    def uniform(self, low: Any = 0.0, high: Any = 1.0) -> NDArray[np.float64]:
        return self.random.uniform(low, high, EVENTS)

    def peak(
        self, mass: float, width: float, fraction: float, background: tuple[float, float]
    ) -> Any:
        """Draws masses: a `fraction` from a Gaussian, and the rest uniformly from `background`."""
        return np.where(
            self.uniform() < fraction,
            self.random.normal(mass, width, EVENTS),
            self.uniform(*background),
        )

    def particles(self, mass: Any, momentum: float) -> Vectors:
        """Draws four-vectors whose momentum components have the width `momentum`."""
        p = self.random.normal(0, momentum, (3, EVENTS))
        return np.vstack([p, np.sqrt((p**2).sum(0) + mass**2)])

    def decay(self, parent: Vectors, first_mass: Any, second_mass: Any) -> tuple[Vectors, Vectors]:
        """Decays each parent into two particles, isotropically in its rest frame."""
        mass = np.sqrt(parent[3] ** 2 - (parent[:3] ** 2).sum(0))
        energy = (mass**2 + first_mass**2 - second_mass**2) / (2 * mass)
        direction = self.random.normal(size=(3, EVENTS))
        p = direction / np.linalg.norm(direction, axis=0) * np.sqrt(abs(energy**2 - first_mass**2))
        along = (p * parent[:3]).sum(0)
        boosted = p + parent[:3] * (along / (parent[3] + mass) + energy) / mass
        first = np.vstack([boosted, (parent[3] * energy + along) / mass])
        return first, parent - first


def _collection(name: str, particles: list[Vectors], is_kept: Any, **others: Any) -> dict[str, Any]:
    """Returns a collection's NanoAOD columns. `is_kept` and `others` have a column per particle."""
    px, py, pz, energy = np.stack(particles, axis=-1)
    pt = np.hypot(px, py)
    mass = np.sqrt(abs(energy**2 - px**2 - py**2 - pz**2))
    kinematics = {"pt": pt, "eta": np.arcsinh(pz / pt), "phi": np.arctan2(py, px), "mass": mass}
    kept = np.broadcast_to(is_kept, pt.shape)
    columns = {}
    for field, values in (kinematics | others).items():
        flat = np.broadcast_to(values, pt.shape)[kept]
        narrow = flat.astype({"f": np.float32, "i": np.int32}.get(flat.dtype.kind, flat.dtype))
        columns[f"{name}_{field}"] = ak.unflatten(narrow, kept.sum(1))
    return columns


def _b_to_kkk(generator: Generator) -> dict[str, Any]:
    kaon = 493.677
    charge = np.where(generator.uniform() < 0.52, 1, -1).astype(np.int32)
    meson = generator.particles(generator.peak(5279.4, 18, 0.6, (5050, 5550)), 20_000)
    pair, third = generator.decay(meson, generator.peak(1019.5, 4, 0.2, (1000, 4500)), kaon)
    columns: dict[str, Any] = {}
    for n, track in enumerate([*generator.decay(pair, kaon, kaon), third], 1):
        columns |= {f"H{n}_P{axis}": track[idx] for idx, axis in enumerate("XYZ")}
        columns |= {
            f"H{n}_ProbK": generator.uniform(0.4),
            f"H{n}_ProbPi": generator.uniform(0, 0.6),
        }
        columns[f"H{n}_Charge"] = -charge if n == 1 else charge
        columns[f"H{n}_isMuon"] = (generator.uniform() < 0.02).astype(np.int32)
    return columns


def _higgs_to_4l(generator: Generator) -> dict[str, Any]:
    mass = generator.peak(125, 1.8, 0.3, (80, 180))
    first = np.minimum(generator.random.normal(91.2, 2.5, EVENTS), mass - 15)
    bosons = generator.decay(
        generator.particles(mass, 30), first, generator.uniform(12, mass - first)
    )
    leptons = [lepton for boson in bosons for lepton in generator.decay(boson, 0.1, 0.1)]
    is_muon = generator.random.random((EVENTS, 2)).repeat(2, 1) < 0.5
    isolation = generator.random.exponential(0.1, (EVENTS, 4))
    charge = [1, -1, 1, -1]
    muons = _collection("Muon", leptons, is_muon, charge=charge, pfRelIso04_all=isolation)
    return muons | _collection(
        "Electron", leptons, ~is_muon, charge=charge, pfRelIso03_all=isolation
    )


def _top_pairs(generator: Generator) -> dict[str, Any]:
    tops = generator.decay(generator.particles(generator.uniform(400, 800), 60), 172.5, 172.5)
    (hadronic, first_b), (leptonic, second_b) = (generator.decay(top, 80.4, 4.8) for top in tops)
    jets = [*generator.decay(hadronic, 1, 1), first_b, second_b, generator.particles(5, 25)]
    jets = [jet * generator.random.normal(1, 0.08, EVENTS) for jet in jets]
    tags = generator.random.beta([1, 1, 5, 5, 1], [5, 5, 1, 1, 5], (EVENTS, 5))
    lepton = [generator.decay(leptonic, 0.1, 0)[0]]
    is_muon = generator.random.random((EVENTS, 1)) < 0.5
    return {
        "genWeight": np.where(generator.uniform() < 0.01, -1, 1).astype(np.float32),
        **_collection("Jet", jets, True, btagCSVV2=tags),
        **_collection("Muon", lepton, is_muon, tightId=True),
        **_collection("Electron", lepton, ~is_muon, cutBased=4),
    }
