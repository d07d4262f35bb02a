"""Lays out a C++ source file: our headers, stored classes, the declarations, and generated code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from skirret._core import Type
from skirret._cpp import artifacts, classes, sharing, styles, tokens
from skirret._cpp.compiler import HEADERS, MAIN, installation
from skirret._cpp.declarations import Declaration
from skirret._cpp.names import RANDOM_ENGINES, ROOT_CLASS_NAMES

TSTRING_METHODS = tokens.words_of(
    "Atof Atoi BeginsWith CompareTo Contains CountChar Data EndsWith EqualTo First Index IsNull"
    " Last Length"
)
# ROOT's interpreter has every header. Parsing all of ours takes seconds, so each of these is
# included only if the code has a word that matches its pattern.
_OURS_ON_DEMAND = ROOT_CLASS_NAMES | {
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
    """Returns the files of one compilation, by name.

    `code` has the generated lines, by how many declarations precede them. `new` is a declaration
    that is being compiled for the first time, and follows those that are `declared`.
    """
    declared = [*declared, *filter(None, [new])]
    file_classes = classes_of(declared, records)
    code_words = tokens.words(
        tokens.tokenize("\n".join(line for lines in code.values() for line in lines))
    )
    words = code_words.union(file_classes.words, *(declaration.words for declaration in declared))
    words.update(["map", "unordered_map"] * file_classes.has_maps)
    words.update("gDirectory" for declaration in declared if declaration.histograms)
    lines = _includes(words)
    lines += file_classes.before_declarations()
    for idx, declaration in enumerate(declared):
        lines += [
            *code.get(idx, ()),
            *(
                f'#define {name} gDirectory->Get<{kind}>("{name}")'
                for name, kind in declaration.histograms.items()
            ),
            *(
                f"#undef {name}\n#define {name} {name}_skirret{idx}"
                for name in declaration.shadowing
            ),
            sharing.PRAGMA.format(
                age="new" if declaration is new else "old", origin=declaration.origin
            ),
            f'#include "{declaration.file_name}"',
            *(f"#undef {name}" for name in declaration.histograms),
            # This compiles only if the declaration has closed all that it opened.
            f'#line 1 "the end of {declaration.title}"',
            f"namespace skirret {{ struct End{idx}; }}"
            f" static_assert(sizeof(::skirret::End{idx}*));",
        ]
    lines += [*file_classes.after_declarations(), *code.get(len(declared), ())]
    files = {name: text for declaration in declared for name, text in declaration.files.items()}
    return files | {MAIN: "\n".join(lines) + "\n"}


def classes_of(declared: Sequence[Declaration], records: Iterable[Type]) -> classes.Classes:
    """Returns the stored classes in `records`, and those that the declarations name."""
    named = [record for declaration in declared for record in declaration.records]
    users_classes = {name for declaration in declared for name in declaration.index.classes}
    return classes.Classes([*named, *records], users_classes, _our_classes())


def _includes(words: Collection[str]) -> list[str]:
    """Returns the includes for code with these words. The first header is precompiled."""
    headers = [name for name, pattern in _ON_DEMAND.items() if _has_any(words, pattern)]
    prelude = "long_prelude" if any(map(_IN_LONG_PRELUDE.fullmatch, headers)) else "prelude"
    return [
        f'#include "skirret/{prelude}.hpp"',
        *(styles.preamble(words) if "skirret/styles.hpp" in headers else ()),
        *(f"#include <{name}>" for name in headers),
    ]


def _has_any(words: Collection[str], pattern: str) -> bool:
    """Whether any of `words` matches `pattern` in full."""
    # Most patterns only list words, and a set lookup avoids compiling them, which would take longer
    # than all else here.
    listed = pattern.split("|")
    if all(map(str.isidentifier, listed)):
        return any(word in words for word in listed)
    return any(map(re.compile(pattern).fullmatch, words))


@cache
def our_words() -> set[str]:
    """Returns a superset of the names that our headers define in ROOT's namespaces.

    All of those are capitalised, or are mathematical functions.
    """

    def search(_: object) -> artifacts.Artifact:
        text = "".join(path.read_text("utf-8") for path in HEADERS.rglob("*.hpp"))
        text = re.sub("//.*", "", text)
        patterns = (r"[A-Z]\w+", r"SKIRRET_MATH\((\w+)", r"\ninline double (\w+)")
        return artifacts.Artifact(
            [*{word for pattern in patterns for word in re.findall(pattern, text, re.ASCII)}]
        )

    # Cached on disk, since reading the headers would take a tenth of a short run.
    return set(artifacts.cached(["words", installation()], search).facts)


@cache
def _our_classes() -> set[str]:
    """Returns a superset of the classes that our headers define in the global namespace."""
    return set(filter(re.compile(r"T[A-Z]\w*|RNode").fullmatch, our_words()))
