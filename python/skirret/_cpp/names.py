"""The names in our headers that Python's `ROOT` has too, by the header that has each."""

ROOTS_NAMES = {
    "tmath": "TMath",
    "tvectors": "TVector[23]|TLorentzVector|TRotation",
    "trandom": "TRandom[23]?|gRandom",
    "graphs": "TGraph((Asymm)?Errors)?|TSpline3",
    "tefficiency": "TEfficiency",
    "tf1": "TF[12]",
    "matrices": "TMatrix[DFT](Sym)?|TMatrixDSymEigen|TVector[DFT]",
}
