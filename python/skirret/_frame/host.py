"""What the core asks for users' own code. Most frames have none, and so import little."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skirret._cpp.library import Refusal, Step
    from skirret._frame.callables import Form, Function


class Host:
    def __init__(self, ignore_bounds: bool) -> None:
        self._ignore_bounds, self._has_cpp = ignore_bounds, False
        self.functions: list[Function] = []
        # A failed compilation is often asked for again, to find out who is to blame.
        self._refusals: dict[tuple[str, object], Refusal] = {}

    def compile(self, sources: str) -> list[Step] | Refusal:
        from skirret._cpp import declarations, library, source

        self._has_cpp, key = True, (sources, (*declarations.declared, *declarations.include_paths))
        expressions = [source.Expression(**each) for each in json.loads(sources)]
        outcome = self._refusals.get(key) or library.link(expressions, self._ignore_bounds)
        if isinstance(outcome, library.Refusal):
            self._refusals[key] = outcome
        return outcome

    def function(self, number: int, forms: list[Form]) -> tuple[Form, Any]:
        return self.functions[number].bound_to(forms)

    def prepare(self) -> None:
        """Before each run."""
        if self._has_cpp:
            from skirret._cpp import library

            library.run_statements()
