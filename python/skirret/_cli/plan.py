"""`skirret plan`: the command line of the site planner, and its printed report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from skirret._cli import destination
from skirret._cli.inputs import TableName, globs_in, only_table
from skirret._cli.output import AsJson, Threads, print_columns, print_json, printable
from skirret._common import locations
from skirret._common.config import set_threads
from skirret._common.errors import Error
from skirret._frame import RDataFrame
from skirret._remote.access import Access
from skirret._site import PRESETS, Site, preset_text

_DEFAULT_FILE = Path("site.toml")
_CALIBRATION_BINS = 100


def plan(
    file: Annotated[
        Path | None, typer.Argument(metavar="[SITE.toml]", help="The site's description.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="|".join(PRESETS), help="Use a built-in site, not a file.")
    ] = None,
    init: Annotated[bool, typer.Option("--init", help="Write an example, or the preset.")] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a parameter. May be repeated."),
    ] = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="KEY=A,B,...", help="Values to try in the baseline.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each scenario.")] = 5,
    calibrate: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure the workload on this ROOT file.")
    ] = None,
    table: TableName = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B*", help="Calibrate by reading these columns.")
    ] = None,
    expr: Annotated[
        str | None, typer.Option(metavar="E", help="Calibrate by histogramming this expression.")
    ] = None,
    filters: Annotated[
        list[str] | None,
        typer.Option("--filter", metavar="F", help="A cut to apply before --expr."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Save the plots: .png, .pdf, .svg.")
    ] = None,
    force: destination.Force = False,
    threads: Threads = 0,
    as_json: AsJson = False,
) -> None:
    """Simulate an analysis on a site, and rank its upgrades."""
    if init:
        return _write_example(file or _DEFAULT_FILE, preset_text(preset or "example"), force)
    if not calibrate and (table or columns or expr or filters):
        raise Error("--table, --columns, --expr and --filter are for --calibrate FILE")
    if (file and preset) or not (file or preset or calibrate):
        raise Error("give either a site's file or --preset uchicago; --init writes an example")
    if output is not None:
        destination.check(output, [file] if file else [], force)
    set_threads(threads)
    site = Site(file, preset=preset) if file or preset else None
    measured = (
        _measured(calibrate, table, globs_in(columns), expr, filters or []) if calibrate else {}
    )
    report: dict[str, Any] = {"calibration": measured or None}
    if site is not None:
        site = site.changed(
            measured | dict(_assignment("--set", change) for change in changes or [])
        )
        key, values = _assignment("--sweep", sweep) if sweep else ("", "")
        swept = (key, [value.strip() for value in values.split(",")]) if sweep else None
        report = site.plan(seeds=seeds, sweep=swept, plot=output) | report
    return print_json(report) if as_json else _print_report(report)


def _write_example(path: Path, text: str, force: bool) -> None:
    destination.check(path, [], force)
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise Error(f"{path}: cannot write it: {error.strerror}") from None
    print(f"Wrote {printable(str(path))}")


def _assignment(option: str, text: str) -> tuple[str, str]:
    key, is_assigned, value = text.partition("=")
    if not is_assigned:
        raise Error(
            f'{option} takes a parameter and its value, such as "network.backbone=400 Gbps"'
        )
    return key.strip(), value.strip().strip("\"'")


def _measured(
    file: str, table: str | None, globs: list[str], expr: str | None, filters: list[str]
) -> dict[str, str]:
    """Calibrates by reading the columns `globs`, or by histogramming `expr` after `filters`."""

    def histogram(frame: RDataFrame) -> list[Any]:
        for condition in filters:
            frame = frame.Filter(condition)
        return [
            frame.Define("_skirret_value", expr or "").Histo1D(
                ("", "", _CALIBRATION_BINS, 0, 1), "_skirret_value"
            )
        ]

    if bool(globs) == bool(expr) or (filters and not expr):
        raise Error("--calibrate needs either --columns, or --expr with any --filter")
    location = locations.one(file)
    name = table or only_table(location, Access([location], False))
    return Site.calibrate(location, name, globs or histogram)


def _print_report(report: dict[str, Any]) -> None:
    if measured := report["calibration"]:
        print("Measured, for [workload]:")
        for key, value in measured.items():
            print(f'{key.partition(".")[2]} = "{value}"')
    if "scenarios" not in report:
        return
    _print_scenarios("\n" * bool(measured), "Scenario", report["scenarios"])
    if sweep := report["sweep"]:
        _print_scenarios("\n", sweep["parameter"], sweep["points"])
    print("\nA range runs from the fastest seed to the slowest one at the worst measured rates.")
    _print_ranking(report["by_price"], f"Price {report['currency']}", "Gain per 1000", 1000)
    _print_ranking(report["by_power"], "Watts", "Gain per watt", 1)
    drives = report["silicon"]["drives"]
    cpus = report["silicon"]["cpus"]
    rows = {
        "In the drives": drives,
        "On extra CPUs": cpus,
        "Ratio": {key: cpus[key] / drives[key] for key in cpus},
    }
    print()
    print_columns(
        [
            ("Selecting at the storage", "Area, mm2", "Watts"),
            *((title, *map(_figure, costs.values())) for title, costs in rows.items()),
        ]
    )


def _figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _print_scenarios(gap: str, title: str, scenarios: Sequence[dict[str, Any]]) -> None:
    print(end=gap)
    rows = [
        (
            scenario["name"],
            _figure(scenario["simulated_s"]),
            " to ".join(map(_figure, scenario["range_s"])),
            _figure(scenario["analytic_s"]),
            f"{scenario['speedup']:.2f}x",
            scenario["bottleneck"].replace("_", " "),
        )
        for scenario in scenarios
    ]
    print_columns(
        [(title, "Simulated, s", "Range, s", "Analytical, s", "Speed-up", "Bottleneck"), *rows]
    )


def _print_ranking(
    ranked: Sequence[dict[str, Any]], cost_title: str, gain_title: str, unit: int
) -> None:
    rows = [
        (
            upgrade["name"],
            f"{upgrade['gain']:+.0%}",
            _figure(upgrade["cost"]),
            _figure(unit * upgrade["gain_per_cost"]) if upgrade["cost"] else "free",
        )
        for upgrade in ranked
    ]
    if rows:
        print()
        print_columns([("Upgrade", "Gain", cost_title, gain_title), *rows])
