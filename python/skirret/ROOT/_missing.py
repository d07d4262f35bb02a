"""Says what to use in place of a ROOT name that we lack."""

import sys
from collections.abc import Callable
from typing import NoReturn

from skirret._errors import MissingNameError

_ALTERNATIVES = {
    "draw with mplhep, or with a histogram's plot(), which uses Matplotlib": (
        "TCanvas TPad TLegend TLatex TLine TPaveText TRatioPlot TStyle TColor THStack TGraph"
        " TGraphErrors TGraphAsymmErrors TMultiGraph gStyle gPad"
    ),
    "fit with iminuit": "TF1 TF2 TFitResult TMinuit RooFit RooRealVar RooWorkspace",
    "pass the files to RDataFrame, and look into them with skirret.open": "TTree",
    "use it in C++, in Define and Filter": "TLorentzVector TVector2 TVector3 TRandom3 gRandom",
    "pass the function and its columns to Define or Filter": "Numba",
}


def explain_in(namespace: str, present: list[str]) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def explain(name: str) -> NoReturn:
        advice = [advice for advice, names in _ALTERNATIVES.items() if name in names.split()]
        declarations = sys.modules.get("skirret._cpp.declarations")
        if namespace == "ROOT" and declarations and name in declarations.current.names:
            advice = ["declared C++ is for expressions in Define and Filter, and not for Python"]
        fallback = f"it has {', '.join(present)}"
        raise MissingNameError(f"Skirret has no {namespace}.{name}; {next(iter(advice), fallback)}")

    return explain
