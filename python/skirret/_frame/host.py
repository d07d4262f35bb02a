"""The core's callbacks for users' own C++ and Python.

Most frames have no such code, so the modules that handle it are imported only when needed.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._core import Type

if TYPE_CHECKING:
    from skirret._callables import Function
    from skirret._cpp.interpreter import Interpreter
    from skirret._cpp.steps import Expression, Refusal, Step


def current_interpreter() -> Interpreter | None:
    """Returns the C++ interpreter without importing it. None until the script has used C++."""
    module = sys.modules.get("skirret._cpp.interpreter")
    return module.current if module else None


class Host:
    """Compiles a frame's C++ and holds its Python functions, on the core's behalf."""

    def __init__(self, ignore_bounds: bool) -> None:
        self._ignore_bounds = ignore_bounds
        self.functions: list[Function] = []
        # By node, how many declarations had been made when its expression was booked.
        self.positions: dict[int, int] = {}
        # The built-in parser's objections to expressions that the compiler then accepted.
        self.overruled_objections: set[str] = set()
        # None until some C++ is compiled.
        self._interpreter: Interpreter | None = None
        self._expressions: set[str] = set()
        self._has_state = False
        self._variables: set[str] = set()
        # The file's classes for which structs have been generated.
        self._generated: set[Type] = set()
        # Memoised compilations: each run asks for its entry loop again, and a failed one is
        # repeated to find the expression at fault.
        self._outcomes: dict[object, Any] = {}
        # For a worker: the client's histograms that code may ask for by name.
        self._histograms: Mapping[str, object] = {}

    def compile(self, sources: str) -> list[Step] | Refusal:
        """Compiles the expressions in the JSON `sources` into callable steps."""
        from skirret._cpp import steps

        interpreter, expressions = self._prepared(sources)
        key = (sources, len(interpreter.declared), *interpreter.include_paths)
        if key not in self._outcomes:
            self._outcomes[key] = steps.linked(
                steps.Unit(expressions, interpreter, self._ignore_bounds)
            )
        if not isinstance(outcome := self._outcomes[key], steps.Refusal):
            self._expressions.update(expression.text for expression in expressions)
            self._has_state |= any(step.has_state for step in outcome)
            self._variables.update(name for step in outcome for name in step.variables)
        return outcome  # type: ignore[no-any-return]

    def compile_loop(self, description: str, sources: str) -> int | Refusal:
        """Compiles an entry loop, which runs stateful steps one entry at a time."""
        from skirret._cpp import entry_loop, steps

        interpreter, expressions = self._prepared(sources)
        if (key := (description, sources)) not in self._outcomes:
            loop = entry_loop.EntryLoop.of(json.loads(description, object_hook=_typed))
            unit = steps.Unit(
                expressions, interpreter, self._ignore_bounds, (cell.origin for cell in loop.cells)
            )
            self._outcomes[key] = entry_loop.linked(loop, unit)
        return self._outcomes[key]  # type: ignore[no-any-return]

    def _prepared(self, sources: str) -> tuple[Interpreter, list[Expression]]:
        from skirret._cpp import interpreter as interpreters
        from skirret._cpp import steps

        interpreter = self._interpreter = self._interpreter or interpreters.current
        interpreter.catch_up()
        expressions = [
            steps.Expression(
                source["text"],
                source["inputs"],
                source["need"],
                self.positions.get(source["node"], len(interpreter.declared)),
            )
            for source in json.loads(sources, object_hook=_typed)
        ]
        self._check_declared_in_time(
            interpreter,
            [
                ty
                for expression in expressions
                for _, ty in expression.inputs
                if isinstance(ty, Type)
            ],
        )
        return interpreter, expressions

    def _check_declared_in_time(self, interpreter: Interpreter, input_types: list[Type]) -> None:
        """Refuses a class that is declared after a struct was generated for it from the file.

        Steps pass objects by address, so all of them must agree on a class's layout.
        """
        from skirret._cpp import source

        stored = source.classes_of(interpreter.declared, input_types)
        if late := next(filter(stored.is_declared, self._generated), None):
            raise Error(
                f"{late.class_name} is declared after this frame has used the file's;"
                " make a new frame"
            )
        self._generated.update(
            record for record in stored.records if not stored.is_declared(record)
        )

    def function(self, number: int, forms: list[Type]) -> tuple[Type, Any]:
        """Returns the result type and the callable of a Python function, for these input types."""
        return self.functions[number].bound_to(forms)

    def has_state(self) -> bool:
        """Returns whether any of the code may keep state from one call to the next."""
        return self._has_state or any(function.has_state for function in self.functions)

    def running(self) -> AbstractContextManager[None]:
        """Returns the context of a local run, which syncs objects shared by C++ and Python."""
        interpreter = self._interpreter or current_interpreter()
        if self._interpreter:
            from skirret._cpp import runtime

            runtime.keep_signals()
        return interpreter.syncing_links() if interpreter and self.has_state() else nullcontext()

    def for_workers(self) -> Host:
        """Returns a copy to send to workers, with all the code that they need."""
        host = Host(self._ignore_bounds)
        host.functions = self.functions
        host.positions = self.positions
        host._expressions = self._expressions
        interpreter = self._interpreter or (current_interpreter() if self.functions else None)
        if interpreter and (self._interpreter or interpreter.has_history):
            from skirret._cpp import interpreter as interpreters
            from skirret._cpp import links

            for view in [*interpreter.views]:
                view.note_change()
            with interpreter.syncing_links():
                if interpreter.obstacle and self._has_state:
                    raise Error(
                        "workers cannot be given the variables of C++,"
                        f" since {interpreter.obstacle}"
                    )
            texts = [*self._expressions, *interpreters.texts_of(interpreter.declared).values()]
            host._histograms = links.named_in(
                text for text in texts if "gDirectory" in text or "gROOT" in text
            )
            host._interpreter = interpreter
        return host

    def start_task(self, initializer: Callable[[], object] | None) -> None:
        """Prepares a worker's C++ and calls the script's initializer, before each task."""
        if interpreter := self._interpreter:
            interpreter.activate()
            interpreter.sent_objects = self._histograms if interpreter.is_on_worker else None
            if self._expressions:
                interpreter.catch_up()
        if initializer:
            with interpreter.initializing() if interpreter else nullcontext():
                initializer()

    def warnings_for_workers(self) -> list[str]:
        names = ", ".join(f"`{name}`" for name in sorted(self._variables))
        return [
            f"each worker has its own copy of {names}; if that changes, results depend on the"
            " cluster"
        ] * bool(names)


def _typed(fields: dict[str, Any]) -> Any:
    """A JSON object hook that turns the description of a type into a `Type`."""
    return (
        Type.from_json(json.dumps(fields))
        if fields.keys() == {"kind", "dtype", "depth"}
        else fields
    )
