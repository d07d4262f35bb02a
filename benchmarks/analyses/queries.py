"""The analysis queries: each one's sample, columns and tolerance."""

from ..cases import Case, Query
from ..samples import DIMUON, DIMUON_FILE, EVENTS, FLOATS, LHCB


def _members(collection: str, *members: str) -> tuple[str, ...]:
    return tuple(f"{collection}_{member}" for member in members)


_MUONS = _members("Muon", "pt", "eta", "phi", "mass", "charge")
_ELECTRONS = _members("Electron", "pt", "eta", "phi", "mass", "charge")
_DIRECTIONS = tuple(
    column for kind in ("Jet", "Muon", "Electron") for column in _members(kind, "pt", "eta", "phi")
)
_JETS = _members("Jet", "pt", "eta", "phi", "mass", "btag")
_HADRONS = tuple(
    column
    for hadron in ("H1", "H2", "H3")
    for column in _members(hadron, "isMuon", "ProbK", "ProbPi", "PX", "PY", "PZ")
)

# Libraries round `sin` and `sinh` differently, which can carry an event over a cut or a bin's edge.
# Hence the tolerances.
QUERIES = {
    query.name: query
    for query in (
        Query("adl1", "ADL 1", EVENTS, ("MET_pt",)),
        Query("adl2", "ADL 2", EVENTS, ("Jet_pt",)),
        Query("adl3", "ADL 3", EVENTS, ("Jet_pt", "Jet_eta")),
        Query("adl4", "ADL 4", EVENTS, ("Jet_pt", "MET_pt")),
        Query("adl5", "ADL 5", EVENTS, (*_MUONS, "MET_pt"), tolerance=10),
        Query("adl6", "ADL 6", EVENTS, _JETS, tolerance=100),
        Query("adl7", "ADL 7", EVENTS, _DIRECTIONS, tolerance=10),
        Query("adl8", "ADL 8", EVENTS, (*_MUONS, *_ELECTRONS, "MET_pt", "MET_phi"), tolerance=100),
        Query("lhcb", "LHCb", LHCB, _HADRONS),
        Query("floats", "Floats", FLOATS, ("x",)),
    )
}

# A case so small that its time is all start-up.
STARTUP = Case(Query("dimuon", "Dimuon", DIMUON, _MUONS, tolerance=10), "ttree", DIMUON_FILE)
