"""Python functions in Define and Filter."""

import importlib.util
import math
import queue
import random
import threading
import traceback
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import skirret
from skirret import ROOT
from support.checks import assert_column, raises_error

pytestmark = pytest.mark.usefixtures("_each_mode")


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize(
    ("function", "columns", "expression"),
    [
        (lambda x, i: x * i.astype("f4"), None, "x * i"),
        (lambda a, factor=2: a * factor, ["v"], "v * 2"),
        (np.negative, ["y"], "-y"),
        (lambda v, w: ak.num(v) > ak.num(w), None, "v.size() > w.size()"),
        (lambda v: v[v > 1], None, "v[v > 1]"),
        (lambda x: np.stack([x, -x], axis=1), None, "RVecF{x, -x}"),
        (lambda v: ak.concatenate([v[:, None], v[:, None]], axis=1), None, "RVec<RVecF>{v, v}"),
        (lambda n: [int(each) for each in n], None, "long(n)"),
        (lambda n: [[0.5] * each for each in n], None, "RVecD(n, 0.5)"),
        (lambda y: y - y[0] * 0, None, "y"),
        (lambda b: np.where(b, "yes", "no"), None, 'std::string(b ? "yes" : "no")'),
    ],
)
def test_a_function_gives_what_the_expression_does(operands, function, columns, expression):
    frame = operands.Define("ours", function, columns).Define("theirs", expression)
    assert frame.GetColumnType("ours") == frame.GetColumnType("theirs")
    assert len({repr(each) for each in frame.AsNumpy(["ours", "theirs"]).values()}) == 1


def test_filters_take_their_name_and_columns_in_either_order(ramp):
    def is_even(number):
        return number % 2 == 0

    frame = (
        ramp.Filter(is_even, ["i"], "even")
        .Filter(lambda i: i % 3, "rest")
        .Filter(is_even, "same", columns=["i"])
    )
    assert [(cut.GetName(), cut.GetPass()) for cut in frame.Report()] == [
        ("even", 200),
        ("rest", 133),
        ("same", 133),
    ]


def test_strings_arrive_and_columns_never_change(operands):
    def spoil(x):
        x[:] = 9
        return x

    frame = (
        operands.Define("s", 'std::string(b ? "é" : "")')
        .Define("len", lambda s: ak.num(s))
        .Define("nine", spoil)
    )
    arrays = frame.Define("same", "x").AsNumpy(["len", "b", "nine", "same"])
    assert arrays["len"].tolist() == (2 * arrays["b"]).tolist()
    assert arrays["nine"].tolist() == [9] * 5
    assert arrays["same"].tolist() == operands.AsNumpy(["x"])["x"].tolist()


@pytest.mark.here_only("the function notes its calls in this process")
def test_batches_are_large_and_in_order_and_each_entry_comes_once():
    seen = []

    def noted(entry):
        seen.append(entry)
        return entry

    frame = ROOT.RDataFrame(1_000_000).Define("own", noted, ["rdfentry_"])
    assert frame.Histo1D("own").Integral() == 1_000_000
    np.testing.assert_array_equal(np.concatenate(seen), np.arange(1_000_000))
    assert len(seen) < 30


def test_threads_variations_and_branches(use_threads):
    use_threads(2)
    frame = (
        ROOT.RDataFrame(300_000)
        .Define("i", "long(rdfentry_)")
        .Vary("i", "RVecL{i + 2}", 1)
        .Define("twice", lambda i: 2 * i)
    )
    sums = [
        ROOT.RDF.Experimental.VariationsFor(frame.Filter(f"i % {step} == 0").Sum["long"]("twice"))
        for step in (2, 3)
    ]
    for varied, step in zip(sums, (2, 3), strict=True):
        assert dict(varied) == {
            key: 2 * sum(i for i in range(shift, 300_000 + shift) if i % step == 0)
            for key, shift in (("nominal", 0), ("i:0", 2))
        }


def test_each_file_gives_its_own_type(tmp_path):
    for idx, dtype in enumerate(["f4", "f8"]):
        skirret.write(tmp_path / f"{idx}.root", {"t": {"x": np.array([0.1], dtype)}})
    frame = (
        ROOT.RDataFrame("t", tmp_path / "*.root")
        .Define("y", lambda x: x * 3)
        .Define("z", "double(y)")
    )
    assert_column(frame.AsNumpy(["z"])["z"], "float64", [np.float32(0.1) * np.float32(3), 0.1 * 3])


@pytest.mark.parametrize(
    ("function", "phrase"),
    [
        (lambda x: x[1:], "it must give one for each"),
        (lambda x: None, "single"),
        (lambda x: x * 1j, "complex64"),
        (lambda v: ak.firsts(v), "missing values"),
        (lambda x: {"a": x}, "records"),
        (
            lambda x: x if len(x) else x.astype("i4"),
            "float32 values that do not fit its usual int32",
        ),
        (lambda x, v: v if len(x) else x, "lists of float32, but float32 before"),
    ],
)
def test_a_wrong_result(operands, function, phrase):
    result = operands.Define("z", function).Sum("z")
    with raises_error("<lambda>", phrase):
        result.GetValue()


