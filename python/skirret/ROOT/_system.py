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
    """As in C: 0, or -1 if the call fails."""
    try:
        call(*arguments)
    except OSError:
        return -1
    return 0


def _local(name: str) -> str:
    """The name, once anything that this process has written to that file is in it."""
    locations.save_if_open(Path(name))
    return os.fspath(name)


class FileSystem(Named):
    @staticmethod
    def AccessPathName(path: str, mode: int = 0) -> bool:
        """As in ROOT, it is True if the file can *not* be reached."""
        if not str(path).strip():
            return True
        if isinstance(location := locations.one(path), str):
            from skirret._remote.path import RemotePath

            return not RemotePath(location, None).exists()
        return not os.access(location, mode)

    @staticmethod
    def mkdir(name: str, recursive: bool = False) -> int:
        return _status(os.makedirs if recursive else os.mkdir, name)

    @staticmethod
    def MakeDirectory(name: str) -> int:
        return _status(os.mkdir, name)

    @staticmethod
    def Unlink(name: str) -> int:
        """Removes a file, or an empty directory."""
        path = Path(_local(name))
        return _status(path.rmdir if path.is_dir() and not path.is_symlink() else path.unlink)

    @staticmethod
    def Rename(source: str, destination: str) -> int:
        return _status(os.rename, _local(source), destination)

    @staticmethod
    def Symlink(source: str, destination: str) -> int:
        return _status(os.symlink, source, destination)

    @staticmethod
    def CopyFile(source: str, destination: str, overwrite: bool = False) -> int:
        """Gives -2 if the destination is there and must not be overwritten."""
        if not overwrite and Path(destination).exists():
            return -2
        import shutil

        return _status(shutil.copyfile, _local(source), destination)

    @staticmethod
    def ChangeDirectory(path: str) -> bool:
        return _status(os.chdir, path) == 0

    @staticmethod
    def WorkingDirectory() -> str:
        return str(Path.cwd())

    cd, pwd, GetWorkingDirectory = ChangeDirectory, WorkingDirectory, WorkingDirectory

    @staticmethod
    def HomeDirectory() -> str:
        return str(Path.home())

    @staticmethod
    def TempDirectory() -> str:
        import tempfile

        return tempfile.gettempdir()

    @staticmethod
    def BaseName(pathname: str) -> str:
        return pathname if pathname == "/" else pathname.rpartition("/")[2]

    @staticmethod
    def DirName(pathname: str) -> str:
        folder, slash, _ = (pathname.rstrip("/") or pathname).rpartition("/")
        return folder.rstrip("/") or slash or "."

    GetDirName = DirName

    @staticmethod
    def ConcatFileName(directory: str, name: str) -> str:
        return f"{directory.removesuffix('/')}/{name.removeprefix('/')}" if directory else name

    @staticmethod
    def IsAbsoluteFileName(name: str) -> bool:
        return name.startswith("/")

    @staticmethod
    def ExpandPathName(path: str) -> str:
        return os.path.expandvars(os.path.expanduser(path))  # noqa: PTH111

    @staticmethod
    def OpenDirectory(name: str) -> Iterator[str] | None:
        """What `GetDirEntry` takes. None if there is no such directory."""
        if not Path(name).is_dir():
            return None
        return iter([".", "..", *sorted(each.name for each in Path(name).iterdir())])

    @staticmethod
    def GetDirEntry(directory: Iterator[str]) -> str:
        """The next name in a directory, or `""` after the last."""
        return next(directory, "")

    @staticmethod
    def FreeDirectory(directory: Iterator[str]) -> None:
        deque(directory, maxlen=0)

    @staticmethod
    def Getenv(name: str) -> str:
        return os.environ.get(name, "")

    @staticmethod
    def Setenv(name: str, value: str) -> None:
        os.environ[name] = value

    @staticmethod
    def Exec(shellcmd: str) -> int:
        """Runs a command of the script's in the shell, and gives what C's `system` does."""
        sys.stdout.flush()
        return os.system(shellcmd)

    @staticmethod
    def GetFromPipe(command: str) -> str:
        import subprocess

        return subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, text=True
        ).stdout.removesuffix("\n")

    @staticmethod
    def Sleep(milliSec: int) -> None:
        time.sleep(milliSec / 1000)

    @staticmethod
    def ProcessEvents() -> bool:
        """Whether it was interrupted. As in ROOT's batch mode, no window has events."""
        return False

    @staticmethod
    def Exit(code: int, mode: bool = True) -> None:
        sys.exit(code)

    @staticmethod
    def HostName() -> str:
        return os.uname().nodename

    GetPid = staticmethod(os.getpid)


class TStopwatch(Public):
    """It runs from the start. As in ROOT, asking it for a time stops it."""

    def __init__(self) -> None:
        self.Start()

    def Start(self, reset: bool = True) -> None:
        if reset:
            self.Reset()
        self._counter += self._starts is None
        self.Continue()

    def Continue(self) -> None:
        self._starts: tuple[float, float] | None = self._starts or (
            time.perf_counter(),
            time.process_time(),
        )

    def Stop(self) -> None:
        if self._starts is not None:
            self._real += time.perf_counter() - self._starts[0]
            self._cpu += time.process_time() - self._starts[1]
            self._starts = None

    def Reset(self) -> None:
        self._real, self._cpu, self._counter, self._starts = 0.0, 0.0, 0, None

    def Counter(self) -> int:
        return self._counter

    def RealTime(self) -> float:
        self.Stop()
        return self._real

    def CpuTime(self) -> float:
        self.Stop()
        return self._cpu

    def Print(self, option: str = "") -> None:
        """With `"m"` or `"u"`, the real time has milliseconds or microseconds."""
        minutes, seconds = divmod(self.RealTime(), 60)
        digits = {"m": 3, "u": 6}.get(option[:1], 0)
        shown = f"{seconds:0{digits + 3}.{digits}f}" if digits else f"{int(seconds):02d}"
        slices = f", {self._counter} slices" if self._counter > 1 else ""
        print(
            f"Real time {int(minutes // 60)}:{int(minutes % 60):02d}:{shown},"
            f" CP time {self._cpu:.3f}{slices}"
        )
