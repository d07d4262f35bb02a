"""The caching paper's table, beside ROOT and uproot; and what recoding gains."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import skirret

from ..agreement import Comparison, agreement_section, compare
from ..analyses.contestants import PYTHON_RDF, UPROOT
from ..analyses.queries import QUERIES
from ..cases import Case, make_cases
from ..measure import Launch, run_once, take_turns
from ..samples import EVENTS, FORMATS
from ..servers import start
from ..tables import Row, joined, section
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import BUILT, note
from ..writing import launches
from .origin import BYTES_PER_SECOND, Origin, serving
from .xcache import proxy_for

_BUDGET_SECONDS = 4
_LZMA_SCALE = 0.1
_PEERS = {"ROOT": PYTHON_RDF, "uproot": UPROOT}
_UNCACHED = "Skirret, no cache"
_LOCAL = "Skirret, a local file"
_STORES = ("directory", "MinIO")

Table = dict[Case, dict[str, float]]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times remote reads with each kind of cache, counts the bytes moved, and measures recoding."""
    cases = make_cases([QUERIES["lhcb"], QUERIES["adl3"]], FORMATS, scale)
    seconds: Table = {}
    moved: Table = {}
    comparisons: list[Comparison] = []
    with tempfile.TemporaryDirectory(dir=BUILT) as name, serving() as origin:
        folder = Path(name)
        (folder / "minio").mkdir()
        with start.minio(folder / "minio") as s3:
            for idx, case in enumerate(cases):
                note(f"{case}, from afar")
                with (
                    proxy_for(case.path, origin) as cold,
                    proxy_for(case.path, origin) as warm,
                ):
                    measured = _measure(case, origin, folder / str(idx), s3, (cold, warm))
                seconds[case], moved[case], compared = measured
                comparisons += compared
        fast, fast_rows, compared = _recoded_fast(folder, scale)
        small, small_rows = _recoded_small(folder)
    report = joined(
        section(
            "Seconds", _rows(seconds, "{:.3f}"), "One thread; an origin 30 ms away, at 1 Gbit/s."
        ),
        section(
            "Megabytes from the origin",
            _rows(moved, "{:.3f}"),
            "For each run, counted at the origin.",
        ),
        section('An LZMA TTree, and its cache with `recode="fast"`', fast_rows),
        section(
            'A cache with `recode="small"`',
            small_rows,
            "All its objects, over the file of ROOT's importer at ZSTD 5.",
        ),
        agreement_section(comparisons + compared, ""),
        targets_section([*_verdicts(seconds, moved), fast, small]),
    )
    return report, comparisons + compared


def _skirret(case: Case, location: object, **settings: Any) -> Launch:
    job = [case.query.name, case.query.sample.table, str(location), json.dumps(settings)]
    return Launch([sys.executable, "-m", "benchmarks.remote.worker", *job])


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _measure(
    case: Case, origin: Origin, folder: Path, s3: dict[str, str], proxies: Sequence[tuple[str, str]]
) -> tuple[dict[str, float], dict[str, float], list[Comparison]]:
    urls: dict[str, str] = {}
    contestants = {}

    def add(
        title: str, is_warm: bool = False, proxy: tuple[str, str] | None = None, **settings: Any
    ) -> None:
        url, urls[title] = proxy or (origin.publish(case.path),) * 2
        contestants[title] = _skirret(case, url, **settings)
        if is_warm:
            run_once(contestants[title])
            origin.take_bytes_sent(urls[title])

    for title, peer in _PEERS.items():
        urls[title] = origin.publish(case.path)
        command, environment = peer.launch(case)
        contestants[title] = Launch([*command[:-1], urls[title]], environment)
    add(_UNCACHED)
    caches: list[dict[str, Any]] = [
        {"url": str(folder)},
        {"url": f"s3://cache/{folder.name}", "storage_options": s3},
    ]
    for store, cache in zip(_STORES, caches, strict=True):
        new: dict[str, Any] = cache | {"url": f"{cache['url']}/new", "is_always_new": True}
        add(f"{store}, filling", **new)
        add(f"{store}, warm", True, **cache)
    add("directory, warm, no revalidation", True, revalidate=False, **caches[0])
    add("XCache, filling", False, proxies[0], is_always_new=True)
    add("XCache, warm", True, proxies[1])
    contestants[_LOCAL] = _skirret(case, case.path)

    timings = take_turns(contestants, case.path, _BUDGET_SECONDS)
    moved = {
        title: origin.take_bytes_sent(url) / len(timings[title].runs) / 1e6
        for title, url in urls.items()
    }
    moved["The columns' pages"] = _size(folder / "0" / "skirret-v1" / "chunks") / 1e6
    return (
        {title: timing.median for title, timing in timings.items()},
        moved,
        compare(str(case), timings, 0),
    )


