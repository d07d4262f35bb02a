"""Compiles a graph's expressions, each into a function and a loop over a batch."""

from __future__ import annotations

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from skirret import _core
from skirret._core import Type
from skirret._cpp import (
    classes,
    compiler,
    diagnostics,
    libraries,
    purity,
    runtime,
    source,
    store,
    tokens,
)
from skirret._cpp.definitions import Index
from skirret._cpp.interpreter import Interpreter, texts_of

_ROOTS_SPELLING = {
    r"skirret_step_\w+\(.*?\)::|skirret_unnamed::|std::(__\w+::)?": "",
    r"basic_string<char, [^>]*>, [^>]*> ?>": "string",
    r", allocator<[^<>]*>|(?<=,) ": "",
    r"(?<!>) >": ">",
    "unsigned long long": "ULong64_t",
    "long long": "Long64_t",
}
_OPEN_NAMESPACES = "using namespace ROOT; using namespace ROOT::VecOps; using namespace ROOT::Math;"
# An expression without these leaves its objects alone, which then need not be copied.
_MAY_WRITE = re.compile(r"[(\[{]|\+\+|--|<<|[-+*/%&|^]?=")
_STARTS_OF_STATEMENTS = ("{", "if", "for", "while", "try", "switch")
# Each file costs the compiler as much as this many expressions before it comes to the first.
_FEWEST_FOR_A_FILE = 3

# A column's type: as C++ spells it, a file's, or that of the earlier expression with this index.
Origin = str | Type | int


class Expression(NamedTuple):
    text: str
    inputs: Sequence[tuple[str, Origin]]
    # One of "function", "function_of_objects" and "type".
    need: str
    # How many declarations had been made when it was booked. It sees no later one.
    position: int


class Step(NamedTuple):
    """The core reads these by name."""

    result: Type
    type_name: str
    address: int | None
    has_state: bool
    may_write: bool
    # The names of the variables that it reaches, and that are not declared `const`.
    variables: list[str]
    # Stands for its code in a cache. None if its results may differ in another process.
    digest: str | None


class Refusal(NamedTuple):
    # That of an expression, or of a cell of a loop.
    idx: int
    message: str


