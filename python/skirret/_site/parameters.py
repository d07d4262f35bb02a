"""The parameters of a site description. `docs/planner.md` has the reasons for the defaults."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from skirret._common import units

# Parsed parameter values by dotted key, such as `network.backbone`.
Values = Mapping[str, Any]

_MAX_JOBS = 5_000_000
_MAX_PARTS = 5_000_000
# Beyond these limits, simulated times would lose their precision.
_LEAST = 1e-9
_MAX_COUNT = 10**7


class Parameter(NamedTuple):
    """How to parse a parameter's text, and its default."""

    read: Callable[[str], Any]
    # None if the parameter is required.
    default: str | None = None


def _positive(read: units.Reader) -> units.Reader:
    def checked(text: str) -> float:
        if (value := read(text)) < _LEAST:
            raise ValueError("it must be above 0")
        if isinstance(value, int) and value > _MAX_COUNT:
            raise ValueError(f"it is at most {_MAX_COUNT:,}")
        return value

    return checked


def _one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if (choice := text.strip().lower()) not in choices:
            raise ValueError(f"it is one of {', '.join(choices)}")
        return choice

    return read


def _hit_rate(text: str) -> float | None:
    return None if text.strip().lower() == "none" else units.fraction(text)


_COUNT, _RATE, _SIZE = map(_positive, (units.count, units.rate, units.size))


def _cluster(name: str, cores: str | None, disks: str | None) -> dict[str, Parameter]:
    return {
        f"{name}.nodes": Parameter(_COUNT),
        f"{name}.cores_per_node": Parameter(_COUNT, cores),
        f"{name}.disks_per_node": Parameter(_COUNT, disks),
        f"{name}.disk_read": Parameter(_RATE),
        f"{name}.disk_write": Parameter(_RATE),
        f"{name}.link": Parameter(_RATE),
        f"{name}.selection": Parameter(_one_of("none", "drives", "cpus"), "none"),
    }


PARAMETERS = {
    **_cluster("storage", "8", None),
    **_cluster("compute", None, "1"),
    "network.backbone": Parameter(_RATE),
    "network.round_trip": Parameter(units.duration, "0 ms"),
    "network.transfers_per_node": Parameter(_COUNT, "8"),
    "workload.data": Parameter(_SIZE),
    "workload.file_size": Parameter(_SIZE),
    "workload.selection_ratio": Parameter(_positive(units.fraction)),
    "workload.analysis_rate": Parameter(_RATE),
    "workload.analysis_reads": Parameter(_one_of("file", "columns"), "file"),
    "workload.access": Parameter(_one_of("staging", "streaming", "pushdown"), "staging"),
    "workload.event_ratio": Parameter(units.fraction, "0%"),
    "workload.cache_hit_rate": Parameter(_hit_rate, "none"),
    "workload.cores_per_job": Parameter(_COUNT, "1"),
    "workload.result_size": Parameter(units.size, "100 kB"),
    "workload.placement": Parameter(_one_of("random", "even"), "random"),
    "workload.order": Parameter(_one_of("any", "spread"), "any"),
    "selection.drive_clock": Parameter(_positive(units.frequency), "100 MHz"),
    "selection.cycles_per_byte": Parameter(_positive(units.number), "0.09"),
    "selection.cycles_per_selected_byte": Parameter(units.number, "1.25"),
    "selection.drive_core_area": Parameter(_positive(units.area), f"{1.58 / 40} mm2"),
    "selection.drive_core_power": Parameter(_positive(units.power), f"{9.64 / 40} mW"),
    "selection.cpus_per_node": Parameter(_COUNT, "8"),
    "selection.cpu_rate": Parameter(_RATE, "1 GB/s"),
    "selection.cpu_area": Parameter(_positive(units.area), f"{63.41 / 8} mm2"),
    "selection.cpu_power": Parameter(_positive(units.power), f"{23216 / 8} mW"),
}


def unknown(key: str, valid: Iterable[str]) -> ValueError:
    """Returns the error for an unknown key, suggesting a similar one or another section's."""
    valid = list(valid)
    name = key.rpartition(".")[2].lower()
    moved = [candidate for candidate in valid if candidate.rpartition(".")[2] == name]
    near = get_close_matches(key.lower(), moved or valid, 1, 0 if moved else 0.6)
    return ValueError(f'there is no "{key}"' + (f'; did you mean "{near[0]}"?' if near else ""))


def read(key: str, text: str) -> Any:
    """Parses the text of one parameter. Raises `ValueError` for a bad key or value."""
    if key not in PARAMETERS:
        raise unknown(key, PARAMETERS)
    try:
        return PARAMETERS[key].read(text)
    except ValueError as error:
        raise ValueError(f"{key} cannot be {text!r}: {error}") from None


def defaults() -> dict[str, Any]:
    """Returns the parsed defaults of all optional parameters."""
    return {
        key: parameter.read(parameter.default)
        for key, parameter in PARAMETERS.items()
        if parameter.default
    }


def conflict(values: Values) -> tuple[str, str] | None:
    """Returns a key whose value conflicts with the others, and why. None if there is none."""
    if values["workload.cache_hit_rate"] is not None and values["workload.access"] == "staging":
        return "workload.cache_hit_rate", 'a cache needs an access of "streaming" or "pushdown"'
    if (jobs := values["workload.data"] / values["workload.file_size"]) > _MAX_JOBS:
        return (
            "workload.file_size",
            f"that makes {jobs:,.0f} files, and the limit is {_MAX_JOBS:,}",
        )
    if jobs < 1 - 1e-9:
        return "workload.file_size", "a file cannot be larger than all the data"
    if values["workload.cores_per_job"] > values["compute.cores_per_node"]:
        return "workload.cores_per_job", "a node has fewer cores than that"
    for key in ("storage.disks_per_node", "compute.disks_per_node", "compute.cores_per_node"):
        if values[key] * values[f"{key.partition('.')[0]}.nodes"] > _MAX_PARTS:
            return key, f"with all the nodes that is over the limit of {_MAX_PARTS:,}"
    return None
