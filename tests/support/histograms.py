"""A stored histogram as plain data, taken through the methods that ROOT and Skirret share."""

from itertools import product


def axes(histogram, dimensions):
    return [getattr(histogram, f"Get{letter}axis")() for letter in "XYZ"[:dimensions]]


def cells(histogram, dimensions):
    """The indices of every bin, flows included, with the last axis changing fastest."""
    return list(product(*(range(axis.GetNbins() + 2) for axis in axes(histogram, dimensions))))


def dimensions_of(class_name):
    return 1 if class_name == "TProfile" else int(class_name[2])


def summarise(histogram, class_name):
    dimensions = dimensions_of(class_name)
    indices = cells(histogram, dimensions)
    # A profile's second axis is the quantity that it averages.
    numbers = range(1, 3 if class_name == "TProfile" else dimensions + 1)
    summary = {
        "class": class_name,
        "name": str(histogram.GetName()),
        "title": str(histogram.GetTitle()),
        "entries": histogram.GetEntries(),
        "bins": [getattr(histogram, f"GetNbins{letter}")() for letter in "XYZ"[:dimensions]],
        "axes": [_axis(axis) for axis in axes(histogram, dimensions)],
        "integral": histogram.Integral(),
        "means": [histogram.GetMean(number) for number in numbers],
        "std_devs": [histogram.GetStdDev(number) for number in numbers],
        "contents": [histogram.GetBinContent(*index) for index in indices],
        "errors": [histogram.GetBinError(*index) for index in indices],
    }
    if class_name == "TProfile":
        summary["bin_entries"] = [histogram.GetBinEntries(*index) for index in indices]
    return summary


def _axis(axis):
    bins = range(1, axis.GetNbins() + 1)
    return {
        "title": str(axis.GetTitle()),
        "range": [axis.GetXmin(), axis.GetXmax()],
        "low_edges": [axis.GetBinLowEdge(index) for index in bins],
        "centres": [axis.GetBinCenter(index) for index in bins],
        "widths": [axis.GetBinWidth(index) for index in bins],
        "labels": [str(axis.GetBinLabel(index)) for index in bins],
        "found": [axis.FindBin(x) for x in (-9.0, -0.5, 0.1, 0.25, 1.9)],
    }
