"""What stock ROOT makes of the files that we write. This runs in ROOT's Python."""

import json
import subprocess
from array import array

import ROOT

ROOT.gInterpreter.Declare("""
    template <class T> std::vector<int> widened(const std::vector<T> &items) {
        return {items.begin(), items.end()};
    }""")


def _strictly():
    """ROOT reports most damage as a warning, and carries on."""
    ROOT.gErrorAbortLevel = ROOT.kWarning


def _plain(value):
    if isinstance(value, ROOT.std.string):
        return str(value)
    if isinstance(value, bool | int | float | str):
        return value
    return [_plain(item) for item in value]


def _leaf_value(tree, leaf):
    if leaf.ClassName() == "TLeafElement":
        value = getattr(tree, leaf.GetName())
        # PyROOT would make text of small integers, and proxies of bools.
        if leaf.GetTypeName() in ("vector<char>", "vector<unsigned char>", "vector<bool>"):
            value = ROOT.widened(value)
        return _plain(value)
    if leaf.ClassName() == "TLeafL":
        numbers = [leaf.GetValueLong64(idx) for idx in range(leaf.GetLen())]
        numbers = [number % 2**64 if leaf.IsUnsigned() else number for number in numbers]
    else:
        numbers = [leaf.GetValue(idx) for idx in range(leaf.GetLen())]
    return numbers if "[" in leaf.GetTitle() else numbers[0]


def _rows(file, name):
    # ROOT crashes on its own RNTuples too, if it gets one by a path with directories.
    directory, _, name = name.rpartition("/")
    table = (file.Get(directory) if directory else file).Get(name)
    if isinstance(table, ROOT.TTree):
        rows = []
        for entry in range(table.GetEntries()):
            assert table.GetEntry(entry) >= 0
            rows.append(
                {leaf.GetName(): _leaf_value(table, leaf) for leaf in table.GetListOfLeaves()}
            )
        return rows
    reader, rows = ROOT.RNTupleReader.Open(table), []
    for entry in range(reader.GetNEntries()):
        reader.Show(entry, text := ROOT.std.ostringstream())
        rows.append(json.loads(str(text.str())))
    return rows


def rows(tables):
    """Every entry of each `(file, table)`, in which a leaf's dimensions are flattened."""
    _strictly()
    return [_rows(ROOT.TFile.Open(path), name) for path, name in tables]


def sums(queries):
    """For each `(file, table, expression)`, its sum in an RDataFrame, and the entries."""
    _strictly()
    answers = []
    for path, table, expression in queries:
        frame = ROOT.RDataFrame(table, path).Define("value", f"double({expression})")
        count = frame.Count()
        answers.append([frame.Sum["double"]("value").GetValue(), count.GetValue()])
    return answers


