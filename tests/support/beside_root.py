"""Cases for the Python that has real ROOT. They share a process, which is slow to start."""

import json
import pickle
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import ROOT
import skirret

CASES = []
case = CASES.append


def message_of(function, *arguments):
    try:
        function(*arguments)
    except skirret.Error as error:
        return str(error)
    raise AssertionError("it was not refused")


def peak():
    frame = ROOT.RDataFrame(100).Define("x", "rdfentry_ % 10 + rdfentry_ / 10")
    return frame.Histo1D(("peak", "", 19, -0.5, 18.5), "x")


def variable():
    return ROOT.RooRealVar("x", "", -0.5, 18.5)


def gaussian(x):
    mean, width = ROOT.RooRealVar("mean", "", 8, 0, 18), ROOT.RooRealVar("width", "", 4, 1, 9)
    pdf = ROOT.RooGaussian("pdf", "", x, mean, width)
    # RooFit does not keep them alive.
    pdf.parameters = mean, width, x
    return pdf


@case
def our_cpp_keeps_its_classes_and_its_guard_after_root_has_started():
    ROOT.gInterpreter.Declare("int ratio(int a, int b) { return TVector2(a, 0).Mod2() + a / b; }")
    assert ROOT.ratio(4, 2) == 18
    assert "cppyy" in repr(ROOT.RooFit.Save())
    assert ROOT.ratio(4, 4) == 17
    assert "division by zero" in message_of(ROOT.ratio, 1, 0)


@case
def the_name_root_stays_ours():
    import cppyy
    from ROOT import TH1D, RooStats
    from ROOT.RooFit import Save

    assert import_module("ROOT") is cppyy.gbl is skirret.ROOT
    assert TH1D.__module__.startswith("skirret.")
    assert RooStats.HistFactory.Measurement("m").GetName() == "m"
    assert Save().GetName() == "Save"


@case
def roofit_fits_a_frames_result():
    x = variable()
    pdf = gaussian(x)
    pdf.fitTo(ROOT.RooDataHist("data", "", [x], Import=peak()), PrintLevel=-1)
    assert abs(pdf.parameters[0].getVal() - 9) < 0.02


@case
def objects_go_there_and_back():
    efficiency, profile = ROOT.TEfficiency("e", "", 2, 0, 2), ROOT.TProfile("p", "", 2, 0, 2)
    efficiency.Fill(True, 0.5)
    profile.Fill(0.5, 3)
    graph = ROOT.TGraphErrors(1)
    graph.SetPointError(0, 1, 2)
    graph.SetLineColor(ROOT.kRed)
    for ours, ask in [
        (peak(), lambda it: (it.GetName(), it.GetBinContent(10), it.GetMean())),
        (efficiency, lambda it: it.GetEfficiency(1)),
        (profile, lambda it: it.GetBinContent(1)),
        (graph, lambda it: (it.GetErrorY(0), it.GetLineColor())),
    ]:
        real = skirret.to_root(ours)
        back = skirret.from_root(real)
        assert type(real).__cpp_name__ == ours.ClassName() == back.ClassName()
        assert ask(real) == ask(ours) == ask(back)
    assert skirret.to_root(ROOT.TF1("f", "2 * x", 0, 9)).Eval(3) == 6


@case
def each_side_sees_what_the_other_has_changed():
    x = variable()
    data = ROOT.RooDataHist("data", "", [x], Import=peak())
    filled = ROOT.TH1D("filled", "", 19, -0.5, 18.5)
    data.fillHistogram(filled, [x])
    assert (filled.Integral(), type(filled)) == (100, ROOT.TH1D)
    filled.Scale(2)
    data.fillHistogram(filled, [x])
    assert filled.Integral() == 300


@case
def our_methods_take_roots_histograms():
    total, real = peak().GetValue(), skirret.to_root(peak())
    total.Add(real, 2)
    assert total.Integral() == 300
    assert "from_root" in message_of(total.Copy, real)


