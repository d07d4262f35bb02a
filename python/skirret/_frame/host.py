"""What the core asks for users' own code. Most frames have none, and so import little."""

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
    """None until the script has used C++."""
    module = sys.modules.get("skirret._cpp.interpreter")
    return module.current if module else None


class Host:
    def __init__(self, ignore_bounds: bool) -> None:
        self._ignore_bounds = ignore_bounds
        self.functions: list[Function] = []
        # By node, how many declarations had been made when its expression was booked.
        self.positions: dict[int, int] = {}
        # What the built-in language has objected to in expressions that C++ has taken.
        self.overruled: set[str] = set()
        # Nothing until some C++ is compiled.
        self._interpreter: Interpreter | None = None
        self._expressions: set[str] = set()
        self._has_state = False
        self._variables: set[str] = set()
        # The file's classes for which structs have been generated.
        self._generated: set[Type] = set()
        # A loop is asked for in each run, and a failed compilation to find out who is to blame.
        self._outcomes: dict[object, Any] = {}
        # For a worker: the client's histograms that code may ask for by name.
        self._histograms: Mapping[str, object] = {}

    def compile(self, sources: str) -> list[Step] | Refusal:
        from skirret._cpp import steps

        own, expressions = self._prepared(sources)
        key = (sources, len(own.declared), *own.include_paths)
        if key not in self._outcomes:
            self._outcomes[key] = steps.linked(steps.Unit(expressions, own, self._ignore_bounds))
        if not isinstance(outcome := self._outcomes[key], steps.Refusal):
            self._expressions.update(each.text for each in expressions)
            self._has_state |= any(step.has_state for step in outcome)
            self._variables.update(name for step in outcome for name in step.variables)
        return outcome  # type: ignore[no-any-return]

    def compile_loop(self, description: str, sources: str) -> int | Refusal:
        from skirret._cpp import entry_loop, steps

        own, expressions = self._prepared(sources)
        if (key := (description, sources)) not in self._outcomes:
            loop = entry_loop.EntryLoop.of(json.loads(description, object_hook=_typed))
            unit = steps.Unit(
                expressions, own, self._ignore_bounds, (cell.origin for cell in loop.cells)
            )
            self._outcomes[key] = entry_loop.linked(loop, unit)
        return self._outcomes[key]  # type: ignore[no-any-return]

    def _prepared(self, sources: str) -> tuple[Interpreter, list[Expression]]:
        from skirret._cpp import interpreter, steps

        own = self._interpreter = self._interpreter or interpreter.current
        own.catch_up()
        expressions = [
            steps.Expression(
                each["text"],
                each["inputs"],
                each["need"],
                self.positions.get(each["node"], len(own.declared)),
            )
            for each in json.loads(sources, object_hook=_typed)
        ]
        self._check_declared_in_time(
            own, [it for each in expressions for _, it in each.inputs if isinstance(it, Type)]
        )
        return own, expressions

    def _check_declared_in_time(self, own: Interpreter, given: list[Type]) -> None:
        """Steps pass objects on by their addresses, so all must agree on what a class is."""
        from skirret._cpp import source

        stored = source.classes_of(own.declared, given)
        if late := next(filter(stored.is_declared, self._generated), None):
            raise Error(
                f"{late.class_name} is declared after this frame has used the file's;"
                " make a new frame"
            )
        self._generated.update(each for each in stored.records if not stored.is_declared(each))

    def function(self, number: int, forms: list[Type]) -> tuple[Type, Any]:
        return self.functions[number].bound_to(forms)

    def has_state(self) -> bool:
        """Whether any of the code may remember something from one call to the next."""
        return self._has_state or any(function.has_state for function in self.functions)

    def running(self) -> AbstractContextManager[None]:
        """Around a run in this process."""
        own = self._interpreter or current_interpreter()
        if self._interpreter:
            from skirret._cpp import runtime

            runtime.keep_signals()
        return own.links_in_step() if own and self.has_state() else nullcontext()

    def for_workers(self) -> Host:
        """With all the code that they need."""
        twin = Host(self._ignore_bounds)
        twin.functions, twin.positions = self.functions, self.positions
        twin._expressions = self._expressions
        own = self._interpreter or (current_interpreter() if self.functions else None)
        if own and (self._interpreter or own.has_history):
            from skirret._cpp import interpreter, links

            for view in [*own.views]:
                view.note_change()
            with own.links_in_step():
                if own.obstacle and self._has_state:
                    raise Error(
                        f"workers cannot be given the variables of C++, since {own.obstacle}"
                    )
            texts = [*self._expressions, *interpreter.texts_of(own.declared).values()]
            twin._histograms = links.named_in(
                it for it in texts if "gDirectory" in it or "gROOT" in it
            )
            twin._interpreter = own
        return twin

    def start_task(self, initializer: Callable[[], object] | None) -> None:
        """On a worker, before each task."""
        if own := self._interpreter:
            own.serve()
            own.sent_objects = self._histograms if own.is_on_worker else None
            if self._expressions:
                own.catch_up()
        if initializer:
            with own.initializing() if own else nullcontext():
                initializer()

    def warnings_for_workers(self) -> list[str]:
        names = ", ".join(f"`{name}`" for name in sorted(self._variables))
        return [
            f"each worker has its own copy of {names}; if that changes, results depend on the"
            " cluster"
        ] * bool(names)


def _typed(found: dict[str, Any]) -> Any:
    """Makes a `Type` of a JSON object that is one."""
    return (
        Type.from_json(json.dumps(found)) if found.keys() == {"kind", "dtype", "depth"} else found
    )
