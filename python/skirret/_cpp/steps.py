"""Compiles a graph's C++ expressions, each into a function and a loop over a batch."""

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
    artifacts,
    classes,
    compiler,
    diagnostics,
    libraries,
    purity,
    runtime,
    source,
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
# Matches the tokens that may modify an input. Without any, inputs need not be copied.
_MAY_WRITE = re.compile(r"[(\[{]|\+\+|--|<<|[-+*/%&|^]?=")
_STARTS_OF_STATEMENTS = ("{", "if", "for", "while", "try", "switch")
# A file's fixed cost is that of compiling about this many expressions.
_FEWEST_FOR_A_FILE = 3

# Where a column's type comes from: a C++ spelling, a file, or the expression with this index.
Origin = str | Type | int


class Expression(NamedTuple):
    """An expression to compile, with the names and types of its input columns."""

    text: str
    inputs: Sequence[tuple[str, Origin]]
    # What the core needs: "function", "type", or "function_of_objects", which is a function only if
    # an input proves to be a C++ object.
    need: str
    # How many declarations had been made when it was booked. It sees no later one.
    position: int


class Step(NamedTuple):
    """A compiled expression. The core reads the fields by name."""

    result: Type
    type_name: str
    # The address of its loop. None if only its type was needed.
    address: int | None
    has_state: bool
    may_write: bool
    # The names of the variables that it reaches, and that are not declared `const`.
    variables: list[str]
    # The hash of its code, for the cache. None if its results may differ in another process.
    digest: str | None


class Refusal(NamedTuple):
    """The compiler's error for an expression that does not compile."""

    # The index of the expression, or of the cell of an entry loop.
    idx: int
    message: str


