"""Plots a planner's report: each resource's utilisation over time, below the stages' durations."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from skirret._painting import files
from skirret._site.study import Report

_COLUMNS = 3
_MIN_SHOWN = 0.02
_KINDS = ("disks", "links", "backbone", "cores", "selection")


def _label(name: str) -> str:
    return name.replace("_", " ")


def _plain(text: str) -> str:
    """Escapes dollar signs, between which Matplotlib would see a formula."""
    return text.replace("$", r"\$")


def save(report: Report, path: Path) -> None:
    """Saves a picture with a panel for each scenario, and one for any sweep."""
    scenarios = report["scenarios"]
    sweep = report.get("sweep")
    columns = min(count := len(scenarios) + bool(sweep), _COLUMNS)
    rows = -(-count // columns)
    figure = Figure(figsize=(4.5 * columns + 1.5, 2.8 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, idx + 1) for idx in range(count)]
    lines: dict[str, Any] = {}
    for panel, scenario in zip(panels, scenarios, strict=False):
        lines |= _draw_scenario(panel, scenario)
    if sweep:
        _draw_sweep(panels[-1], sweep["parameter"], sweep["points"])
    figure.legend(lines.values(), map(_label, lines), loc="outside right upper", frameon=False)
    files.save(figure, path, dpi=150)


def _draw_scenario(panel: Any, scenario: Report) -> dict[str, Any]:
    lines = {}
    edges = scenario["timeline"]["edges_s"]
    for resource, fractions in scenario["timeline"]["utilisation"].items():
        if max(fractions) >= _MIN_SHOWN:
            colour = next(f"C{idx}" for idx, kind in enumerate(_KINDS) if kind in resource)
            style = ":" if resource.endswith("_back") else "--" if "storage" in resource else "-"
            percent = [100 * fraction for fraction in fractions]
            lines[resource] = panel.stairs(
                percent, edges, baseline=None, color=colour, linestyle=style
            )
    for idx, (stage, (start, end)) in enumerate(scenario["stages_s"].items()):
        panel.plot([start, end], [height := 146 - 10 * idx] * 2, "|-", c="grey", linewidth=0.8)
        panel.text(
            edges[-1] / 2,
            height,
            _label(stage),
            size=7,
            ha="center",
            va="center",
            bbox={"color": "white", "pad": 0.5},
        )
    panel.set_title(_plain(f"{scenario['name']}: {scenario['simulated_s']:.4g} s"), size=10)
    panel.set(
        xlabel="Seconds", ylabel="Busy, %", xlim=(0, edges[-1]), ylim=(0, 153), yticks=[0, 50, 100]
    )
    return lines


def _draw_sweep(panel: Any, parameter: str, points: Sequence[Report]) -> None:
    positions = range(len(points))
    for key, style, label in (
        ("simulated_s", "ko-", "Simulated"),
        ("analytic_s", "k.:", "Analytical"),
    ):
        panel.plot(positions, [point[key] for point in points], style, label=label)
    panel.set_xticks(positions, [_plain(point["name"]) for point in points], size=8)
    panel.set(xlabel=parameter, ylabel="Seconds", ylim=(0, None))
    panel.legend(frameon=False)
