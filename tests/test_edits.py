"""Never a stale number: after any edits and accidents, a cache gives the bits of a fresh run."""

import multiprocessing
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import skirret
from skirret import ROOT
from skirret._cpp import interpreter
from support import commands
from support.edits import Analysis

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

STEPS = 20
LAYERS = ("pages", "metadata", "skims", "results")
HEADERS = ["constexpr double offset = 0.1;", "constexpr double offset = 0.2;"]
FUNCTIONS = ["ht + offset", "ht * 1.01 + offset"]


class Afternoon:
    """One physicist's folder and cache."""

    def __init__(self, folder, monkeypatch, seed, **options):
        self.folder, self.cache, self.options = folder, folder / "cache", options
        self.random, self.totals = random.Random(seed), Counter()
        self._monkeypatch, self._build = monkeypatch, skirret._core.build
        self._written, self._interpreters = {}, {}
        monkeypatch.setattr(skirret._common.config, "cached_range_entries", 2048)

    def prepare(self, analysis):
        analysis.write_files(self.folder, self._written)
        self._monkeypatch.setattr(skirret._core, "build", self._build + analysis.build)
        if analysis.code:
            function, header = analysis.code
            (path := self.folder / "offset.h").write_text(HEADERS[header])
            is_new = analysis.code not in self._interpreters
            own = self._interpreters.setdefault(analysis.code, interpreter.Interpreter())
            self._monkeypatch.setattr(interpreter, "current", own)
            body = FUNCTIONS[function]
            code = f'#include "{path}"\ndouble corrected(double ht) {{ return {body}; }}'
            assert not is_new or ROOT.gInterpreter.Declare(code)

    def check(self, analysis, cache=None):
        expected, _ = analysis.run(self.folder, False, **self.options)
        found, statistics = analysis.run(self.folder, cache or self.cache, **self.options)
        assert [name for name in expected if found[name] != expected[name]] == [], analysis
        self.totals.update(
            {name: value for name, value in vars(statistics).items() if name != "skipped"}
        )

    def in_child(self, analysis):
        child = multiprocessing.get_context("fork").Process(target=self.check, args=[analysis])
        child.start()
        return child

    def damage(self, _):
        objects = sorted(path for path in self.cache.rglob("*") if path.is_file())
        for path in self.random.sample(objects, len(objects) // 5):
            content = bytearray(path.read_bytes())
            content[self.random.randrange(len(content))] ^= 4
            path.write_bytes(
                self.random.choice([content, content[:-9], objects[0].read_bytes()]) or b"?"
            )

    def evict(self, analysis):
        size = self.random.choice([0, 30_000, 200_000])
        commands.run(
            "cache", "prune", self.cache, "--layer", self.random.choice(LAYERS), "--max-size", size
        )
        self.check(analysis, skirret.Cache(self.cache, max_size=size + 100_000))

    def kill(self, analysis):
        child = multiprocessing.get_context("fork").Process(
            target=analysis.run, args=[self.folder, self.cache]
        )
        child.start()
        child.join(self.random.uniform(0, 0.08))
        child.kill()
        child.join()

    def race(self, analysis):
        other = Analysis(**vars(analysis) | {"bins": 33, "cuts": analysis.cuts[::-1]})
        children = [self.in_child(each) for each in (analysis, other, analysis)]
        assert [child.join() or child.exitcode for child in children] == [0, 0, 0]
        self.check(other)

    def work(self, analysis, accidents=()):
        for step in range(4 * STEPS):
            self.prepare(analysis)
            if step and accidents and self.random.random() < 0.3:
                self.random.choice(accidents)(analysis)
            self.check(analysis)
            analysis = analysis.edited(self.random)
            # Whether a skim is kept depends on measured times, so it may take further edits.
            has_reused = self.totals["results_reused"] > 0 < self.totals["events_from_skims"]
            if has_reused and step + 1 >= STEPS:
                break
        # Or else the comparisons would prove nothing.
        assert has_reused


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(it, marks=pytest.mark.exhaustive) for it in range(4, 60))]
)
def test_edits_and_accidents(tmp_path, monkeypatch, seed):
    afternoon = Afternoon(tmp_path, monkeypatch, seed)
    afternoon.work(Analysis(), [afternoon.damage, afternoon.evict, afternoon.kill, afternoon.race])


def test_edits_to_declared_code_and_its_header(tmp_path, monkeypatch):
    afternoon = Afternoon(tmp_path, monkeypatch, 0)
    for code in [(0, 0), (0, 1), (1, 1)]:
        afternoon.prepare(analysis := Analysis(code=code))
        afternoon.check(analysis)
    afternoon.work(analysis)


def test_edits_in_tasks(tmp_path, monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        Afternoon(tmp_path, monkeypatch, 7, executor=pool, npartitions=3).work(Analysis())
