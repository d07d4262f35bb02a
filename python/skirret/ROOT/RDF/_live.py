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
    """A canvas with a pad for each result.

    A notebook updates it in place; elsewhere it is unseen.
    """

    def __init__(self, num_pads: int) -> None:
        columns = math.ceil(math.sqrt(num_pads))
        rows = math.ceil(num_pads / columns)
        width, height = _PAD_PIXELS
        with pad.restored_afterwards():
            self._canvas = TCanvas("LiveVisualize", "", width * columns, height * rows)
        # Keep it out of `gROOT.GetListOfCanvases()`, since the script did not make it.
        canvases.remove(self._canvas)
        self._canvas.Divide(columns, rows)
        self._output: Any = None

    def show(self, number: int, callbacks: Sequence[Callable[[Any], object]], value: Any) -> None:
        """Passes a partial result to the callbacks, and draws it in the pad of this number."""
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
