"""Ask ROOT for the values of a tree whose classes it does not have. This runs in ROOT's Python."""

import ROOT


def values(path, name, expressions):
    """For each expression, what `TTree::Draw` finds in the tree, as one flat list."""
    with ROOT.TFile.Open(path) as file:
        tree = file.Get(name)
        return [_draw(tree, expression) for expression in expressions]


def _draw(tree, expression):
    count = tree.Draw(expression, "", "goff")
    found = tree.GetV1()
    return [found[index] for index in range(count)]
