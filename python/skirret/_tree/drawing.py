"""`TTree::Draw`: the histogram that formulas go to, and the rows that stay for `GetV1`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from skirret._common.errors import Error
from skirret._tree import formulas
from skirret._tree.targets import Target

if TYPE_CHECKING:
    from skirret._tree.querying import Querying


class Drawn:
    """The result of one `Draw`. It fills the histogram, and keeps the first rows for `GetV1`."""

    def __init__(self, target: Target, num_formulas: int, estimate: int) -> None:
        self._target = target
        self._num_formulas = num_formulas
        self._estimate = estimate
        self.num_rows = 0
        self.histogram: Any = None
        # The first rows: for each formula and for the weights, the arrays of the batches so far.
        self._kept: list[list[Any]] = [[np.zeros(0)] for _ in range(num_formulas + 1)]
        self._is_started = False

    def add(self, values: list[Any], weights: Any) -> None:
        columns = [*values, np.ones(len(values[0])) if weights is None else weights]
        room = 0 if self._is_started else self._estimate - self.num_rows
        self.num_rows += len(columns[0])
        if not self._is_started:
            for arrays, column in zip(self._kept, columns, strict=True):
                arrays.append(column[:room])
        if self.num_rows > self._estimate:
            self._start()
            self._target.fill(self.histogram, [column[room:] for column in columns])

    def finish(self) -> None:
        self._start()
        self._target.finish(self.histogram, [arrays[0] for arrays in self._kept])

    def values(self, idx: int) -> Any:
        return self._column(idx) if 0 <= idx < self._num_formulas else None

    def weights(self) -> Any:
        return self._column(-1)

    def _column(self, idx: int) -> Any:
        if self.num_rows > self._estimate:
            raise Error(
                f"Draw has selected {self.num_rows} rows, but keeps only {self._estimate};"
                " call SetEstimate before it"
            )
        return self._kept[idx][0]

    def _start(self) -> None:
        """Makes the histogram, and fills the kept rows. As in ROOT, those decide the axes."""
        if not self._is_started:
            self._is_started = True
            columns = [np.concatenate(arrays) for arrays in self._kept]
            self._kept = [[column] for column in columns]
            self.histogram = self._target.histogram_for(columns[:-1])
            self._target.fill(self.histogram, columns)


def draw(tree: Querying, varexp: str, selection: str, option: str, entries: range) -> Drawn:
    """Runs `TTree::Draw` on a range of entries."""
    text, arrow, destination = varexp.rpartition(">>")
    text = text if arrow else varexp
    if not text.strip():
        raise Error("Draw makes no lists of entries; use CopyTree, or RDataFrame's Filter")
    texts = split_formulas(text)
    weights = _weights_of(tree)
    are_alike = len(set(weights)) <= 1
    query = formulas.query(tree, texts if are_alike else [*texts, "Entry$"], selection, entries)
    title = f"{text} {{{selection}}}" if len(selection) > 1 else text
    are_integers = query.translation.are_integers[: len(texts)]
    target = Target(tree, destination if arrow else None, texts, are_integers, title, option)
    drawn = Drawn(target, len(texts), tree._estimate)

    def add(values: list[Any], selected: Any) -> None:
        if are_alike and weights[0] == 1:
            return drawn.add(values, selected)
        files = 0 if are_alike else np.searchsorted(tree._subtrees.ends, values.pop(), "right")
        factors = np.array(weights)[files] * np.ones(len(values[0]))
        if selected is None:
            return drawn.add(values, factors)
        is_counted = factors != 0
        return drawn.add(
            [column[is_counted] for column in values], (factors * selected)[is_counted]
        )

    query.for_each_batch(add)
    drawn.finish()
    return drawn


def split_formulas(varexp: str) -> list[str]:
    """Splits `"y:x"` at its colons, other than those of `::`, of `?:` and in strings."""
    texts = [""]
    open_conditions = 0
    for token in re.findall(r'"[^"]*"|::|.', varexp, re.DOTALL):
        if token == ":" and not open_conditions:
            texts.append("")
        else:
            open_conditions += (token == "?") - (token == ":")
            texts[-1] += token
    return texts


def _weights_of(tree: Querying) -> list[float]:
    """Returns the tree's weights: one for all entries, or one for each file of a chain."""
    if tree._weight is not None or tree._is_tree:
        return [tree.GetWeight()]
    tree._count()
    return tree._subtrees.weights