def test_wrong_arguments(operands):
    with raises_error("truth value", "float32"):
        operands.Filter(lambda x: x).Count().GetValue()
    with raises_error('unknown column "ptt"'):
        operands.Define("z", lambda ptt: ptt)
    with raises_error("needs a column"):
        operands.Define("z", lambda: 1)
    with raises_error("objects", "members"):
        operands.Define("p", "std::complex<float>()").Define("z", lambda p: p)
    with raises_error("only a function"):
        operands.Define("z", "x", ["x"])


def test_an_exception_keeps_its_traceback_and_spoils_nothing_else(ramp):
    def picky(i):
        if (i == 399).any():
            raise KeyError("not that one")
        return i

    bad, good = ramp.Define("z", picky).Sum("z"), ramp.Count()
    with pytest.raises(KeyError, match="not that one") as caught:
        bad.GetValue()
    assert "picky" in [frame.name for frame in traceback.extract_tb(caught.tb)]
    assert good.GetValue() == 400


EDGES = np.array([-9.0, 0, 1, 9])


def for_one_event(v, x):
    if x > 1:
        return float(x)
    return len(v)


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize(
    ("function", "expression"),
    [
        (lambda v, x: np.sum(v) + x, "Sum(v) + x"),
        (lambda v, x: len(v) * x, "v.size() * x"),
        (lambda x: x.sum(), "x"),
        (lambda x: x - np.mean(x), "x - x"),
        (lambda v, x: x * np.any(v > 2), "x * Any(v > 2)"),
        (lambda x, y: max(x, y), "max(double(x), y)"),
        (lambda x: math.atan(x), "atan(double(x))"),
        (lambda v: v[::-1], "Reverse(v)"),
        (lambda v, x: ak.sum(v, axis=1) + ak.sum(x), "Sum(v) + x"),
        (for_one_event, "x > 1 ? x : v.size()"),
        (lambda v, x: len(v) >= 2 and x > 0, "v.size() >= 2 && x > 0"),
        (lambda v, x: x if len(v) > 0 else 0.5, "v.size() > 0 ? x : 0.5"),
        (lambda v, x: (x > 0) | ~np.any(v > 1e9), "true"),
        (lambda v, x: (np.sum(v * 1e-9) < 1) & (x > 0), "x > 0"),
        (lambda x, n: (x > 0) + (n > 0) if x < 1e9 else 0, "(x > 0) + (n > 0)"),
        (lambda n: n - 7 if n < 99 else 0, "long(n) - 7"),
        (lambda b: int(b is True), "b"),
        (lambda n: 1 if n < 99 else 0.5, "1."),
        (lambda x, n: (x, n), "RVecD{x, double(n)}"),
        (lambda v: v[:20], "v"),
        (
            lambda v: [each for each in v if each == v.max() > 1e-9],
            "v[v == Max(Take(v, 9, 0.f)) && v > 0]",
        ),
        (lambda x: np.cumsum(x), "x"),
        (lambda v: np.ones(len(v)), "1."),
    ],
)
def test_values_do_not_depend_on_the_grouping(operands, function, expression):
    frame = operands.Define("ours", function).Define("theirs", expression)
    ours, theirs = (frame.Take(name).GetValue() for name in ("ours", "theirs"))
    for own, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, expected, rtol=1e-6)


def test_cuts_that_few_events_pass():
    rng = np.random.default_rng(0)
    jets = ak.unflatten(rng.exponential(4e4, 20_000), 2)
    met = rng.exponential(3e4, 10_000)
    frame = ROOT.RDataFrame({"jets": ak.from_regular(jets), "met": met})
    ours = frame.Filter(lambda jets, met: (met > 5) & ~np.any(jets > 3e5)).Count().GetValue()
    assert ours == ak.sum((met > 5) & ~ak.any(jets > 3e5, axis=1)) < 9999


@pytest.mark.here_only("each process has a generator of its own")
def test_random_numbers_differ_from_event_to_event(ramp):
    dice = random.Random(1)
    passed = ramp.Filter(lambda i: (i >= 0) & (dice.random() < 0.99)).Count().GetValue()
    again = random.Random(1)
    assert passed == sum(again.random() < 0.99 for _ in range(400)) < 400
    for seeded in (
        lambda i: np.random.default_rng(1).random(len(i)),
        lambda i: np.random.default_rng(1).uniform(0 * i, 1),
    ):
        assert ramp.Define("r", seeded).StdDev("r").GetValue() > 0.25
    own = ramp.Define("r", lambda i: np.random.default_rng(i).uniform(0 * i, 1)).Take("r")
    assert list(own.GetValue()) == [np.random.default_rng(i).uniform() for i in range(400)]


