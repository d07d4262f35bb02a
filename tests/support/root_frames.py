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
    ROOT.gInterpreter.Declare("""
        void write_references() {
            TTree tree("t", "");
            TNamed target;
            TRef reference(&target);
            tree.Branch("target", &target, 32000, 0);
            tree.Branch("reference", &reference, 32000, 0);
            for (const char* name : {"0", "1", "2", "3"}) target.SetName(name), tree.Fill();
            tree.Write();
        }
    """)
    with ROOT.TFile(path, "RECREATE"):
        ROOT.write_references()


def follow_references(path):
    ROOT.gInterpreter.Declare("""
        std::string follow_references(TTree* tree) {
            TNamed* target = nullptr;
            TRef* reference = nullptr;
            tree->SetBranchAddress("target", &target);
            tree->SetBranchAddress("reference", &reference);
            std::string names;
            for (int entry = 0; tree->GetEntry(entry); ++entry) {
                names += reference->GetObject() ? reference->GetObject()->GetName() : "?";
            }
            return names;
        }
    """)
    with ROOT.TFile(path) as file:
        return str(ROOT.follow_references(file.Get("t")))