def _rows(table: Table, style: str) -> list[Row]:
    titles = next(iter(table.values()))
    return [
        {"Who": title} | {str(case): style.format(row[title]) for case, row in table.items()}
        for title in titles
    ]


def _at_most(goal: float, target: str, ratios: dict[str, float]) -> Verdict:
    ratio, where = max((ratio, where) for where, ratio in ratios.items())
    return Verdict(f"{target}: at most {goal}x", f"{ratio:.2f}x at worst ({where})", ratio <= goal)


def _verdicts(seconds: Table, moved: Table) -> list[Verdict]:
    def ratios(table: Table, upper: str, lower: str) -> dict[str, float]:
        return {str(case): row[upper] / row[lower] for case, row in table.items()}

    verdicts = []
    for case, row in seconds.items():
        lead = min(row[peer] for peer in _PEERS) / row[_UNCACHED]
        busy = moved[case][_UNCACHED] * 1e6 / BYTES_PER_SECOND / row[_UNCACHED]
        target = f"{case}, uncached: 3x the faster peer, or the link 80% busy"
        verdicts.append(Verdict(target, f"{lead:.2f}x; {busy:.0%}", lead >= 3 or busy >= 0.8))
    of_minio = {
        where: ratio
        for where, ratio in ratios(seconds, _UNCACHED, "MinIO, warm").items()
        if "LHCb" in where
    }
    return [
        *verdicts,
        _at_most(
            1.3, "Bytes moved, over the columns'", ratios(moved, _UNCACHED, "The columns' pages")
        ),
        *(
            _at_most(
                1.1,
                f"Filling a {store} cache, over not caching",
                ratios(seconds, f"{store}, filling", _UNCACHED),
            )
            for store in _STORES
        ),
        _at_most(
            1.1,
            "A warm directory, over a local file",
            ratios(seconds, "directory, warm, no revalidation", _LOCAL),
        ),
        worst_at_least(
            1,
            "A warm directory against a warm XCache: faster",
            ratios(seconds, "XCache, warm", "directory, warm, no revalidation"),
        ),
        worst_at_least(2, "A warm MinIO against the origin, on LHCb: at least 2x", of_minio),
    ]


def _recoded_fast(folder: Path, scale: float) -> tuple[Verdict, list[Row], list[Comparison]]:
    source = EVENTS.files(scale * _LZMA_SCALE)["ttree"]
    path = folder / "lzma.root"
    run_once(launches.skirret("convert", source, path, "--compression", "lzma:7"))
    rows = []
    ratios = {}
    comparisons = []
    for name in ("adl2", "adl3", "adl5"):
        case = Case(QUERIES[name], "ttree", path)
        contestants = {
            "The file": _skirret(case, path),
            "The cache": _skirret(case, path, url=str(folder / "fast"), recode="fast"),
        }
        timings = take_turns(contestants, path, 1)
        ratios[case.query.title] = timings["The file"].median / timings["The cache"].median
        rows.append(
            {"Query": case.query.title}
            | {f"{who}, s": f"{timing.median:.3f}" for who, timing in timings.items()}
        )
        comparisons += compare(f"{case}, LZMA", timings, 0)
    return (
        worst_at_least(6, "Recoded fast, against the local LZMA file: at least 6x", ratios),
        rows,
        comparisons,
    )


def _recoded_small(folder: Path) -> tuple[Verdict, list[Row]]:
    rows = []
    ratios = {}
    for tree in launches.real():
        imported = folder / f"{tree.title}.root"
        row = {"File": tree.title}
        run_once(launches.importer(tree, imported, 505))
        for origin, path in {"From that RNTuple": imported, "From the TTree": tree.path}.items():
            cache = folder / f"{tree.title} {origin}"
            with skirret.open(path, cache=skirret.Cache(cache, recode="small")) as file:
                file[tree.table].arrays()
            ratios[f"{tree.title}; {origin.lower()}"] = ratio = (
                _size(cache) / imported.stat().st_size
            )
            row[origin] = f"{ratio:.2f}x"
        rows.append(row)
    target = "Recoded small, over ROOT's RNTuple"
    return _at_most(0.9, target, ratios) if ratios else Verdict(target), rows
