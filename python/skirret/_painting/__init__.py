"""Paints on Matplotlib. Only this package needs it. A point of a figure is a pixel of ROOT's."""

from skirret._common.errors import MissingPackageError

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise MissingPackageError('drawing needs Matplotlib: pip install "skirret[plot]"') from error
