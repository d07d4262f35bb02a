"""How the experiments store their events. The jobs use the names of CMS's columns."""

from typing import Any, NamedTuple


class Branch(NamedTuple):
    """The branch that holds one of NanoAOD's columns, and how to convert its values."""

    name: str
    is_in_mev: bool = False
    # Whether the column is the first item of a vector.
    is_first: bool = False


def _collection(nanoaod: str, physlite: str, **others: str) -> dict[str, Branch]:
    members = {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m"} | others
    return {
        f"{nanoaod}_{member}": Branch(f"Analysis{physlite}AuxDyn.{stored}", stored in ("pt", "m"))
        for member, stored in members.items()
    }


_PHYSLITE = {
    "run": Branch("EventInfoAuxDyn.runNumber"),
    "event": Branch("EventInfoAuxDyn.eventNumber"),
    "genWeight": Branch("EventInfoAuxDyn.mcEventWeights", is_first=True),
    "MET_pt": Branch("MET_AuxDyn.met", is_in_mev=True, is_first=True),
    "MET_phi": Branch("MET_AuxDyn.phi", is_first=True),
    **_collection("Jet", "Jets", btagCSVV2="btag", jetId="quality"),
    **_collection("Muon", "Muons", sip3d="d0sig", pfRelIso04_all="isolation", tightId="quality"),
    **_collection("Electron", "Electrons", sip3d="d0sig", cutBased="quality"),
}


class Layout(NamedTuple):
    """How events are stored: as CMS's NanoAOD or ATLAS's PHYSLITE, in a TTree or an RNTuple."""

    is_physlite: bool = False
    is_rntuple: bool = False

    @property
    def name(self) -> str:
        return str(self).lower().replace(", ", "-")

    @property
    def table(self) -> str:
        return "CollectionTree" if self.is_physlite else "Events"

    def __str__(self) -> str:
        experiment = "PHYSLITE" if self.is_physlite else "NanoAOD"
        return f"{experiment}, {'RNTuple' if self.is_rntuple else 'TTree'}"

    def branch(self, column: str) -> Branch:
        if not self.is_physlite:
            return Branch(column)
        branch = _PHYSLITE[column]
        return branch._replace(name=branch.name.replace(".", "_")) if self.is_rntuple else branch

    def frame(self, root: Any, paths: list[str]) -> Any:
        """Returns an RDataFrame, Skirret's or ROOT's, with the columns of a NanoAOD."""
        frame = root.RDataFrame(self.table, paths)
        if not self.is_physlite:
            return frame
        for column in _PHYSLITE:
            name, is_in_mev, is_first = self.branch(column)
            conversion = "[0]" * is_first + " / 1000.f" * is_in_mev
            frame = (frame.Define if conversion else frame.Alias)(column, name + conversion)
        return frame.Define("nJet", "Jet_pt.size()").Define("nMuon", "Muon_pt.size()")


LAYOUTS = {
    layout.name: layout
    for layout in (Layout(), Layout(is_rntuple=True), Layout(True), Layout(True, True))
}


def counter_of(column: str) -> str:
    """Returns the name of a list column's counter in NanoAOD: `nJet` for `Jet_pt`."""
    return "n" + column.partition("_")[0]


def _members(collections: str, members: str) -> list[str]:
    return [f"{owner}_{member}" for owner in collections.split() for member in members.split()]


_ONE_LEPTON = [
    *_members("Electron", "pt eta sip3d cutBased"),
    *_members("Muon", "pt eta sip3d tightId pfRelIso04_all"),
]
_TOP = [*_ONE_LEPTON, *_members("Jet", "pt eta phi mass btagCSVV2 jetId"), "genWeight"]
SKIMMED = [
    *("run", "event", "genWeight", "MET_pt", "MET_phi"),
    *_members("Jet Muon Electron", "pt eta phi mass"),
]
# The columns that each job reads, apart from the counters of its lists.
COLUMNS = {
    "top": _TOP,
    "plots": [*_members("Jet Muon Electron", "pt eta phi"), "MET_pt", "MET_phi", "genWeight"],
    "skim": list(dict.fromkeys(_ONE_LEPTON + SKIMMED)),
    "smear": ["Jet_pt", "Muon_pt"],
    "challenge": _TOP,
}
