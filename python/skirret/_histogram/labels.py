"""`LabelsOption`: turns the labels of an axis, and sorts its bins by label or by content."""

from __future__ import annotations

from array import array

from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._histogram.axis import TAxis


def arrange_labels(axis: TAxis, option: str) -> None:
    """Applies the option of `LabelsOption` to an axis, which must have labels."""
    words = parse_options(option, "LabelsOption", *"hvdua<>")
    if not (labels := dict(axis._core.labels())):
        raise Error("LabelsOption needs an axis with labels")
    bits = [axis.kLabelsHori, axis.kLabelsVert, axis.kLabelsDown, axis.kLabelsUp]
    for letter, bit in zip("hvdu", bits, strict=True):
        if letter in words:
            axis.ResetBit(sum(bits))
            axis.SetBit(bit)
    if words & {"<", ">"}:
        everything = [(0, size - 1) for size in axis._bins.shape]
        projection = axis._bins.project([axis._idx], everything, False)
        sums = array("d", projection.array("contents"))
        axis._core.reorder(sorted(labels, key=sums.__getitem__, reverse="<" not in words))
    elif "a" in words:
        axis._core.reorder(sorted(labels, key=labels.__getitem__))
