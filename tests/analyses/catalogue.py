"""Which analysis runs on which file."""

from collections.abc import Callable
from dataclasses import dataclass

from support.paths import CORPUS, FORMATS, TESTS, fixture

from analyses import actions, histograms, hzz, nanoaod, transformations, variations
from analyses.summary import summarise

RECORDED = TESTS / "analyses" / "recorded.json"

# These fill with floats that went through a sine or a root, whose last digit may differ.
APPROXIMATE = {nanoaod.dimuon_mass: 1e-5, nanoaod.isolation: 1e-6, nanoaod.trijet: 1e-10}


@dataclass(frozen=True)
class Job:
    """An analysis on a fixture, given by its stem, or on a corpus file, given by its name."""

    analysis: Callable
    file: str

    def __str__(self):
        return f"{self.analysis.__name__} on {self.file}"

    @property
    def tolerance(self):
        return APPROXIMATE.get(self.analysis, 1e-12)

    def run(self, ROOT):
        path = str(CORPUS / self.file) if self.file.endswith(".root") else fixture(self.file)
        return summarise(self.analysis(ROOT, path))


_MUONS = [nanoaod.dimuon, nanoaod.dimuon_mass]
_JETS = [nanoaod.jets, nanoaod.trijet, nanoaod.isolation]
_ON_EVENTS = [
    *_MUONS,
    *_JETS,
    actions.reductions_of_scalars,
    actions.reductions_of_lists,
    actions.no_events,
    actions.only_empty_lists,
    actions.plain_filters,
    actions.cut_flow_with_unnamed_filters,
    actions.cut_flow_with_branches,
    actions.cut_flow_without_cuts,
    actions.several_files,
    histograms.weights,
    histograms.integers,
    histograms.models,
    histograms.automatic_range,
    histograms.more_axes,
    histograms.methods,
    transformations.redefinitions,
    transformations.ranges,
    transformations.more_actions,
    transformations.data_sets,
    variations.systematics,
]

ON_FIXTURES = [
    *(Job(analysis, f"events-{form}") for analysis in _ON_EVENTS for form in FORMATS),
    *(Job(histograms.not_finite, f"operands-{form}") for form in FORMATS),
    Job(transformations.queries, "events-ttree"),
    Job(histograms.edges, "probes-ttree"),
    Job(histograms.edges_without_weights, "probes-ttree"),
]

_TTBAR = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
_DOUBLE_MUON = "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root"
ON_CORPUS = [
    *(Job(analysis, _TTBAR) for analysis in _JETS),
    *(Job(analysis, _DOUBLE_MUON) for analysis in _MUONS),
    *(
        Job(hzz.z_candidates, f"uproot-HZZ-{codec}.root")
        for codec in ("zlib", "lzma", "lz4", "zstd")
    ),
]