@pytest.mark.here_only("the function notes its calls in this process")
@pytest.mark.parametrize(
    "function",
    [
        lambda x, v: np.clip(x, EDGES.min(), EDGES.max()),
        lambda x, v: EDGES[np.digitize(x, EDGES[1:])],
        lambda x, v: ak.sum(v, axis=-1) * x,
        lambda x, v: (x > 0) + (x < -1),
        lambda x, v: np.zeros(len(v)),
        lambda x, v: x * np.random.normal(1, 0.1, x.shape),
    ],
)
def test_vectorised_functions_still_get_batches(operands, function):
    calls = []
    frame = operands.Define("z", lambda x, v: (calls.append(np.shape(x)), function(x, v))[1])
    frame.Sum("z").GetValue()
    assert calls == [(5,)]


def test_a_dependence_that_only_real_events_show():
    frame = ROOT.RDataFrame(1000).Define("x", "1e4 + rdfentry_")
    assert frame.Filter(lambda x: (x < 1e3) | (x >= x.max())).Count().GetValue() == 1000


@pytest.mark.here_only("the code keeps its state in this process")
def test_finding_a_type_uses_up_no_events():
    ROOT.gInterpreter.Declare("set<long> met; bool is_new(long i) { return met.insert(i).second; }")
    frame = ROOT.RDataFrame(1000).Define("i", "long(rdfentry_)").Filter("is_new(i)")
    frame = frame.Define("y", lambda i: [float(each) ** 0.5 for each in i])
    assert frame.Histo1D(("h", "", 1, 0, 99), "y").GetEntries() == 1000


class Veto:
    def __init__(self):
        self.seen, self.lock = set(), threading.Lock()

    def __call__(self, i):
        with self.lock:
            is_new = i // 2 not in self.seen
            self.seen.add(i // 2)
        return is_new


@pytest.mark.here_only("the function keeps its state in this process")
def test_trials_leave_no_trace_in_a_functions_state(ramp):
    assert ramp.Filter(veto := Veto()).Count().GetValue() == len(veto.seen) == 200

    numbers, generator = iter(range(400)), (each for each in range(400))

    def offset(i) -> int:
        return next(generator) - i

    frame = ramp.Define("a", lambda i: next(numbers) - i).Define("b", offset)
    assert frame.Filter("a == 0 && b == 0").Count().GetValue() == 400

    dice = np.random.default_rng(1)
    drawn = ramp.Define("r", lambda i: dice.random(len(i))).Take("r").GetValue()
    assert list(drawn) == list(np.random.default_rng(1).random(400))


@pytest.mark.here_only("the function keeps its state in this process")
def test_trials_leave_no_trace_in_classes_modules_and_queues(ramp, tmp_path):
    class Counter:
        count = 0

        def __call__(self, i):
            type(self).count += len(i)
            return i >= 0

    (tmp_path / "veto.py").write_text("seen = []\ndef note(i): seen.extend(i); return i >= 0")
    specification = importlib.util.spec_from_file_location("veto", tmp_path / "veto.py")
    specification.loader.exec_module(module := importlib.util.module_from_spec(specification))
    extend, batches = (seen := []).extend, queue.Queue()
    frame = ramp.Filter(Counter()).Filter(lambda i: module.note(i))
    frame = frame.Filter(lambda i: extend(i) or i >= 0).Filter(lambda i: batches.put(i) or i >= 0)
    assert frame.Count().GetValue() == 400
    assert Counter.count == len(module.seen) == len(seen) == sum(map(len, batches.queue)) == 400


@pytest.mark.here_only("the function writes from this process")
def test_a_function_that_cannot_be_tried_must_not_reduce_a_batch(operands, path):
    def unclear(v, x):
        path.touch()
        return len(v) * x

    def annotated(v, x) -> float:
        return unclear(v, x)

    with raises_error("unclear takes the len of a whole batch", "writes to a file", "annotate"):
        operands.Define("z", unclear).Sum("z").GetValue()
    frame = operands.Define("z", annotated).Define("expected", "double(x) * v.size()")
    assert frame.Filter("z != expected").Count().GetValue() == 0


@pytest.mark.here_only("the function writes from this process")
@pytest.mark.parametrize("way", ["print", "open", "a file", "a library"])
def test_trials_leave_no_trace_outside(ramp, path, capsys, way):
    def noted(i):
        for each in np.atleast_1d(i):
            if way == "print":
                print(each)
            elif way == "a file":
                file.write(f"{each}\n")
            else:
                with (open if way == "open" else Path.open)(path, "a") as own:
                    own.write(f"{each}\n")
        return i >= 0

    with path.open("w") as file:
        assert ramp.Filter(noted).Count().GetValue() == 400
    assert (capsys.readouterr().out + path.read_text()).split() == list(map(str, range(400)))