def hadd(merges):
    """Each is the arguments of one run."""
    for arguments in merges:
        process = subprocess.run(["hadd", *arguments], capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        assert "Error" not in process.stderr, process.stderr


def clusters(path, name):
    """Where ROOT sees the clusters of a tree start."""
    file = ROOT.TFile.Open(path)
    tree = file.Get(name)
    iterator, starts = tree.GetClusterIterator(0), []
    while (start := iterator.Next()) < tree.GetEntries():
        starts.append(start)
    return starts


def bytes_read(tables):
    """For each `(file, tree)`, how many bytes ROOT unpacks from all its entries, or -1."""
    ROOT.gErrorIgnoreLevel = ROOT.kError
    ROOT.gInterpreter.Declare("""
        long long bytes_in(TTree &tree) {
            long long total = 0;
            for (long long entry = 0; entry < tree.GetEntries(); ++entry) {
                const int bytes = tree.GetEntry(entry);
                if (bytes < 0) return -1;
                total += bytes;
            }
            return total;
        }""")
    files = [(ROOT.TFile.Open(path), name) for path, name in tables]
    return [ROOT.bytes_in(file.Get(name)) for file, name in files]


def histograms(path, names):
    _strictly()
    file = ROOT.TFile.Open(path)
    return {name: _described(file.Get(name)) for name in names}


def _described(histogram):
    statistics, cells = array("d", [0] * 13), range(histogram.GetNcells())
    histogram.GetStats(statistics)
    axes = [histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()]
    return {
        "class": histogram.ClassName(),
        "title": histogram.GetTitle(),
        "entries": histogram.GetEntries(),
        "contents": [histogram.GetBinContent(cell) for cell in cells],
        "errors": [histogram.GetBinError(cell) for cell in cells],
        "statistics": list(statistics),
        "axis_titles": [axis.GetTitle() for axis in axes],
        "edges": [
            [axis.GetBinLowEdge(bin) for bin in range(1, axis.GetNbins() + 2)] for axis in axes
        ],
        "labels": [axes[0].GetBinLabel(bin) for bin in range(1, axes[0].GetNbins() + 1)],
    }


def keys(path):
    """Each key's path with its cycle, and its class."""
    _strictly()

    def listed(directory, prefix):
        for key in directory.GetListOfKeys():
            yield [f"{prefix}{key.GetName()};{key.GetCycle()}", key.GetClassName()]
            if key.GetClassName().startswith("TDirectory"):
                yield from listed(key.ReadObj(), f"{prefix}{key.GetName()}/")

    file = ROOT.TFile.Open(path)
    assert not file.TestBit(ROOT.TFile.kRecovered)
    return list(listed(file, ""))


def add_note(path, name):
    _strictly()
    with ROOT.TFile.Open(path, "UPDATE") as file:
        file.WriteObject(ROOT.TNamed(name, "from ROOT"), name)


def write_furnished_tree(path):
    """A tree with all that can hang on one, and a list that hides another."""
    with ROOT.TFile.Open(path, "RECREATE") as file:
        tree = ROOT.TNtuple("t", "furnished", "x:y")
        for entry in range(20_000):
            tree.Fill(entry, -entry)
        tree.SetAlias("twice", "2 * x")
        tree.GetUserInfo().Add(ROOT.TNamed("tag", "v7").Clone())
        tree.BuildIndex("x")
        tree.Write()
        inner, box = ROOT.TNtuple("inner", "", "z"), ROOT.TList()
        inner.Fill(1)
        box.Add(inner)
        file.WriteTObject(box, "box")
        box.Clear("nodelete")


def furniture(path):
    file = ROOT.TFile.Open(path)
    tree = file.Get("t")
    return [
        tree.ClassName(),
        tree.GetAlias("twice"),
        tree.GetUserInfo().At(0).GetTitle(),
        tree.GetEntryNumberWithIndex(77),
    ]


def value_at(path, name, leaf, entry):
    _strictly()
    file = ROOT.TFile.Open(path)
    tree = file.Get(name)
    tree.GetEntry(entry)
    return tree.GetLeaf(leaf).GetValue()


def sum_of(url, table, column):
    _strictly()
    return ROOT.RDataFrame(table, url).Sum(column).GetValue()


def drawn(queries):
    """For each `(file, tree, formula[, selection])`: its class, the rows and their weights."""
    _strictly()
    answers = []
    for path, name, formula, *selection in queries:
        tree = (file := ROOT.TFile.Open(path)).Get(name)
        rows = range(tree.Draw(formula, "".join(selection), "goff"))
        columns = ([column[idx] for idx in rows] for column in (tree.GetV1(), tree.GetW()))
        answers.append([tree.ClassName(), *columns])
        file.Close()
    return answers


def canvas(path):
    """What the second pad of the canvas "c" holds, once ROOT has painted it."""
    ROOT.gROOT.SetBatch(True)
    _strictly()
    file = ROOT.TFile.Open(path)
    (whole := file.Get("c")).Draw()
    whole.Update()
    pad = whole.GetPad(2)
    items = [it for it in pad.GetListOfPrimitives() if it.GetName() not in ("TFrame", "title")]
    return {
        "classes": [item.ClassName() for item in items],
        "top": pad.GetUymax(),
        "fill": ROOT.gROOT.GetColor(items[0].GetFillColor()).AsHexString(),
        "label": items[-1].GetListOfPrimitives().First().GetLabel(),
        "changed labels": items[0].GetXaxis().GetModifiedLabels().GetSize(),
    }
