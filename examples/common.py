"""What the examples share: their command line, and saving their histograms."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from skirret import ROOT


@contextmanager
def arguments(description: str | None, name: str) -> Iterator[tuple[str, str]]:
    """Parses the command line, and yields the input and output. The default input is synthetic."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", nargs="?", help="a path or a URL; by default synthetic events")
    parser.add_argument("-o", "--output", default=f"{name}.png", help="a picture or a ROOT file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.file is None:
            import synthetic

            options.file = synthetic.sample(name, Path(folder))
        yield str(options.file), options.output


def save(output: str, panels: Sequence[Sequence[Any]]) -> None:
    """Saves histograms in a ROOT file or a picture. Those of each panel are drawn together."""
    if output.endswith(".root"):
        with ROOT.TFile(output, "RECREATE"):
            for histogram in chain.from_iterable(panels):
                histogram.Write()
    else:
        canvas = ROOT.TCanvas("canvas", "", 700 * len(panels), 520)
        canvas.Divide(len(panels))
        for number, panel in enumerate(panels, 1):
            canvas.cd(number)
            _draw(panel)
        canvas.SaveAs(output)
    print(f"The histograms are in {output}")


def _draw(histograms: Sequence[Any]) -> None:
    first = histograms[0]
    first.SetStats(False)
    if first.GetDimension() == 2:
        first.Draw("COLZ")
        return
    first.SetMaximum(1.1 * max(histogram.GetMaximum() for histogram in histograms))
    legend = ROOT.TLegend(0.7, 0.74, 0.88, 0.88)
    for idx, histogram in enumerate(histograms):
        histogram.SetLineColor(ROOT.kP6Blue + idx)
        histogram.Draw("HIST SAME" if idx else "HIST")
        legend.AddEntry(histogram, histogram.GetName(), "l")
    if len(histograms) > 1:
        legend.Draw()
