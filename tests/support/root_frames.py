"""What ROOT's frames and trees compute on files. This runs in ROOT's Python."""

import ROOT
from fixtures import collider


def sums(files, table, cut, expressions, draws):
    """For each file, the sum of each expression, and the values that `TTree::Draw` gives."""
    collider.load_classes()
    answers = []
    for path in files:
        frame = ROOT.RDataFrame(table, path).Filter(cut)
        booked = [frame.Define("r", expression).Sum("r") for expression in expressions]
        with ROOT.TFile(path) as file:
            tree = file.Get(table)
            drawn = []
            for formula in draws:
                count = tree.Draw(formula, cut, "goff")
                assert count > 0, formula
                drawn.append([tree.GetV1()[idx] for idx in range(count)])
        answers.append([[each.GetValue() for each in booked], drawn])
    return answers


def available(path, table, columns):
    """The values of each column that count."""
    frame = ROOT.RDataFrame(table, path)
    return [frame.FilterAvailable(name).AsNumpy([name])[name].tolist() for name in columns]


def write_references(path):
    """Each entry has an object whose name is its number, and a `TRef` to that."""
    with ROOT.TFile(path, "RECREATE"):
        tree, target, reference = ROOT.TTree("t", ""), ROOT.TNamed(), ROOT.TRef()
        tree.Branch("target", target)
        tree.Branch("reference", reference)
        reference.SetObject(target)
        for entry in range(4):
            target.SetName(str(entry))
            tree.Fill()
        tree.Write()
        tree.ResetBranchAddresses()


def follow_references(path):
    with ROOT.TFile(path) as file:
        tree, target, reference = file.Get("t"), ROOT.TNamed(), ROOT.TRef()
        tree.SetBranchAddress("target", target)
        tree.SetBranchAddress("reference", reference)
        names = []
        for entry in range(tree.GetEntries()):
            tree.GetEntry(entry)
            names.append(reference.GetObject().GetName())
        tree.ResetBranchAddresses()
        return names
