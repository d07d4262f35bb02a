"""`ROOT.RDF.Distributed`: the names by which ROOT's scripts use a cluster."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from skirret import _frame
from skirret._common.errors import ArgumentTypeError, Error, MissingFileError, warn
from skirret._common.public import Named
from skirret._distributed import preparation
from skirret._frame.booked import Watcher
from skirret._frame.result import Result
from skirret._frame.spec import FromSpec
from skirret._frame.variations import RunGraphs, VariationsFor
from skirret.ROOT import _missing
from skirret.ROOT._interpreter import gInterpreter, gSystem

__all__ = [
    "Dask",
    "DistributeCppCode",
    "DistributeFiles",
    "DistributeHeaders",
    "DistributeSharedLibs",
    "FromSpec",
    "LiveVisualize",
    "RunGraphs",
    "Spark",
    "VariationsFor",
    "initialize",
]

_Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_Callback = Callable[[Any], object]


class Dask(Named):
    @staticmethod
    def RDataFrame(*data: Any, daskclient: Any = None, **options: Any) -> _frame.RDataFrame:
        """A frame on Dask. Without a client it takes the default one, or starts a local cluster."""
        return _on_cluster(data, options, daskclient, _default_client)


class Spark(Named):
    @staticmethod
    def RDataFrame(*data: Any, sparkcontext: Any = None, **options: Any) -> _frame.RDataFrame:
        """A frame on Spark. Without a context it takes the active one, or starts one."""
        return _on_cluster(data, options, sparkcontext, _default_context)


def _on_cluster(
    data: tuple[Any, ...], options: dict[str, Any], connection: Any, default: Callable[[], Any]
) -> _frame.RDataFrame:
    executor = options.pop("executor", None)
    if connection is not None and executor is not None:
        raise ArgumentTypeError("the cluster is given twice; pass it only as executor")
    try:
        executor = executor or connection or default()
    except ModuleNotFoundError as error:
        raise Error(f"this frame needs the package {error.name}; install it") from None
    return _frame.RDataFrame(*data, executor=executor, **options)


def _default_client() -> Any:
    import distributed

    try:
        return distributed.get_client()
    except ValueError:
        return distributed.Client(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def _default_context() -> Any:
    import pyspark

    return pyspark.SparkContext.getOrCreate()


def initialize(fun: Callable[..., object], *args: object, **kwargs: object) -> None:
    """Call a function now, and on the workers before each task. It replaces any earlier one."""
    if not callable(fun):
        raise ArgumentTypeError(f"initialize takes a function, not {type(fun).__name__}")
    from skirret._cpp import interpreter

    with interpreter.current.initializing():
        fun(*args, **kwargs)
    preparation.initializer = partial(fun, *args, **kwargs)


def DistributeCppCode(code_to_declare: str) -> None:
    """Declare C++. All that is declared travels to the workers."""
    if not gInterpreter.Declare(code_to_declare):
        raise Error("the C++ for the workers does not compile")


def DistributeHeaders(paths_to_headers: _Paths) -> None:
    """Declare headers, or all those in some folders."""
    for path in _files_in(paths_to_headers, "*.[hH]*"):
        gInterpreter.LoadFile(path)


def DistributeSharedLibs(paths_to_shared_libraries: _Paths) -> None:
    """Load libraries, or all those in some folders, here and on the workers."""
    from skirret._cpp import interpreter

    for path in _files_in(paths_to_shared_libraries, "*.so"):
        if ".so" not in path.suffixes and path.suffix != ".dylib":
            raise Error(f"{path} is not named like a shared library")
        gSystem.Load(path)
        interpreter.current.libraries[str(path)] = path.read_bytes()


def DistributeFiles(paths_to_files: _Paths) -> None:
    """Copy files to a Dask worker's `local_directory`, or to where `SparkFiles.get` finds them."""
    by_name: dict[str, Path] = {}
    for path in _files_in(paths_to_files, "*"):
        if by_name.setdefault(path.name, path) != path:
            raise Error(f"{by_name[path.name]} and {path} would have the same name on a worker")
    preparation.files |= by_name


def _files_in(paths: _Paths, pattern: str) -> list[Path]:
    """The files that are named, and those that match `pattern` below the folders that are."""
    files = []
    for name in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(name).expanduser().absolute()
        found = sorted(filter(Path.is_file, path.rglob(pattern) if path.is_dir() else [path]))
        if not found:
            problem = f"no file in it matches {pattern}" if path.is_dir() else "it does not exist"
            raise MissingFileError(f"{name}: {problem}")
        files += found
    return files


def LiveVisualize(
    drawables: Mapping[Result[Any], _Callback | None] | Iterable[Result[Any]],
    global_callback: _Callback | None = None,
    *,
    callback: _Callback | None = None,
) -> None:
    """Draw each histogram as it is so far, after calling back with it, whenever tasks have ended.

    `drawables` are booked histograms, or a dict that gives each a callback of its own. A callback
    gets a copy, so it cannot change the result.
    """
    own = dict(drawables) if isinstance(drawables, Mapping) else dict.fromkeys(drawables, callback)
    if callback is not None and isinstance(drawables, Mapping):
        raise ArgumentTypeError("beside a dict, the callback for all is named global_callback")
    for result, its_callback in own.items():
        kinds = isinstance(result, Result) and map(json.loads, result._recipe().actions)
        if not kinds or [action["kind"] for action in kinds] != ["histogram"]:
            raise ArgumentTypeError("LiveVisualize takes booked histograms and profiles")
        if result._loop.distribution is None:
            raise Error("LiveVisualize is for frames that have an executor")
        if not all(each is None or callable(each) for each in (its_callback, global_callback)):
            raise ArgumentTypeError("a callback of LiveVisualize is a function of one histogram")
    if any(result.IsReady() for result in own):
        warn("LiveVisualize shows nothing, since the results have been computed already")
        return
    from skirret.ROOT.RDF._live import LiveCanvas

    canvas = LiveCanvas(max(len(own), 1))
    for number, (result, its_callback) in enumerate(own.items(), start=1):
        callbacks = [each for each in (its_callback, global_callback) if each]
        result._watchers = [Watcher(partial(canvas.show, number, callbacks), None)]


__getattr__ = _missing.explain_in("ROOT.RDF.Distributed", __all__)
