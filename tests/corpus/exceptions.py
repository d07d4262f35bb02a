"""The columns that uproot reads and Skirret does not match, each with the reason."""

ROUNDED = (
    "Uproot unpacks Float16_t and Double32_t with other last digits. ROOT's values are ours, "
    "bit for bit. A record differs through such members."
)
REFERENCED = (
    "Uproot takes the two extra bytes of a referenced object for more items. ROOT finds as many "
    "as we do, with the same bits and kMustCleanup besides."
)
OBJECT_ARRAY = (
    "Uproot gives one object of a fixed array. ROOT finds them all, with our values in the "
    "member that it was asked for."
)
COLLECTION = (
    "Uproot gives the size of a split collection, and Skirret its members. ROOT's sizes are the "
    "lengths of our lists."
)

# Globs over `file:table:column`. `test_corpus.py` puts each kind to ROOT.
DIFFERENT = {
    "uproot-demo-double32.root:T:d/fI[468]": ROUNDED,
    "uproot-demo-double32.root:T:d/fI??": ROUNDED,
    "uproot-double32-float16.root:tree:*_??": ROUNDED,
    "uproot-double32-float16.root:tree:*_5": ROUNDED,
    "uproot-double32-float16.root:tree:float16_3": ROUNDED,
    "uproot-issue-85.root:*/momDstar": ROUNDED,
    "*:fTreeV0:V0s": ROUNDED,
    "*:fTreeV0:V0Hyper": ROUNDED,
    "*:fTreeV0:*.fV0arm*": ROUNDED,
    "*:fTreeV0:*.fDcaV0daughters": ROUNDED,
    "*:fTreeV0:*.fMaxChi2PerCluster": ROUNDED,
    "*:fTreeV0:*V0s.fChi2V0": ROUNDED,
    "*:fTreeV0:*V0s.fDca???2PrimaryVertex": ROUNDED,
    "uproot-issue513.root:Delphes:*Track.fBits": REFERENCED,
    "uproot-issue513.root:Delphes:EFlow[PN]*.fBits": REFERENCED,
    "uproot-issue-880.root:Z:Event/pg[[]6]": OBJECT_ARRAY,
    "uproot-issue-880.root:Z:Event/Cluster[[]6]": OBJECT_ARRAY,
    "uproot-issue-880.root:Z:Event/Vertex/Vertex.pRec*[[]2]": OBJECT_ARRAY,
    "uproot-issue213.root:T:eventPack/fMCHits": COLLECTION,
    "uproot-issue213.root:T:eventPack/fMCDecayTrees": COLLECTION,
}

# Globs over the message of Skirret's error, which names the obstacle.
REFUSED = {
    "*uproot-issue327.root*a branch that was never filled*": (
        "These branches, or some of their members, have no entries in a tree of 98."
    ),
    "*of type KM3NETDAQ::JDAQHit*": (
        "The hits of a KM3NeT frame have a streamer of their own, which the file does not describe."
    ),
    "*uproot-issue-1610.root*TMatrixTSym<double>, which the file does not describe*": (
        "The file has no streamer record for the class."
    ),
}
