"""The canvas of `LiveVisualize`, on which histograms are drawn while a cluster fills them."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from skirret._graphics import pad
from skirret._graphics.canvas import TCanvas, canvases

_PAD_PIXELS = (800, 400)


class LiveCanvas:
    """A notebook shows it in one output that keeps changing. Elsewhere there is no display."""

    def __init__(self, num_pads: int) -> None:
        columns = math.ceil(math.sqrt(num_pads))
        rows = math.ceil(num_pads / columns)
        width, height = _PAD_PIXELS
        with pad.restored_afterwards():
            self._canvas = TCanvas("LiveVisualize", "", width * columns, height * rows)
        # It is none of the script's.
        canvases.remove(self._canvas)
        self._canvas.Divide(columns, rows)
        self._output: Any = None

    def show(self, number: int, callbacks: Sequence[Callable[[Any], object]], value: Any) -> None:
        """Draws a result so far in the pad of this number, once the callbacks have had it."""
        with pad.restored_afterwards():
            self._canvas.cd(number)
            for callback in callbacks:
                callback(value)
            value.Draw()
        ipython = sys.modules.get("IPython")
        if self._output is not None:
            self._output.update(self._canvas)
        elif ipython and hasattr(ipython.get_ipython(), "kernel"):
            self._output = ipython.display.display(self._canvas, display_id=True)
