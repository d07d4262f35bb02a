"""Whether a run reached a target."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from .tables import section

# Resident memory varies a little between identical runs, with the order of allocations.
_MEMORY_NOISE = 0.05


@dataclass(frozen=True)
class Verdict:
    """A target, what was measured for it, and whether it was met."""

    target: str
    measured: str = ""
    met: bool | None = None  # None if the run left out something that the target needs.
    waived: bool = False  # Whether the target's own terms excuse a miss.

    def __str__(self) -> str:
        if self.met is None:
            return "not measured"
        if self.met:
            return "met"
        return "waived" if self.waived else "**missed**"


def mean_at_least(goal: float, subject: str, ratios: list[float]) -> Verdict:
    """Judges whether the geometric mean of `ratios` reaches `goal`."""
    target = f"{subject}: at least {goal}x"
    if not ratios:
        return Verdict(target)
    mean = geometric_mean(ratios)
    spread = f" ({min(ratios):.2f}x to {max(ratios):.2f}x)" if len(ratios) > 1 else ""
    return Verdict(target, f"{mean:.2f}x{spread}", mean >= goal)


def worst_at_least(goal: float, target: str, ratios: dict[str, float]) -> Verdict:
    """Judges whether all `ratios`, keyed by where they were measured, reach `goal`."""
    if not ratios:
        return Verdict(target)
    where = min(ratios, key=ratios.__getitem__)
    return Verdict(target, f"{ratios[where]:.2f}x at worst ({where})", ratios[where] >= goal)


def flat_memory(subject: str, ratios: dict[str, float]) -> Verdict:
    """Judges whether memory is flat. `ratios` are its use on more input over its use on less."""
    target = f"{subject}: no higher, within {_MEMORY_NOISE:.0%}"
    if not ratios:
        return Verdict(target)
    growth, where = max((ratio - 1, where) for where, ratio in ratios.items())
    return Verdict(target, f"{growth:+.1%} at worst ({where})", growth <= _MEMORY_NOISE)


def targets_section(verdicts: Iterable[Verdict]) -> str:
    """Formats a table with a row for each verdict."""
    rows = [
        {"Target": verdict.target, "Measured": verdict.measured, "Verdict": str(verdict)}
        for verdict in verdicts
    ]
    return section("Targets", rows)
