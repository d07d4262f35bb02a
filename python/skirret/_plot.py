"""Pictures of histograms. Only this module needs Matplotlib."""

import os
from pathlib import Path
from typing import Any

from skirret._errors import Error, MissingPackageError
from skirret._histogram import Histogram1D

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingPackageError("drawing needs matplotlib: pip install matplotlib") from error


def draw(histogram: Histogram1D, axes: Axes | None, style: dict[str, Any]) -> Axes:
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.gca()
    axis = histogram.GetXaxis()
    contents = [histogram.GetBinContent(bin) for bin in range(1, axis.GetNbins() + 1)]
    axes.stairs(contents, axis._edges(), **style)
    axes.set_xlim(axis.GetXmin(), axis.GetXmax())
    # Titles are the user's text, in which a dollar sign is no formula.
    axes.set_title(histogram.GetTitle(), parse_math=False)
    axes.set_xlabel(axis.GetTitle(), parse_math=False)
    axes.set_ylabel(histogram._contents_title or "Entries", parse_math=False)
    return axes


def check_format(path: Path) -> None:
    formats = Figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise Error(f"{path}: a picture's name ends in one of .{', .'.join(sorted(formats))}")


def save(histogram: Histogram1D, path: Path) -> None:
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
