"""Pictures. Only this module needs Matplotlib."""

import math
import os
from pathlib import Path
from typing import Any

from skirret._classes.graph import TGraph
from skirret._errors import Error, MissingPackageError
from skirret._histogram import TH1
from skirret._survey import Survey

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingPackageError("drawing needs matplotlib: pip install matplotlib") from error


def draw(histogram: TH1, axes: Axes | None, style: dict[str, Any]) -> Axes:
    if histogram.GetDimension() > 2:
        raise Error("three axes cannot be drawn; hist.Hist(histogram) can project them")
    axes = axes or _current_axes()
    x, y, contents = histogram.GetXaxis(), histogram.GetYaxis(), histogram.values()
    # Titles are the user's text, in which a dollar sign is no formula.
    if histogram.GetDimension() == 2:
        mesh = axes.pcolormesh(x._edges(), y._edges(), contents.T, **style)
        axes.figure.colorbar(mesh, ax=axes).set_label(
            histogram.GetZaxis().GetTitle(), parse_math=False
        )
    elif histogram.kind == "MEAN":
        centres = [x.GetBinCenter(bin + 1) for bin in range(x.GetNbins())]
        contents[histogram.counts() == 0] = math.nan
        style.setdefault("fmt", ".")
        axes.errorbar(centres, contents, histogram.variances() ** 0.5, **style)
    else:
        axes.stairs(contents, x._edges(), **style)
    axes.set_xlim(x.GetXmin(), x.GetXmax())
    axes.set_title(histogram.GetTitle(), parse_math=False)
    axes.set_xlabel(x.GetTitle(), parse_math=False)
    is_count = histogram.GetDimension() == 1 and histogram.kind == "COUNT"
    axes.set_ylabel(y.GetTitle() or "Entries" * is_count, parse_math=False)
    return axes


def draw_graph(graph: TGraph, errors: list[Any], axes: Axes | None, style: dict[str, Any]) -> Axes:
    """`errors` are those of y and of x, if it has any."""
    axes = axes or _current_axes()
    axes.errorbar(graph.GetX(), graph.GetY(), *errors, **{"fmt": ".", **style})
    axes.set_title(graph.GetTitle(), parse_math=False)
    axes.set_xlabel(graph.GetXaxis().GetTitle(), parse_math=False)
    axes.set_ylabel(graph.GetYaxis().GetTitle(), parse_math=False)
    return axes


def _current_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.gca()


def ratio_against_speed(survey: Survey, layouts: dict[str, str], title: str) -> Figure:
    """A colour for each codec and a shape for each layout. What ROOT cannot read is hollow."""
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    families = sorted({outcome.codec.partition(":")[0] for outcome in survey.outcomes})
    colours = {family: f"C{idx}" for idx, family in enumerate(families)}
    markers = dict(zip(layouts, "os^Dv", strict=True))
    for outcome in survey.outcomes:
        colour = colours[outcome.codec.partition(":")[0]]
        face = colour if outcome.root_can_read else "none"
        point = (outcome.read_mb_per_second, outcome.ratio)
        axes.plot(*point, marker=markers[outcome.layout], color=colour, markerfacecolor=face)
    for idx, (aim, best) in enumerate(survey.recommendations().items()):
        point, offset = (best.read_mb_per_second, best.ratio), (14, 14 + 12 * idx)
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


def check_format(path: Path) -> None:
    formats = Figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise Error(f"{path}: a picture's name ends in one of .{', .'.join(sorted(formats))}")


def save(histogram: TH1, path: Path) -> None:
    figure = Figure(layout="constrained")
    draw(histogram, figure.subplots(), {})
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    """The picture appears under its name only when it is complete."""
    destination = path.resolve()
    staged = destination.with_name(f".skirret-{os.urandom(6).hex()}.part")
    try:
        figure.savefig(staged, format=path.suffix[1:].lower(), dpi=150)
        staged.replace(destination)
    except (OSError, RuntimeError) as error:
        raise Error(f"{path}: cannot save the picture: {error}") from error
    finally:
        staged.unlink(missing_ok=True)