class _Step(ctypes.Structure):
    _fields_ = (
        ("depth", ctypes.c_int),
        ("inside", ctypes.c_char_p),
        ("mangled_type", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("run", ctypes.c_void_p),
        ("takes_pointer", ctypes.c_bool),
    )


def type_of(origin: Origin) -> str:
    if isinstance(origin, Type):
        return classes.value_of(origin)
    return origin if isinstance(origin, str) else f"skirret_type_{origin}"


def stored_column_of(origin: Origin) -> str:
    return classes.column_of(origin) if isinstance(origin, Type) else "void"


def title_of(idx: int) -> str:
    return f"expression {idx}"


def linked(unit: Unit) -> list[Step] | Refusal:
    """Expressions take their columns as constants. If any cannot, a check finds out which."""
    idxs = range(len(unit.expressions))
    num_files = max(1, min(_core.available_threads(), len(idxs) // _FEWEST_FOR_A_FILE))
    shares = [
        idxs[len(idxs) * at // num_files : len(idxs) * (at + 1) // num_files]
        for at in range(num_files)
    ]
    suspects = {idx for idx in idxs if unit.may_write(idx)}
    objects: list[compiler.Object] = []
    if not (suspects and unit.overloads_const):
        objects = libraries.in_parallel([partial(unit.compiled, share, True) for share in shares])
    writers = set[int]()
    if suspects and (unit.overloads_const or any(each.is_refused for each in objects)):
        jobs: list[Callable[[], Any]] = [partial(unit.compiled, share, False) for share in shares]
        jobs.append(partial(unit.writers_among, suspects))
        *objects, writers = libraries.in_parallel(jobs)
    if refused := next((each for each in objects if each.is_refused), None):
        return unit.refusal(refused.messages)
    library = unit.load(objects)
    constants = unit.proven_constants(library)
    reach = {name: reached for each in objects for name, reached in each.reach.items()}
    steps = []
    for idx in idxs:
        reached = reach[f"skirret_export_step_{idx}"]
        state = purity.state_in(reached, constants)
        digest = None if state else purity.digest_of(reached, constants)
        steps.append(unit.step(idx, library, state, idx in writers, digest))
    return steps


class Unit:
    """Some expressions that are compiled together."""

    def __init__(
        self,
        expressions: Sequence[Expression],
        interpreter: Interpreter,
        ignore_bounds: bool,
        others: Iterable[Origin] = (),
    ) -> None:
        """`others` are any further types that the library has to know."""
        self.expressions, self.interpreter, self._ignore_bounds = (
            expressions,
            interpreter,
            ignore_bounds,
        )
        self.declared = [*interpreter.declared]
        self._lexed = [tokens.tokenize(each.text) for each in expressions]
        self._words = set[str]().union(*map(tokens.words, self._lexed))
        origins = [*others, *(origin for each in expressions for _, origin in each.inputs)]
        self._records = [each for each in origins if isinstance(each, Type)]
        interpreter.learn(self._records)
        self._records += [
            ty for key, ty in interpreter.classes.items() if {key, f"{key}_column"} & self._words
        ]
        stored = source.classes_of(self.declared, self._records)
        macros = {name for each in self.declared for name in (*each.macros, *each.shadowing)}
        self.names: list[str] = []
        self.positions: list[int] = []
        for idx, (text, inputs, need, position) in enumerate(expressions):
            earlier = [origin for _, origin in inputs if isinstance(origin, int)]
            is_late = "skirret_" in text or any(
                isinstance(it, Type) and stored.is_late(it) for _, it in inputs
            )
            self.positions.append(
                len(self.declared)
                if is_late
                else max([position, *(self.positions[it] for it in earlier)])
            )
            # An expression's static variables last from graph to graph, under its name.
            types = [
                (name, self.names[it] if isinstance(it, int) else type_of(it))
                for name, it in inputs
            ]
            place = self.positions[idx] if tokens.words(self._lexed[idx]) & macros else 0
            identity = ascii((text, types, need == "function_of_objects", place))
            self.names.append(f"skirret_step_{store.digest_of(identity.encode())[:16]}")

    @cached_property
    def _linking_digest(self) -> str:
        return compiler.linking_digest()

    @cached_property
    def _has_address(self) -> bool:
        """Whether any code may reach memory by its number, which leaves no symbol."""
        texts = [*(each.text for each in self.expressions), *texts_of(self.declared).values()]
        return any(purity.has_address(text, self.interpreter.told_addresses) for text in texts)

    def may_write(self, idx: int) -> bool:
        return bool(self.expressions[idx].inputs) and any(
            _MAY_WRITE.fullmatch(each.text) for each in self._lexed[idx]
        )

    def code(self, wanted: Iterable[int], takes_constants: bool) -> defaultdict[int, list[str]]:
        """By position, the functions of some expressions and of those that give them types."""
        needed, code, defined = set(wanted), defaultdict[int, list[str]](list), set[str]()
        for idx in reversed(range(len(self.expressions))):
            needed.update(
                it
                for _, it in self.expressions[idx].inputs
                if isinstance(it, int) and idx in needed
            )
        for idx in sorted(needed):
            name, inputs = self.names[idx], self.expressions[idx].inputs
            if name not in defined:
                code[self.positions[idx]] += self.function(
                    idx, f"inline auto {name}", takes_constants
                )
            defined.add(name)
            columns = "".join(f", {stored_column_of(origin)}" for _, origin in inputs)
            code[self.positions[idx]] += [
                f'#line 1 "{title_of(idx)}"',
                f"using skirret_loop_{idx} = skirret::detail::Loop<{name}{columns}>;"
                f" using {type_of(idx)} = skirret_loop_{idx}::Result;",
            ]
        return code

    def function(
        self, idx: int, start: str, takes_constants: bool, notes_use: bool = False
    ) -> list[str]:
        """One that `notes_use` also takes each column's fault, and throws that if it is used."""
        expression, lexed = self.expressions[idx], self._lexed[idx]
        words, text, parameters = tokens.words(lexed), expression.text, []
        for at, (name, _) in sorted(
            enumerate(expression.inputs), key=lambda each: -len(each[1][0])
        ):
            if notes_use:
                text = _renamed(
                    text, name, f"skirret::detail::used(skirret_{at}, skirret_fault_{at})"
                )
            elif _identifier(name) != name:
                text = _renamed(text, name, _identifier(name))
        for at, (name, origin) in enumerate(expression.inputs):
            own = type_of(origin)
            # A file's strings may have been `TString`s, which are ours with more methods.
            own = "TString" if own == "std::string" and words & source.TSTRING_METHODS else own
            if expression.need == "function_of_objects" and not isinstance(origin, Type):
                own = f"skirret::detail::Seen<{own}, {self._plain_inputs(idx)}>"
            ty = (
                f"const {own}"
                if takes_constants or not self.may_write(idx)
                else f"skirret::detail::Given<{own}>"
            )
            ty = "const ROOT::RDF::RSampleInfo" if name == "rdfsampleinfo_" else ty
            parameters.append(
                f"{ty}& skirret_{at}, unsigned skirret_fault_{at}"
                if notes_use
                else f"{ty}& {_identifier(name)}"
            )
        # As in the built-in language namespaces may be left out, unless that could steal a call.
        opening = (
            ""
            if words.intersection(self.interpreter.names, source.our_words())
            else _OPEN_NAMESPACES
        )
        place, verb = f'#line 1 "{title_of(idx)}"', "" if has_own_return(lexed) else "return"
        return [
            place,
            f"{start}({', '.join(parameters)}) {{ {opening} {{ {verb}",
            place,
            text,
            "",
            "; } }",
        ]

    def _plain_inputs(self, idx: int) -> str:
        """The built-in language takes a file's objects, so those count as any number would."""
        return ", ".join(
            "int" if isinstance(it, Type) else type_of(it) for _, it in self.expressions[idx].inputs
        )

    def exports(self, idxs: Iterable[int], are_run: bool = True) -> list[str]:
        lines = []
        for idx in idxs:
            need = self.expressions[idx].need if are_run else "type"
            is_run = {"function": "true", "type": "false"}.get(
                need, f"skirret::detail::any_object<{self._plain_inputs(idx)}>"
            )
            step = f"skirret_export_step_{idx} = skirret_loop_{idx}::step<{is_run}>()"
            lines += [
                f'#line 1 "{title_of(idx)}"',
                f"SKIRRET_EXPORT constinit const skirret::detail::Step {step};",
            ]
        return lines

    def compiled(self, idxs: Sequence[int], takes_constants: bool) -> compiler.Object:
        code = self.code(idxs, takes_constants)
        code[len(self.declared)] += self.exports(idxs) + self._proofs() * (0 in idxs)
        return self.compile(code)

    @cached_property
    def overloads_const(self) -> bool:
        """Whether code that compiles for constants may do something else for what is not."""
        return any(each.index.overloads_const for each in self.declared)

    def writers_among(self, suspects: set[int]) -> set[int]:
        """Those that do not compile for constants. A check blames only a template's first user."""
        writers = {idx for idx in suspects if self.overloads_const and self._is_users(idx)}
        while suspects - writers:
            code = self.code(range(len(self.expressions)), takes_constants=False)
            for idx in sorted(suspects - writers):
                start = f"inline auto skirret_constant_{idx}"
                code[self.positions[idx]] += self.function(idx, start, True)
            blamed = diagnostics.titles_with_errors(self.compile(code, only_checks=True).messages)
            if not (found := {idx for idx in suspects - writers if title_of(idx) in blamed}):
                break
            writers |= found
        return writers

    def _is_users(self, idx: int) -> bool:
        """Whether it names something declared, or takes what other C++ has made."""
        is_made = any(isinstance(origin, int) for _, origin in self.expressions[idx].inputs)
        return is_made or not self.interpreter.names.isdisjoint(tokens.words(self._lexed[idx]))

    def compile(self, code: dict[int, list[str]], only_checks: bool = False) -> compiler.Object:
        files = source.files_of(self.declared, code, [*self._records, *self._named_records()])
        options = self.interpreter.options(self.declared, self._records)
        options += ["-w", *["-DSKIRRET_IGNORE_BOUNDS"] * self._ignore_bounds]
        try:
            return compiler.compiled(files, options, only_checks)
        except compiler.PreprocessorError as error:
            return compiler.Object(None, True, str(error), Index(), [], {})

    def _named_records(self) -> list[Type]:
        words = self._words - {name for each in self.expressions for name, _ in each.inputs}
        return self.interpreter.undeclared_records(words, self.declared)

    def _candidates(self) -> dict[str, str]:
        """By their symbols, the names of the `const` variables that are made at run time."""
        pairs = ((each, *pair) for each in self.declared for pair in each.variables().items())
        return {
            symbol: name
            for each, symbol, name in pairs
            if name.rpartition("::")[2] in each.index.constants
        }

    def _proofs(self) -> list[str]:
        proofs = "".join(
            f"skirret::detail::contents_of_constant<decltype(::{name})>"
            f"([]() -> auto& {{ return ::{name}; }}), "
            for name in self._candidates().values()
        )
        export = "SKIRRET_EXPORT constinit const skirret::detail::ShowContents"
        return [f"{export} skirret_export_constants[] = {{{proofs}nullptr}};"]

    def proven_constants(self, library: ctypes.CDLL) -> purity.Constants:
        """The variables whose types let nothing change them."""
        symbols = [*self._candidates()]
        proofs = (ctypes.c_void_p * len(symbols)).in_dll(library, "skirret_export_constants")
        return {
            symbol: cache(partial(_digest_of_contents, show))
            for symbol, show in zip(symbols, proofs, strict=True)
            if show
        }

    def load(self, objects: Sequence[compiler.Object]) -> ctypes.CDLL:
        return self.interpreter.loader.load(objects, self.interpreter.words | self._words)

    def refusal(self, messages: str) -> Refusal:
        idxs = {title_of(idx): idx for idx in range(len(self.expressions))}
        texts = texts_of(self.declared) | {
            title: self.expressions[idx].text for title, idx in idxs.items()
        }
        message, titles = diagnostics.diagnose(messages, texts)
        if blamed := [idxs[title] for title in titles if title in idxs]:
            return Refusal(blamed[0], message)
        raise libraries.LoadError(message)

    def result_of(self, idx: int, library: ctypes.CDLL) -> Type:
        found = _Step.in_dll(library, f"skirret_export_step_{idx}")
        inside = found.inside.decode()
        return (self.interpreter.classes.get(inside) or Type(0, inside)).with_depth(found.depth)

    def step(
        self, idx: int, library: ctypes.CDLL, state: list[str], is_writer: bool, digest: str | None
    ) -> Step:
        found = _Step.in_dll(library, f"skirret_export_step_{idx}")
        name = runtime.demangled(found.mangled_type().decode())
        for pattern, replacement in _ROOTS_SPELLING.items():
            name = re.sub(pattern, replacement, name)
        constants = {name for each in self.declared for name in each.index.constants}
        variables = {
            runtime.name_of(it).rpartition("::")[2] for it in state if not it.startswith("_ZG")
        }
        variables &= (self.interpreter.words | self._words) - constants
        has_state = bool(state) or self._has_address
        may_write = self.may_write(idx) and (is_writer or found.takes_pointer)
        return Step(
            self.result_of(idx, library),
            name,
            found.run,
            has_state,
            may_write,
            sorted(variables),
            digest and digest + self._linking_digest,
        )


def _digest_of_contents(show: int) -> str | None:
    """Calls a `ShowContents` of `constants.hpp`."""
    digests = []

    def take(address: int, size: int) -> None:
        digests.append(store.digest_of(ctypes.string_at(address, size)))

    runtime.run(show, ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)(take))
    return digests[0] if digests else None


def has_own_return(lexed: list[tokens.Token]) -> bool:
    """Whether it is statements, rather than an expression whose lambdas have some."""
    idx = 0
    while idx < len(lexed):
        if lexed[idx].text == "return" or lexed[0].text in _STARTS_OF_STATEMENTS:
            return True
        if lexed[idx].text == ";" and any(each.text != ";" for each in lexed[idx:]):
            return "return" in tokens.words(lexed[idx:])
        idx = tokens.group_end(lexed, idx) if lexed[idx].text in tokens.CLOSING else idx + 1
    return False


def _identifier(name: str) -> str:
    """As long as the name, so that the compiler's columns are right."""
    return re.sub(r"[^A-Za-z0-9_]", "$", name)


def _renamed(text: str, name: str, new_name: str) -> str:
    lexed = tokens.tokenize(text)
    for idx in reversed([*tokens.free_words(lexed)]):
        start, end = lexed[idx].start, lexed[idx].start + len(name)
        is_qualified = idx > 0 and lexed[idx - 1].text == "::"
        if (
            text.startswith(name, start)
            and not is_qualified
            and not re.match(r"\w\w", text[end - 1 : end + 1])
        ):
            text = text[:start] + new_name + text[end:]
    return text
