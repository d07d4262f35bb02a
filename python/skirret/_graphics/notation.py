"""Parses ROOT's `TLatex` notation, such as `"#sqrt{s} = 13 TeV, p_{T}^{#mu}"`.

Anything that is not part of the notation is kept literally, so parsing never fails.
"""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma"
    " tau upsilon phi chi psi omega"
)
# Each word is a symbol's name, followed by its character.
_SIGNS = (
    "leq≤ geq≥ le≤ ge≥ neq≠ ne≠ equiv≡ approx≈ sim\u223c simeq≃ propto∝ pm± mp∓ times\xd7 divide÷"
    " cdot· upoint· bullet• circ° degree° infty∞ partial∂ nabla∇ perp⊥ parallel∥ angle∠ prime\u2032"
    " leftarrow← rightarrow→ to→ uparrow↑ downarrow↓ leftrightarrow↔ Leftarrow⇐ Rightarrow⇒"
    " Uparrow⇑ Downarrow⇓ Leftrightarrow⇔ in∈ notin∉ cap∩ cup\u222a subset⊂ supset⊃ subseteq⊆"
    " supseteq⊇ wedge∧ vee\u2228 oplus⊕ otimes⊗ oslash∅ forall∀ exists∃ int∫ sum∑ prod∏ hbar\u210f"
    " ell\u2113 aleph\u2135 dagger† odot⊙ Box□ diamond◆ club♣ heart♥ spade♠ copyright© surd√"
    " LT\u27e8 GT\u27e9 langle\u27e8 rangle\u27e9 lbar| cbar| minus\u2212 plus+ 3dots… ldots…"
    " AAÅ aaå varepsilonε vartheta\u03d1 varphiφ varsigmaς varomega\u03d6 varUpsilon\u03d2"
)


def _letter(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


_SYMBOLS = {name: _letter(name) for name in f"{_GREEK} {_GREEK.title()}".split()}
_SYMBOLS |= {word[:-1]: word[-1] for word in _SIGNS.split()}
_SYMBOLS["phi"] = "\N{GREEK PHI SYMBOL}"
_SYMBOLS |= {sign: sign for sign in "{}[]"} | {"<": "<", ">": ">", "/": "/", "void": " "}

ACCENTS = (
    "bar",
    "overline",
    "hat",
    "tilde",
    "dot",
    "ddot",
    "vec",
    "check",
    "acute",
    "grave",
    "slash",
)
# Each command's number of arguments in braces. The second row also takes a number in brackets.
_COMMANDS = dict.fromkeys((*ACCENTS, "sqrt", "bf", "it", "mbox", "mathrm", "text"), 1)
_COMMANDS |= dict.fromkeys(("color", "font", "scale", "kern", "lower", "url"), 1)
_COMMANDS |= {"frac": 2, "splitline": 2}
_BRACKETS = {"()": "()", "[]": "[]", "{}": "{}", "||": "||"}


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_TOKEN = re.compile(
    rf"[#\\](?P<command>{_any_of([*_COMMANDS, *_BRACKETS])})(?:\[(?P<number>[^]]*)\])?\{{"
    rf"|(?P<script>[_^])\{{"
    rf"|[#\\](?:left|right)(?P<delimiter>[][(){{}}|])"
    rf"|[#\\](?P<symbol>{_any_of([*_SYMBOLS])})"
    r"|@(?P<escaped>[][{}])"
    r"|(?P<other>.)",
    re.DOTALL,
)
_MAX_DEPTH = 30


class Command(NamedTuple):
    """`#name[number]{argument}...`, or a subscript or a superscript, whose name is `_` or `^`."""

    name: str
    number: float
    arguments: list[Formula]


Formula = list["str | Command"]


def parse(text: str) -> Formula:
    """Parses a text into literal strings and commands."""
    return _Parser(text).formula(0)


def plain(text: str) -> str:
    """Returns the text as one line of Unicode, for places that cannot typeset it."""
    return _flattened(parse(text))


def _flattened(formula: Formula) -> str:
    return "".join(
        part if isinstance(part, str) else " ".join(map(_flattened, part.arguments))
        for part in formula
    )


class _Parser:
    """A recursive descent parser over one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    def formula(self, depth: int) -> Formula:
        """Reads up to the end, or inside an argument up to its closing brace."""
        parts: Formula = []
        open_braces = 0
        while token := _TOKEN.match(self._text, self._position):
            self._position = token.end()
            if (name := token["command"] or token["script"]) and depth < _MAX_DEPTH:
                parts += self._command(name, token["number"], depth + 1)
                continue
            if token[0] == "}" and depth and not open_braces:
                break
            open_braces += token[0].endswith("{") and not token["symbol"] and not token["escaped"]
            open_braces -= token[0] == "}" and open_braces > 0
            characters = (
                _SYMBOLS.get(token["symbol"]) or token["delimiter"] or token["escaped"] or token[0]
            )
            if parts and isinstance(parts[-1], str):
                parts[-1] += characters
            else:
                parts.append(characters)
        return parts

    def _command(self, name: str, number: str | None, depth: int) -> Formula:
        arguments = [self.formula(depth)]
        if name in _BRACKETS:
            return [name[0], *arguments[0], name[1]]
        if _COMMANDS.get(name) == 2:
            has_second = self._text.startswith("{", self._position)
            self._position += has_second
            arguments.append(self.formula(depth) if has_second else [])
        is_number = re.fullmatch(r"\s*[-+]?([0-9]{1,6}\.?[0-9]*|\.[0-9]+)\s*", number or "")
        return [Command(name, float(is_number[0]) if is_number else 0.0, arguments)]
