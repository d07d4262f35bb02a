"""Paints the pads of `_graphics` with Matplotlib, which only this package needs.

Read `pads.py` first: it walks a pad's layers, and hands each to the painter for its kind. All
painters draw through a `surface`. One typographic point of a figure is one of ROOT's pixels.
"""

from skirret._common.errors import MissingPackageError

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise MissingPackageError('drawing needs Matplotlib: pip install "skirret[plot]"') from error
