"""The scripts in `examples/` run as they are, and ROOT gets the same from them."""

import importlib
import subprocess
import sys

import numpy as np
import pytest
import skirret
from support.paths import CHECKOUT, CORPUS

EXAMPLES = CHECKOUT / "examples"
PEAKS = {"dimuon": None, "b_to_kkk": 5279.4, "higgs_to_4l": 125, "top_pairs": 172.5}
REAL_FILES = {"top_pairs": CORPUS / "nanoAOD_2015_CMS_Open_Data_ttbar.root"}


def run(name, *arguments):
    process = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py", *arguments], capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


@pytest.mark.parametrize("name", PEAKS)
def test_it_draws_synthetic_events_by_default(name, tmp_path):
    run(name, "-o", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.exhaustive
def test_root_gets_the_same_from_the_same_scripts(call_in_root, corpus, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    samples = [
        (name, importlib.import_module("synthetic").sample(name, tmp_path)) for name in PEAKS
    ]
    jobs = [
        (name, str(file), str(tmp_path / f"{idx}.root"))
        for idx, (name, file) in enumerate([*samples, *REAL_FILES.items()])
    ]
    commands = [[str(EXAMPLES / f"{name}.py"), file, "-o", output] for name, file, output in jobs]
    printed = call_in_root("support.run_on_root", "outputs", commands)
    for idx, (name, file, output) in enumerate(jobs):
        theirs = skirret.open(output)
        assert sorted(run(name, file, "-o", output).splitlines()) == sorted(
            printed[idx].replace("-nan", "nan").splitlines()
        )
        ours = skirret.open(output)
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert ours[key].GetEntries() == theirs[key].GetEntries()
            np.testing.assert_allclose(ours[key].values(True), theirs[key].values(True), rtol=1e-12)
        if idx < len(samples) and PEAKS[name]:
            first = ours[ours.keys()[0]]
            assert abs(first.GetBinCenter(first.GetMaximumBin()) - PEAKS[name]) < first.GetBinWidth(
                1
            )


def test_scale_factors_weigh_each_event_by_its_muons(tmp_path):
    sample = EXAMPLES / "data" / "dimuon.root"
    muons = skirret.open(sample)["Events"].arrays(["nMuon", "Muon_pt", "Muon_eta"])
    pt, eta = (
        muons[muons.nMuon == 2][name].to_numpy().astype(float) for name in ("Muon_pt", "Muon_eta")
    )
    table = np.array([[0.95, 0.98, 0.99], [0.90, 0.96, 0.97]])
    weights = table[np.digitize(abs(eta), [1.2]), np.digitize(pt, [20, 50])].prod(axis=1)
    assert f"is {weights.mean():.6f}" in run("scale_factors", sample, "-o", tmp_path / "out.root")
