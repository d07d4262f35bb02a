"""Joins at sizes where windows and tasks end. `snippets/joins.txt` has ROOT's answers."""

import awkward as ak
import numpy as np
import pytest
import skirret
from skirret import ROOT
from skirret._frame import RDataFrame
from support.checks import raises_error
from support.paths import TESTS, fixture

NUM_EVENTS = 30_000
# The friend lacks the events whose numbers are multiples of this.
GAP = 7


def chain(name, files, *keys):
    made = ROOT.TChain(name)
    for file in files:
        made.Add(str(file))
    if keys:
        made.BuildIndex(*keys)
    return made


def friend_columns(events):
    lengths = events % 4
    hits = ak.unflatten(np.repeat(events, lengths).astype(np.float32), lengths)
    return {"run": events // 1000, "event": events % 1000, "y": 2.0 * events, "hits": hits}


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    """A main chain with its friend, each in an order of its own and in both formats."""
    folder, generator = tmp_path_factory.mktemp("joined"), np.random.default_rng(1)
    events = generator.integers(0, NUM_EVENTS, NUM_EVENTS)
    known = generator.permutation(np.flatnonzero(np.arange(NUM_EVENTS) % GAP))
    for idx, form in enumerate(["ttree", "rntuple", "ttree"]):
        own, friends = np.array_split(events, 3)[idx], np.array_split(known, 3)[idx]
        columns = {"run": own // 1000, "event": own % 1000, "number": own}
        skirret.write(folder / f"main{idx}.root", {"t": columns}, format=form)
        skirret.write(folder / f"friend{idx}.root", {"u": friend_columns(friends)}, format=form)
    main = chain("t", sorted(folder.glob("main*")))
    main.AddFriend(chain("u", sorted(folder.glob("friend*")), "run", "event"))
    return main, events


def check_matches(frame, events):
    matched = events[events % GAP != 0]
    missing = frame.FilterMissing("y").Take("number")
    defaulted = frame.DefaultValueFor("y", -1).Take("y")
    lists = frame.FilterAvailable("hits").Filter("number % 3 > 0").Take("hits")
    assert list(missing) == events[events % GAP == 0].tolist()
    assert list(defaulted) == np.where(events % GAP, 2 * events, -1).tolist()
    expected = friend_columns(matched[matched % 3 > 0])["hits"]
    assert [each.tolist() for each in lists] == expected.tolist()


@pytest.mark.parametrize("threads", [1, 3])
def test_every_entry_gets_its_own_match(shuffled, use_threads, threads):
    use_threads(threads)
    check_matches(RDataFrame(shuffled[0]), shuffled[1])


def test_a_join_on_a_cluster(shuffled, executor):
    check_matches(RDataFrame(shuffled[0], executor=executor, npartitions=5), shuffled[1])


def test_a_missing_match_names_its_entry(shuffled):
    main, events = shuffled
    entry = np.flatnonzero(events % GAP == 0)[0]
    with raises_error(f"entry {entry}", 'no value of "y"', "DefaultValueFor"):
        RDataFrame(main).Range(100).Sum("y").GetValue()


def test_a_default_for_a_list(shuffled):
    frame = RDataFrame(shuffled[0]).DefaultValueFor["RVec<float>"]("hits", [-1.0])
    events = shuffled[1]
    expected = np.where(events % GAP, events * (events % 4), -1).sum()
    assert frame.Sum("hits").GetValue() == expected


def test_joined_objects(path):
    skirret.write(path, {"t": {"id": np.array([3, 9, 0, 3], np.int32)}})
    main = chain("t", [path])
    main.AddFriend(chain("split", [fixture("collider")], "id"))
    expression = "particles.back().momentum.x + particles[0].errors[1] + lep.Pt()"

    def values(frame):
        return list(frame.Filter("id == 0 || id == 3").Define("r", expression).Take("r"))

    first, fourth = values(RDataFrame("split", fixture("collider")))
    assert values(RDataFrame(main)) == [fourth, first, fourth]


def test_each_run_sees_the_friend_as_it_is_by_then(tmp_path):
    files = tmp_path / "main.root", tmp_path / "friend.root"
    skirret.write(files[0], {"t": {"event": [1, 2]}})
    skirret.write(files[1], {"u": {"event": [2, 1], "y": [20, 10]}})
    main = chain("t", files[:1])
    main.AddFriend(chain("u", files[1:], "event"))
    frame = RDataFrame(main)
    assert list(frame.Take("y")) == [10, 20]
    skirret.write(files[1], {"u": {"event": [1, 5, 2], "y": [-1, 0, -2]}})
    assert list(frame.Take("y")) == [-1, -2]


def test_a_later_file_of_the_friend_with_values_that_do_not_fit(tmp_path):
    files = [tmp_path / f"{name}.root" for name in "mab"]
    skirret.write(files[0], {"t": {"event": [1, 2]}})
    skirret.write(files[1], {"u": {"event": [1], "y": [10]}})
    skirret.write(files[2], {"u": {"event": [2], "y": [0.5]}})
    main = chain("t", files[:1])
    main.AddFriend(chain("u", files[1:], "event"))
    with raises_error("b.root", '"y"', "do not fit"):
        RDataFrame(main).Sum("y").GetValue()


def test_a_chain_of_indexed_files_warns_that_it_pairs_by_position():
    files = TESTS / "snippets" / "files"
    main = chain("t", [files / "main.root"])
    main.AddFriend(chain("u", [files / "indexed.root"]))
    with pytest.warns(UserWarning, match="paired by position.*BuildIndex"):
        RDataFrame(main)


def test_a_tree_keeps_its_index_when_it_is_got_again(path):
    skirret.write(path, {"t": {"event": [1, 2]}, "u": {"event": [2, 1], "y": [20, 10]}})
    file = ROOT.TFile(str(path))
    file.Get("u").BuildIndex("event")
    file.Get("t").AddFriend("u")
    assert list(RDataFrame(file.Get("t")).Take("y")) == [10, 20]
