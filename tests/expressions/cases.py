"""Read and rewrite the text files."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

FILES = sorted(Path(__file__).parent.rglob("*.txt"))
INDENT = "    "
REJECTED = "rejected"
FLOAT = re.compile(r"-?\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)")


@dataclass
class Case:
    path: Path
    line_number: int
    expression: str
    directives: dict = field(default_factory=dict)
    answer: str | None = None
    is_ours: bool = False

    def __str__(self):
        folder = "compiled/" * self.needs_compiler
        return f"{folder}{self.path.stem}:{self.line_number} {self.expression}"

    @property
    def needs_compiler(self):
        return self.path.parent.name == "compiled"

    @property
    def where(self):
        return self.directives.get("where", "true")

    @property
    def failure(self):
        """The entry and the cause, if the graph should fail when it runs."""
        match = re.fullmatch(r"fails at entry (\d+): (.+)", self.answer)
        return match and (int(match[1]), match[2])

    @property
    def type(self):
        return self.answer.partition(": ")[0]

    def values(self, entries):
        text = self.answer.partition(": ")[2].replace("nan", "NaN").replace("inf", "Infinity")
        if text.startswith("always "):
            return [json.loads(text.removeprefix("always "))] * entries
        return json.loads(f"[{text}]")

    @property
    def tolerance(self):
        """The allowed error, relative to the value."""
        if "ulps" in self.directives:
            precision = np.float32 if "float32" in self.type else np.float64
            return int(self.directives["ulps"]) * float(np.finfo(precision).eps)
        return float(self.directives.get("relative", 0))

    def agrees_with(self, answer):
        """Whether another answer is the same, but for what C libraries round differently."""
        if not self.tolerance:
            return answer == self.answer
        numbers = ([float(text) for text in FLOAT.findall(each)] for each in (answer, self.answer))
        same_form = FLOAT.sub("", answer) == FLOAT.sub("", self.answer)
        return same_form and np.allclose(*numbers, rtol=self.tolerance, atol=0)


def read(path):
    cases, directives = [], {}
    for line_number, line in enumerate(path.read_text().splitlines(), start=1):
        if not line:
            directives = {}
        elif line.startswith("@"):
            name, _, argument = line[1:].partition(" ")
            directives = {**directives, name: argument}
        elif line.startswith(INDENT):
            cases[-1].is_ours = line.startswith(f"{INDENT}! ")
            cases[-1].answer = line.strip().removeprefix("! ")
        elif not line.startswith("#"):
            cases.append(Case(path, line_number, line, directives))
    return cases


def of(expressions):
    return [Case(Path("generated"), idx, each) for idx, each in enumerate(expressions)]


def read_all():
    return [case for path in FILES for case in read(path)]


def rewrite(path, answers):
    """Put answers, keyed by line number, in place of those under the expressions."""
    lines = []
    for line_number, line in enumerate(path.read_text().splitlines(), start=1):
        is_old_answer = line.startswith(INDENT) and line_number - 1 in answers
        if not is_old_answer:
            lines.append(line)
        if line_number in answers:
            lines.append(INDENT + answers[line_number])
    path.write_text("\n".join(lines) + "\n")
