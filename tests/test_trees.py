"""Trees, in what snippets cannot show: other readers, sizes, and bad input."""

import copy
import multiprocessing
import pickle
import random
import subprocess
import sys
import tracemalloc
from array import array

import numpy as np
import pytest
import skirret
import uproot
from skirret import ROOT, RDataFrame, _core
from skirret._tree.writing import Writing
from snippets.cases import FOLDER
from support.checks import raises_error
from support.paths import fixture
from support.values import plain

KINDS = str(FOLDER / "files" / "kinds.root")


@pytest.fixture(autouse=True)
def _in_memory():
    """Each test starts and ends outside any file."""
    with ROOT.TDirectory.TContext(ROOT.gROOT):
        yield


def stored(path, name="t"):
    with ROOT.TDirectory.TContext():
        return ROOT.TFile(str(path)).Get(name)


def counting(count=0):
    tree, number = ROOT.TTree("t", ""), array("q", [0])
    tree.Branch("x", number, "x/L")
    for number[0] in range(count):
        tree.Fill()
    return tree, number


def noise(count):
    """A tree of 8 kB for each entry, which does not compress."""
    tree, numbers = ROOT.TTree("t", ""), np.zeros(1000)
    tree.Branch("x", numbers, "x[1000]/D")
    generator = np.random.default_rng(1)

    def fill(count):
        for _ in range(count):
            generator.random(out=numbers)
            tree.Fill()

    fill(count)
    return tree, fill


def test_root_and_uproot_read_a_new_tree(tmp_path, call_in_root):
    path, expected = tmp_path / "new.root", []
    with ROOT.TFile(str(path), "RECREATE"):
        tree, number = counting()
        count, items, pair = array("i", [0]), np.zeros((5, 2), "f4"), array("d", [0, 0])
        vector, words, word = (
            ROOT.std.vector("int")(),
            ROOT.std.vector("string")(),
            ROOT.std.string(),
        )
        tree.Branch("n", count, "n/I")
        tree.Branch("a", items, "a[n][2]/F")
        tree.Branch("pair", pair, "p/D:q")
        for name, value in {"v": vector, "words": words, "word": word}.items():
            tree.Branch(name, value)
        tree.SetAutoFlush(700)
        for entry in range(3000):
            number[0], count[0], pair[1] = entry, entry % 6, -entry
            items[:] = np.arange(10).reshape(5, 2) + entry
            vector.assign(entry % 4, entry)
            words.assign(entry % 2, "w" * (entry % 300))
            word.assign(str(entry))
            tree.Fill()
            row = {"x": entry, "n": count[0], "a": items[: count[0]].ravel().tolist(), "p": 0}
            expected.append(
                row | {"q": -entry, "v": [*vector], "words": [*words], "word": str(entry)}
            )
            if entry % 1100 == 0:
                tree.AutoSave()
        tree.Write()
    assert call_in_root("support.root_reader", "rows", [[str(path), "t"]]) == [expected]
    arrays = uproot.open(path)["t"].arrays()
    assert arrays.pair.q.tolist() == [row["q"] for row in expected]
    for name in ("x", "v", "words", "word"):
        assert arrays[name].tolist() == [row[name] for row in expected]
    assert [np.ravel(each).tolist() for each in arrays.a.tolist()] == [it["a"] for it in expected]


def test_root_finds_the_aliases_index_and_friends_of_a_new_tree(tmp_path, call_in_root):
    path = str(tmp_path / "new.root")
    with ROOT.TFile(path, "RECREATE") as file:
        friend = ROOT.TNtuple("f", "", "x:w")
        for key in (2, 0, 1):
            friend.Fill(key, 10 * key)
        friend.BuildIndex("x")
        tree, _ = counting(3)
        tree.AddFriend(friend, "g")
        tree.SetAlias("y", "x + g.w")
        tree.SetWeight(2)
        file.Write()
    drawn = call_in_root("support.root_reader", "drawn", [[path, "t", "y"], [path, "f", "w"]])
    assert drawn == [["TTree", [0, 11, 22], [2, 2, 2]], ["TNtuple", [20, 0, 10], [1, 1, 1]]]


@pytest.mark.parametrize(
    "name",
    [
        *(f"{kind}-ttree" for kind in ("arrays", "containers", "embedded", "objects")),
        *(f"{kind}-ttree" for kind in ("objectwise", "reduced", "rvecs", "split", "types")),
        "pointers",
    ],
)
def test_a_skim_in_any_order_has_the_values_of_its_entries(name, tmp_path):
    path, original = tmp_path / "skim.root", stored(fixture(name))
    count = original.GetEntries()
    entries = random.Random(1).choices(range(count), k=count)
    with ROOT.TFile(str(path), "RECREATE"):
        clone = original.CloneTree()
        for entry in entries:
            original.GetEntry(entry)
            clone.Fill()
        clone.Write()
    before, after = (_core.File(each).table("t") for each in (fixture(name), path))
    assert before.columns() == after.columns()
    readable = [idx for idx, column in enumerate(before.columns()) if not column.obstacle]
    whole = before.reader(readable).read(0, count, 1)
    expected = _core.Arrays.concatenate([whole, *(whole.slice(it, it + 1) for it in entries)])
    assert plain(after.reader(readable).read(0, 2 * count, 1).trees()) == plain(expected.trees())