@case
def root_fits_our_formula_and_refuses_our_code():
    real, line = skirret.to_root(peak()), ROOT.TF1("line", "[0] + [1] * x", 0, 18)
    assert int(real.Fit(line, "Q0W")) == 0
    assert abs(line.GetParameter(0) - 100 / 19) < 1e-6
    assert abs(line.Eval(4) - 100 / 19) < 1e-6
    code = ROOT.TF1("code", lambda x, p: p[0] * x[0], 0, 18, 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert "made of code" in message_of(code.__cast_cpp__)


@case
def a_pointer_that_root_returns_or_keeps_is_our_object():
    x, filled, graph = variable(), ROOT.TH1D("filled", "", 19, -0.5, 18.5), ROOT.TGraph(1)
    assert ROOT.RooDataHist("data", "", [x], Import=peak()).fillHistogram(filled, [x]) is filled
    plot, canvas = x.frame(), ROOT.TCanvas()
    plot.addObject(graph)
    graph.SetPoint(0, 1, 99)
    plot.Draw()
    assert canvas.GetListOfPrimitives()[1].GetPointY(0) == 99


@case
def our_containers_follow_roots_histograms():
    real, stack, held = skirret.to_root(peak()), ROOT.THStack("stack", ""), ROOT.TList()
    stack.Add(real)
    held.Add(real)
    real.Scale(2)
    assert stack.GetMaximum() == 20
    real.Scale(2)
    assert held.At(0).Integral() == 400
    real.Scale(2)
    with ROOT.TFile("stack.root", "RECREATE"):
        stack.Write()
    assert ROOT.TFile("stack.root").Get("stack").GetHists()[0].Integral() == 800


@case
def a_tree_does_not_pass_over_roots_histogram():
    real, tree = variable().createHistogram("target"), ROOT.TNtuple("t", "", "x")
    tree.Fill(1)
    assert "ROOT's own" in message_of(tree.Project, real.GetName(), "x")


@case
def roots_histograms_follow_our_seed_and_defaults():
    ours = peak().GetValue()
    real, drawn = skirret.to_root(ours), []
    for histogram in (ours, real):
        ROOT.gRandom.SetSeed(5)
        histogram.FillRandom("pol1", 10)
        drawn.append((histogram.GetRandom(), histogram.GetEntries(), histogram.GetBinContent(15)))
    assert drawn[0] == drawn[1]
    ROOT.TH1.SetDefaultSumw2(True)
    size = variable().createHistogram("weighted").GetSumw2N()
    ROOT.TH1.SetDefaultSumw2(False)
    assert size == 102


@case
def roofit_imports_a_dict_of_our_histograms():
    channel = ROOT.RooCategory("channel", "", {"a": 0, "b": 1})
    parts = {"a": peak().GetValue(), "b": peak().GetValue()}
    assert ROOT.RooDataHist("d", "", [variable()], Index=channel, Import=parts).sumEntries() == 200


@case
def what_root_writes_lands_in_our_file():
    workspace = ROOT.RooWorkspace("w")
    workspace.Import(gaussian(variable()))
    with ROOT.TFile("workspace.root", "RECREATE") as file:
        workspace.Write()
        assert file.Get("w")["mean"].getVal() == 8
        file.WriteObject(workspace, "under_a_long_name")
        file.mkdir("inner").cd()
        made = workspace["pdf"].createHistogram("made", workspace["x"])
        file.Write()
        workspace.Write("last")
    assert made.Integral() > 0
    file = ROOT.TFile("workspace.root")
    for path in ("w", "under_a_long_name", "inner/last"):
        assert file.Get(path)["pdf"].getVal() == workspace["pdf"].getVal()
    assert file.Get(f"inner/{made.GetName()}").Integral() == made.Integral()
    assert "open for reading" in message_of(file.WriteObject, workspace)


@case
def a_file_that_is_let_go_keeps_what_root_wrote():
    file = ROOT.TFile("dropped.root", "RECREATE")
    variable().Write()
    del file
    assert ROOT.TFile("dropped.root").Get("x").getMax() == 18.5


@case
def tmva_trains_on_our_trees_and_writes_our_file():
    events = ROOT.RDataFrame(80).Define("a", "sin(rdfentry_)").Define("b", "cos(3. * rdfentry_)")
    events.Snapshot("t", "background.root")
    events.Redefine("a", "a + 1").Snapshot("t", "signal.root")
    inputs = [ROOT.TFile("signal.root"), ROOT.TFile("background.root")]
    with ROOT.TFile("tmva.root", "RECREATE") as output:
        factory = ROOT.TMVA.Factory("job", output, "Silent:AnalysisType=Classification")
        loader = ROOT.TMVA.DataLoader("data")
        loader.AddVariable("a")
        loader.AddVariable("b")
        loader.AddSignalTree(inputs[0].Get("t"))
        loader.AddBackgroundTree(inputs[1].Get("t"))
        loader.PrepareTrainingAndTestTree(ROOT.TCut("a < 9"), "SplitMode=Alternate")
        factory.BookMethod(loader, ROOT.TMVA.Types.kFisher, "Fisher", "")
        factory.TrainAllMethods()
        factory.TestAllMethods()
        factory.EvaluateAllMethods()
    assert ROOT.RDataFrame("data/TestTree", "tmva.root").Count().GetValue() == 80


@case
def a_rooplot_is_drawn_in_our_pad_and_can_be_styled_afterwards():
    x = variable()
    pdf, plot = gaussian(x), x.frame()
    ROOT.RooDataHist("data", "", [x], Import=peak()).plotOn(plot)
    pdf.plotOn(plot, Name="curve")
    pdf.paramOn(plot)
    plot.addObject(ROOT.TLatex(1, 2, "ours"))
    canvas, legend = ROOT.TCanvas(), ROOT.TLegend()
    plot.Draw()
    entry = legend.AddEntry(plot.findObject("curve"), "fit", "l")
    plot.GetXaxis().SetTitle("mass")
    plot.findObject("curve").SetLineColor(ROOT.kRed)
    canvas.Update()
    axes, points, curve, box, label, _ = canvas.GetListOfPrimitives()
    assert (axes.GetXaxis().GetTitle(), points.GetPointY(9)) == ("mass", 10)
    assert curve is entry.GetObject()
    assert curve.GetLineColor() == ROOT.kRed
    assert box.GetLineWith("mean") is not None
    assert (label.GetTitle(), label.GetY()) == ("ours", 2)
    del plot
    canvas.Update()
    assert "cannot draw" in message_of(x.Draw)


@case
def roots_objects_can_be_pickled():
    assert pickle.loads(pickle.dumps(variable())).getMax() == 18.5


def failures():
    warnings.filterwarnings("error", "ROOT cannot take")
    for function in CASES:
        try:
            function()
        except Exception:
            yield traceback.format_exc()


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(list(failures())))
