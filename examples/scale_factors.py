"""The dimuon spectrum, with each event weighted by its muons' scale factors from correctionlib.

It is meant for simulated NanoAOD. The factors here are made up: an analysis would take its
experiment's from `correctionlib.CorrectionSet.from_file`.
"""

from typing import Any

import awkward as ak
import common
from correctionlib import schemav2 as schema
from skirret import ROOT

efficiency = schema.Correction(
    name="muon_id",
    version=1,
    inputs=[schema.Variable(name=name, type="real") for name in ("abseta", "pt")],
    output=schema.Variable(name="factor", type="real"),
    data=schema.MultiBinning(
        nodetype="multibinning",
        inputs=["abseta", "pt"],
        edges=[[0, 1.2, 2.4], [0, 20, 50, 200]],
        content=[0.95, 0.98, 0.99, 0.90, 0.96, 0.97],
        flow="clamp",
    ),
).to_evaluator()


def event_weight(eta: Any, pt: Any) -> Any:
    """Returns each event's product of scale factors. It is called on whole batches of events."""
    factors = efficiency.evaluate(ak.flatten(abs(eta)), ak.flatten(pt))
    return ak.prod(ak.unflatten(factors, ak.num(pt)), axis=1)


with common.arguments(__doc__, "dimuon") as (file, output):
    pairs = (
        ROOT.RDataFrame("Events", file)
        .Filter("nMuon == 2")
        .Define("mass", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
        .Define("weight", event_weight, ["Muon_eta", "Muon_pt"])
    )
    axis = ("Pairs;mass (GeV);events", 60, 60, 120)
    plain = pairs.Histo1D(("plain", *axis), "mass")
    weighted = pairs.Histo1D(("weighted", *axis), "mass", "weight")
    print(f"The mean weight is {pairs.Mean('weight').GetValue():.6f}")
    common.save(output, [[plain.GetValue(), weighted.GetValue()]])
