"""The plot that `skirret codecs` saves."""

from matplotlib.figure import Figure

from skirret._cli.codec_comparison import Comparison


def ratio_against_speed(comparison: Comparison, layouts: dict[str, str], title: str) -> Figure:
    """Plots compression ratio against read speed: a colour per codec, a marker per layout.

    A combination that ROOT cannot read has a hollow marker.
    """
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    families = sorted({outcome.codec.partition(":")[0] for outcome in comparison.outcomes})
    colours = {family: f"C{idx}" for idx, family in enumerate(families)}
    markers = dict(zip(layouts, "os^Dv", strict=True))
    for outcome in comparison.outcomes:
        colour = colours[outcome.codec.partition(":")[0]]
        fill = colour if outcome.root_can_read else "none"
        point = (outcome.read_mb_per_second, outcome.ratio)
        axes.plot(*point, marker=markers[outcome.layout], color=colour, markerfacecolor=fill)
    for idx, (aim, best) in enumerate(comparison.recommendations().items()):
        point = (best.read_mb_per_second, best.ratio)
        offset = (14, 14 + 12 * idx)
        axes.annotate(
            aim, point, offset, textcoords="offset points", arrowprops={"arrowstyle": "-"}
        )
    for family, colour in colours.items():
        axes.plot([], [], color=colour, linewidth=6, label=family)
    for layout, marker in markers.items():
        axes.plot([], [], marker, color="grey", label=layouts[layout])
    axes.plot([], [], "o", color="grey", markerfacecolor="none", label="ROOT cannot read it")
    figure.legend(loc="outside right upper")
    axes.set(xscale="log", xlabel="Read speed on one core (MB/s)", ylabel="Compression ratio")
    axes.margins(0.12)
    axes.set_title(title, parse_math=False)
    return figure