def test_root_reads_a_skim_of_objects(corpus, tmp_path, call_in_root):
    source, path = str(corpus / "uproot-HZZ-objects.root"), str(tmp_path / "skim.root")
    with ROOT.TFile(path, "RECREATE"):
        stored(source, "events").CopyTree("Entry$ % 50 == 7").Write()
    formula = "muonp4.Pt() + MET.X()"
    queries = [[path, "events", formula], [source, "events", formula, "Entry$ % 50 == 7"]]
    skimmed, selected = call_in_root("support.root_reader", "drawn", queries)
    assert skimmed == selected
    assert len(skimmed[1]) > 50


def test_a_loop_gives_the_arrays_of_either_format(form):
    path = fixture(f"pages-{form}")
    chain = ROOT.TChain("t")
    for _ in range(2):
        chain.Add(str(path))
    expected = RDataFrame(chain).AsNumpy(["i"])["i"].tolist()
    assert [event.i for event in chain] == expected
    order = random.Random(2).sample(range(len(expected)), 300)
    assert [chain.GetEntry(entry) and chain.i for entry in order] == [expected[it] for it in order]


def test_saving_often_writes_no_basket_twice(tmp_path):
    with ROOT.TFile(str(path := tmp_path / "saved.root"), "RECREATE"):
        tree, fill = noise(0)
        for _ in range(50):
            fill(10)
            tree.AutoSave()
    assert stored(path).GetEntries() == 500
    assert path.stat().st_size < 1.1 * 500 * 8000


def test_reading_between_fills_makes_no_small_baskets():
    tree, number = counting()
    for entry in range(300):
        number[0] = entry
        tree.Fill()
        number[0] = -1
        assert tree.GetEntry(entry)
        assert number[0] == entry
    assert tree.GetBranch("x").GetWriteBasket() == 0


def test_a_new_branch_leaves_the_old_baskets_where_they_are(tmp_path):
    with ROOT.TFile(str(path := tmp_path / "grown.root"), "RECREATE"):
        noise(200)[0].Write()
    size = path.stat().st_size
    with ROOT.TFile(str(path), "UPDATE") as file:
        tree, first = file.Get("t"), array("d", [0])
        branch = tree.Branch("first", first, "first/D")
        for event in tree:
            first[0] = event.x[0]
            branch.Fill()
        tree.Write("", ROOT.TObject.kOverwrite)
    assert path.stat().st_size < 1.05 * size
    arrays = uproot.open(path)["t"].arrays(library="np")
    assert arrays["first"].tolist() == arrays["x"][:, 0].tolist()


