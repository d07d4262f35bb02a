"""`gSystem`'s calls for files and the environment, and `TStopwatch`."""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from skirret._common import locations
from skirret._common.public import Named, Public


def _status(call: Callable[..., object], *arguments: object) -> int:
    """Makes a call, and returns a status as C does: 0, or -1 if it fails."""
    try:
        call(*arguments)
    except OSError:
        return -1
    return 0


def _local(name: str) -> str:
    """Returns a path as a string, after saving the file if this process is writing it."""
    locations.save_if_open(Path(name))
    return os.fspath(name)


class FileSystem(Named):
    """The methods of `gSystem` for files, the environment and commands."""

    @staticmethod
    def AccessPathName(path: str, mode: int = 0) -> bool:
        """Returns True, as in ROOT, if a path or a URL can *not* be accessed in this `mode`."""
        if not str(path).strip():
            return True
        if isinstance(location := locations.one(path), str):
            from skirret._remote.path import RemotePath

            return not RemotePath(location, None).exists()
        return not os.access(location, mode)

    @staticmethod
    def mkdir(name: str, recursive: bool = False) -> int:
        """Makes a directory, and its parents if `recursive`. Returns 0, or -1 on failure."""
        return _status(os.makedirs if recursive else os.mkdir, name)

    @staticmethod
    def MakeDirectory(name: str) -> int:
        """Makes a directory whose parent exists. Returns 0, or -1 on failure."""
        return _status(os.mkdir, name)

    @staticmethod
    def Unlink(name: str) -> int:
        """Removes a file, or an empty directory. Returns 0, or -1 on failure."""
        path = Path(_local(name))
        return _status(path.rmdir if path.is_dir() and not path.is_symlink() else path.unlink)

    @staticmethod
    def Rename(source: str, destination: str) -> int:
        """Moves a file within one file system. Returns 0, or -1 on failure."""
        return _status(os.rename, _local(source), destination)

    @staticmethod
    def Symlink(source: str, destination: str) -> int:
        """Makes `destination` a symbolic link to `source`. Returns 0, or -1 on failure."""
        return _status(os.symlink, source, destination)

    @staticmethod
    def CopyFile(source: str, destination: str, overwrite: bool = False) -> int:
        """Copies a file. Returns 0, -1 on failure, or -2 if it would have to overwrite one."""
        if not overwrite and Path(destination).exists():
            return -2
        import shutil

        return _status(shutil.copyfile, _local(source), destination)

    @staticmethod
    def ChangeDirectory(path: str) -> bool:
        """Changes the process's working directory. Returns whether it succeeded."""
        return _status(os.chdir, path) == 0

    @staticmethod
    def WorkingDirectory() -> str:
        """Returns the absolute path of the working directory."""
        return str(Path.cwd())

    cd = ChangeDirectory
    pwd = WorkingDirectory
    GetWorkingDirectory = WorkingDirectory

    @staticmethod
    def HomeDirectory() -> str:
        """Returns the current user's home directory."""
        return str(Path.home())

    @staticmethod
    def TempDirectory() -> str:
        """Returns the directory for temporary files, which `TMPDIR` can set."""
        import tempfile

        return tempfile.gettempdir()

    @staticmethod
    def BaseName(pathname: str) -> str:
        """Returns what follows the last slash of a path."""
        return pathname if pathname == "/" else pathname.rpartition("/")[2]

    @staticmethod
    def DirName(pathname: str) -> str:
        """Returns a path without its last component, or "." if it has only one."""
        folder, slash, _ = (pathname.rstrip("/") or pathname).rpartition("/")
        return folder.rstrip("/") or slash or "."

    GetDirName = DirName

    @staticmethod
    def ConcatFileName(directory: str, name: str) -> str:
        """Joins a directory and a name with one slash."""
        return f"{directory.removesuffix('/')}/{name.removeprefix('/')}" if directory else name

    @staticmethod
    def IsAbsoluteFileName(name: str) -> bool:
        """Returns whether a path starts with a slash."""
        return name.startswith("/")

    @staticmethod
    def ExpandPathName(path: str) -> str:
        """Returns a path with `~` and environment variables expanded."""
        return os.path.expandvars(os.path.expanduser(path))  # noqa: PTH111

    @staticmethod
    def OpenDirectory(name: str) -> Iterator[str] | None:
        """Returns a handle for `GetDirEntry`, or None if there is no such directory."""
        if not Path(name).is_dir():
            return None
        return iter([".", "..", *sorted(entry.name for entry in Path(name).iterdir())])

    @staticmethod
    def GetDirEntry(directory: Iterator[str]) -> str:
        """Returns the next name in a directory, or `""` after the last."""
        return next(directory, "")

    @staticmethod
    def FreeDirectory(directory: Iterator[str]) -> None:
        """Ends a listing that `OpenDirectory` has started."""
        deque(directory, maxlen=0)

    @staticmethod
    def Getenv(name: str) -> str:
        """Returns an environment variable, or `""` if it is not set."""
        return os.environ.get(name, "")

    @staticmethod
    def Setenv(name: str, value: str) -> None:
        """Sets an environment variable, for this process and those that it starts."""
        os.environ[name] = value

    @staticmethod
    def Exec(shellcmd: str) -> int:
        """Runs a shell command, and returns its wait status, as C's `system` does."""
        sys.stdout.flush()
        return os.system(shellcmd)

    @staticmethod
    def GetFromPipe(command: str) -> str:
        """Runs a shell command, and returns its output without the final newline."""
        import subprocess

        return subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, text=True
        ).stdout.removesuffix("\n")

    @staticmethod
    def Sleep(milliSec: int) -> None:
        """Sleeps for a number of milliseconds."""
        time.sleep(milliSec / 1000)

    @staticmethod
    def ProcessEvents() -> bool:
        """Returns False: as in ROOT's batch mode, there is no window that could interrupt."""
        return False

    @staticmethod
    def Exit(code: int, mode: bool = True) -> None:
        """Raises `SystemExit` with this code. `mode` has no effect."""
        sys.exit(code)

    @staticmethod
    def HostName() -> str:
        """Returns this machine's name, as `uname -n` prints it."""
        return os.uname().nodename

    GetPid = staticmethod(os.getpid)


