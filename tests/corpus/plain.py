"""Values as plain Python, without the ways in which two correct readers may differ."""

import math
from collections.abc import Mapping

import awkward as ak
import numpy as np
import uproot

TOBJECT_MEMBERS = {"fUniqueID", "fBits"}
PAIR_FIELDS = [["first", "second"], ["key", "val"]]

# Uproot makes records of TRef, TRefArray and TDatime. Skirret gives the member that matters.
WRAPPERS = {
    frozenset({"ref"}): "ref",
    frozenset({"fName", "fSize", "refs"}): "refs",
    frozenset({"fDatime"}): "fDatime",
}


def plain(value):
    """Nested lists and dicts of numbers and strings. Pairs, tuples and empty records are lists."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.names:
        if value.ndim:
            return [plain(row) for row in value]
        return _record({name: value[name] for name in value.dtype.names})
    if isinstance(value, ak.Array) and _holds_only_numbers(value.layout):
        return value.tolist()
    if isinstance(value, ak.Array | ak.Record | np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, dict):
        return _record(value)
    if isinstance(value, uproot.Model):
        return _model(value)
    if isinstance(value, Mapping):
        return [[plain(key), plain(item)] for key, item in value.items()]
    return [plain(item) for item in value]


def _holds_only_numbers(layout):
    while layout.is_list and not layout.parameters.get("__array__"):
        layout = layout.content
    return layout.is_numpy


def _record(members):
    is_tuple = list(members) == [f"_{index}" for index in range(len(members))]
    if is_tuple or list(members) in PAIR_FIELDS:
        return [plain(item) for item in members.values()]
    # Uproot's own bookkeeping starts with "@".
    kept = {
        name: plain(item)
        for name, item in members.items()
        if name not in TOBJECT_MEMBERS and not name.startswith("@")
    }
    if wrapped := WRAPPERS.get(frozenset(kept)):
        return kept[wrapped]
    return kept or []


def _model(model):
    if isinstance(model, uproot.model.UnknownClass | uproot.model.UnknownClassVersion):
        raise NotImplementedError(f"uproot skipped a {model.classname}")
    if isinstance(model, uproot.models.TArray.Model_TArray):
        return plain(np.asarray(model))
    members = model.all_members
    # A histogram's bins are a base class, whose data uproot keeps apart from the members.
    for base in model.base(uproot.models.TArray.Model_TArray):
        del members["fN"]
        members[base.classname] = base
    return _record(members)


def first_difference(ours, theirs, path=""):
    """Where and how two plain values differ, or None. A NaN equals a NaN."""
    if ours == theirs:
        return None
    if isinstance(ours, list) and isinstance(theirs, list):
        if len(ours) != len(theirs):
            return f"{path} has {len(ours)} items, not {len(theirs)}"
        steps = range(len(ours))
    elif isinstance(ours, dict) and isinstance(theirs, dict):
        if ours.keys() != theirs.keys():
            extra, missing = ours.keys() - theirs.keys(), theirs.keys() - ours.keys()
            return f"{path} has the fields {sorted(extra)} and lacks {sorted(missing)}"
        steps = ours
    elif all(isinstance(each, float) and math.isnan(each) for each in (ours, theirs)):
        return None
    else:
        return f"{path} is {ours!r:.80}, not {theirs!r:.80}"
    found = (first_difference(ours[step], theirs[step], f"{path}[{step!r}]") for step in steps)
    return next(filter(None, found), None)
