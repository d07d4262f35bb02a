"""`skirret plan`: the paper's figures, sites that arithmetic can check, and its input."""

import re

import numpy as np
import pytest
import skirret
import uproot
from skirret._common import units
from skirret._site import parameters, preset_text, study
from support import commands
from support.checks import raises_error
from support.paths import CHECKOUT, TESTS

# Version 1 of the format. One job of 1 GB, on one of everything.
ONE_JOB = TESTS / "fixtures" / "site-v1.toml"
TEXT = ONE_JOB.read_text()


def by_name(report):
    return {each["name"]: each for each in report["scenarios"]}


def of_paper(*names, seeds):
    chosen = study.scenarios(skirret.Site(preset="uchicago")._description)
    return study.simulate([each for each in chosen if each.name in names], seeds)


def test_it_reproduces_the_paper():
    in_drives, with_ssds = of_paper("computational-storage", "backbone+ssd", seeds=5)
    found = [*of_paper("baseline", "backbone", seeds=1), with_ssds, in_drives]
    assert [each["analytic_s"] for each in found[:3]] == pytest.approx([3776, 2762, 378], rel=0.01)
    assert [each["simulated_s"] for each in found[:3]] == pytest.approx([3896, 2907, 452], rel=0.05)
    assert found[3]["simulated_s"] == pytest.approx(419, rel=0.15)
    bottlenecks = ["backbone", "compute_disks", "backbone", "storage_disks"]
    assert [each["bottleneck"] for each in found] == bottlenecks


@pytest.mark.parametrize(
    ("changes", "seconds", "bottleneck"),
    [
        # 10 s on the backbone, and 5 s to analyse what was staged.
        ({}, 15, "backbone"),
        ({"workload.analysis_reads": "columns"}, 10.5, "backbone"),
        ({"network.round_trip": "1 s"}, 17, "backbone"),
        ({"compute.disk_write": "25 MB/s"}, 45, "compute_disks"),
        # 2 s off the disk, and a tenth of the rest.
        ({"storage.selection": "drives", "selection.drive_clock": "1 GHz"}, 3.5, "storage_disks"),
        (
            {"storage.selection": "cpus", "selection.cpu_rate": "12.5 MB/s"},
            11.5,
            "storage_selection",
        ),
        ({"compute.selection": "cpus"}, 11.5, "backbone"),
        ({"workload.access": "streaming"}, 1, "backbone"),
        ({"workload.access": "streaming", "workload.cache_hit_rate": 1}, 0.5, "compute_cores"),
        ({"workload.access": "pushdown"}, 0.25, "storage_cores"),
        ({"workload.access": "pushdown", "workload.event_ratio": "50%"}, 0.5, "backbone"),
        # Two jobs share the backbone, and then take the one core in turn.
        ({"workload.data": "2 GB"}, 30, "backbone"),
        ({"workload.data": "2 GB", "network.transfers_per_node": 1}, 25, "backbone"),
        # Three writes of 20 s and two reads of 1 s share a disk, and then the core takes 5 s.
        (
            {
                "workload.data": "3 GB",
                "network.transfers_per_node": 1,
                "compute.disk_write": "50 MB/s",
            },
            67,
            "compute_disks",
        ),
    ],
)
def test_a_small_site_takes_what_arithmetic_says(changes, seconds, bottleneck):
    found = skirret.Site(ONE_JOB).changed(changes).plan(seeds=1)["scenarios"][0]
    assert (found["simulated_s"], found["bottleneck"]) == (
        pytest.approx(seconds, rel=0.005),
        bottleneck,
    )


@pytest.mark.parametrize(
    ("changes", "seconds"),
    [
        ({}, [15, 10 / 0.95 + 5 / 0.6]),
        ({"workload.access": "streaming"}, [1, 1 / 0.75]),
        ({"workload.access": "pushdown"}, [0.25, 0.25 / 0.6]),
        # The backbone holds up the nominal site, but the core holds up the slow one.
        ({"workload.access": "streaming", "workload.analysis_rate": "110 MB/s"}, [1, 1 / 0.66]),
    ],
)
def test_a_range_ends_at_the_worst_rates(changes, seconds):
    found = skirret.Site(ONE_JOB).changed(changes).plan(seeds=1)["scenarios"][0]
    assert found["range_s"] == pytest.approx(seconds, rel=0.005)


def test_only_the_paper_has_its_files_in_the_best_order():
    assert skirret.Site(preset="uchicago")._description.values["workload.order"] == "spread"
    site = skirret.Site(ONE_JOB).changed(
        {
            "workload.data": "400 GB",
            "workload.access": "streaming",
            "compute.cores_per_node": 20,
            "storage.disks_per_node": 20,
            "storage.disk_read": "1 MB/s",
        }
    )
    by_default, in_any_order, spread = (
        site.changed(changes).plan(seeds=3)["scenarios"][0]["simulated_s"]
        for changes in ({}, {"workload.order": "any"}, {"workload.order": "spread"})
    )
    assert by_default == in_any_order > spread


