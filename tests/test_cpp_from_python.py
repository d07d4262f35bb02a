"""Python and declared C++ together, where no snippet can ask ROOT: threads, workers, packages."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skirret import ROOT
from support.checks import raises_error

pytestmark = [
    pytest.mark.usefixtures("_own_declarations"),
    pytest.mark.filterwarnings("ignore:each worker has its own copy"),
]

Declare = ROOT.gInterpreter.Declare


def numbered(count, **options):
    return ROOT.RDataFrame(count, **options).Define("i", "int(rdfentry_)")


def test_arrays_are_shared_and_lists_are_converted():
    Declare("""
        void doubled(ROOT::RVecF& v) { v *= 2; }
        int deep(const std::vector<std::vector<int>>& v) { return v[1][0]; }
        double of(const std::map<std::string, double>& by_name) { return by_name.at("b"); }
    """)
    numbers = np.arange(4, dtype="f4")
    ROOT.doubled(numbers)
    view = ROOT.VecOps.AsRVec(numbers)
    view[-1] = 9
    assert (numbers.tolist(), ROOT.deep([[1], [2]]), ROOT.of({"b": 2})) == ([0, 2, 4, 9], 2, 2)
    with pytest.raises(IndexError):
        view[4]
    # The change would be lost in the copy.
    with raises_error("doubled cannot take", "const"):
        ROOT.doubled(numbers[::2])
    with raises_error("all of one type"):
        ROOT.deep([1, "a"])


def test_steps_that_only_the_core_has_run_between_calls_with_state():
    Declare("int calls = 0; int ticket() { return ++calls; }")
    table = ROOT.TH1D("table", "", 20, 0, 20)
    table.SetBinContent(5, 100)
    frame = (
        numbered(3)
        .Define("a", "ticket()")
        .Define("b", lambda a: a * 10, ["a"])
        .DefineLookup("c", table, ["a"])
        .Define("d", "b + c + 0 * ticket()")
        .Filter(lambda d: d > 0)
        .Filter("ticket() > 0")
    )
    assert list(frame.Take("d")) == [10, 140, 70]


def test_a_python_function_that_calls_cpp_with_state_is_not_tried():
    Declare("int calls = 0; int ticket(int i) { return 10 * i + calls++; }")
    assert list(numbered(3).Define("a", lambda i: ROOT.ticket(i)).Take("a")) == [0, 11, 22]


def test_a_change_that_a_snapshot_would_miss_is_refused(operands, path):
    Declare("bool spoil(ROOT::RVecF& v) { v *= 2; return true; }")
    frame = operands.Filter("spoil(v)")
    for each in (frame, frame.Filter("Sum(v) != 1234")):
        with raises_error('changes the column "v"'):
            each.Snapshot("t", path, ["v"])


def test_a_failure_in_the_loop_names_its_step():
    Declare('int calls = 0; int ticket() { if (calls == 5) throw "full"; return calls++; }')
    frame = numbered(9).Filter("ticket() >= 0").Define("a", "2 * ticket()").Range(8)
    with raises_error("entry 2", "full", "`2 * ticket()`"):
        frame.Sum("a").GetValue()
    with raises_error("entry 1", "out of range", "`v[1]`"):
        lists = numbered(3).Define("v", "ROOT::RVecI(2 - i, calls++)").Define("last", "v[1]")
        lists.Define("a", "last + calls").Sum("a").GetValue()


def test_threads_of_python_take_turns():
    Declare("volatile long calls = 0; bool tick() { calls = calls + 1; return true; }")
    counts = [numbered(3_000_000).Filter("tick()").Count() for _ in range(3)]
    start = threading.Barrier(len(counts))
    with ThreadPoolExecutor(len(counts)) as pool:
        total = sum(pool.map(lambda each: (start.wait(), each.GetValue())[1], counts))
    assert ROOT.calls == total == 9_000_000


@pytest.mark.parametrize(
    "call", ["ROOT.spin()", 'ROOT.RDataFrame(1).Filter("spin()").Count().GetValue()']
)
def test_ctrl_c_ends_an_endless_loop(call):
    script = f"""if True:
        import signal
        from skirret import ROOT
        # A shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ROOT.gInterpreter.Declare(
            'bool spin() {{ puts("in"); fflush(stdout); for (volatile int i;;) i = 0; }}'
        )
        try:
            {call}
        except KeyboardInterrupt:
            print("out", ROOT.TMath.Abs(-1))
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "in\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[0] == "out 1\n"
        finally:
            process.kill()


