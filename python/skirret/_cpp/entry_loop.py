"""Compiles the entry loop, which runs a graph's stateful code entry by entry, in ROOT's order.

The core's `EntryLoop` describes the loop, and `entry_loop.hpp` has its building blocks.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from skirret._core import Type
from skirret._cpp import libraries, steps
from skirret._cpp.names import DETAIL
from skirret._cpp.steps import Origin, Refusal, Unit


class Cell(NamedTuple):
    """One column of the loop, computed at most once for each entry."""

    # One of "given", "call", "built_in", "variant", "copy" and "by_core".
    kind: str
    origin: Origin
    # The type that the core expects. None if it comes from a file.
    expected: Type | None
    # The indices of the cells that it takes, in the order of its parameters.
    inputs: list[int]
    # The indices of the cells that it needs, in the order in which ROOT evaluates them.
    order: list[int]
    # The index of its expression, if it has one.
    source_idx: int | None
    # For a variant: at each level of lists, its index and the length that the list must have.
    path: list[tuple[int, int]]


class Cut(NamedTuple):
    """A cut in the loop: a filter on a cell's value, or a `Range` if `cell_idx` is None."""

    parent_idx: int | None
    cell_idx: int | None


class EntryLoop(NamedTuple):
    """The core's description of an entry loop."""

    cells: list[Cell]
    cuts: list[Cut]
    # What each entry computes, in order: a cut, and the cells that are needed if it passes.
    requests: list[tuple[int | None, list[int]]]
    # The indices of the cells whose values go back to the core.
    outputs: list[int]

    @classmethod
    def of(cls, fields: dict[str, Any]) -> EntryLoop:
        """Builds the description from the core's JSON."""
        cells = [Cell(**cell) for cell in fields["cells"]]
        cuts = [Cut(**cut) for cut in fields["cuts"]]
        return cls(cells, cuts, fields["requests"], fields["outputs"])


def linked(loop: EntryLoop, unit: Unit) -> int | Refusal:
    """Compiles the loop and returns its address, or a refusal that blames one cell."""
    for takes_constants in [False] if unit.overloads_const else [True, False]:
        (built,) = libraries.in_parallel(
            [partial(unit.compile, _code(loop, unit, takes_constants))]
        )
        if not built.is_refused:
            break
    else:
        return _blamed(loop, unit, built.messages)
    library = unit.load([built])
    for idx, cell in enumerate(loop.cells):
        if (
            cell.expected
            and cell.source_idx is not None
            and unit.result_of(cell.source_idx, library) != cell.expected
        ):
            return Refusal(idx, "C++ gives it another type in the loop")
    return ctypes.cast(library.skirret_export_loop, ctypes.c_void_p).value or 0


def _blamed(loop: EntryLoop, unit: Unit, messages: str) -> Refusal:
    """Returns a refusal for the cell that the compiler's first error is in."""
    first_error = messages.partition("error: ")[0]
    for idx in range(len(loop.cells)):
        if f"cell {idx}:" in first_error:
            return Refusal(idx, f"C++ cannot compute a column entry by entry: {messages[:600]}")
    source_idx, message = unit.refusal(messages)
    return Refusal(
        next((idx for idx, cell in enumerate(loop.cells) if cell.source_idx == source_idx), 0),
        message,
    )


def _code(loop: EntryLoop, unit: Unit, takes_constants: bool) -> dict[int, list[str]]:
    code = unit.code(range(len(unit.expressions)), takes_constants)
    for idx in sorted({cell.source_idx or 0 for cell in loop.cells if cell.kind == "built_in"}):
        code[unit.positions[idx]] += unit.function(
            idx, f"inline auto skirret_built_in_{idx}", True, notes_use=True
        )
    code[len(unit.declared)] += [
        *unit.exports(range(len(unit.expressions)), are_run=False),
        '#line 1 "the entry loop"',
        "namespace { struct skirret_entries {",
        f"const {DETAIL}Call& call; {DETAIL}Progress& progress; {DETAIL}Arrays arrays;",
        "std::size_t row = 0;",
        *_members(loop),
        *(line for idx in range(len(loop.cells)) for line in _cell(loop, idx, unit)),
        '#line 1 "the entry loop"',
        *(_cut(idx, cut) for idx, cut in enumerate(loop.cuts)),
        "void run_entry() {",
        *(f"if ({_passes(cut)}) {{ {_needs(cells)} }}" for cut, cells in loop.requests),
        *(f"output_{idx}.add(cell_{idx}, row);" for idx in loop.outputs),
        "} void give() {",
        *(f"output_{idx}.give(call);" for idx in loop.outputs),
        "} }; }",
        f"SKIRRET_EXPORT void skirret_export_loop(const {DETAIL}Call& call) {{",
        f"{DETAIL}run_entries<skirret_entries>(call); }}",
    ]
    return code


