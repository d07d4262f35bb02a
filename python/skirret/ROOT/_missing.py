"""Says what to use in place of a ROOT name that we lack."""

from collections.abc import Callable
from typing import Any

from skirret._errors import MissingNameError

_ALTERNATIVES = {
    "fit with iminuit": "TMinuit RooFit RooRealVar RooWorkspace",
    "loop over the tree itself, with `for event in tree`": "TTreeReader TTreeReaderValue",
    "use the tree's Draw, GetEntries or CopyTree": "TTreeFormula TEntryList TEventList",
}


def explain_in(
    namespace: str, present: list[str], find: Callable[[str], Any] = lambda _: None
) -> Callable[[str], Any]:
    """A module's `__getattr__`. It first tries to `find` the name in C++."""

    def explain(name: str) -> Any:
        if (found := find(name)) is not None:
            return found
        from difflib import get_close_matches

        advice = [advice for advice, names in _ALTERNATIVES.items() if name in names.split()]
        near = get_close_matches(name, present, 3)
        fallback = (
            f"it has {', '.join(present if len(present) < 40 else near or ['those of dir(ROOT)'])}"
        )
        raise MissingNameError(f"Skirret has no {namespace}.{name}; {next(iter(advice), fallback)}")

    return explain
