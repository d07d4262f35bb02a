"""Reads and writes the files of snippets, and judges an outcome against ROOT's."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
WRONG = FOLDER / "wrong.txt"
WRITTEN = sorted(set(FOLDER.glob("*.txt")) - {WRONG})

_NOTE = re.compile(r"^#(root|root fails|refused|differs|ours): (.*)\n?", re.MULTILINE)
# Floats have seven digits, and sums of them are added in another order.
_TOLERANCE = 2e-6


@dataclass
class Outcome:
    """What a snippet saw, and the error that ended it, if one did."""

    seen: list
    error: str | None = None
    is_refusal: bool = False


@dataclass
class Snippet:
    name: str
    code: str
    notes: dict = field(default_factory=dict)

    @property
    def roots(self):
        return Outcome(json.loads(self.notes["root"]), self.notes.get("root fails"))

    def record(self, outcome):
        own = {key: text for key, text in self.notes.items() if not key.startswith("root")}
        failure = {"root fails": outcome.error.partition(":")[0]} if outcome.error else {}
        self.notes = {"root": json.dumps(_rounded(outcome.seen), separators=(",", ":"))}
        self.notes |= failure | own

    def __str__(self):
        notes = "".join(f"#{key}: {text}\n" for key, text in self.notes.items())
        return f"## {self.name}\n{self.code}\n{notes}"


def read(path):
    """Gives the setup's code, and the snippets."""
    _, *parts = re.split(r"^## (.*)\n", path.read_text("utf-8"), flags=re.MULTILINE)
    setup, *snippets = (
        Snippet(name, _NOTE.sub("", text).strip(), dict(_NOTE.findall(text)))
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    )
    assert setup.name == "setup"
    assert len({each.name for each in snippets}) == len(snippets)
    return setup.code, snippets


def write(path, setup, snippets):
    path.write_text("\n".join(map(str, [Snippet("setup", setup), *snippets])), "utf-8")


def known_to_be_wrong(text):
    """The lines of `wrong.txt`, each `file: snippet`."""
    return {line for line in text.splitlines() if line and not line.startswith("#")}


def verdict(ours, roots):
    """One of "same", "refused" and "differs". Before a refusal, the answers must be ROOT's."""
    if ours.error is None:
        return "same" if roots.error is None and agree(ours.seen, roots.seen) else "differs"
    if not ours.is_refusal or not agree(ours.seen, roots.seen[: len(ours.seen)]):
        return "differs"
    return "same" if roots.error and len(ours.seen) == len(roots.seen) else "refused"


def first_difference(ours, roots):
    """Says where two outcomes part."""
    for idx, (own, theirs) in enumerate(zip(ours.seen, roots.seen, strict=False)):
        if not agree(own, theirs):
            return f"answer {idx + 1}\n  Skirret: {_rounded(own)}\n  ROOT:    {_rounded(theirs)}"
    count = min(len(ours.seen), len(roots.seen))
    own, theirs = (_rounded(each.seen[count:][:1]) or each.error for each in (ours, roots))
    return f"answer {count + 1}\n  Skirret: {own}\n  ROOT:    {theirs}"


def agree(ours, roots):
    """Integers must be exact, also against a double that has rounded them."""
    if isinstance(ours, list) and isinstance(roots, list):
        return len(ours) == len(roots) and all(map(agree, ours, roots))
    if isinstance(ours, dict) and isinstance(roots, dict):
        return ours.keys() == roots.keys() and all(agree(ours[key], roots[key]) for key in ours)
    if isinstance(ours, float) and isinstance(roots, float):
        is_close = math.isclose(ours, roots, rel_tol=_TOLERANCE, abs_tol=1e-12)
        return is_close or (math.isnan(ours) and math.isnan(roots))
    return ours == roots


def _rounded(value):
    """With no more digits than a comparison looks at, which keeps the files short."""
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    is_fraction = isinstance(value, float) and not value.is_integer()
    return float(f"{value:.8g}") if is_fraction else value
