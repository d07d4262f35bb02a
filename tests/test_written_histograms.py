"""Histograms that we write are the same in ROOT and in uproot."""

import boost_histogram as bh
import numpy as np
import pytest
import skirret
import uproot
from support import commands
from support.paths import fixture

READER = "support.root_reader"
RANDOM = np.random.default_rng(3)
X, Y, Z, WEIGHTS = RANDOM.normal(size=(4, 1000))


def test_roots_own_histograms_survive_being_read_and_written(path, call_in_root):
    source = skirret.open(fixture("histograms"))
    names = [item.path for item in source._file.objects() if item.kind == "histogram"]
    skirret.write(path, {name: source[name] for name in names})
    before, after = (
        call_in_root(READER, "histograms", str(each), names)
        for each in (fixture("histograms"), path)
    )
    assert {each["class"] for each in after.values()} >= {"TH1C", "TH2F", "TH3D", "TProfile"}
    for name in names:
        assert after[name] == before[name], name
        ours, theirs = (uproot.open(each)[name] for each in (path, fixture("histograms")))
        np.testing.assert_array_equal(ours.values(flow=True), theirs.values(flow=True))


def test_a_frames_histogram_keeps_its_statistics_through_hadd(tmp_path, call_in_root):
    files = [str(tmp_path / name) for name in ("events.root", "h.root", "sum.root")]
    skirret.write(files[0], {"t": {"x": X, "w": WEIGHTS**2}})
    filled = skirret.RDataFrame("t", files[0]).Histo1D(("", "Title;x;n", 10, -2, 2), "x", "w")
    skirret.write(files[1], {"plots/h": filled})
    call_in_root(READER, "hadd", [[files[2], files[1], files[1]]])

    found = call_in_root(READER, "histograms", files[2], ["plots/h"])["plots/h"]
    x, w = X[abs(X) < 2], WEIGHTS[abs(X) < 2] ** 2
    assert found["statistics"][:4] == pytest.approx(
        [2 * each.sum() for each in (w, w * w, w * x, w * x * x)]
    )
    assert found["contents"][1:-1] == pytest.approx(2 * np.histogram(x, 10, (-2, 2), weights=w)[0])
    assert found["errors"][1:-1] == pytest.approx(
        np.sqrt(2 * np.histogram(x, 10, (-2, 2), weights=w * w)[0])
    )
    assert (found["title"], found["axis_titles"][:2], found["entries"]) == (
        "Title",
        ["x", "n"],
        2000,
    )


def test_histograms_of_numpy_and_boost(path, call_in_root):
    uneven = [-3.0, -1.0, 0.0, 2.5]
    weighted = bh.Histogram(
        bh.axis.Variable(uneven),
        bh.axis.Regular(4, -1, 1, underflow=False),
        storage=bh.storage.Weight(),
    )
    profile = bh.Histogram(bh.axis.Regular(3, -1, 1), storage=bh.storage.Mean())
    objects = {
        "one": np.histogram(X, uneven),
        "two": np.histogram2d(X, Y, (2, 3)),
        "three": np.histogramdd([X, Y, Z], (2, 3, 4)),
        "weighted": weighted.fill(X, Y, weight=WEIGHTS),
        "labelled": bh.Histogram(bh.axis.StrCategory(["e", "mu"])).fill(["mu", "mu", "e", "tau"]),
        "profile": profile.fill(X, sample=Y),
    }
    skirret.write(path, objects)
    found = call_in_root(READER, "histograms", str(path), list(objects))
    assert [each["class"] for each in found.values()] == [
        "TH1D",
        "TH2D",
        "TH3D",
        "TH2D",
        "TH1D",
        "TProfile",
    ]
    for name in ("one", "two", "three"):
        counts = objects[name][0]
        assert found[name]["contents"] == np.pad(counts, 1).ravel("F").tolist()
        assert found[name]["entries"] == counts.sum()
        np.testing.assert_array_equal(uproot.open(path)[name].values(), counts)
    assert found["one"]["edges"][0] == uneven
    x, y, z = np.meshgrid(
        *((edges[1:] + edges[:-1]) / 2 for edges in objects["three"][1]), indexing="ij"
    )
    terms = [1, 1, x, x * x, y, y * y, x * y, z, z * z, x * z, y * z]
    assert found["three"]["statistics"][:11] == pytest.approx(
        [(objects["three"][0] * term).sum() for term in terms]
    )
    errors = np.pad(np.sqrt(weighted.variances(flow=True)), [(0, 0), (1, 0)])
    assert found["weighted"]["errors"] == pytest.approx(errors.ravel("F"))
    assert (found["labelled"]["labels"], found["labelled"]["contents"]) == (
        ["e", "mu"],
        [0, 1, 2, 1],
    )
    middle = Y[abs(X) < 1 / 3]
    assert found["profile"]["contents"][2] == pytest.approx(middle.mean())
    assert found["profile"]["errors"][2] == pytest.approx(middle.std() / np.sqrt(len(middle)))


@pytest.mark.parametrize(
    ("histogram", "message"),
    [
        (([1, 2], [0, 1]), "one more edge than bins"),
        (([1, 2], [0, 2, 1]), "finite and increase"),
        ((), "a tuple is a histogram"),
        (np.histogramdd(np.zeros((1, 4)), 1), "from 1 to 3 axes"),
    ],
)
def test_bad_histograms_are_named(path, histogram, message):
    with pytest.raises(skirret.Error, match=f'histogram "h": .*{message}'):
        skirret.write(path, {"h": histogram})


def test_the_hist_command_saves_a_root_file(path):
    arguments = ["hist", fixture("pages-ttree"), "--expr", "i", "--bins", "4,0,400", "-o", path]
    commands.run(*arguments)
    assert uproot.open(path)["hist"].values().tolist() == [100] * 4
    with pytest.raises(commands.Failure, match="the file exists; --force replaces it"):
        commands.run(*arguments, "--filter", "i < 150")
    commands.run(*arguments, "--filter", "i < 150", "--force")
    assert uproot.open(path)["hist"].values().tolist() == [100, 50, 0, 0]
