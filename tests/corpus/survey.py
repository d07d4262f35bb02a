"""Read every column of a file with both readers, and say how each fared."""

import enum
import warnings
from dataclasses import dataclass

import awkward as ak
import skirret
import uproot

from corpus.plain import first_difference, plain

TABLE_CLASSES = {"TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"}

# Uproot reads objects slowly, so long tables are compared at both ends only.
ENTRIES_AT_EACH_END = 100


class Verdict(enum.Enum):
    EQUAL = "equal"
    DIFFERENT = "different"
    REFUSED = "refused by Skirret"
    CRASHED = "failed with something other than skirret.Error"
    ONLY_OURS = "read by Skirret alone"
    NEITHER = "read by neither"


@dataclass(frozen=True)
class Outcome:
    file: str
    table: str
    column: str
    typename: str
    verdict: Verdict
    detail: str = ""

    def __str__(self):
        return f"{self.file}:{self.table}:{self.column}"


def distinct_files(folder, pattern="*.root"):
    """Some files are in the corpus under several names."""
    paths = sorted(folder.glob(pattern), reverse=True)
    return sorted({hash(path.read_bytes()): path for path in paths}.values())


def survey(path, entries_at_each_end=ENTRIES_AT_EACH_END):
    """An outcome for each column that uproot lists in the file."""
    with warnings.catch_warnings(), uproot.open(path, array_cache=None) as theirs:
        warnings.simplefilter("ignore")
        for name, class_name in theirs.classnames(cycle=False).items():
            if class_name in TABLE_CLASSES:
                yield from _survey_table(path, name, theirs[name], entries_at_each_end)


def _survey_table(path, name, theirs, entries_at_each_end):
    ours, obstacle = _attempt(lambda: skirret.open(path)[name])
    ranges = _both_ends(theirs.num_entries, entries_at_each_end)
    for key, column in _columns(theirs).items():
        expected, _ = _attempt(_read_by_uproot, column, ranges)
        actual, error = (None, obstacle) if obstacle else _attempt(_read, ours, key, ranges)
        typename, _ = _attempt(getattr, column, "typename")
        yield Outcome(path.name, name, key, str(typename), *_judge(actual, error, expected))


def _columns(table):
    """A branch that only groups others holds no data, and its members are compared one by one."""
    columns = {}
    for key, column in table.iteritems():
        is_group = isinstance(column, uproot.TBranch) and column.branches and not column.num_baskets
        if not is_group:
            columns.setdefault(key, column)
    return columns


def _both_ends(entries, count):
    return [(0, entries)] if entries <= 2 * count else [(0, count), (entries - count, entries)]


def _attempt(function, *arguments):
    try:
        return function(*arguments), None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        return None, error


def _read(table, key, ranges):
    return [table[key].array(start, stop) for start, stop in ranges]


def _read_by_uproot(column, ranges):
    def read(library):
        return [column.array(entry_start=a, entry_stop=b, library=library) for a, b in ranges]

    arrays, error = _attempt(read, "ak")
    return plain(read("np")) if error else arrays


def _judge(actual, error, expected):
    if error and not isinstance(error, skirret.Error):
        return Verdict.CRASHED, repr(error)
    if error:
        return Verdict.NEITHER if expected is None else Verdict.REFUSED, str(error)
    if expected is None:
        return Verdict.ONLY_OURS, ""
    if all(map(_same_buffers, actual, expected)):
        return Verdict.EQUAL, ""
    difference = first_difference(plain(actual), plain(expected))
    return (Verdict.DIFFERENT, difference) if difference else (Verdict.EQUAL, "")


def _same_buffers(ours, theirs):
    """A shortcut for numbers and their lists, which are most of the corpus."""
    if not isinstance(theirs, ak.Array):
        return False
    ours, theirs = ours.layout, theirs.layout
    if all(isinstance(each, ak.contents.ListOffsetArray) for each in (ours, theirs)):
        if ours.offsets.data.tolist() != theirs.offsets.data.tolist():
            return False
        ours, theirs = ours.content, theirs.content
    return (
        ours.is_numpy
        and theirs.is_numpy
        and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        and ours.data.tobytes() == theirs.data.tobytes()
    )
