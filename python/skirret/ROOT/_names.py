"""ROOT's constants, and the classes that are imported when a script first names them."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from skirret._classes.colours import COLOURS
from skirret._classes.messages import LEVELS
from skirret._graphics.palettes import PALETTES

_LETTERS = "CSILFD"
_BY_MODULE = {
    "_classes.attributes": "TAttAxis TAttFill TAttLine TAttMarker TAttText",
    "_classes.base": "TClass TNamed TObject",
    "_classes.directory": "TDirectory",
    "_classes.efficiency": "TEfficiency",
    "_classes.file_directory": "TDirectoryFile TKey",
    "_classes.files": "TFile",
    "_classes.graph": "TGraph",
    "_classes.graph_errors": "TGraphAsymmErrors TGraphErrors",
    "_classes.lists": "TCollection THashList TIter TList TObjArray TSeqCollection",
    "_classes.merger": "TFileMerger",
    "_classes.values": "TObjString TParameter",
    "_fit.fitter": "TVirtualFitter",
    "_fit.formula": "TFormula",
    "_fit.function": "TF1",
    "_fit.function2": "TF2",
    "_fit.result": "TFitResult TFitResultPtr",
    "_graphics.canvas": "TCanvas",
    "_graphics.colour": "TColor",
    "_graphics.legend": "TLegend TLegendEntry",
    "_graphics.pad": "TPad gPad",
    "_graphics.paves": "TPaletteAxis TPave TPaveLabel TPaveStats TPaveText",
    "_graphics.ratio": "TRatioPlot",
    "_graphics.shapes": "TArrow TBox TEllipse TFrame TGaxis TLine TMarker TPolyLine",
    "_graphics.stacks": "THStack TMultiGraph",
    "_graphics.style": "TStyle gStyle",
    "_graphics.texts": "TLatex TText",
    "_histogram.axis": "TAxis",
    "_histogram.classes": " ".join(
        f"TH{axes}{letter}" for axes in "123" for letter in ["", *_LETTERS]
    ),
    "_histogram.profile": "TProfile TProfile2D TProfile3D",
    "_histogram.sparse": "THnBase "
    + " ".join(f"THn{kind}{letter}" for kind in ("", "Sparse") for letter in ["", *_LETTERS]),
    "_tree": "TBranch TBranchElement TChain TCut TLeaf TNtuple TNtupleD TTree",
    "ROOT._system": "TStopwatch",
}
_MODULES = {name: module for module, names in _BY_MODULE.items() for name in names.split()}

_MARKERS = (
    "FullCircle FullSquare FullTriangleUp FullTriangleDown OpenCircle OpenSquare OpenTriangleUp"
    " OpenDiamond OpenCross FullStar OpenStar - OpenTriangleDown FullDiamond FullCross"
)
_CONSTANTS: dict[str, Any] = {
    "kTRUE": True,
    "kFALSE": False,
    **LEVELS,
    **COLOURS,
    **PALETTES,
    "EColor": SimpleNamespace(**COLOURS),
    "EColorPalette": SimpleNamespace(**PALETTES),
    **{"kHAlignLeft": 10, "kHAlignCenter": 20, "kHAlignRight": 30},
    **{"kVAlignBottom": 1, "kVAlignCenter": 2, "kVAlignTop": 3},
    **{"kFEmpty": 0, "kFSolid": 1001},
    **dict(zip(["kSolid", "kDashed", "kDotted", "kDashDotted"], range(1, 5), strict=True)),
    **dict(zip(["kDot", "kPlus", "kStar", "kCircle", "kMultiply"], range(1, 6), strict=True)),
    **{f"kFullDot{size}": style for style, size in enumerate(["Small", "Medium", "Large"], 6)},
    **{f"k{name}": style for style, name in enumerate(_MARKERS.split(), 20) if name != "-"},
    **{"kFileExists": 0, "kExecutePermission": 1, "kWritePermission": 2, "kReadPermission": 4},
}

ALL = sorted([*_MODULES, *_CONSTANTS])


def find(name: str) -> Any:
    """Returns the value of a name in `ALL`, importing its module if need be."""
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    return getattr(import_module(f"skirret.{_MODULES[name]}"), name)
