"""A histogram as a small picture in HTML, which needs no plotting library."""

import html
import math

from skirret._histogram.base import Binned

_WIDTH = 400
_HEIGHT = 160
# More cells than this would make a notebook slow.
_MAX_CELLS = 10_000


def as_html(histogram: Binned) -> str:
    """Renders a histogram as SVG with a caption. Three axes or many bins get only the caption."""
    caption = (
        f"<div>{html.escape(histogram.GetTitle())}</div><code>{html.escape(repr(histogram))}</code>"
    )
    if len(histogram._axes) > 2 or histogram.GetNcells() > _MAX_CELLS:
        return f"<div>{caption}</div>"
    contents = {bins: histogram.GetBinContent(*bins) for bins in histogram._bins_in()}
    finite = {bins: content for bins, content in contents.items() if math.isfinite(content)}
    low = min([0.0, *finite.values()])
    high = max([0.0, *finite.values()])

    def height(content: float) -> float:
        return (content / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0.0

    def extent(idx: int, bin: int) -> list[float]:
        axis = histogram._axes[idx]
        edges = (axis.GetBinLowEdge(bin), axis.GetBinUpEdge(bin))
        return [(edge - axis.GetXmin()) / (axis.GetXmax() - axis.GetXmin() or 1) for edge in edges]

    boxes = []
    for bins, content in finite.items():
        left, right = extent(0, bins[0])
        bottom, top = extent(1, bins[1]) if len(bins) == 2 else sorted([height(0), height(content)])
        boxes.append(
            f'<rect x="{left:.4f}" y="{1 - top:.4f}" width="{right - left:.4f}"'
            f' height="{top - bottom:.4f}"'
            f' opacity="{height(content) if len(bins) == 2 else 1:.2f}"/>'
        )
    frame = f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 1 1" preserveAspectRatio="none"'
    style = 'fill="steelblue" shape-rendering="crispEdges"'
    return f"<div><svg {frame} {style}>{''.join(boxes)}</svg>{caption}</div>"
