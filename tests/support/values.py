"""All that can be read of a file, in a form that compares bit for bit."""

import contextlib

import numpy as np
import skirret


def plain(tree):
    """One of the core's arrays as bytes, in which lists of one size are like any others."""
    match tree:
        case ("regular", length, size, items):
            return ("list", plain(np.arange(length + 1) * size), plain(items))
        case ("record", length, fields, _class_name):
            return ("record", length, plain(fields))
        case tuple() | list():
            return tuple(map(plain, tree))
        case dict():
            return {name: plain(field) for name, field in tree.items()}
        case str() | int():
            return tree
    return np.asarray(tree).dtype, np.asarray(tree).tobytes()


def all_values(path, access=None):
    """What can be read of each table. With Awkward Array, the corpus would take minutes."""
    file, values = skirret._core.File(path, access), {}
    for name in (item.path for item in file.objects() if item.kind == "table"):
        table = file.table(name)
        listed = enumerate(zip(table.names_and_types(), table.columns(), strict=True))
        for idx, ((column, spelled), summary) in listed:
            if summary.role == "data" and spelled and (name, column) not in values:
                with contextlib.suppress(skirret.Error):
                    values[name, column] = plain(
                        table.reader([idx]).read(0, table.num_entries, 1).trees()[0]
                    )
    return values
