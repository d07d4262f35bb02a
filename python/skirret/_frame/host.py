"""What the core asks for users' own code. Most frames have none, and so import little."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skirret._core import Type
from skirret._errors import Error

if TYPE_CHECKING:
    from skirret._cpp.declarations import Declaration, Declarations
    from skirret._cpp.library import Refusal, Step
    from skirret._functions import Function


class Host:
    def __init__(self, ignore_bounds: bool) -> None:
        self._ignore_bounds = ignore_bounds
        self.functions: list[Function] = []
        # Nothing until some C++ is compiled.
        self._declarations: Declarations | None = None
        self._expressions: set[str] = set()
        self._state: set[str] = set()
        # The classes for which a struct has been made from the file's description.
        self._generated: set[str] = set()
        # A failed compilation is often asked for again, to find out who is to blame.
        self._refusals: dict[tuple[str, object], Refusal] = {}

    def compile(self, sources: str) -> list[Step] | Refusal:
        from skirret._cpp import declarations, library, source

        own = self._declarations = self._declarations or declarations.current
        key = (sources, (*own.declared, *own.include_paths))
        expressions = [
            source.Expression(**each) for each in json.loads(sources, object_hook=_typed)
        ]
        given = [it for each in expressions for _, it in each.inputs if isinstance(it, Type)]
        own.learn(given)
        self._check_declared_in_time(given, own)
        outcome = self._refusals.get(key) or library.link(expressions, own, self._ignore_bounds)
        if isinstance(outcome, library.Refusal):
            self._refusals[key] = outcome
        else:
            self._expressions.update(each.text for each in expressions)
            self._state.update(name for step in outcome for name in step.state)
        return outcome

    def _check_declared_in_time(self, given: list[Type], own: Declarations) -> None:
        """Steps pass objects on by their addresses, so all must agree on what a class is."""
        from skirret._cpp import classes

        if late := sorted(self._generated.intersection(own.names)):
            raise Error(
                f"{late[0]} is declared after this frame has used the file's; make a new frame"
            )
        records = (each for ty in given for each in classes.records_in(ty))
        self._generated |= set(map(classes.last_word, records)).difference(own.names)

    def function(self, number: int, forms: list[Type]) -> tuple[Type, Any]:
        return self.functions[number].bound_to(forms)

    def has_state(self) -> bool:
        """Whether any of the code is known to remember something from one call to the next."""
        return bool(self._state) or any(function.has_state for function in self.functions)

    def prepare(self) -> None:
        """Before each run."""
        if self._declarations:
            from skirret._cpp import library

            library.run_statements(self._declarations)

    def for_workers(self) -> Host:
        """With all the code that they need."""
        twin = Host(self._ignore_bounds)
        twin.functions = self.functions
        if own := self._declarations:
            from skirret._cpp import histograms

            texts = [
                *self._expressions,
                *(text for each in own.declared for text in each.originals.values()),
            ]
            asking = [text for text in texts if "gDirectory" in text or "gROOT" in text]
            twin._declarations = replace(own, histograms=histograms.named_in(asking))
        return twin

    def has_cpp(self) -> bool:
        return self._declarations is not None

    def share_declarations(self, other: Host) -> None:
        self._declarations = other._declarations

    def lacks(self, declaration: Declaration) -> set[str]:
        """The texts of a declaration that compiled expressions will not see."""
        if self._declarations is None:
            return set()
        return declaration.texts.difference(*(each.texts for each in self._declarations.declared))

    def warnings_for_workers(self) -> list[str]:
        names = ", ".join(f"`{name}`" for name in sorted(self._state))
        return [
            f"each worker has its own copy of {names}; if that changes, results depend on the"
            " cluster, and a generator repeats its numbers"
        ] * bool(names)


def _typed(found: dict[str, Any]) -> Any:
    """Makes a `Type` of a JSON object that is one."""
    return (
        Type.from_json(json.dumps(found)) if found.keys() == {"kind", "dtype", "depth"} else found
    )
