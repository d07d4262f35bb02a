"""What the coordinator promises: no entry is run twice, and no page is read twice."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import skirret
from remote_fixtures import ENTRIES, total
from skirret import ROOT
from support.checks import raises_error
from support.waiting import wait_for

pytestmark = [
    pytest.mark.usefixtures("_own_declarations"),
    pytest.mark.filterwarnings("ignore:a file is left out", "ignore:each worker has its own"),
]
LENGTH = 100_000
BAD = (1, 2, 4)
GOOD = np.concatenate([np.arange(idx * LENGTH, (idx + 1) * LENGTH) for idx in (0, 3, 5)])


def damage(path, fraction):
    content = bytearray(path.read_bytes())
    start = int(len(content) * fraction)
    content[start : start + 64] = bytes(byte ^ 0xFF for byte in content[start : start + 64])
    path.write_bytes(content)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """`i` counts through them all. The `BAD` ones open, and have a damaged page near the end."""
    paths = [tmp_path_factory.mktemp("chain") / f"{idx}.root" for idx in range(6)]
    for idx, path in enumerate(paths):
        numbers = np.arange(idx * LENGTH, (idx + 1) * LENGTH)
        with skirret.create(path, format="ttree", compression="zlib") as file:
            for part in np.array_split(numbers, 8):
                file.extend("t", {"i": part})
        if idx in BAD:
            damage(path, 0.8)
    return paths


@pytest.mark.parametrize("threads", [1, 3])
def test_skipping_runs_no_entry_twice(files, path, use_threads, threads):
    def note(i):
        seen.append(i.copy())
        return i >= 0

    use_threads(threads)
    frame = ROOT.RDataFrame("t", files, on_error="skip").Filter(note)
    count, seen = frame.Count(), []
    skim = frame.Snapshot("t", path)
    np.testing.assert_array_equal(skim.AsNumpy()["i"], GOOD)
    assert count.GetValue() == len(GOOD)
    assert np.bincount(np.concatenate(seen)).max() == 1


def test_code_with_state_sees_only_the_good_files(files, path):
    ROOT.gInterpreter.Declare("long num_seen = 0;")
    frame = ROOT.RDataFrame("t", files, on_error="skip").Define("n", "i * 0 + num_seen++")
    arrays = frame.Snapshot("t", path).AsNumpy()
    np.testing.assert_array_equal(arrays["i"], GOOD)
    np.testing.assert_array_equal(arrays["n"], np.arange(len(GOOD)))


def test_on_a_cluster_too_code_with_state_sees_only_the_good_files(files):
    ROOT.gInterpreter.Declare("long num_seen_there = 0;")
    with ThreadPoolExecutor(1) as pool:
        frame = ROOT.RDataFrame("t", files, on_error="skip", executor=pool, npartitions=17)
        assert frame.Define("n", "i * 0 + ++num_seen_there").Max("n").GetValue() == len(GOOD)


def test_a_file_that_code_with_state_has_seen_cannot_be_left_out(tmp_path):
    skirret.write(tmp_path / "0.root", {"t": {"i": np.int32([1]), "y": [1.0]}})
    skirret.write(tmp_path / "1.root", {"t": {"i": [2**40]}})
    ROOT.gInterpreter.Declare("long num_counted = 0;")
    frame = ROOT.RDataFrame("t", tmp_path / "?.root", on_error="skip").Filter("++num_counted + i")
    with raises_error("1.root", "code with state has seen"):
        frame.Sum("y").GetValue()
    with raises_error("1.root", "code with state has seen"):
        frame.Snapshot("t", tmp_path / "out.root", ["i"])


def check_ranges_and_entry_numbers(files, **options):
    def frame():
        return ROOT.RDataFrame("t", files, on_error="skip", **options)

    numbers = frame().AsNumpy(["i", "rdfentry_"])
    np.testing.assert_array_equal(numbers["i"], GOOD)
    np.testing.assert_array_equal(numbers["rdfentry_"], np.arange(len(GOOD)))
    ends = LENGTH - 10, 2 * LENGTH + 10
    assert list(frame().Range(*ends, 997).Take("i")) == GOOD[slice(*ends, 997)].tolist()
    rare = frame().Filter("i % 1000 == 0").Range(90, 210).Take("i")
    assert list(rare) == GOOD[GOOD % 1000 == 0][90:210].tolist()


def test_a_bad_file_takes_no_numbers(files):
    check_ranges_and_entry_numbers(files)


@pytest.mark.parametrize("npartitions", [2, 17])
def test_a_bad_file_takes_no_numbers_on_a_cluster(files, executor, npartitions):
    check_ranges_and_entry_numbers(files, executor=executor, npartitions=npartitions)


@pytest.mark.parametrize("npartitions", [2, 17])
def test_a_clusters_snapshot_has_no_row_of_a_bad_file(files, executor, path, npartitions):
    frame = ROOT.RDataFrame("t", files, on_error="skip", executor=executor, npartitions=npartitions)
    np.testing.assert_array_equal(frame.Snapshot("t", path).AsNumpy()["i"], GOOD)
    parts = ROOT.RDataFrame("t", path.with_name("input_*.root"))
    assert parts.Count().GetValue() == len(GOOD)


def test_rows_that_wait_for_the_end_of_their_file_may_outgrow_memory(tmp_path, form):
    numbers = np.arange(6_000_000)
    paths = [tmp_path / name for name in ("bad.root", "good.root")]
    for path in paths:
        skirret.write(path, {"t": {"i": numbers}}, format=form, compression="lz4")
    damage(paths[0], 0.95)
    skim = ROOT.RDataFrame("t", paths, on_error="skip").Snapshot("t", tmp_path / "out.root")
    np.testing.assert_array_equal(skim.AsNumpy()["i"], numbers)
    assert len([*tmp_path.iterdir()]) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="the kernel counts the bytes")
def test_a_snapshot_reads_each_page_once(large, form, path, use_threads):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    use_threads(1)
    frame = ROOT.RDataFrame("t", large[form]).Filter("a + b + c + Sum(v) > 1.5e12")
    skim = frame.Snapshot("t", path, "", ROOT.RDF.RSnapshotOptions(fLazy=True))
    before = bytes_read()
    skim.GetValue()
    assert 0.9 < (bytes_read() - before) / Path(large[form]).stat().st_size < 1.1


def test_frames_over_the_same_files_share_one_read(server, large, form):
    url = server.publish("f.root", large[form])

    def bytes_for(num_frames):
        frames = [ROOT.RDataFrame("t", url) for _ in range(num_frames)]
        sums = [frame.Define("x", f"a * {idx + 1}").Sum("x") for idx, frame in enumerate(frames)]
        assert ROOT.RDF.RunGraphs(sums) == num_frames
        assert [each.GetValue() / (idx + 1) for idx, each in enumerate(sums)] == [
            total("a")
        ] * num_frames
        assert {frame.RunStats().events for frame in frames} == {ENTRIES}
        return sum(frame.RunStats().origin_bytes for frame in frames)

    assert bytes_for(5) < 1.5 * bytes_for(1)


def test_small_frames_run_at_the_same_time(tmp_path, use_threads):
    def meeting(own, other):
        def meet(rdfentry_: np.ndarray):
            if is_running:
                (tmp_path / own).touch()
            return np.full(len(rdfentry_), not is_running or wait_for(tmp_path / other))

        return ROOT.RDataFrame(5).Filter(meet).Count()

    use_threads(2)
    is_running = False
    counts = [meeting(*"ab"), meeting(*"ba")]
    is_running = True
    ROOT.RDF.RunGraphs(counts)
    assert [each.GetValue() for each in counts] == [5, 5]


def test_shared_reading_changes_no_bit(large, form, use_threads):
    def booked():
        frames = [ROOT.RDataFrame("t", [large[form]] * 2) for _ in range(3)]
        cuts = (frame.Filter(f"a > {idx}e11") for idx, frame in enumerate(frames))
        return [cut.Define("r", "sqrt(b / c)").StdDev("r") for cut in cuts]

    expected = [each.GetValue() for each in booked()]
    for threads in (1, 4):
        use_threads(threads)
        ROOT.RDF.RunGraphs(results := booked())
        assert [each.GetValue() for each in results] == expected


def test_frames_may_add_their_tables_to_one_file(path):
    options = ROOT.RDF.RSnapshotOptions(fMode="UPDATE", fLazy=True)
    frames = {f"t{size}": ROOT.RDataFrame(size).Define("x", "1") for size in range(1, 7)}
    ROOT.RDF.RunGraphs([each.Snapshot(name, path, "", options) for name, each in frames.items()])
    sizes = [ROOT.RDataFrame(name, path).Count().GetValue() for name in frames]
    assert sizes == [1, 2, 3, 4, 5, 6]


def test_one_frames_error_leaves_the_others_to_be_computed(files):
    expressions = ["i", "1 / (i - 7)", "2 * i"]
    sums = [ROOT.RDataFrame("t", files[0]).Define("x", each).Sum("x") for each in expressions]
    with raises_error("division by zero", "entry 7"):
        ROOT.RDF.RunGraphs(sums)
    assert 2 * sums[0].GetValue() == sums[2].GetValue() == LENGTH * (LENGTH - 1)


def test_in_a_shared_read_an_error_is_that_of_its_own_frame(files):
    good, bad = (ROOT.RDataFrame("t", files[0]) for _ in range(2))
    count, largest = good.Count(), good.Max("i")
    beside_the_fault = bad.Count()
    with raises_error("division by zero"):
        ROOT.RDF.RunGraphs([count, bad.Define("x", "1 / (i - 7)").Sum("x")])
    assert count.GetValue() == beside_the_fault.GetValue() == LENGTH
    assert largest.IsReady()


def test_a_late_error_costs_another_frame_no_result(files):
    ROOT.gInterpreter.Declare("long num_before = 0;")
    too_large = ROOT.RDataFrame("t", files[0]).Sum["int"]("i")
    first = ROOT.RDataFrame(5).Define("n", "num_before++ + 0 * rdfentry_").Min("n")
    with raises_error("does not fit"):
        ROOT.RDF.RunGraphs([too_large, first])
    assert first.GetValue() == 0