def test_upgrades_are_combined_and_ranked():
    report = commands.run_json("plan", ONE_JOB, "--seeds", 1)
    found = by_name(report)
    assert list(found) == [
        "baseline",
        "link",
        "faster link",
        "cores",
        "link+cores",
        "faster link+cores",
        "streamed",
    ]
    assert (found["link+cores"]["price"], found["link+cores"]["power_w"]) == (5000, None)
    assert [(each["name"], round(each["gain"], 2)) for each in report["by_price"]] == [
        ("link", 0.5),
        ("link+cores", 1.0),
        ("faster link+cores", 2.0),
        ("faster link", 1.0),
        ("cores", 0.2),
    ]
    assert [each["name"] for each in report["by_power"]] == ["faster link", "link"]
    assert found["streamed"]["simulated_s"] == pytest.approx(0.5, rel=0.01)
    assert report["currency"] == "EUR"


def test_the_papers_silicon_is_scaled_to_the_site():
    site = skirret.Site(ONE_JOB).changed({"storage.nodes": 3, "storage.disks_per_node": 40})
    assert site.plan(seeds=1)["silicon"] == {
        "drives": pytest.approx({"area_mm2": 3 * 1.58, "power_w": 3 * 0.00964}),
        "cpus": pytest.approx({"area_mm2": 3 * 63.41, "power_w": 3 * 23.216}),
    }


def test_the_timeline_has_the_stages_and_adds_up():
    found = skirret.Site(ONE_JOB).plan(seeds=1)["scenarios"][0]
    assert found["stages_s"] == {
        "staging": pytest.approx([0, 10], abs=0.01),
        "analysis": pytest.approx([10, 15], abs=0.01),
    }
    edges, busy = (found["timeline"][key] for key in ("edges_s", "utilisation"))
    assert np.dot(np.diff(edges), busy["backbone"]) == pytest.approx(10)
    assert (busy["backbone"][5], busy["backbone"][-1], busy["compute_cores"][5]) == pytest.approx(
        (1, 0, 0)
    )


def test_seeds_decide_and_repeat():
    site = skirret.Site(ONE_JOB).changed(
        {"workload.data": "40 GB", "storage.disks_per_node": 9, "storage.disk_read": "1 MB/s"}
    )
    first, again = (site.plan(seeds=3)["scenarios"][0] for _ in range(2))
    assert first == again
    assert (
        first["spread_s"]
        > 0
        == site.changed({"workload.placement": "even"}).plan(seeds=2)["scenarios"][0]["spread_s"]
    )


def test_a_sweep_a_picture_and_the_text(tmp_path):
    sweep = "network.backbone=50 MB/s, 200 MB/s"
    out, _ = commands.run(
        "plan",
        ONE_JOB,
        "--sweep",
        sweep,
        "--set",
        "workload.analysis_rate=100 MB/s",
        "-o",
        tmp_path / "p.svg",
    )
    assert re.search(r"^50 MB/s +30 +30 to 37.7 +20 +0.67x +backbone$", out, re.MULTILINE)
    assert re.search(r"^200 MB/s +15 ", out, re.MULTILINE)
    assert "faster link+cores: " in (tmp_path / "p.svg").read_text()


def test_init_writes_an_example_whose_comments_show_the_defaults(tmp_path):
    commands.run("plan", "--init", path := tmp_path / "site.toml")
    with pytest.raises(commands.Failure, match="--force"):
        commands.run("plan", "--init", path)
    before = skirret.Site(path)._description.values
    path.write_text(re.sub(r"^# (\w+ = )", r"\1", path.read_text(), flags=re.MULTILINE))
    assert path.read_text() != preset_text("example")
    assert skirret.Site(path)._description.values == before


def test_the_manual_has_every_parameter():
    manual = (CHECKOUT / "docs" / "planner.md").read_text()
    assert [
        key for key in parameters.PARAMETERS if f"`{key.partition('.')[2]}`" not in manual
    ] == []


def test_calibration_measures_the_share_of_the_columns(large):
    with uproot.open(path := large["ttree"]) as file:
        share = {
            name: 100 * file["t"][name].compressed_bytes / path.stat().st_size for name in "abc"
        }
    for options, names in (
        (["--columns", "a,c"], "ac"),
        (["--expr", "b * 2", "--filter", "a > 0"], "ab"),
    ):
        found = commands.run_json("plan", "--calibrate", path, *options)["calibration"]
        assert float(found["workload.selection_ratio"][:-1]) == pytest.approx(
            sum(map(share.get, names)), rel=1e-3
        )
    report = commands.run_json(
        "plan", ONE_JOB, "--calibrate", path, "--columns", "b", "--set", "workload.access=streaming"
    )
    moved = (
        report["scenarios"][0]["utilisation"]["backbone"] * report["scenarios"][0]["simulated_s"]
    )
    assert moved == pytest.approx(share["b"] / 10, rel=1e-3)