def test_memory_does_not_grow_with_the_tree(tmp_path):
    script = """if True:
        import resource, sys, numpy as np
        from skirret import ROOT
        file = ROOT.TFile(sys.argv[1], "RECREATE", "", 0)
        tree, numbers = ROOT.TTree("t", ""), np.ones(10_000)
        tree.Branch("x", numbers, "x[10000]/D")
        for _ in range(int(sys.argv[2])):
            tree.Fill()
        assert sum(event.x[1] for event in tree) == tree.GetEntries()
        tree.Write()
        file.Close()
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    path = tmp_path / "large.root"
    small, large = (
        int(subprocess.check_output([sys.executable, "-c", script, path, str(count)]))
        for count in (600, 2000)
    )
    assert path.stat().st_size > 160e6
    path.unlink()
    assert large < 1.3 * small


def test_draw_keeps_no_more_rows_than_its_estimate():
    tree, _ = noise(1000)
    tree.SetEstimate(1000)
    assert tree.Draw("x>>h(10, 0, 1)", "", "goff") == tree.GetHistogram().GetEntries() == 1e6
    tracemalloc.start()
    tree.Draw("x>>h(10, 0, 1)", "", "goff")
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 1e6
    with raises_error("call SetEstimate"):
        tree.GetV1()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_processes_fill_their_own_copies(tmp_path):
    tree, fill = noise(100)
    tree.FlushBaskets()

    def grow(count):
        fill(count)
        with ROOT.TFile(str(tmp_path / f"{count}.root"), "RECREATE"):
            tree.Write()

    children = [
        multiprocessing.get_context("fork").Process(target=grow, args=[n]) for n in (50, 90)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
    grow(70)
    expected = np.random.default_rng(1).random((190, 1000))
    for count in (50, 70, 90):
        written = uproot.open(tmp_path / f"{count}.root")["t"]["x"].array(library="np")
        assert np.array_equal(written, expected[: 100 + count])


def test_a_fill_that_fails_appends_nothing():
    tree, _ = counting()
    count = array("i", [3])
    tree.Branch("n", count, "n/I")
    tree.Branch("a", array("f", [1, 2]), "a[n]/F")
    with raises_error('n is 3, but the buffer of "a[n]" has room for 2'):
        tree.Fill()
    count[0] = 1
    tree.Fill()
    assert [(event.n, [*event.a]) for event in tree] == [(1, [1])]


def test_a_friend_without_a_match_has_no_value():
    tree, _ = counting(3)
    friend = ROOT.TNtuple("f", "", "x:w")
    friend.Fill(1, 10)
    friend.BuildIndex("x")
    tree.AddFriend(friend)
    assert (tree.GetEntry(1), tree.w, tree.GetEntries("w > 0")) == (1, 10, 1)
    tree.GetEntry(2)
    with raises_error('no entry of the friend "f" belongs to this one'):
        _ = tree.w


def test_friends_may_be_each_others():
    first, second = stored(KINDS), ROOT.TNtuple("f", "", "y")
    for number in range(4):
        second.Fill(2 * number)
    first.AddFriend(second)
    second.AddFriend(first)
    assert [event.y for event in first] == [2 * event.n for event in second] == [0, 2, 4, 6]


def test_a_chain_can_be_pickled_with_its_settings():
    chain, friend = ROOT.TChain("t"), stored(KINDS)
    chain.Add(KINDS)
    friend.BuildIndex("n")
    chain.AddFriend(friend, "f")
    chain.SetAlias("y", "x + f.n")
    twin = pickle.loads(pickle.dumps(chain))
    copy.copy(chain).Add(KINDS)
    assert (twin.GetMaximum("y"), [event.n for event in twin]) == (4.5, [0, 1, 2, 3])
    assert chain.GetNtrees() == 1
    with raises_error("use CloneTree"):
        pickle.dumps(counting()[0])


def test_a_chain_whose_files_differ():
    chain = ROOT.TChain("t")
    for path in (FOLDER / "files" / "main.root", KINDS):
        chain.Add(str(path))
    assert [getattr(event, "n", None) for event in chain] == [None] * 4 + [0, 1, 2, 3]
    with raises_error('has no branch "event"'):
        chain.CloneTree()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["y", array("d", [0]), "y/F"], "holds float32, but its buffer"),
        (["y", np.zeros(1, ">f4"), "y/F"], "holds float32, but its buffer"),
        (["y", array("f", [0]), "y[2]/F"], "needs 8 bytes"),
        (["y", array("f", [0]), "y[m]/F"], "no leaf m"),
        (["y", array("f", [0]), "y[0]/F"], "must be positive"),
        (["y", array("f", [0]), "y[2][x]/F"], "only the first may vary"),
        (["y", array("f", [0]), "y/Q"], "is not of the form"),
        (["y", array("f", [0] * 9), "y[x]/F:z"], "must be the last leaf"),
        (["y", array("f", [0, 0]), "z/F:y[z]"], "cannot count"),
        (["y", np.zeros((4, 4))[:, 0], "y[4]/D"], "contiguous"),
        (["y", [0.0], "y/D"], "not list"),
        (["y", array("f", [0])], "needs a leaf list"),
        (["y", "vector<int>", ROOT.std.vector("float")()], "not a vector<int>"),
        (["x", array("f", [0]), "x/F"], "already"),
        (["a/b", array("f", [0]), "y/F"], "cannot be called"),
    ],
)
def test_bad_branches(arguments, message):
    tree, _ = counting(2)
    with raises_error(message):
        tree.Branch(*arguments)
    tree.Fill()
    assert (tree.GetNbranches(), [event.x for event in tree]) == (1, [0, 1, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: (t.SetBranchAddress("a", array("f", [0])), t.GetEntry(3)), "needs 12"),
        (lambda t: t.SetBranchAddress("v", array("f", [0])), "holds a vector<float>"),
        (lambda t: t.SetBranchAddress("x", b"12345678"), "can be changed"),
        (lambda t: (t.SetBranchAddress("s", ROOT.std.vector("int")()), t.GetEntry(0)), "cannot be"),
        (lambda t: (t.GetEntry(1), t.a[1]), "has 1 items in this entry"),
        (lambda t: (t.GetEntry(1), t.GetLeaf("a").GetValue(1)), "has 1 values"),
        (lambda t: (t.GetEntry(1), t.vv[0].push_back(1)), "has no push_back"),
        (lambda t: t.CloneTree(0).Fill(), "no entry has been read"),
        (lambda t: t.GetUserInfo(), "beside the tree"),
        (lambda t: ROOT.TTree().ReadFile(__file__, "x"), "line 1"),
        (lambda t: t.Draw("s"), "a string can only be compared"),
        (lambda t: t.Draw("xx"), 'unknown branch "xx"'),
        (lambda t: t.Draw("x[0]"), "more indices"),
        (lambda t: t.Draw("(" * 999 + "x" + ")" * 999), "nest more than"),
        (lambda t: t.Draw("-" * 999 + "x"), "nest more than"),
        (lambda t: t.Draw("x>>h(a)"), "plain numbers"),
        (lambda t: t.Draw("x>>h(1,0,1,2)"), "for each axis"),
        (lambda t: t.Draw("x", "", "hsit"), "no option"),
        (lambda t: t.Draw("x", "", "", 1, -1), "firstentry"),
        (lambda t: t.CloneTree(-1, "quick"), "no option"),
        (lambda t: ROOT.TChain("t").Fill(), "cannot be changed"),
    ],
)
def test_bad_calls(call, message):
    with raises_error(message):
        call(stored(KINDS))


def test_any_formula_gives_rows_or_an_error():
    words = """x n a v m vv w s vs 1 2 "q" ( ( ) ) [ ] [] [1] [n] [v] + - * / % ^ < == && ! ? ,
        @ . é Sum$( Alt$( Max$( Length$ Iteration$ sqrt( size()"""
    tree, generator, counts, mistakes = stored(KINDS), random.Random(3), [], []
    for _ in range(400):
        formula = " ".join(generator.choices(words.split(), k=generator.randint(1, 5)))
        try:
            counts.append(tree.GetEntries(formula))
        except skirret.Error as error:
            mistakes.append(str(error))
    assert len(counts) > 15
    assert set(counts) <= set(range(5))
    assert not [each for each in mistakes if "formula_" in each or "panic" in each]


@pytest.mark.parametrize("is_bound", [False, True])
def test_numpy_cannot_lose_a_change_to_a_vector(is_bound):
    tree = stored(KINDS)
    if is_bound:
        tree.SetBranchAddress("v", ROOT.std.vector("float")())
    tree.GetEntry(0)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(tree.v)[0] = 1
    np.array(tree.v)[0] = np.asarray(tree.v, "f8")[0] = 1
    assert tree.v[0] == 0.5


@pytest.mark.parametrize("has_earlier", [False, True])
def test_what_a_killed_process_leaves(has_earlier, tmp_path):
    path = tmp_path / "out.root"
    if has_earlier:
        with ROOT.TFile(str(path), "RECREATE"):
            counting(3)[0].Write()
    script = f"""
import os
from skirret import ROOT
file, tree = ROOT.TFile({str(path)!r}, "RECREATE"), ROOT.TNtuple("t", "", "x")
tree.SetAutoSave(4)
for number in range(10):
    tree.Fill(number)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert [event.x for event in stored(path)] == [*range(3 if has_earlier else 8)]


def test_limits_in_bytes(tmp_path, monkeypatch):
    path = str(tmp_path / "out.root")
    monkeypatch.setattr(Writing, "_max_bytes", None)
    with ROOT.TFile(path, "RECREATE"):
        tree, fill = noise(0)
        tree.SetAutoFlush(10)
        tree.SetAutoSave(-200_000)
        fill(50)
        assert uproot.open(path)["t"].num_entries == 30
        ROOT.TTree.SetMaxTreeSize(500_000)
        with raises_error("500000 bytes of SetMaxTreeSize"):
            fill(50)
        with raises_error("SetMaxTreeSize"):
            tree.Write()


def test_root_may_keep_a_map_only_for_branches_without_tobjects(tmp_path):
    """With `kDoNotUseBufferMap`, ROOT complains of each `TObject` after the first entry."""
    filled, snapshot = str(tmp_path / "filled.root"), str(tmp_path / "snapshot.root")
    with ROOT.TFile(filled, "RECREATE"):
        tree, jets = ROOT.TTree("t", ""), ROOT.std.vector("TLorentzVector")()
        tree.Branch("jets", jets)
        tree.Branch("tags", ROOT.std.vector("int")())
        # That is more than the first call has room for.
        jets.resize(200, ROOT.TLorentzVector(1, 2, 3, 4))
        tree.Fill()
        tree.Write()
    assert [[jet.E() for jet in event.jets] for event in stored(filled)] == [[4] * 200]
    RDataFrame("t", filled).Define("first", "jets[0]").Snapshot("t", snapshot)
    for path in (filled, snapshot):
        for branch in uproot.open(path)["t"].branches:
            assert bool(branch.member("@fBits") & 1 << 22) == (branch.name == "tags")
