"""The output of a `TFile`, and what becomes of it when a script does not close it.

Writes go to a temporary file, so the target is only ever replaced by a complete one. That happens
on the file's `Write` or `Close`, when this process reads the file, and when the script drops the
`TFile` or ends.
"""

from __future__ import annotations

import atexit
import itertools
import os
import signal
import sys
import threading
import traceback
from enum import Enum, auto
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from skirret import _core
from skirret._common import locations
from skirret._common.errors import Error
from skirret._write.destination import Destination, Target

if TYPE_CHECKING:
    from skirret._pyroot.staging import StagingFile

# The open writers, by their `id`.
_open: dict[int, Writer] = {}
# The id of the process for which the exit handlers are registered.
_handlers_pid: int | None = None


class Outcome(Enum):
    """How the code that wrote a file has ended."""

    SUCCESS = auto()
    FAILURE = auto()
    # The script is over, and only the exit status will tell.
    UNKNOWN = auto()

    @classmethod
    def of(cls, exception: BaseException | None) -> Outcome:
        is_clean_exit = isinstance(exception, SystemExit) and not exception.code
        is_fine = is_clean_exit or isinstance(exception, GeneratorExit | None)
        return cls.SUCCESS if is_fine else cls.FAILURE


class Writer:
    """The output of one `TFile`. Only the process that opened it may write to it."""

    def __init__(self, target: Target, mode: str, compression: str, title: str) -> None:
        self._target = target
        self._process = os.getpid()
        # The file of an earlier run, for as long as a save would still overwrite it.
        self._earlier: Path | None = None
        if mode == "replace" and isinstance(target, Path) and target.exists():
            self._earlier = target.resolve()
        self._destination = Destination(target, mode, compression, title)
        # Where real ROOT writes what is meant for this file.
        self.staging_file: StagingFile | None = None
        _open[id(self)] = self
        if isinstance(target, Path):
            locations.unsaved[target.resolve()] = self.save
        _register_exit_handlers(is_remote=not isinstance(target, Path))

    @property
    def output(self) -> _core.Output:
        if self._process != os.getpid():
            raise Error(
                f"{self._target}: another process has opened it; each must write a file of its own"
            )
        return self._destination.output

    def gather(self) -> None:
        """Takes in the objects that real ROOT has written for this file."""
        if self.staging_file is not None and self._process == os.getpid():
            self.staging_file.move_keys()

    def save(self) -> None:
        """Makes the file appear as it is now, and keeps it open."""
        self.gather()
        if self._process == os.getpid() and self.output.has_changed():
            self._destination.save()
            self._earlier = None

    def save_for_recovery(self) -> None:
        """Saves a local file, unless a crash could then leave less than an earlier run wrote."""
        if isinstance(self._target, Path) and self._earlier is None:
            self.save()

    def close(self, outcome: Outcome = Outcome.SUCCESS) -> None:
        """Completes the file. After a failure, it goes beside that of an earlier run, if any."""
        if self._process != os.getpid() or _open.pop(id(self), None) is None:
            return
        for path in [path for path, save in locations.unsaved.items() if save == self.save]:
            del locations.unsaved[path]
        staging_file = self.staging_file
        self.staging_file = None
        try:
            if staging_file is not None:
                staging_file.close()
        finally:
            self._finish(outcome)

    def _finish(self, outcome: Outcome) -> None:
        if outcome is Outcome.SUCCESS or self._earlier is None:
            return self._destination.commit()
        beside = self._earlier.with_name(f"{self._earlier.name}.unfinished")
        self.output.redirect(beside.name)
        self._destination.commit()
        note = (
            f"skirret: {self._target} is left as it was, since the script failed before its Close;"
            f" what was written is in {beside.name}"
        )
        if outcome is Outcome.UNKNOWN:
            _core.rename_on_success(beside, self._earlier, note)
        else:
            print(note, file=sys.stderr)

    def close_unattended(self, outcome: Outcome = Outcome.SUCCESS) -> bool:
        """Closes the file where no caller can catch an error. An error fails the exit status."""
        try:
            self.close(outcome)
        except Error as error:
            print(f"skirret: {error}", file=sys.stderr)
            _core.fail_at_exit()
            return False
        return True


def _register_exit_handlers(is_remote: bool) -> None:
    global _handlers_pid
    # A remote file must be sent before XRootD's client ends, whose handler is registered by now.
    if is_remote or _handlers_pid is None:
        atexit.register(_close_all, Outcome.UNKNOWN)
    processes = sys.modules.get("multiprocessing")
    if _handlers_pid != os.getpid() and processes and processes.parent_process():
        from multiprocessing.util import Finalize

        # A child of `multiprocessing` ends without the handlers of `atexit`, or by a pool's signal.
        Finalize(None, _end_child, exitpriority=0)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _end_terminated_child)
    _handlers_pid = os.getpid()


def _close_all(outcome: Outcome) -> bool:
    """Closes every open writer, and returns whether all succeeded."""
    successes = [writer.close_unattended(outcome) for writer in list(_open.values())]
    return all(successes)


def _end_child() -> None:
    if not _close_all(Outcome.of(sys.exc_info()[1])):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


def _end_terminated_child(number: int, frame: FrameType | None) -> None:
    """Handles SIGTERM in a pool's worker. An idle one has succeeded: pools end workers that way."""
    modules = (caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame))
    in_worker = itertools.takewhile("multiprocessing.process".__ne__, modules)
    is_idle = all(name.startswith("multiprocessing.") for name in in_worker)
    _close_all(Outcome.SUCCESS if is_idle else Outcome.FAILURE)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