def test_workers_have_what_python_has_done_to_cpp(dask_client):
    Declare("""
        double lumi = 1;
        TH1D* table = nullptr;
        struct Scaler {
            std::vector<double> factors;
            double operator()(int i) const { return factors[i % 2]; }
        };
        ROOT::RDF::RNode shifted(ROOT::RDF::RNode df, double by) {
            return df.Define("shift", [by](int) { return by; }, {"i"});
        }
    """)
    ROOT.lumi, ROOT.table = 5.0, (table := ROOT.TH1D("table", "", 1, 0, 1))
    table.SetBinContent(1, 100)
    scaler = ROOT.Scaler()
    scaler.factors = np.array([1.0, 2.0])
    frame = ROOT.shifted(numbered(4, executor=dask_client, npartitions=2), 1000)
    frame = frame.Define("a", scaler, ["i"]).Define("b", lambda i: scaler(i) * ROOT.lumi)
    total = frame.Define("r", "a * lumi + b + shift + table->GetBinContent(1)").Take("r")
    assert list(total) == [1110, 1120] * 2
    ROOT.addressof(scaler)
    with raises_error("workers cannot", "addressof"):
        frame.Sum("a").GetValue()


def test_a_write_through_numpy_keeps_cpp_from_workers(dask_client):
    Declare("std::vector<double> table{1, 2};")
    frame = numbered(2, executor=dask_client).Define("r", "table[i]")
    assert frame.Sum("r").GetValue() == np.asarray(ROOT.table).sum()
    np.asarray(ROOT.table)[0] = 50
    with raises_error("workers cannot", "NumPy"):
        frame.Sum("r").GetValue()


def test_workers_draw_other_numbers_unless_each_entry_has_its_seed(dask_client):
    Declare(
        "TRandom3 dice(1); std::mt19937 engine(1);"
        " double own() { static TRandom3 r(1); return r(); }"
        " double standard() { static std::mt19937 r{1}; return std::normal_distribution()(r); }"
    )
    shared = ["gRandom->Rndm()", "dice.Rndm()", "1. * engine()", "own()", "standard()"]
    texts = [
        *shared,
        "TRandom3(rdfentry_ + 1).Rndm()",
        "dice.SetSeed(rdfentry_ + 1); return dice();",
    ]

    def drawn(texts, **options):
        frame = ROOT.RDataFrame(60, **options)
        for idx, text in enumerate(texts):
            frame = frame.Define(f"r{idx}", text)
        return [
            each.tolist()
            for each in frame.AsNumpy([f"r{idx}" for idx in range(len(texts))]).values()
        ]

    assert [len({*each}) for each in drawn(shared, executor=dask_client, npartitions=12)] == [
        60
    ] * 5
    assert drawn(texts[5:], executor=dask_client, npartitions=4) == drawn(texts[5:])


def test_numba(dask_client):
    @ROOT.Numba.Declare(["RVecF", "int"], "RVecF")
    def above(values, least):
        return values[values > least]

    @ROOT.Numba.Declare(["int"], name="share")
    def _(i):
        return 6 / i

    for executor in (None, dask_client):
        frame = numbered(3, executor=executor).Define("r", "Sum(Numba::above({1, 2, 3}, i))")
        assert list(frame.Define("s", "r + Numba::share(i + 1)").Take("s")) == [12, 8, 5]
    with raises_error("entry 0", "share has raised an exception"):
        numbered(1).Filter("Numba::share(i)").Count().GetValue()
    with raises_error("numbers", "no std::string"):
        ROOT.Numba.Declare(["std::string"])(len)


def test_correctionlib(tmp_path):
    import correctionlib

    binning = {
        "nodetype": "binning",
        "input": "pt",
        "edges": [0.0, 1.0, 9.0],
        "content": [0.5, 2.0],
    }
    correction = {
        "name": "sf",
        "version": 1,
        "inputs": [{"name": "pt", "type": "real"}],
        "output": {"name": "weight", "type": "real"},
        "data": binning | {"flow": "clamp"},
    }
    (path := tmp_path / "sf.json").write_text(
        json.dumps({"schema_version": 2, "corrections": [correction]})
    )
    correctionlib.register_pyroot_binding()
    assert "cppyy" not in sys.modules
    Declare(f'auto sf = correction::CorrectionSet::from_file("{path}")->at("sf");')
    assert list(numbered(2).Define("w", "sf->evaluate({1. * i})").Take("w")) == [0.5, 2]


def test_a_formula_can_name_only_mathematics():
    with raises_error("formula", '"system"'):
        ROOT.TF1("f", 'system("true")')