@pytest.mark.parametrize(
    ("read", "expected", "spellings"),
    [
        (
            units.rate,
            12.5e9,
            [
                "100 Gbps",
                "100gbps",
                "100 Gb/s",
                " 100\u00a0Gbit/s",
                "100 GbE",
                "0.1 Tbps",
                "12.5 GBps",
                "1e5 Mbit / s",
                "12 500 MB/s",
                "12.5 Gbytes/sec",
            ],
        ),
        (units.size, 2**40, ["1 TiB", "1024 gib", "1,099,511,627,776 B", "1_048_576 MiB"]),
        (units.fraction, 0.0653, ["6.53%", "6.53 %", "0.0653", ".0653"]),
        (units.power, 1500, ["1.5 kW", "1500w", "1500000 mW", "0.0015 MW"]),
        (units.duration, 0.03, ["30 ms", "0.03s", "30000 µs"]),
        (
            lambda text: units.price(text)[0],
            12000,
            ["12000", "$12 000", "12 kEUR", "CHF 12'000", "12k€", "$12k"],
        ),
    ],
)
def test_quantities_as_people_write_them(read, expected, spellings):
    assert [read(each) for each in spellings] == pytest.approx([expected] * len(spellings))


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("backbone = ", "bakbone = ", ['did you mean "network.backbone"']),
        ("[network]", "[netwrok]", ['did you mean "network"']),
        ("disks_per_node = 1", 'backbone = "1 Gbps"', ['"storage.backbone"', '"network.backbone"']),
        ('"100 MB/s"', "100", ["needs a unit"]),
        ('"100 MB/s"', "100 MB/s", ["straight quotes"]),
        ('"100 MB/s"', "“100 MB/s”", ["straight quotes"]),
        ('"100 MB/s"', '"100 MB"', ['"MB" is no unit']),
        ('"100 MB/s"', '"100 mb/s"', ["bits or bytes"]),
        ('"100 MB/s"', '"1,000 MB/s"', ["comma"]),
        ('"100 MB/s"', '"0 MB/s"', ["above 0"]),
        ('"100 MB/s"', '"-1 MB/s"', ["negative"]),
        ('"100 MB/s"', "nan", ["number"]),
        ('data = "1 GB"', 'data = "1 Gb"', ["bits"]),
        ('file_size = "1 GB"', 'file_size = "2 GB"', ["larger than all"]),
        ('file_size = "1 GB"', 'file_size = "1 B"', ["limit"]),
        ("disks_per_node = 1", "disks_per_node = 1.5", ["whole number"]),
        ("disks_per_node = 1", "disks_per_node = [1]", ["number"]),
        ('"10%"', "10", ["from 0 to 1"]),
        ('result_size = "0 B"', 'cache_hit_rate = "50%"', ["a cache needs"]),
        ('"streaming"', '"stream"', ["one of staging, streaming, pushdown"]),
        ('base = "link"', 'base = "lnik"', ['did you mean "link"']),
        ('"4 kEUR"', '"$4000"', ["in $", "EUR"]),
        ('price = "4 kEUR"', 'prize = "4 kEUR"', ['did you mean "price"']),
        ("[scenarios.streamed]", "[scenarios.link]", ["taken"]),
        ("version = 1", "version = 2", ["version 1, not 2"]),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, phrases):
    (path := tmp_path / "site.toml").write_text(TEXT.replace(old, new, 1))
    line = 1 + TEXT[: TEXT.index(old)].count("\n")
    with raises_error(f"{path}, line {line}", *phrases):
        skirret.Site(path)


def test_what_is_missing_is_listed(tmp_path):
    (path := tmp_path / "site.toml").write_text(re.sub("^link = .*", "", TEXT, flags=re.MULTILINE))
    with raises_error("lacks storage.link, compute.link"):
        skirret.Site(path)
    with pytest.raises(FileNotFoundError):
        skirret.Site(tmp_path / "none.toml")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# Größe\n{TEXT}".encode("cp1252"),
        TEXT.strip().replace(" = ", "\t=\xa0").encode(),
    ],
    ids=["Windows", "a comment in another encoding", "tabs"],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (path := tmp_path / "site.toml").write_bytes(saved)
    assert skirret.Site(path).plan(seeds=1) == skirret.Site(ONE_JOB).plan(seeds=1)


def test_a_file_in_utf_16_is_told_so(tmp_path):
    (path := tmp_path / "site.toml").write_text(TEXT, "utf-16")
    with raises_error("site.toml", "UTF-8"):
        skirret.Site(path)
