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