def _types(cell: Cell) -> str:
    return f"{steps.type_of(cell.origin)}, {steps.stored_column_of(cell.origin)}"


def _members(loop: EntryLoop) -> Iterator[str]:
    """Yields the loop's members, which take the core's arrays in order: inputs, faults, ranges."""
    for idx, cell in enumerate(loop.cells):
        if cell.kind == "given":
            yield f"{DETAIL}InputCell<{_types(cell)}> cell_{idx}{{call, arrays}};"
        else:
            yield f"{DETAIL}Cell<{steps.type_of(cell.origin)}> cell_{idx}{{}};"
    yield f"const {DETAIL}Fault* out_of_bounds = static_cast<const {DETAIL}Fault*>(*arrays++);"
    for idx, cut in enumerate(loop.cuts):
        if cut.cell_idx is None:
            yield f"{DETAIL}RangeCut cut_{idx}{{static_cast<const std::uint64_t*>(*arrays++)}};"
        else:
            yield f"{DETAIL}LoopCut cut_{idx}{{}};"
    for idx in loop.outputs:
        yield f"{DETAIL}Output<{_types(loop.cells[idx])}> output_{idx}{{call}};"


def _cell(loop: EntryLoop, idx: int, unit: Unit) -> list[str]:
    """Returns the method `need_<idx>`, which computes a cell unless this entry has it already."""
    cell = loop.cells[idx]
    start = f"void need_{idx}() {{ if (!cell_{idx}.is_due(row)) return;"
    if cell.kind == "given":
        return [f"{start} cell_{idx}.read(row); }}"]
    values = [f"cell_{input_idx}.get()" for input_idx in cell.inputs]
    faults = [f"cell_{input_idx}.fault" for input_idx in cell.inputs]
    if cell.kind == "call":
        value = f"{unit.names[cell.source_idx or 0]}({', '.join(values)})"
    elif cell.kind == "built_in":
        value = (
            f"skirret_built_in_{cell.source_idx}({', '.join(map('{}, {}'.format, values, faults))})"
        )
        faults = [f"({fault} & {DETAIL}kThrows ? {fault} : 0u)" for fault in faults]
    elif cell.kind == "by_core":
        arguments = (
            f"{DETAIL}give_argument<{_types(loop.cells[at])}>(call, cell_{at}.get()), "
            for at in cell.inputs
        )
        value = f"{''.join(arguments)}{DETAIL}computed_by_core<{_types(cell)}>(call, {idx})"
    else:
        value = values[0]
        for step, count in cell.path:
            value = f"{DETAIL}variant_of({value}, {step}, {count})"
    return [
        f'#line 1 "cell {idx}"',
        f"{start} {_needs(cell.order)} progress.cell_idx = {idx};"
        f" cell_{idx}.set(std::max({{{', '.join(['0u', *faults])}}}), out_of_bounds[{idx}],"
        f" [&]() -> {steps.type_of(cell.origin)} {{ return {value}; }}); }}",
    ]


def _cut(idx: int, cut: Cut) -> str:
    """Returns the method `passes_<idx>`, which evaluates a cut once for each entry."""
    member = f"cut_{idx}"
    above = _passes(cut.parent_idx)
    if cut.cell_idx is None:
        verdict = f"!{member}.has_ended() && {above} && {member}.takes_next()"
    else:
        cell = f"cell_{cut.cell_idx}"
        verdict = f"{above} && (need_{cut.cell_idx}(), !{cell}.fault && {cell}.get())"
    decision = f"if ({member}.is_due(row)) {member}.has_passed = {verdict};"
    return f"bool passes_{idx}() {{ {decision} return {member}.has_passed; }}"


def _passes(cut_idx: int | None) -> str:
    return "true" if cut_idx is None else f"passes_{cut_idx}()"


def _needs(cell_idxs: list[int]) -> str:
    return " ".join(f"need_{idx}();" for idx in cell_idxs)
