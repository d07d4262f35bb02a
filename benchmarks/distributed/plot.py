"""The paper's two figures: throughput and speed-up against the number of workers."""

from pathlib import Path


def draw(rates: dict[str, dict[int, float]], path: Path) -> None:
    """Saves both figures to `path`. `rates` are in GB/s, by contestant and number of workers."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    throughput, speedup = figure.subplots(1, 2)
    counts = sorted(next(iter(rates.values())))
    colours: dict[str, str] = {}
    for title, by_count in rates.items():
        style = "o:" if title.endswith("cold") else "o-"
        colour = colours.setdefault(title.rpartition(",")[0], f"C{len(colours)}")
        throughput.plot(counts, [by_count[count] for count in counts], style, c=colour, label=title)
        speedup.plot(counts, [by_count[count] / by_count[1] for count in counts], style, c=colour)
    speedup.plot(counts, counts, c="grey", linewidth=0.5, label="Linear")
    throughput.set(xlabel="One-core workers", ylabel="GB/s", xticks=counts, ylim=(0, None))
    speedup.set(xlabel="One-core workers", ylabel="Speed-up", xticks=counts)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=90)
