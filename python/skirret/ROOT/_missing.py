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


_FOR_DECLARED = "declared C++ is for expressions in Define and Filter, and not for Python"


def _is_declared(name: str) -> bool:
    declarations = sys.modules.get("skirret._cpp.declarations")
    return bool(declarations and name in declarations.current.names)


def refuse_if_declared(name: str) -> None:
    """For an assignment to `ROOT.name`, which would not reach the variable in C++."""
    if _is_declared(name):
        advice = f'set it with gInterpreter.ProcessLine("{name} = ...;")'
        raise MissingNameError(f"ROOT.{name} cannot be set: {_FOR_DECLARED}; {advice}")


def explain_in(namespace: str, present: list[str]) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def explain(name: str) -> NoReturn:
        advice = [advice for advice, names in _ALTERNATIVES.items() if name in names.split()]
        if namespace == "ROOT" and _is_declared(name):
            advice = [_FOR_DECLARED]
        fallback = f"it has {', '.join(present)}"
        raise MissingNameError(f"Skirret has no {namespace}.{name}; {next(iter(advice), fallback)}")

    return explain
