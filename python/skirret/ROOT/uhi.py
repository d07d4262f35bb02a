"""`ROOT.uhi`: what a histogram's index may have beside numbers and slices."""

from builtins import sum

from skirret._histogram.indexing import loc, overflow, rebin, underflow

__all__ = ["loc", "overflow", "rebin", "sum", "underflow"]
