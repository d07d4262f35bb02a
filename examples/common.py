"""What the examples share: their command line, and saving their histograms."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skirret import ROOT


@contextmanager
def arguments(description: str | None, name: str) -> Iterator[tuple[str, str]]:
    """Gives the input and the output. Without an input, synthetic events are made."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", nargs="?", help="a path or a URL; by default synthetic events")
    parser.add_argument("-o", "--output", default=f"{name}.png", help="a picture or a ROOT file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.file is None:
            import synthetic

            given.file = synthetic.sample(name, Path(folder))
        yield str(given.file), given.output


def save(output: str, panels: Sequence[Sequence[Any]], scale: str = "linear") -> None:
    """Each panel is some histograms that are drawn together."""
    if output.endswith(".root"):
        with ROOT.TFile(output, "RECREATE"):
            for histogram in (each for panel in panels for each in panel):
                histogram.Write()
    else:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4 * len(panels), 4.8), layout="constrained")
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            for histogram in panel:
                histogram.plot(axes, label=histogram.GetName()).set_yscale(scale)
            if len(panel) > 1:
                axes.legend()
        figure.savefig(output, dpi=150)
    print(f"The histograms are in {output}")
