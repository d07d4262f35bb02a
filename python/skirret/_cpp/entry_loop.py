"""Compiles the loop that runs a graph's code with state entry by entry, in ROOT's order.

The core's `EntryLoop` says what is in it, and `entry_loop.hpp` has the parts.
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
    """One column in the loop."""

    # One of "given", "call", "built_in", "variant", "copy" and "by_core".
    kind: str
    origin: Origin
    # The type that the core expects of it, if that is not a file's.
    expected: Type | None
    # The indices of cells, in the order of the parameters, and in that of evaluation.
    inputs: list[int]
    order: list[int]
    source_idx: int | None
    # To a variant: each index, and the length that its list must have.
    path: list[tuple[int, int]]


class Gate(NamedTuple):
    """A cut: a filter on a cell's value, or else a `Range`."""

    parent_idx: int | None
    cell_idx: int | None


class EntryLoop(NamedTuple):
    cells: list[Cell]
    gates: list[Gate]
    # In turn for each entry: a gate, and the cells that are needed if it is open.
    demands: list[tuple[int | None, list[int]]]
    outputs: list[int]

    @classmethod
    def of(cls, fields: dict[str, Any]) -> EntryLoop:
        cells, gates = (
            [Cell(**each) for each in fields["cells"]],
            [Gate(**each) for each in fields["gates"]],
        )
        return cls(cells, gates, fields["demands"], fields["outputs"])


def linked(loop: EntryLoop, unit: Unit) -> int | Refusal:
    """Gives the loop's address. A refusal has the index of a cell that C++ cannot compute."""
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
        *(_gate(idx, gate) for idx, gate in enumerate(loop.gates)),
        "void run_entry() {",
        *(f"if ({_passes(gate)}) {{ {_needs(cells)} }}" for gate, cells in loop.demands),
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
    """They take the core's arrays in their order: the given columns, the faults, and the ranges."""
    for idx, cell in enumerate(loop.cells):
        if cell.kind == "given":
            yield f"{DETAIL}GivenCell<{_types(cell)}> cell_{idx}{{call, arrays}};"
        else:
            yield f"{DETAIL}Cell<{steps.type_of(cell.origin)}> cell_{idx}{{}};"
    yield f"const {DETAIL}Fault* out_of_bounds = static_cast<const {DETAIL}Fault*>(*arrays++);"
    for idx, gate in enumerate(loop.gates):
        if gate.cell_idx is None:
            yield f"{DETAIL}RangeGate gate_{idx}{{static_cast<const std::uint64_t*>(*arrays++)}};"
        else:
            yield f"{DETAIL}Gate gate_{idx}{{}};"
    for idx in loop.outputs:
        yield f"{DETAIL}Output<{_types(loop.cells[idx])}> output_{idx}{{call}};"


def _cell(loop: EntryLoop, idx: int, unit: Unit) -> list[str]:
    cell, start = loop.cells[idx], f"void need_{idx}() {{ if (!cell_{idx}.is_due(row)) return;"
    if cell.kind == "given":
        return [f"{start} cell_{idx}.read(row); }}"]
    values = [f"cell_{each}.get()" for each in cell.inputs]
    faults = [f"cell_{each}.fault" for each in cell.inputs]
    if cell.kind == "call":
        value = f"{unit.names[cell.source_idx or 0]}({', '.join(values)})"
    elif cell.kind == "built_in":
        value = (
            f"skirret_built_in_{cell.source_idx}({', '.join(map('{}, {}'.format, values, faults))})"
        )
        faults = [f"({fault} & {DETAIL}kThrows ? {fault} : 0u)" for fault in faults]
    elif cell.kind == "by_core":
        given = (
            f"{DETAIL}give_argument<{_types(loop.cells[at])}>(call, cell_{at}.get()), "
            for at in cell.inputs
        )
        value = f"{''.join(given)}{DETAIL}computed_by_core<{_types(cell)}>(call, {idx})"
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


def _gate(idx: int, gate: Gate) -> str:
    own, above = f"gate_{idx}", _passes(gate.parent_idx)
    if gate.cell_idx is None:
        verdict = f"!{own}.has_ended() && {above} && {own}.takes_next()"
    else:
        cell = f"cell_{gate.cell_idx}"
        verdict = f"{above} && (need_{gate.cell_idx}(), !{cell}.fault && {cell}.get())"
    decision = f"if ({own}.is_due(row)) {own}.is_open = {verdict};"
    return f"bool passes_{idx}() {{ {decision} return {own}.is_open; }}"


def _passes(gate_idx: int | None) -> str:
    return "true" if gate_idx is None else f"passes_{gate_idx}()"


def _needs(cell_idxs: list[int]) -> str:
    return " ".join(f"need_{idx}();" for idx in cell_idxs)
