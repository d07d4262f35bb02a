"""The planner: simulates an analysis on a Tier-2 site, and ranks the site's possible upgrades.

Read `Site` below first. `description` parses the TOML file, whose keys are in `parameters`, and
`study` runs the scenarios through the simulator in `crates/site`. The modules are imported lazily.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._common.public import Public

if TYPE_CHECKING:
    from skirret._frame import RDataFrame

PRESETS = ("uchicago", "example")
_MAX_SEEDS = 1000


def preset_text(name: str) -> str:
    """Returns the TOML text of a built-in site description."""
    if name not in PRESETS:
        raise Error(f"there is no preset {name!r}, only {' and '.join(PRESETS)}")
    return Path(__file__).with_name(f"{name}.toml").read_text("utf-8")


class Site(Public):
    """A site's clusters, workload and possible upgrades, from a TOML file or a preset.

    The presets are `"example"` and `"uchicago"`.

    >>> skirret.Site(preset="example")
    <Site "example">
    """

    __module__ = "skirret"

    def __init__(
        self, path: locations.FileName | None = None, *, preset: str | None = None
    ) -> None:
        from skirret._site.description import parse

        if path is not None and preset is None:
            place = Path(locations.one(path))
            # A comment may be in another encoding.
            text = locations.read_text(place, f"{place}: cannot read it", "replace")
            self._description = parse(text, _core.public_name(place))
        elif preset is not None and path is None:
            self._description = parse(preset_text(preset), preset)
        else:
            raise ArgumentTypeError("a site comes either from a file or from a preset")

    def changed(self, values: Mapping[str, object]) -> Site:
        """Returns a copy of the site with other values for some parameters.

        >>> site = skirret.Site(preset="example").changed({"network.backbone": "400 Gbps"})
        """
        site = copy(self)
        site._description = replace(self._description, values=self._values_with(values))
        return site

    def _values_with(self, changes: Mapping[str, object]) -> dict[str, Any]:
        from skirret._site import parameters

        try:
            parsed = {key: parameters.read(str(key), str(text)) for key, text in changes.items()}
        except ValueError as problem:
            raise Error(str(problem)) from None
        if conflict := parameters.conflict(values := self._description.values | parsed):
            raise Error(": ".join(conflict))
        return values

    @staticmethod
    def calibrate(
        file: locations.FileName,
        table: str,
        what: Sequence[str] | Callable[[RDataFrame], Sequence[Any]],
    ) -> dict[str, str]:
        """Measures the workload's parameters on a local file, in the form that `changed` takes.

        `what` is columns to read, or a function that books results on a frame and returns them.

        >>> list(skirret.Site.calibrate("examples/data/dimuon.root", "Events", ["Muon_pt"]))
        ['workload.selection_ratio', 'workload.analysis_rate', 'workload.analysis_reads']
        """
        from skirret._site.calibration import measure

        return measure(file, table, what)

    def plan(
        self,
        *,
        seeds: int = 5,
        sweep: tuple[str, Iterable[object]] | None = None,
        plot: locations.FileName | None = None,
    ) -> dict[str, Any]:
        """Simulates every scenario `seeds` times, and returns what `skirret plan --json` prints.

        `sweep` is a parameter, and values to try in the baseline. `plot` is a picture to save.

        >>> site = skirret.Site(preset="example").changed({"workload.data": "1 TB"})
        >>> baseline = site.plan(seeds=1)["scenarios"][0]
        >>> baseline["name"], baseline["bottleneck"]
        ('baseline', 'backbone')
        """
        from skirret._site import study

        if not 0 < (seeds := require_integer(seeds, "seeds")) <= _MAX_SEEDS:
            raise Error(f"seeds are from 1 to {_MAX_SEEDS}, not {seeds}")
        if plot is not None:
            from skirret._painting.files import check_format

            check_format(plot := locations.output(plot))
        site = self._description
        key, texts = sweep or ("", ())
        swept = [study.Scenario(str(text), self._values_with({key: text}), {}) for text in texts]
        chosen = list(study.scenarios(site))
        simulated = study.simulate(chosen + swept, seeds)
        scenarios = simulated[: len(chosen)]
        points = simulated[len(chosen) :]
        report = {
            "scenarios": scenarios,
            "by_price": study.ranking(scenarios, "price"),
            "by_power": study.ranking(scenarios, "power_w"),
            "currency": site.currency,
            "silicon": {
                selector: {"area_mm2": costs["area"], "power_w": costs["power"]}
                for selector, costs in study.silicon(site.values, "storage").items()
            },
            "sweep": {"parameter": key, "points": points} if points else None,
        }
        if isinstance(plot, Path):
            from skirret._site.plot import save

            save(report, plot)
        return report

    def __repr__(self) -> str:
        return f'<Site "{self._description.source}">'
