"""Lays out one file of C++: our headers, a file's classes, the declarations, and new code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from skirret._core import Type
from skirret._cpp import classes, sharing, store, styles, tokens
from skirret._cpp.compiler import HEADERS, MAIN, installation
from skirret._cpp.declarations import Declaration
from skirret._cpp.names import RANDOM_ENGINES, ROOTS_NAMES

TSTRING_METHODS = tokens.words_of(
    "Atof Atoi BeginsWith CompareTo Contains CountChar Data EndsWith EqualTo First Index IsNull"
    " Last Length"
)
# ROOT's interpreter has every header. Reading them all takes seconds, so these wait for a word.
_OURS_ON_DEMAND = ROOTS_NAMES | {
    "distributions": r"\w+_(pdf|cdf|quantile)(_c)?|crystalball_function|inc_(gamma(_c)?|beta)",
    "histograms": "TH[123][CSILFD]?|TProfile([23]D)?|TAxis|TObject|TNamed|report_changed_links",
    "graphs": "TGraph((Asymm)?Errors)?|TSpline3",
    "tf1": "TF[12]",
    "tefficiency": "TEfficiency",
    "directories": "TFile|TDirectory|gDirectory|gROOT",
    "tstring": "|".join(["TString|Form", *sorted(TSTRING_METHODS)]),
    "sample_info": "RSampleInfo|rdfsampleinfo_",
    "frames": "RNode|RDataFrame|RResultPtr|ColumnNames_t|GetThreadPoolSize",
    "kept": "skirret_(keep|kept|box|unbox)",
    "numba": "call_numba",
    "styles": "TStyle|gStyle|gPad|TText|TLatex|TPaveText",
}
_IN_LONG_PRELUDE = re.compile(r"skirret/(histograms|directories|graphs|tefficiency|tf1)\.hpp")
_ON_DEMAND = {f"skirret/{name}.hpp": words for name, words in _OURS_ON_DEMAND.items()} | {
    "any": r"any(_cast)?",
    "atomic": "atomic.*",
    "bitset": "bitset",
    "chrono": "chrono",
    "complex": "complex",
    "deque": "deque",
    "fstream": "[io]?fstream",
    "functional": "function|greater|less|plus|minus|multiplies|bind|c?ref|hash|invoke",
    "iomanip": "set(w|precision|fill)",
    "iostream": "cout|cerr|clog|cin|endl|[io]stream",
    "list": "list",
    "map": "(multi)?map",
    "memory": r"\w+_ptr|make_(unique|shared)",
    "mutex": "mutex|(scoped|unique)_lock|lock_guard|call_once",
    "numbers": "numbers",
    "numeric": "accumulate|iota|inner_product|partial_sum|(transform_)?reduce|adjacent_.*|gcd",
    "optional": "optional|nullopt",
    "queue": "(priority_)?queue",
    "random": rf"{RANDOM_ENGINES.pattern}|\w+_distribution|random_device|seed_seq",
    "regex": r"regex\w*",
    "set": "(multi)?set",
    "sstream": "[io]?stringstream",
    "thread": "(this_)?thread",
    "unordered_map": "unordered_map",
    "unordered_set": "unordered_set",
    "variant": "variant",
}


def files_of(
    declared: Sequence[Declaration],
    code: Mapping[int, Sequence[str]],
    records: Iterable[Type] = (),
    new: Declaration | None = None,
) -> dict[str, str]:
    """`code` has lines by the number of declarations before them. `new` is the last of those."""
    declared = [*declared, *filter(None, [new])]
    stored = classes_of(declared, records)
    own_words = tokens.words(
        tokens.tokenize("\n".join(line for lines in code.values() for line in lines))
    )
    words = own_words.union(stored.words, *(each.words for each in declared))
    words.update(["map", "unordered_map"] * stored.has_maps)
    words.update("gDirectory" for each in declared if each.histograms)
    lines = _includes(words)
    lines += stored.before_declarations()
    for idx, each in enumerate(declared):
        lines += [
            *code.get(idx, ()),
            *(
                f'#define {name} gDirectory->Get<{kind}>("{name}")'
                for name, kind in each.histograms.items()
            ),
            *(f"#undef {name}\n#define {name} {name}_skirret{idx}" for name in each.shadowing),
            sharing.PRAGMA.format(age="new" if each is new else "old", origin=each.origin),
            f'#include "{each.file_name}"',
            *(f"#undef {name}" for name in each.histograms),
            # This compiles only if the declaration has closed all that it opened.
            f'#line 1 "the end of {each.title}"',
            f"namespace skirret {{ struct End{idx}; }}"
            f" static_assert(sizeof(::skirret::End{idx}*));",
        ]
    lines += [*stored.after_declarations(), *code.get(len(declared), ())]
    files = {name: text for each in declared for name, text in each.files.items()}
    return files | {MAIN: "\n".join(lines) + "\n"}


def classes_of(declared: Sequence[Declaration], records: Iterable[Type]) -> classes.Classes:
    """These classes of files, and those that the declarations name."""
    named = [record for each in declared for record in each.records]
    own = {name for each in declared for name in each.index.classes}
    return classes.Classes([*named, *records], own, _our_classes())


def _includes(words: Collection[str]) -> list[str]:
    """The first is precompiled."""
    wanted = [name for name, pattern in _ON_DEMAND.items() if _has_any(words, pattern)]
    prelude = "long_prelude" if any(map(_IN_LONG_PRELUDE.fullmatch, wanted)) else "prelude"
    return [
        f'#include "skirret/{prelude}.hpp"',
        *(styles.preamble(words) if "skirret/styles.hpp" in wanted else ()),
        *(f"#include <{name}>" for name in wanted),
    ]


def _has_any(words: Collection[str], pattern: str) -> bool:
    """Most patterns only list words, and compiling those would take longer than all else here."""
    listed = pattern.split("|")
    if all(map(str.isidentifier, listed)):
        return any(word in words for word in listed)
    return any(map(re.compile(pattern).fullmatch, words))


@cache
def our_words() -> set[str]:
    """More than the names in ROOT's namespaces, all of which are capitalised or in `<cmath>`."""

    def search(_: object) -> store.Made:
        text = "".join(path.read_text("utf-8") for path in HEADERS.rglob("*.hpp"))
        patterns = (r"[A-Z]\w+", r"SKIRRET_MATH\((\w+)", r"\ninline double (\w+)")
        return store.Made(
            [*{word for each in patterns for word in re.findall(each, text, re.ASCII)}]
        )

    # Reading the headers would take a tenth of a short run.
    return set(store.made(["words", installation()], search).facts)


@cache
def _our_classes() -> set[str]:
    """Those outside of any namespace, and more."""
    return set(filter(re.compile(r"T[A-Z]\w*|RNode").fullmatch, our_words()))
