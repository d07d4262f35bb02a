"""Words the error for a ROOT name that Skirret lacks, with what to use in its place."""

import sys
from collections.abc import Callable
from typing import Any

from skirret._common.errors import MissingNameError, MissingPackageError

_ALTERNATIVES = {
    "fit with iminuit": "TMinuit",
    "no window opens, so save each canvas with SaveAs": "TApplication gApplication TBrowser",
    "use a Python string": "TString Form",
    "loop over the tree itself, with `for event in tree`": "TTreeReader TTreeReaderValue",
    "use the tree's Draw, GetEntries or CopyTree": "TTreeFormula TEntryList TEventList",
}


def explain_in(
    namespace: str, present: list[str], find: Callable[[str], Any] = lambda _: None
) -> Callable[[str], Any]:
    """Returns a module's `__getattr__`, which tries `find`, and else raises a helpful error."""

    def explain(name: str) -> Any:
        try:
            if (value := find(name)) is None:
                advice = advice_on(name, present)
                raise MissingNameError(
                    f"Skirret has no {namespace}.{name}{advice and '; '}{advice}"
                )
        except MissingNameError as error:
            # `from ROOT import X` would drop the message of an `AttributeError`.
            if sys._getframe(1).f_code.co_name == "_handle_fromlist" and name[0] != "_":
                raise MissingPackageError(str(error)) from None
            raise
        return value

    return explain


def advice_on(name: str, present: list[str]) -> str:
    """Returns advice for a name that a namespace lacks, or "". `present` has the names in it."""
    from difflib import get_close_matches

    for advice, names in _ALTERNATIVES.items():
        if name in names.split():
            return advice
    if len(present) < 40:
        return f"it has {', '.join(present)}"
    near = get_close_matches(name, present, 1, 0.8)
    return f"did you mean {near[0]}?" if near else ""
