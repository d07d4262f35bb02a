"""Writes one library's C++: our headers, the declarations, and a function for each expression."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skirret._core import Type
from skirret._cpp import classes, tokens
from skirret._cpp.declarations import Declarations

HEADERS = Path(__file__).with_name("include")
MAIN = "main.cpp"

_OF_TSTRING = {
    "Atof",
    "Atoi",
    "BeginsWith",
    "CompareTo",
    "Contains",
    "CountChar",
    "Data",
    "EndsWith",
}
_OF_TSTRING |= {"EqualTo", "First", "Index", "IsNull", "Last", "Length"}
# ROOT's interpreter has every header. Reading them all takes seconds, so these wait for a word.
_ON_DEMAND = {
    "skirret/tmath.hpp": "TMath",
    "skirret/tvectors.hpp": "TVector[23]|TLorentzVector",
    "skirret/trandom.hpp": "TRandom3?|gRandom",
    "skirret/directories.hpp": "TH[123][FD]?|TAxis|TObject|TFile|TDirectory|gDirectory|gROOT",
    "skirret/leftovers.hpp": "|".join(["TString|Form|TGraph|RNode", *sorted(_OF_TSTRING)]),
    "skirret/sample_info.hpp": "RSampleInfo|rdfsampleinfo_",
    "any": r"any(_cast)?",
    "array": "array",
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
    "random": r"mt19937\w*|\w+_distribution|random_device|\w+_engine|seed_seq",
    "regex": r"regex\w*",
    "set": "(multi)?set",
    "sstream": "[io]?stringstream",
    "thread": "(this_)?thread",
    "unordered_map": "unordered_map",
    "unordered_set": "unordered_set",
    "variant": "variant",
}
_OPEN_NAMESPACES = "using namespace ROOT; using namespace ROOT::VecOps; using namespace ROOT::Math;"
# An expression without these leaves its objects alone, which then need not be copied.
_MAY_WRITE = re.compile(r"[(\[{]|\+\+|--|[-+*/%&|^]?=")


class Expression(NamedTuple):
    text: str
    # Each column, with its type or the index of the earlier expression that has that.
    inputs: Sequence[tuple[str, str | Type | int]]
    # One of "function", "function_of_objects" and "type".
    need: str


def title_of(idx: int) -> str:
    return f"expression {idx}"


def files_of(expressions: Sequence[Expression], declarations: Declarations) -> dict[str, str]:
    lexed = [tokens.tokenize(each.text) for each in expressions]
    words = set[str]().union(
        *map(tokens.words, lexed), *(each.words for each in declarations.declared)
    )
    stored = classes_of(expressions, declarations, words)
    lines = ['#include "skirret/prelude.hpp"', *_includes(words | stored.words)]
    lines += ['#include "skirret/records.hpp"'] * bool(
        stored.records
    ) + stored.before_declarations()
    for idx, each in enumerate(declarations.declared):
        lines += [
            f'#include "{each.number}.hpp"',
            f'#line 1 "the end of {each.title}"',
            f"SKIRRET_DECLARED({idx})",
        ]
    lines += stored.after_declarations()
    steps = []
    for idx, expression in enumerate(expressions):
        origins = [origin for _, origin in expression.inputs]
        # The built-in language takes a file's objects, so those count as any number would.
        inputs = ", ".join("int" if isinstance(each, Type) else _type_of(each) for each in origins)
        columns = (
            classes.column_of(each) if isinstance(each, Type) else "void" for each in origins
        )
        is_run = {"function": "true", "type": "false"}.get(
            expression.need, f"skirret::detail::any_object<{inputs}>"
        )
        loop = f"skirret::detail::Loop<{', '.join([f'skirret_step_{idx}', *columns])}>"
        lines += [
            *_function(idx, expression, lexed[idx], inputs, declarations.names.keys()),
            f"using {_type_of(idx)} = {loop}::Result;",
            f"constexpr auto skirret_entry_{idx} = {loop}::step<{is_run}>();",
        ]
        steps.append(f"skirret_entry_{idx}, ")
    lines.append(
        f"SKIRRET_EXPORT const skirret::detail::Step skirret_steps[] = {{{''.join(steps)}{{}}}};"
    )
    files = {name: text for each in declarations.declared for name, text in each.files.items()}
    return files | {MAIN: "\n".join(lines) + "\n"}


def classes_of(
    expressions: Sequence[Expression], declarations: Declarations, words: set[str]
) -> classes.Classes:
    """Those that the expressions are given, and those of the files that any of the code names."""
    given = [
        origin for each in expressions for _, origin in each.inputs if isinstance(origin, Type)
    ]
    columns = {name for each in expressions for name, _ in each.inputs}
    declared = {word for each in declarations.declared for word in each.words}
    named = [
        ty
        for key, ty in declarations.classes.items()
        if {key, f"{key}_column"} & words
        or (
            classes.last_word(ty) in (words - columns) | declared
            and classes.last_word(ty) not in declarations.names
        )
    ]
    return classes.Classes([*given, *named], declarations.names, _our_classes())


def _includes(words: Iterable[str]) -> list[str]:
    text = "\n".join(words)
    return [
        f"#include <{header}>"
        for header, pattern in _ON_DEMAND.items()
        if re.search(f"^(?:{pattern})$", text, re.MULTILINE)
    ]


def _type_of(origin: str | Type | int) -> str:
    if isinstance(origin, Type):
        return classes.value_of(origin)
    return origin if isinstance(origin, str) else f"skirret_type_{origin}"


def _function(
    idx: int,
    expression: Expression,
    lexed: list[tokens.Token],
    inputs: str,
    declared: Iterable[str],
) -> list[str]:
    words, parameters = tokens.words(lexed), []
    may_write = any(_MAY_WRITE.fullmatch(token.text) for token in lexed)
    text = expression.text
    for name, _ in sorted(expression.inputs, key=lambda each: -len(each[0])):
        if _identifier(name) != name:
            text = _renamed(text, name)
    for name, origin in expression.inputs:
        own = _type_of(origin)
        # A file's strings may have been `TString`s, which are ours with more methods.
        own = "TString" if own == "std::string" and words & _OF_TSTRING else own
        seen = (
            f"skirret::detail::Seen<{own}, {inputs}>"
            if expression.need == "function_of_objects" and not isinstance(origin, Type)
            else own
        )
        given = f"skirret::detail::Given<{seen}>" if may_write else f"const {seen}"
        ty = "const ROOT::RDF::RSampleInfo" if name == "rdfsampleinfo_" else given
        parameters.append(f"{ty}& {_identifier(name)}")
    # As in the built-in language namespaces may be left out, unless that could steal a call.
    opening = "" if words.intersection(declared, _our_words()) else _OPEN_NAMESPACES
    place = f'#line 1 "{title_of(idx)}"'
    signature = f"static auto skirret_step_{idx}({', '.join(parameters)})"
    start = "" if _has_own_return(lexed) else "return"
    return [place, f"{signature} {{ {opening} {{ {start}", place, text, "", "; } }", place]


def _has_own_return(lexed: list[tokens.Token]) -> bool:
    """Whether it is statements, rather than an expression whose lambdas have some."""
    idx = 0
    while idx < len(lexed):
        if lexed[idx].text == "return" or lexed[0].text in (
            "{",
            "if",
            "for",
            "while",
            "try",
            "switch",
        ):
            return True
        if lexed[idx].text == ";" and any(each.text != ";" for each in lexed[idx:]):
            return "return" in tokens.words(lexed[idx:])
        idx = tokens.group_end(lexed, idx) if lexed[idx].text in tokens.CLOSING else idx + 1
    return False


def _identifier(name: str) -> str:
    """As long as the name, so that the compiler's columns are right."""
    return re.sub(r"[^A-Za-z0-9_]", "$", name)


def _renamed(text: str, name: str) -> str:
    lexed = tokens.tokenize(text)
    for start in (lexed[idx].start for idx in tokens.free_words(lexed)):
        if text.startswith(name, start) and not re.match(r"\w\w", text[start + len(name) - 1 :]):
            text = text[:start] + _identifier(name) + text[start + len(name) :]
    return text


@cache
def our_headers() -> str:
    return "".join(path.read_text("utf-8") for path in sorted(HEADERS.rglob("*.hpp")))


@cache
def _our_words() -> set[str]:
    """More than the names in ROOT's namespaces, all of which are capitalised or in `<cmath>`."""
    return set(re.findall(r"\b[A-Z]\w+|(?<=SKIRRET_MATH\()\w+", our_headers()))


@cache
def _our_classes() -> set[str]:
    """Those outside of any namespace, and more."""
    return set(
        re.findall(r"\b(?:class|struct|using|namespace) (T[A-Z]\w*|RNode|TMath)", our_headers())
    )
