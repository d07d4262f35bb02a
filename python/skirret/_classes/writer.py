"""The output of a `TFile`, and what becomes of it when a script does not close it.

What is written waits beside the file, which is replaced only by a complete one: on the file's
`Write` or `Close`, when this process reads the file, and when the script lets go of it or ends.
"""

from __future__ import annotations

import atexit
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from skirret import _core, _files
from skirret._errors import Error
from skirret._write.destination import Destination, Target

if TYPE_CHECKING:
    from skirret._pyroot.annex import Annex

# Those of this process that are open, by their `id`.
_open: dict[int, Writer] = {}
_has_failed = False
# The process whose end is being watched.
_watched: int | None = None


class Writer:
    def __init__(self, target: Target, mode: str, compression: str, title: str) -> None:
        self._target, self._process = target, os.getpid()
        # Whether putting it in place would destroy a file of an earlier run.
        self._replaces = mode == "replace" and isinstance(target, Path) and target.exists()
        self._destination = Destination(target, mode, compression, title)
        self._earlier_error = getattr(sys, "last_value", None)
        self.has_objects = False
        # Where real ROOT writes what is meant for this file.
        self.annex: Annex | None = None
        _open[id(self)] = self
        if isinstance(target, Path):
            _files.unsaved[target.resolve()] = self.save
        _watch_the_end(is_remote=not isinstance(target, Path))

    @property
    def output(self) -> _core.Output:
        if self._process != os.getpid():
            raise Error(
                f"{self._target}: another process has opened it; each must write a file of its own"
            )
        return self._destination.output

    def gather(self) -> None:
        """Takes in what real ROOT has written for this file."""
        if self.annex is not None and self._process == os.getpid():
            self.annex.move_keys()

    def save(self) -> None:
        """Puts the file in place as it is, and goes on."""
        self.gather()
        if self._process == os.getpid() and self.output.has_changed():
            self._destination.save()
            self._replaces = False

    def close(self, is_crash: bool = False) -> None:
        """After a crash, a file of an earlier run stays, and what was written goes beside it."""
        if self._process != os.getpid() or _open.pop(id(self), None) is None:
            return
        for path in [path for path, save in _files.unsaved.items() if save == self.save]:
            del _files.unsaved[path]
        annex, self.annex = self.annex, None
        try:
            if annex is not None:
                self.has_objects |= annex.close()
        finally:
            self._finish(is_crash)

    def _finish(self, is_crash: bool) -> None:
        if not (is_crash and self._replaces):
            return self._destination.commit()
        note = f"skirret: {self._target} is left as it was, since an error came before its Close"
        if self.has_objects:
            self.output.redirect(name := f"{self._target.name}.unfinished")
            self._destination.commit()
            note += f"; what was written is in {name}"
        self._destination.discard()
        print(note, file=sys.stderr)

    def close_unattended(self) -> None:
        """Where nobody could catch an error. The process then ends with a failure."""
        latest = getattr(sys, "last_value", None)
        is_crash = latest is not self._earlier_error and not hasattr(sys, "ps1")
        try:
            self.close(is_crash or (_is_child_ending and _is_crashing()))
        except Error as error:
            print(f"skirret: {error}", file=sys.stderr)
            _fail_at_exit()


_is_child_ending = False


def _is_crashing() -> bool:
    return not isinstance(sys.exc_info()[1], SystemExit | None)


def _watch_the_end(is_remote: bool) -> None:
    global _watched
    # A remote file must be sent before XRootD's client ends, whose handler is registered by now.
    if is_remote or _watched is None:
        atexit.register(_close_all)
    processes = sys.modules.get("multiprocessing")
    if _watched != os.getpid() and processes and processes.parent_process():
        from multiprocessing.util import Finalize

        # A child of `multiprocessing` ends without the handlers of `atexit`.
        Finalize(None, _end_child, exitpriority=0)
    _watched = os.getpid()


def _close_all() -> None:
    for writer in list(_open.values()):
        writer.close_unattended()


def _end_child() -> None:
    global _is_child_ending
    _is_child_ending = True
    _close_all()
    if _has_failed:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


def _fail_at_exit() -> None:
    """Python has settled its exit status by the time its handlers run, so C's last one sets it."""
    import ctypes

    global _has_failed
    if not _has_failed:
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(1), None)
        libc["__cxa_atexit"](libc["fflush"], None, None)
    _has_failed = True