class TStopwatch(Public):
    """Measures real and CPU time. It starts at once and, as in ROOT, stops when it is read.

    >>> watch = ROOT.TStopwatch()
    >>> ROOT.gSystem.Sleep(20)
    >>> watch.RealTime() >= 0.02
    True
    """

    def __init__(self) -> None:
        self.Start()

    def Start(self, reset: bool = True) -> None:
        """Starts the watch: from zero, or with `reset=False` from the time so far."""
        if reset:
            self.Reset()
        self._counter += self._starts is None
        self.Continue()

    def Continue(self) -> None:
        """Resumes a stopped watch, without counting a new start."""
        self._starts: tuple[float, float] | None = self._starts or (
            time.perf_counter(),
            time.process_time(),
        )

    def Stop(self) -> None:
        """Stops the watch, and adds the time since its start to the totals."""
        if self._starts is not None:
            self._real += time.perf_counter() - self._starts[0]
            self._cpu += time.process_time() - self._starts[1]
            self._starts = None

    def Reset(self) -> None:
        """Stops the watch, and sets its times and its counter to zero."""
        self._real = 0.0
        self._cpu = 0.0
        self._counter = 0
        self._starts = None

    def Counter(self) -> int:
        """Returns how many times the watch has been started since its last reset."""
        return self._counter

    def RealTime(self) -> float:
        """Stops the watch, and returns the elapsed time in seconds."""
        self.Stop()
        return self._real

    def CpuTime(self) -> float:
        """Stops the watch, and returns the CPU time of all threads in seconds."""
        self.Stop()
        return self._cpu

    def Print(self, option: str = "") -> None:
        """Stops the watch and prints its times. `"m"` adds milliseconds, and `"u"` microseconds."""
        minutes, seconds = divmod(self.RealTime(), 60)
        digits = {"m": 3, "u": 6}.get(option[:1], 0)
        shown = f"{seconds:0{digits + 3}.{digits}f}" if digits else f"{int(seconds):02d}"
        slices = f", {self._counter} slices" if self._counter > 1 else ""
        print(
            f"Real time {int(minutes // 60)}:{int(minutes % 60):02d}:{shown},"
            f" CP time {self._cpu:.3f}{slices}"
        )
