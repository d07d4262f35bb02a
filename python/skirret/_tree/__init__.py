"""`TTree`, `TChain` and `TNtuple` as PyROOT has them, on the core's readers and on the frame."""

from skirret._tree.branches import TBranch, TBranchElement, TLeaf
from skirret._tree.chain import TChain
from skirret._tree.cut import TCut
from skirret._tree.ntuple import TNtuple, TNtupleD
from skirret._tree.tree import TTree, stored_tree

__all__ = [
    "TBranch",
    "TBranchElement",
    "TChain",
    "TCut",
    "TLeaf",
    "TNtuple",
    "TNtupleD",
    "TTree",
    "stored_tree",
]
