"""`TTree`, `TChain` and `TNtuple` as PyROOT has them, on the core's readers and on the frame.

Read `state.py` first: it has what every method builds on. Each group of methods is a mixin on top
of it (`reading`, `tuning`, `writing`, `copying`, `querying`), and `tree.py` combines them. Then
`cursor.py` shows how entries are read, and `filling.py` how they are written.
"""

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
