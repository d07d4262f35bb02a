"""The actions and steps that call Python: on threads, on a cluster and at the server."""

import copy
import operator
import subprocess
import sys
import threading

import awkward as ak
import hist
import numpy as np
import pytest
import skirret
from skirret import ROOT, RDataFrame
from support.checks import raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode")

VariationsFor = ROOT.RDF.Experimental.VariationsFor
NUM_EVENTS = 20_000
NUMBERS = np.arange(NUM_EVENTS)
LISTS = ak.unflatten(np.repeat(NUMBERS, NUMBERS % 3).astype(np.float32), NUMBERS % 3)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each is long enough for several tasks."""
    folder = tmp_path_factory.mktemp("events")
    for idx, own in enumerate(np.array_split(NUMBERS, 2)):
        skirret.write(folder / f"{idx}.root", {"t": {"i": own, "v": LISTS[own]}})
    return sorted(folder.iterdir())


@pytest.fixture
def events(files):
    return RDataFrame("t", files)


def test_foreach_sees_each_event_once_and_in_order(events):
    seen, count = [], events.Count()
    events.Filter("i % 5 == 0").Foreach(lambda i, v: seen.append((i, v.tolist())))
    assert seen == list(zip(NUMBERS[::5].tolist(), LISTS[::5].tolist(), strict=True))
    assert count.IsReady()


def test_foreach_slot_and_no_columns(events):
    totals, calls = [0] * events.GetNSlots(), []

    def add(slot, number):
        totals[slot] += number

    events.ForeachSlot(add, ["i"])
    events.Filter("i < 7").Foreach(lambda: calls.append(1))
    assert (sum(totals), len(calls)) == (NUMBERS.sum(), 7)


def test_an_error_of_the_function_is_raised_as_it_is(events):
    with pytest.raises(ZeroDivisionError):
        events.Foreach(lambda i: 1 // (i - 15_000))


def test_reduce(events):
    total, none = events.Reduce(operator.add, "i"), events.Filter("i < 0").Reduce(max, "i", -5)
    text = events.Filter("i % 5000 == 0").Define("s", 'i < 1 ? "a" : "b"').Reduce(operator.add, "s")
    assert [each.GetValue() for each in (total, none, text)] == [NUMBERS.sum(), -5, "abbb"]


@pytest.mark.parametrize("merger", [list.extend, lambda all: all[0].extend(all[1]), operator.add])
def test_aggregate_keeps_the_order_and_leaves_its_identity(events, merger):
    start = []
    collected = events.Filter("i % 999 == 0").Aggregate(list.append, merger, "i", start)
    assert (collected.GetValue(), start) == (NUMBERS[::999].tolist(), [])


def test_a_function_that_forgets_to_return(events):
    with raises_error("gave None"):
        events.Reduce(lambda total, i: None, "i").GetValue()


def test_variations_of_a_reduction(events):
    varied = VariationsFor(
        events.Vary("i", "RVec<long>{i + 1, 2 * i}", 2).Reduce(operator.add, "i")
    )
    total = NUMBERS.sum()
    assert dict(varied) == {"nominal": total, "i:0": total + NUM_EVENTS, "i:1": 2 * total}


def test_fill_of_a_hist_counts_its_contents_once(events):
    model = hist.Hist.new.Reg(4, 0, NUM_EVENTS).Reg(2, 0, NUM_EVENTS).Double().fill([1], [1])
    before = copy.deepcopy(model)
    filled = events.Fill(model, ["v", "i"]).GetValue()
    assert model == before
    assert filled == before.fill(ak.flatten(LISTS), np.repeat(NUMBERS, NUMBERS % 3))


def test_fill_of_any_class(events):
    class Weighted:
        total = 0.0

        def Fill(self, value, weight):
            self.total += value * weight

        def Merge(self, others):
            self.total += sum(other.total for other in others)

    assert events.Fill(Weighted(), ["i", "i"]).total == (NUMBERS**2).sum()
    with raises_error("has no Fill"):
        events.Fill(object(), ["i"])


@pytest.mark.parametrize("step", [777, 10**6])
def test_iterate_in_batches_of_one_size(events, step):
    waiting = events.Count()
    batches = list(events.Filter("i % 2 == 1").Define("z", "i * 2").Iterate(["z", "v"], step))
    assert {len(batch) for batch in batches[:-1]} <= {step}
    joined = ak.concatenate(batches)
    assert (joined.z.tolist(), joined.v.tolist()) == (list(NUMBERS[1::2] * 2), LISTS[1::2].tolist())
    assert not waiting.IsReady()


def test_iterate_with_each_library(events):
    first = events.Filter("i < 3")
    (arrays,), (table,) = (first.Iterate("i", library=name) for name in ("np", "arrow"))
    assert arrays["i"].tolist() == table["i"].to_pylist() == [0, 1, 2]
    assert list(events.Filter("i < 0").Iterate()) == []
    with raises_error('unknown column "j"'):
        events.Iterate(["j"])


def test_a_frame_can_be_used_while_it_is_iterated_and_after_a_break(events):
    threads = {each for each in threading.enumerate() if each.name.endswith("(_work)")}
    for batch in events.Iterate(["i"], 100):
        assert (batch.i[0], events.Count().GetValue()) == (0, NUM_EVENTS)
        break
    assert {each for each in threading.enumerate() if each.name.endswith("(_work)")} <= threads


def test_an_error_of_the_run_comes_out_of_the_iterator(events):
    with raises_error("out of range"):
        list(events.Define("z", "v[0]").Iterate(["z"]))


@pytest.mark.here_only
def test_python_ends_while_an_iterator_waits():
    script = "import skirret; it = skirret.RDataFrame(10**10).Iterate(['rdfentry_']); next(it)"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.here_only
def test_foreach_sees_nothing_of_a_file_that_is_left_out(files, tmp_path):
    content = bytearray(files[1].read_bytes())
    content[len(content) // 2 : len(content) // 2 + 64] = bytes(64)
    (damaged := tmp_path / "damaged.root").write_bytes(content)
    frame, seen = RDataFrame("t", [damaged, files[0]], on_error="skip"), []
    with pytest.warns(UserWarning, match="left out"):
        frame.Foreach(lambda i, v: seen.append(i))
    assert seen == list(range(NUM_EVENTS // 2))


def test_slots_and_entries_as_arguments(events):
    frame = events.DefineSlotEntry("z", lambda slot, entry, i: (entry == i) & (slot < 64))
    frame = frame.RedefineSlot("i", lambda slot, number: 2 * number, ["i"])
    assert (frame.Sum("z").GetValue(), frame.Sum("i").GetValue()) == (NUM_EVENTS, 2 * NUMBERS.sum())


def for_one_event(i):
    return [i + 1, i + 2] if i >= 0 else [0, 0]


@pytest.mark.parametrize(
    "vary",
    [
        lambda frame: frame.Vary("i", lambda i: [i + 1, i + 2], ["a", "b"], "s"),
        lambda frame: frame.Vary("i", for_one_event, ["i"], ["a", "b"], "s"),
        lambda frame: frame.Vary(
            "i", lambda n: (n + 1, n + 2), ["i"], variationTags=["a", "b"], variationName="s"
        ),
        lambda frame: frame.Vary(["i"], lambda i: [[i + 1, i + 2]], ["a", "b"], "s"),
    ],
)
def test_vary_with_a_function(events, vary):
    varied, total = VariationsFor(vary(events).Sum("i")), NUMBERS.sum()
    assert dict(varied) == {
        "nominal": total,
        "s:a": total + NUM_EVENTS,
        "s:b": total + 2 * NUM_EVENTS,
    }


def test_vary_a_list_with_a_function(events):
    varied = VariationsFor(events.Vary("v", lambda v: [v * 0.5, v * 2.0], 2).Sum("v"))
    total = (NUMBERS * (NUMBERS % 3)).sum()
    assert dict(varied) == {"nominal": total, "v:0": total / 2, "v:1": total * 2}


def test_a_function_with_too_few_variations(events):
    with raises_error("one value for each variation"):
        VariationsFor(events.Vary("i", lambda i: [i + 1], 2).Sum("i"))["i:0"]


def test_functions_take_objects():
    frame = RDataFrame("split", fixture("collider")).Define(
        "boosted", "auto v = lep; v.SetE(200); return v;"
    )
    pairs = {
        "lead.momentum.x": lambda lead: lead.momentum.x,
        "Sum(particles.energy)": lambda particles: float(sum(each.energy for each in particles)),
        "boosted.M()": lambda boosted: boosted.M(),
    }
    for expression, function in pairs.items():
        ours, expected = (
            list(frame.Define("r", code).Take("r")) for code in (function, expression)
        )
        assert ours == pytest.approx(expected)


@pytest.mark.here_only
@pytest.mark.parametrize("threads", [1, 3])
def test_partial_results_are_those_of_the_first_entries(events, use_threads, threads):
    use_threads(threads)
    sums, reduced, fitted = [], [], []
    total = events.Sum("i").OnPartialResult(3000, sums.append)
    other = events.Reduce(operator.add, "i").OnPartialResult(7000, reduced.append)
    histogram = events.Histo1D("i").OnPartialResult(9000, lambda h: fitted.append(h.GetEntries()))
    assert total.GetValue() == other.GetValue() == NUMBERS.sum()
    assert sums == [NUMBERS[:end].sum() for end in range(3000, NUM_EVENTS, 3000)]
    assert reduced == [NUMBERS[:7000].sum(), NUMBERS[:14_000].sum()]
    assert (fitted, histogram.GetEntries()) == ([9000, 18_000], NUM_EVENTS)


@pytest.mark.here_only
def test_partial_results_on_a_cluster(files, dask_client):
    counts = []
    frame = RDataFrame("t", files, executor=dask_client, npartitions=4)
    count = frame.Count().OnPartialResult(1000, counts.append)
    assert count.GetValue() == NUM_EVENTS == counts[-1]
    assert counts == sorted(set(counts))


def test_graphs_and_sparse_histograms_are_merged_in_order(events):
    graph = events.Define("z", "-i").Graph("i", "z")
    model = ("h", "", 2, [NUM_EVENTS, 3], [0, 0], [NUM_EVENTS, 3])
    frame = events.Define("a", "(i * 7) % 100").Define("b", "i % 3")
    sparse = frame.HistoNSparseD(model, ["a", "b"], "i").GetValue()
    assert (graph.GetX().tolist(), graph.GetY().tolist()) == (list(NUMBERS), list(-NUMBERS))
    assert [sparse.GetBinContent(bin) for bin in range(300)] == [
        NUMBERS[first::300].sum() for first in range(300)
    ]
    expected = np.histogram2d(
        NUMBERS * 7 % 100, NUMBERS % 3, [100, 3], [(0, 100), (0, 3)], weights=NUMBERS
    )
    assert np.array_equal(sparse.values()[:100], expected[0])
