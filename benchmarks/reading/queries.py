"""The reading queries: each one's sample and columns."""

from ..cases import Query
from ..samples import EVENTS, FEW_EVENTS, FLOATS, LHCB, NESTED, WIDE

# Sums depend on the order of adding, and RDataFrame's is a compensated one in single precision.
# The tolerance allows for that, and is a hundredth of one typical value.
BULK, SUM = (
    Query(name, title, FLOATS, ("x",), tolerance=0.01, formats=("ttree",))
    for name, title in (("bulk", "Floats read"), ("sum", "Floats summed"))
)

FLAT_AND_LISTS = (
    Query("flat", "Flat events", EVENTS, ("event", "PV_npvs", "MET_pt", "MET_phi", "HLT_IsoMu24")),
    Query("doubles", "Flat LHCb", LHCB, ("H1_PX", "H1_PY", "H1_PZ", "H1_ProbK", "H1_Charge")),
    Query("lists", "Lists", EVENTS, ("Jet_pt", "Jet_eta", "Muon_pt", "Muon_charge")),
)
OBJECTS = (
    Query("nested", "`vector<vector<float>>`", NESTED, ("track_pt",)),
    Query("strings", "`std::string`", NESTED, ("trigger",)),
)
OPENING = Query("opening", "One of 1,500 columns", WIDE, ("Object10_member9",))
# A file so small that it can be read thousands of times, to see whether memory grows.
MEMORY = Query("memory", "A small file", FEW_EVENTS, ("MET_pt", "Jet_pt"))

QUERIES = {query.name: query for query in (BULK, SUM, *FLAT_AND_LISTS, *OBJECTS, OPENING, MEMORY)}
