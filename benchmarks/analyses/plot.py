"""The README's picture: every contestant's time for every query."""

from pathlib import Path

from ..samples import FORMATS
from .contestants import FLOOR, PEERS, SKIRRET
from .results import Results


def draw(results: Results, path: Path) -> None:
    """Saves a figure with a panel for each format, and a row for each query."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    styles = {
        SKIRRET: ("o", "tab:red", 8),
        FLOOR: ("|", "black", 11),
        **dict(
            zip(
                PEERS, [("s", "C0", 6), ("D", "C9", 5), ("^", "C2", 6), ("v", "C7", 6)], strict=True
            )
        ),
    }
    panels = figure.subplots(1, len(FORMATS), sharex=True, sharey=True)
    for panel, (format_, title) in zip(panels, FORMATS.items(), strict=True):
        cases = {
            case: timings for case, timings in results.timings.items() if case.format == format_
        }
        for contestant, (marker, colour, size) in styles.items():
            seconds = {
                case.query.title: timings[contestant].median
                for case, timings in cases.items()
                if contestant in timings
            }
            panel.plot(
                [*seconds.values()],
                [*seconds],
                marker,
                c=colour,
                markersize=size,
                label=contestant.title,
            )
        panel.set(title=title, xscale="log", xlabel="Seconds on one thread")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(color="0.9")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=90)