class _ExportedStep(ctypes.Structure):
    """What a library exports for each expression: `Step` in `steps.hpp`."""

    _fields_ = (
        ("depth", ctypes.c_int),
        ("inside", ctypes.c_char_p),
        ("mangled_type", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("run", ctypes.c_void_p),
        ("takes_pointer", ctypes.c_bool),
    )


def type_of(origin: Origin) -> str:
    """Returns the C++ spelling of a column's type."""
    if isinstance(origin, Type):
        return classes.value_of(origin)
    return origin if isinstance(origin, str) else f"skirret_type_{origin}"


def stored_column_of(origin: Origin) -> str:
    """Returns the C++ column class that reads a file's type, or `void` for any other."""
    return classes.column_of(origin) if isinstance(origin, Type) else "void"


def title_of(idx: int) -> str:
    """Returns the `#line` title of an expression, by which the compiler's messages name it."""
    return f"expression {idx}"


def linked(unit: Unit) -> list[Step] | Refusal:
    """Compiles and loads a unit's expressions, split into files for the available threads.

    Inputs are passed as `const` first, which proves that no expression writes to them. If that
    fails, they are passed as mutable, and a further check finds the expressions that write.
    """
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
    if suspects and (unit.overloads_const or any(built.is_refused for built in objects)):
        jobs: list[Callable[[], Any]] = [partial(unit.compiled, share, False) for share in shares]
        jobs.append(partial(unit.writers_among, suspects))
        *objects, writers = libraries.in_parallel(jobs)
    if refused := next((built for built in objects if built.is_refused), None):
        return unit.refusal(refused.messages)
    library = unit.load(objects)
    constants = unit.proven_constants(library)
    reach = {name: reached for built in objects for name, reached in built.reach.items()}
    steps = []
    for idx in idxs:
        reached = reach[f"skirret_export_step_{idx}"]
        state = purity.state_in(reached, constants)
        digest = None if state else purity.digest_of(reached, constants)
        steps.append(unit.step(idx, library, state, idx in writers, digest))
    return steps


class Unit:
    """Expressions that are compiled into one library."""

    def __init__(
        self,
        expressions: Sequence[Expression],
        interpreter: Interpreter,
        ignore_bounds: bool,
        others: Iterable[Origin] = (),
    ) -> None:
        """`others` has any further types that the library must know."""
        self.expressions = expressions
        self.interpreter = interpreter
        self._ignore_bounds = ignore_bounds
        self.declared = [*interpreter.declared]
        self._lexed = [tokens.tokenize(expression.text) for expression in expressions]
        self._words = set[str]().union(*map(tokens.words, self._lexed))
        origins = [
            *others,
            *(origin for expression in expressions for _, origin in expression.inputs),
        ]
        self._records = [origin for origin in origins if isinstance(origin, Type)]
        interpreter.register_classes(self._records)
        self._records += [
            ty for key, ty in interpreter.classes.items() if {key, f"{key}_column"} & self._words
        ]
        file_classes = source.classes_of(self.declared, self._records)
        macros = {
            name
            for declaration in self.declared
            for name in (*declaration.macros, *declaration.shadowing)
        }
        # The name of each expression's function.
        self.names: list[str] = []
        # For each expression, how many declarations precede it in the file.
        self.positions: list[int] = []
        for idx, (text, inputs, need, position) in enumerate(expressions):
            earlier = [origin for _, origin in inputs if isinstance(origin, int)]
            is_late = "skirret_" in text or any(
                isinstance(origin, Type) and file_classes.is_late(origin) for _, origin in inputs
            )
            self.positions.append(
                len(self.declared)
                if is_late
                else max([position, *(self.positions[origin] for origin in earlier)])
            )
            # The name is a hash of the expression, so its static variables outlast the graph.
            types = [
                (name, self.names[origin] if isinstance(origin, int) else type_of(origin))
                for name, origin in inputs
            ]
            place = self.positions[idx] if tokens.words(self._lexed[idx]) & macros else 0
            identity = ascii((text, types, need == "function_of_objects", place))
            self.names.append(f"skirret_step_{artifacts.digest_of(identity.encode())[:16]}")

    @cached_property
    def _linking_digest(self) -> str:
        return compiler.linking_digest()

    @cached_property
    def _has_address(self) -> bool:
        """Whether any code may reach memory by a literal address, which leaves no symbol."""
        texts = [
            *(expression.text for expression in self.expressions),
            *texts_of(self.declared).values(),
        ]
        return any(purity.has_address(text, self.interpreter.told_addresses) for text in texts)

    def may_write(self, idx: int) -> bool:
        """Whether an expression has inputs, and a token that could modify one."""
        return bool(self.expressions[idx].inputs) and any(
            _MAY_WRITE.fullmatch(token.text) for token in self._lexed[idx]
        )

    def code(self, idxs: Iterable[int], takes_constants: bool) -> defaultdict[int, list[str]]:
        """Returns, by position, the code of some expressions and of those that their types need."""
        needed = set(idxs)
        code = defaultdict[int, list[str]](list)
        defined = set[str]()
        for idx in reversed(range(len(self.expressions))):
            needed.update(
                origin
                for _, origin in self.expressions[idx].inputs
                if isinstance(origin, int) and idx in needed
            )
        for idx in sorted(needed):
            name = self.names[idx]
            inputs = self.expressions[idx].inputs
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
        """Returns the lines of an expression's function, whose signature begins with `start`.

        With `notes_use`, it also takes each input's fault, and throws that if the input is used.
        """
        expression = self.expressions[idx]
        lexed = self._lexed[idx]
        words = tokens.words(lexed)
        text = expression.text
        parameters = []
        # Longer names go first, since a name such as `a.b` starts with the name `a`.
        for at, (name, _) in sorted(
            enumerate(expression.inputs), key=lambda numbered: -len(numbered[1][0])
        ):
            if notes_use:
                text = _renamed(
                    text, name, f"skirret::detail::used(skirret_{at}, skirret_fault_{at})"
                )
            elif _identifier(name) != name:
                text = _renamed(text, name, _identifier(name))
        for at, (name, origin) in enumerate(expression.inputs):
            value_type = type_of(origin)
            # A file's strings may have been `TString`s, which are ours with more methods.
            value_type = (
                "TString"
                if value_type == "std::string" and words & source.TSTRING_METHODS
                else value_type
            )
            if expression.need == "function_of_objects" and not isinstance(origin, Type):
                value_type = (
                    f"skirret::detail::ParameterType<{value_type}, {self._plain_inputs(idx)}>"
                )
            ty = (
                f"const {value_type}"
                if takes_constants or not self.may_write(idx)
                else f"skirret::detail::MutableInput<{value_type}>"
            )
            ty = "const ROOT::RDF::RSampleInfo" if name == "rdfsampleinfo_" else ty
            parameters.append(
                f"{ty}& skirret_{at}, unsigned skirret_fault_{at}"
                if notes_use
                else f"{ty}& {_identifier(name)}"
            )
        # As in the built-in language, ROOT's namespaces are open, unless a user's name may clash.
        opening = (
            ""
            if words.intersection(self.interpreter.names, source.our_words())
            else _OPEN_NAMESPACES
        )
        place = f'#line 1 "{title_of(idx)}"'
        verb = "" if has_own_return(lexed) else "return"
        return [
            place,
            f"{start}({', '.join(parameters)}) {{ {opening} {{ {verb}",
            place,
            text,
            "",
            "; } }",
        ]

    def _plain_inputs(self, idx: int) -> str:
        """Lists the input types, with `int` for a file's: the built-in language takes those."""
        return ", ".join(
            "int" if isinstance(origin, Type) else type_of(origin)
            for _, origin in self.expressions[idx].inputs
        )

    def exports(self, idxs: Iterable[int], are_run: bool = True) -> list[str]:
        """Returns the lines that export the `Step` of each of these expressions."""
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
        """Compiles some expressions into one object file. The first file has the constants too."""
        code = self.code(idxs, takes_constants)
        code[len(self.declared)] += self.exports(idxs) + self._constants_export() * (0 in idxs)
        return self.compile(code)

    @cached_property
    def overloads_const(self) -> bool:
        """Whether code that compiles with `const` inputs may pick other overloads without them."""
        return any(declaration.index.overloads_const for declaration in self.declared)

    def writers_among(self, suspects: set[int]) -> set[int]:
        """Returns the suspects that do not compile with `const` inputs.

        The compiler blames only a template's first user, so this checks until no more are found.
        """
        writers = {idx for idx in suspects if self.overloads_const and self._is_users(idx)}
        while suspects - writers:
            code = self.code(range(len(self.expressions)), takes_constants=False)
            for idx in sorted(suspects - writers):
                start = f"inline auto skirret_constant_{idx}"
                code[self.positions[idx]] += self.function(idx, start, True)
            blamed = diagnostics.titles_with_errors(self.compile(code, only_checks=True).messages)
            if not (new_writers := {idx for idx in suspects - writers if title_of(idx) in blamed}):
                break
            writers |= new_writers
        return writers

    def _is_users(self, idx: int) -> bool:
        """Whether an expression names something declared, or takes another's C++ result."""
        takes_result = any(isinstance(origin, int) for _, origin in self.expressions[idx].inputs)
        return takes_result or not self.interpreter.names.isdisjoint(tokens.words(self._lexed[idx]))

    def compile(self, code: dict[int, list[str]], only_checks: bool = False) -> compiler.Object:
        """Compiles generated lines, keyed by position, together with the declarations."""
        files = source.files_of(self.declared, code, [*self._records, *self._named_records()])
        options = self.interpreter.options(self.declared, self._records)
        options += ["-w", *["-DSKIRRET_IGNORE_BOUNDS"] * self._ignore_bounds]
        try:
            return compiler.compiled(files, options, only_checks)
        except compiler.PreprocessorError as error:
            return compiler.Object(None, True, str(error), Index(), [], {})

    def _named_records(self) -> list[Type]:
        words = self._words - {
            name for expression in self.expressions for name, _ in expression.inputs
        }
        return self.interpreter.undeclared_records(words, self.declared)

    def _constant_candidates(self) -> dict[str, str]:
        """Returns the names of the `const` variables with run-time initialisers, by symbol."""
        pairs = (
            (declaration, *pair)
            for declaration in self.declared
            for pair in declaration.variables().items()
        )
        return {
            symbol: name
            for declaration, symbol, name in pairs
            if name.rpartition("::")[2] in declaration.index.constants
        }

    def _constants_export(self) -> list[str]:
        """Returns the export that has a `ShowContents` for each candidate that is immutable."""
        proofs = "".join(
            f"skirret::detail::contents_of_constant<decltype(::{name})>"
            f"([]() -> auto& {{ return ::{name}; }}), "
            for name in self._constant_candidates().values()
        )
        export = "SKIRRET_EXPORT constinit const skirret::detail::ShowContents"
        return [f"{export} skirret_export_constants[] = {{{proofs}nullptr}};"]

    def proven_constants(self, library: ctypes.CDLL) -> purity.Constants:
        """Returns the variables whose types prove that nothing can change them."""
        symbols = [*self._constant_candidates()]
        proofs = (ctypes.c_void_p * len(symbols)).in_dll(library, "skirret_export_constants")
        return {
            symbol: cache(partial(_digest_of_contents, show))
            for symbol, show in zip(symbols, proofs, strict=True)
            if show
        }

    def load(self, objects: Sequence[compiler.Object]) -> ctypes.CDLL:
        """Links and loads the unit's object files."""
        return self.interpreter.loader.load(objects, self.interpreter.words | self._words)

    def refusal(self, messages: str) -> Refusal:
        """Blames the first error on an expression, or raises `LoadError` if it is in none."""
        idxs = {title_of(idx): idx for idx in range(len(self.expressions))}
        texts = texts_of(self.declared) | {
            title: self.expressions[idx].text for title, idx in idxs.items()
        }
        message, titles = diagnostics.diagnose(messages, texts)
        if blamed := [idxs[title] for title in titles if title in idxs]:
            return Refusal(blamed[0], message)
        raise libraries.LoadError(message)

    def result_of(self, idx: int, library: ctypes.CDLL) -> Type:
        """Returns the type of an expression's result, as the library exports it."""
        exported = _ExportedStep.in_dll(library, f"skirret_export_step_{idx}")
        inside = exported.inside.decode()
        return (self.interpreter.classes.get(inside) or Type(0, inside)).with_depth(exported.depth)

    def step(
        self, idx: int, library: ctypes.CDLL, state: list[str], is_writer: bool, digest: str | None
    ) -> Step:
        """Describes a loaded expression for the core.

        `state` has the symbols that make it impure.
        """
        exported = _ExportedStep.in_dll(library, f"skirret_export_step_{idx}")
        name = runtime.demangled(exported.mangled_type().decode())
        for pattern, replacement in _ROOTS_SPELLING.items():
            name = re.sub(pattern, replacement, name)
        constants = {name for declaration in self.declared for name in declaration.index.constants}
        variables = {
            runtime.name_of(symbol).rpartition("::")[2]
            for symbol in state
            if not symbol.startswith("_ZG")
        }
        variables &= (self.interpreter.words | self._words) - constants
        has_state = bool(state) or self._has_address
        may_write = self.may_write(idx) and (is_writer or exported.takes_pointer)
        return Step(
            self.result_of(idx, library),
            name,
            exported.run,
            has_state,
            may_write,
            sorted(variables),
            digest and digest + self._linking_digest,
        )


def _digest_of_contents(show: int) -> str | None:
    """Hashes a constant through its `ShowContents`. None if its contents are unknown."""
    digests = []

    def take(address: int, size: int) -> None:
        digests.append(artifacts.digest_of(ctypes.string_at(address, size)))

    runtime.run(show, ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)(take))
    return digests[0] if digests else None


