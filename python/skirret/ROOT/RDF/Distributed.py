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
from skirret._frame.result import Result
from skirret._frame.run_results import PartialCallback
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
    """Makes frames that run on Dask, as `RDataFrame(..., executor=client)` does.

    >>> from distributed import Client
    >>> local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    >>> with Client(processes=False, **local) as client:
    ...     Frame = ROOT.RDF.Distributed.Dask.RDataFrame
    ...     df = Frame(100, daskclient=client, npartitions=4)
    ...     print(df.Filter("rdfentry_ % 2 == 0").Count().GetValue())
    50
    """

    @staticmethod
    def RDataFrame(*data: Any, daskclient: Any = None, **options: Any) -> _frame.RDataFrame:
        """Returns a frame on Dask. Without a client it uses the default, or starts a local one."""
        return _on_cluster(data, options, daskclient, _default_client)


class Spark(Named):
    """Makes frames that run on Spark, as `RDataFrame(..., executor=context)` does.

    Pass the context as `sparkcontext`. To try a script without Spark, pass another `executor`:

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(2) as pool:
    ...     df = ROOT.RDF.Distributed.Spark.RDataFrame(100, executor=pool, npartitions=4)
    ...     print(df.Count().GetValue())
    100
    """

    @staticmethod
    def RDataFrame(*data: Any, sparkcontext: Any = None, **options: Any) -> _frame.RDataFrame:
        """Returns a frame on Spark. Without a context it uses the active one, or starts one."""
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
    """Calls `fun(*args, **kwargs)` now, and on the workers before each task.

    It replaces any earlier function. On a worker, it may declare only the C++ that it has declared
    on the client.

    >>> ROOT.RDF.Distributed.initialize(print, "ready")
    ready
    >>> ROOT.RDF.Distributed.initialize(lambda: None)
    """
    if not callable(fun):
        raise ArgumentTypeError(f"initialize takes a function, not {type(fun).__name__}")
    from skirret._cpp import interpreter

    with interpreter.current.initializing():
        fun(*args, **kwargs)
    preparation.initializer = partial(fun, *args, **kwargs)


def DistributeCppCode(code_to_declare: str) -> None:
    """Declares C++, and raises an error if it does not compile.

    Unlike in ROOT, `gInterpreter.Declare` is enough: every declaration reaches the workers.

    >>> ROOT.RDF.Distributed.DistributeCppCode("int twice(int x) { return 2 * x; }")
    >>> ROOT.twice(21)
    42
    """
    if not gInterpreter.Declare(code_to_declare):
        raise Error("the C++ for the workers does not compile")


def DistributeHeaders(paths_to_headers: _Paths) -> None:
    """Declares headers here and on the workers. A folder stands for all the headers below it.

    >>> from pathlib import Path
    >>> _ = Path("cuts.h").write_text("bool is_hard(float pt) { return pt > 20; }")
    >>> ROOT.RDF.Distributed.DistributeHeaders("cuts.h")
    >>> ROOT.is_hard(25.0)
    True
    """
    for path in _files_in(paths_to_headers, "*.[hH]*"):
        gInterpreter.LoadFile(path)


def DistributeSharedLibs(paths_to_shared_libraries: _Paths) -> None:
    """Loads shared libraries here and on the workers. A folder stands for all those below it.

    >>> code = "int thrice(int x) { return 3 * x; }"
    >>> ROOT.gSystem.Exec(f"echo '{code}' | c++ -xc++ -shared -fPIC - -o lib3.so")
    0
    >>> ROOT.RDF.Distributed.DistributeSharedLibs("lib3.so")
    >>> ROOT.RDF.Distributed.DistributeCppCode("int thrice(int x);")
    >>> ROOT.thrice(14)
    42
    """
    from skirret._cpp import interpreter

    for path in _files_in(paths_to_shared_libraries, "*.so"):
        if ".so" not in path.suffixes and path.suffix != ".dylib":
            raise Error(f"{path} is not named like a shared library")
        gSystem.Load(path)
        interpreter.current.libraries[str(path)] = path.read_bytes()


def DistributeFiles(paths_to_files: _Paths) -> None:
    """Copies files to the workers before the next run. A folder stands for all the files below it.

    They land in a Dask worker's `local_directory`, or where `SparkFiles.get` finds them.

    >>> from pathlib import Path
    >>> _ = Path("scale_factors.json").write_text('{"muon": 0.97}')
    >>> ROOT.RDF.Distributed.DistributeFiles("scale_factors.json")
    >>> skirret._distributed.preparation.files.clear()  # Only to undo this example
    """
    by_name: dict[str, Path] = {}
    for path in _files_in(paths_to_files, "*"):
        if by_name.setdefault(path.name, path) != path:
            raise Error(f"{by_name[path.name]} and {path} would have the same name on a worker")
    preparation.files |= by_name


def _files_in(paths: _Paths, pattern: str) -> list[Path]:
    """Returns the files among `paths`, and those that match `pattern` below its folders."""
    files = []
    for name in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(name).expanduser().absolute()
        matches = sorted(filter(Path.is_file, path.rglob(pattern) if path.is_dir() else [path]))
        if not matches:
            problem = f"no file in it matches {pattern}" if path.is_dir() else "it does not exist"
            raise MissingFileError(f"{name}: {problem}")
        files += matches
    return files


def LiveVisualize(
    drawables: Mapping[Result[Any], _Callback | None] | Iterable[Result[Any]],
    global_callback: _Callback | None = None,
    *,
    callback: _Callback | None = None,
) -> None:
    """Redraws histograms in a notebook as a cluster's tasks fill them.

    `drawables` is a list of booked histograms, or a dict from each to its own callback.
    `global_callback` applies to all, as does `callback` beside a list. A callback is called before
    each drawing, with a copy of the histogram so far.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> counts = []
    >>> with ThreadPoolExecutor(2) as pool:
    ...     df = ROOT.RDataFrame(100, executor=pool, npartitions=4)
    ...     h = df.Histo1D(("h", "", 10, 0, 100), "rdfentry_")
    ...     ROOT.RDF.Distributed.LiveVisualize([h], lambda h: counts.append(h.GetEntries()))
    ...     h.GetEntries(), counts[-1]
    (100.0, 100.0)
    """
    callback_by_result = (
        dict(drawables) if isinstance(drawables, Mapping) else dict.fromkeys(drawables, callback)
    )
    if callback is not None and isinstance(drawables, Mapping):
        raise ArgumentTypeError("beside a dict, the callback for all is named global_callback")
    for result, own_callback in callback_by_result.items():
        kinds = isinstance(result, Result) and map(json.loads, result._booking().actions)
        if not kinds or [action["kind"] for action in kinds] != ["histogram"]:
            raise ArgumentTypeError("LiveVisualize takes booked histograms and profiles")
        if result._loop.distribution is None:
            raise Error("LiveVisualize is for frames that have an executor")
        if not all(hook is None or callable(hook) for hook in (own_callback, global_callback)):
            raise ArgumentTypeError("a callback of LiveVisualize is a function of one histogram")
    if any(result.IsReady() for result in callback_by_result):
        warn("LiveVisualize shows nothing, since the results have been computed already")
        return
    from skirret.ROOT.RDF._live import LiveCanvas

    canvas = LiveCanvas(max(len(callback_by_result), 1))
    for number, (result, own_callback) in enumerate(callback_by_result.items(), start=1):
        callbacks = [hook for hook in (own_callback, global_callback) if hook]
        result._watchers = [PartialCallback(partial(canvas.show, number, callbacks), None)]


__getattr__ = _missing.explain_in("ROOT.RDF.Distributed", __all__)
