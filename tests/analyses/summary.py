"""Results as plain data, taken through the methods that ROOT and Skirret share."""

import ctypes
import os
import tempfile
from contextlib import redirect_stdout


def summarise(results):
    return {name: _summary(result) for name, result in results.items()}


def _summary(value):
    if "Variations" in (kind := type(value).__name__) or "RResultMap" in kind:
        return {str(key): _summary(value[key]) for key in value.GetKeys()}
    value = value.GetValue() if "Result" in kind else value
    if hasattr(value, "GetMeanErr"):
        names = ["N", "Neff", "W", "W2", "Mean", "MeanErr", "RMS", "Var", "Min", "Max"]
        return {name: getattr(value, f"Get{name}")() for name in names}
    if "Display" in type(value).__name__:
        return output_of(value.Print)
    if hasattr(value, "push_back"):
        return list(value)
    if hasattr(value, "GetNbinsX"):
        return _histogram(value)
    if hasattr(value, "At"):
        return _report(value)
    return value


def _histogram(histogram):
    # ROOT settles an automatic range only on a call such as this, so it comes first.
    integral = histogram.Integral()
    axis = histogram.GetXaxis()
    bins_and_flows = range(histogram.GetNcells())
    is_profile = "Profile" in histogram.ClassName()
    others = range(2, histogram.GetDimension() + is_profile + 1)
    more = {
        "class": str(histogram.ClassName()),
        "other_axes": [[histogram.GetMean(idx), histogram.GetStdDev(idx)] for idx in others],
        "titles": [str(each.GetTitle()) for each in (histogram.GetYaxis(), histogram.GetZaxis())],
    }
    return (more if others else {}) | {
        "name": str(histogram.GetName()),
        "title": str(histogram.GetTitle()),
        "axis": [str(axis.GetTitle()), axis.GetNbins(), axis.GetXmin(), axis.GetXmax()],
        "entries": histogram.GetEntries(),
        "integral": integral,
        "mean": histogram.GetMean(),
        "std_dev": histogram.GetStdDev(),
        "maximum": [histogram.GetMaximumBin(), histogram.GetMaximum()],
        "contents": [histogram.GetBinContent(index) for index in bins_and_flows],
        "errors": [histogram.GetBinError(index) for index in bins_and_flows],
    }


def _report(report):
    cuts = [[str(cut.GetName()), cut.GetPass(), cut.GetAll()] for cut in report]
    # The sign of 0 / 0 is the processor's choice.
    return {"cuts": cuts, "printed": output_of(report.Print).replace("-nan", "nan")}


def output_of(function):
    """What a function prints, whether through Python or through C."""
    flush_c_streams = ctypes.CDLL(None).fflush
    with tempfile.TemporaryFile("w+") as file, redirect_stdout(file):
        flush_c_streams(None)
        standard_output = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            function()
            flush_c_streams(None)
        finally:
            os.dup2(standard_output, 1)
            os.close(standard_output)
        file.seek(0)
        return file.read()