def has_own_return(lexed: list[tokens.Token]) -> bool:
    """Whether the code is a function body, rather than an expression that may contain lambdas."""
    idx = 0
    while idx < len(lexed):
        if lexed[idx].text == "return" or lexed[0].text in _STARTS_OF_STATEMENTS:
            return True
        if lexed[idx].text == ";" and any(token.text != ";" for token in lexed[idx:]):
            return "return" in tokens.words(lexed[idx:])
        idx = tokens.group_end(lexed, idx) if lexed[idx].text in tokens.CLOSING else idx + 1
    return False


def _identifier(name: str) -> str:
    """Turns a column's name into an identifier of equal length, so that carets stay in place."""
    return re.sub(r"[^A-Za-z0-9_]", "$", name)


def _renamed(text: str, name: str, new_name: str) -> str:
    """Replaces each use of the column `name` in an expression, but no member of that name."""
    lexed = tokens.tokenize(text)
    for idx in reversed([*tokens.free_words(lexed)]):
        start = lexed[idx].start
        end = lexed[idx].start + len(name)
        is_qualified = idx > 0 and lexed[idx - 1].text == "::"
        if (
            text.startswith(name, start)
            and not is_qualified
            and not re.match(r"\w\w", text[end - 1 : end + 1])
        ):
            text = text[:start] + new_name + text[end:]
    return text
