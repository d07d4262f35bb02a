"""What uproot reads from a file. That takes it minutes for the corpus, so the answers are kept."""

import gzip
import hashlib
import os
import pickle
import warnings
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import uproot

from corpus import plain

TABLE_CLASSES = {"TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"}


@dataclass(frozen=True)
class Reference:
    """A column's plain values in each range of entries, or None if uproot cannot read them."""

    typename: str
    ranges: list
    values: list | None


def tables(path, entries_at_each_end, cache):
    """For each table's name, a reference for each column's name."""
    # Whatever could change the answers is in their key.
    digest = hashlib.sha256(f"{uproot.__version__} {ak.__version__} {entries_at_each_end}".encode())
    for source in (path, __file__, plain.__file__):
        digest.update(Path(source).read_bytes())
    kept = cache / "uproot-answers" / digest.hexdigest()
    if kept.exists():
        return pickle.loads(gzip.decompress(kept.read_bytes()))

    answers = _read_tables(path, entries_at_each_end)
    kept.parent.mkdir(parents=True, exist_ok=True)
    draft = kept.with_suffix(f".{os.getpid()}")
    draft.write_bytes(gzip.compress(pickle.dumps(answers), compresslevel=1))
    draft.replace(kept)
    return answers


def _read_tables(path, entries_at_each_end):
    with warnings.catch_warnings(), uproot.open(path, array_cache=None) as file:
        warnings.simplefilter("ignore")
        return {
            name: _read_table(file[name], entries_at_each_end)
            for name, class_name in file.classnames(cycle=False).items()
            if class_name in TABLE_CLASSES
        }


def _read_table(table, count):
    entries = int(table.num_entries)  # Old trees count in floating point.
    ranges = [(0, entries)] if entries <= 2 * count else [(0, count), (entries - count, entries)]
    references = {}
    for key, column in table.iteritems():
        # Of branches that share a name, only the first can be asked for.
        if key not in references and not _is_group(column):
            references[key] = Reference(_typename(column), ranges, _read_column(column, ranges))
    return references


def _is_group(column):
    """Such a branch holds no data, and its members are compared one by one."""
    return isinstance(column, uproot.TBranch) and column.branches and not column.num_baskets


def _typename(column):
    try:
        return column.typename
    except KeyError:  # Uproot has no name for some leaves.
        return "?"


def _read_column(column, ranges):
    for library in ("ak", "np"):
        try:
            return [
                plain.plain(column.array(entry_start=start, entry_stop=stop, library=library))
                for start, stop in ranges
            ]
        except Exception:
            continue
    return None
