"""Read every column that uproot lists, and say how the two readers fared."""

import enum
import multiprocessing
import re
import resource
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, repeat

import skirret
from support.paths import CACHE

from corpus import reference
from corpus.plain import first_difference, plain

# Uproot reads objects slowly, so long tables are compared at both ends only.
ENTRIES_AT_EACH_END = 100

# Where uproot misreads a length, it allocates until something stops it.
WORKER_MEMORY = 2 << 30
WORKERS = 2

# One reader starts some fields' names with their branch or base class, and the other does not.
QUALIFIERS = re.compile(r"^(Primary\.|MultiParent::)")
EMPTY_TLIST = {"fName": "", "fSize": 0}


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


def survey(paths, entries_at_each_end=ENTRIES_AT_EACH_END):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(WORKERS, context, _prepare_worker) as pool:
        # Workers would find the folder that the tests give Skirret, which does not last.
        of_files = pool.map(_survey_file, paths, repeat(entries_at_each_end), repeat(CACHE))
        return list(chain.from_iterable(of_files))


def _prepare_worker():
    warnings.simplefilter("ignore")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_MEMORY, WORKER_MEMORY))


def _survey_file(path, entries_at_each_end, cache):
    outcomes = []
    for name, columns in reference.tables(path, entries_at_each_end, cache).items():
        table, obstacle = _attempt(_open, path, name)
        for key, theirs in columns.items():
            ours, error = (
                (None, obstacle) if obstacle else _attempt(_read, table, key, theirs.ranges)
            )
            verdict, detail = _judge(ours, error, theirs.values)
            outcomes.append(Outcome(path.name, name, key, theirs.typename, verdict, detail))
    return outcomes


def _attempt(function, *arguments):
    try:
        return function(*arguments), None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        return None, error


def _open(path, name):
    return skirret.open(path)[name]


def _read(table, key, ranges):
    return [table[key].array(start, stop).tolist() for start, stop in ranges]


def _judge(ours, error, theirs):
    if error and not isinstance(error, skirret.Error):
        return Verdict.CRASHED, repr(error)
    if error:
        return Verdict.NEITHER if theirs is None else Verdict.REFUSED, str(error)
    if theirs is None:
        return Verdict.ONLY_OURS, ""
    difference = ours != theirs and first_difference(plain(ours), theirs)
    difference = difference and first_difference(_respelt(plain(ours)), _respelt(theirs))
    return (Verdict.DIFFERENT, difference) if difference else (Verdict.EQUAL, "")


def _respelt(value):
    """A plain value with one spelling for fields' names, and for an empty TList or TObject."""
    if isinstance(value, list):
        return [_respelt(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value == EMPTY_TLIST:
        return []
    fields = {QUALIFIERS.sub("", name): _respelt(item) for name, item in value.items()}
    return {name: item for name, item in fields.items() if (name, item) != ("TObject", [])}
