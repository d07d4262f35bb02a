"""`skirret hist`: histograms an expression, and prints or saves the result."""

import math
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from skirret._cli import destination
from skirret._cli.inputs import CachePlace, Pushdown, TableName, only_table
from skirret._cli.output import AsJson, Threads, print_json
from skirret._common import locations
from skirret._common.config import set_threads
from skirret._common.errors import Error, require_package
from skirret._frame import RDataFrame
from skirret._frame.report import Report
from skirret._histogram import TH1D
from skirret._remote.access import Access
from skirret._write.file import OutputFile

# Few enough for one screen.
_DEFAULT_BINS = "30"
_SAVED_NAME = "hist"
_EIGHTHS = " ▏▎▍▌▋▊▉"


def hist(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="ROOT files or globs.")],
    expr: Annotated[str, typer.Option(metavar="E", help="What to histogram, in C++.")],
    table: TableName = None,
    filters: Annotated[
        list[str] | None, typer.Option("--filter", metavar="F", help="A cut; may be repeated.")
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="W", help="The weight, in C++.")] = None,
    bins: Annotated[
        str, typer.Option(metavar="N[,LO,HI]", help="Without limits, the axis fits the values.")
    ] = _DEFAULT_BINS,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Save it: .root, .png, .pdf, .svg.")
    ] = None,
    force: destination.Force = False,
    cache: CachePlace = None,
    pushdown: Pushdown = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    threads: Threads = 0,
    as_json: AsJson = False,
) -> None:
    """Histogram an expression."""
    axis = _parse_bins(bins)
    paths = locations.expand(files)
    if output is not None:
        save = _saver(output, force)
        destination.check(output, paths, force)
    set_threads(threads)
    name = only_table(paths[0], Access(paths[:1], cache)) if table is None else table
    frame = RDataFrame(
        name,
        paths,
        cache=cache,
        pushdown=pushdown,
        executor=None if scheduler is None else context.with_resource(_connected(scheduler)),
    )
    for condition in filters or []:
        frame = frame.Filter(condition, condition)
    columns = {"_skirret_value": expr} | ({} if weight is None else {"_skirret_weight": weight})
    for name, expression in columns.items():
        frame = frame.Define(name, expression)
    report = frame.Report()
    try:
        histogram = frame.Histo1D(("", f";{expr.replace(';', '')}", *axis), *columns).GetValue()
    except Error as error:
        raise Error(_in_users_terms(str(error), columns)) from None

    if as_json:
        print_json(_as_json(histogram, report.GetValue()))
    else:
        report.Print()
        _print_bars(histogram)
    if output is not None:
        save(histogram)


def _connected(address: str) -> Any:
    distributed = require_package("distributed", "--scheduler")
    if not address.strip():
        raise Error("--scheduler needs an address, such as tcp://head:8786")
    try:
        return distributed.Client(address.strip(), set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _saver(path: Path, force: bool) -> Callable[[TH1D], None]:
    """Returns a function that saves a histogram to `path`. A bad format fails now, not later."""

    def save_as_root(histogram: TH1D) -> None:
        with OutputFile(path, "replace" if force else "refuse") as file:
            file[_SAVED_NAME] = histogram

    if path.suffix.lower() == ".root":
        return save_as_root
    from skirret._graphics.canvas import TCanvas
    from skirret._painting import files

    def save_as_picture(histogram: TH1D) -> None:
        canvas = TCanvas()
        canvas.SetLeftMargin(0.12)
        histogram.Draw()
        files.save(canvas.figure(), path, dpi=144)

    files.check_format(path)
    return save_as_picture


def _in_users_terms(message: str, columns: dict[str, str]) -> str:
    """Rewrites an error: expressions replace our column names, and advice for Python goes."""
    message = re.sub(r", or pass ignore_bounds.*", "", message)
    return re.sub("|".join(columns), lambda name: columns[name.group()], message)


def _parse_bins(text: str) -> tuple[int, float, float]:
    try:
        match text.split(","):
            case [bins]:
                return int(bins), 0.0, 0.0
            case [bins, low, high] if float(low) < float(high):
                return int(bins), float(low), float(high)
    except ValueError:
        pass
    raise Error(f"--bins takes N or N,LO,HI with LO below HI, such as 50,0,200; not {text!r}")


def _as_json(histogram: TH1D, report: Report) -> dict[str, Any]:
    bins = range(1, histogram.GetNbinsX() + 1)
    return {
        "edges": histogram.GetXaxis()._edges(),
        "counts": [histogram.GetBinContent(bin) for bin in bins],
        "errors": [histogram.GetBinError(bin) for bin in bins],
        "underflow": histogram.GetBinContent(0),
        "overflow": histogram.GetBinContent(bins.stop),
        "entries": int(histogram.GetEntries()),
        "mean": histogram.GetMean(),
        "std_dev": histogram.GetStdDev(),
        "cuts": [
            {"name": cut.GetName(), "pass": cut.GetPass(), "all": cut.GetAll()} for cut in report
        ],
    }


def _print_bars(histogram: TH1D) -> None:
    edges = _edge_labels(histogram.GetXaxis()._edges())
    contents = [histogram.GetBinContent(bin) for bin in range(1, len(edges))]
    counts = [_count_label(content) for content in contents]
    edge_width = max(map(len, edges))
    count_width = max(map(len, counts))
    labels = [
        f"[{low:>{edge_width}}, {high:>{edge_width}})  {count:>{count_width}} "
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    ]
    room = max(shutil.get_terminal_size().columns - len(labels[0]) - 1, 10)
    heights = [content if 0 < content < math.inf else 0.0 for content in contents]
    tallest = max(heights) or 1.0
    for label, height in zip(labels, heights, strict=True):
        print((label + _bar(room * (height / tallest))).rstrip())
    flows = [_count_label(histogram.GetBinContent(bin)) for bin in (0, len(edges))]
    print(
        f"entries {histogram.GetEntries():.0f}, mean {histogram.GetMean():.6g},"
        f" std dev {histogram.GetStdDev():.6g}, underflow {flows[0]}, overflow {flows[1]}"
    )


def _edge_labels(edges: list[float]) -> list[str]:
    """Formats bin edges with just enough decimals to tell them apart."""
    width = (edges[-1] - edges[0]) / (len(edges) - 1)
    if not 1e-6 < width < 1e9:
        return [f"{edge:.8g}" for edge in edges]
    most_digits = max(2 - math.floor(math.log10(width)), 0)
    sufficient = (
        digits
        for digits in range(most_digits)
        if all(abs(round(edge, digits) - edge) < width * 1e-6 for edge in edges)
    )
    decimals = next(sufficient, most_digits)
    return [f"{edge:.{decimals}f}" for edge in edges]


def _count_label(content: float) -> str:
    return f"{content:.0f}" if content.is_integer() and abs(content) < 1e15 else f"{content:.6g}"


def _bar(length: float) -> str:
    whole, eighths = divmod(round(length * 8), 8)
    if (sys.stdout.encoding or "").lower().startswith("utf"):
        return "█" * whole + _EIGHTHS[eighths]
    return "#" * round(length)
