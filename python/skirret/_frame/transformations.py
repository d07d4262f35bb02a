"""The methods of a frame that give another."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._common.public import also_named
from skirret._core import Type
from skirret._frame import literals, lookups, routes
from skirret._frame.node import Node, column_name, column_names, templated
from skirret._frame.recipe import action

_NO_END = 2**64 - 1
_MOST_TAGS = 1 << 20
_SAMPLE_ENTRIES = 100
_SLOT_AND_ENTRY = ["rdfslot_", "rdfentry_"]

Self = TypeVar("Self", bound="Transformations")
Function = Callable[..., Any]
Code = str | Function
Columns = Iterable[str] | None


class Transformations(Node):
    def Define(
        self: Self, name: str, expression: Code, columns: Iterable[str] | None = None
    ) -> Self:
        """A frame with one more column, computed by a C++ expression or a Python function.

        A function gets its `columns`, by default those that its parameters name: as arrays of many
        events, or one event at a time if it is written for that.
        """
        return self._at(self._computing("define", expression, columns, name=column_name(name)))

    def Redefine(
        self: Self, name: str, expression: Code, columns: Iterable[str] | None = None
    ) -> Self:
        """A frame in which a column has other values. Earlier steps keep the old ones."""
        return self._at(self._computing("redefine", expression, columns, name=column_name(name)))

    def DefinePerSample(self: Self, name: str, expression: str) -> Self:
        """Like `Define`, for an expression of `rdfsampleinfo_`."""
        named = self._loop.graph.columns_in(self._node, require_text(expression, "an expression"))
        if used := [each for each in named if not each.startswith(("rdfsampleinfo_", "rdfslot_"))]:
            raise Error(f'DefinePerSample takes no columns, and so not "{used[0]}"; Define does')

        def step(code: object) -> object:
            return {"kind": "define", "name": column_name(name), "expression": code}

        return self._at(routes.added(self._loop, self._node, expression, step, is_per_sample=True))

    def DefineSlot(self: Self, name: str, expression: Function, columns: Columns = None) -> Self:
        """Like `Define`, for a function that takes `rdfslot_` before its columns."""
        return self.Define(name, expression, self._after(["rdfslot_"], expression, columns))

    def DefineSlotEntry(
        self: Self, name: str, expression: Function, columns: Columns = None
    ) -> Self:
        """Like `Define`, for a function that takes `rdfslot_` and `rdfentry_` first."""
        return self.Define(name, expression, self._after(_SLOT_AND_ENTRY, expression, columns))

    def RedefineSlot(self: Self, name: str, expression: Function, columns: Columns = None) -> Self:
        return self.Redefine(name, expression, self._after(["rdfslot_"], expression, columns))

    def RedefineSlotEntry(
        self: Self, name: str, expression: Function, columns: Columns = None
    ) -> Self:
        return self.Redefine(name, expression, self._after(_SLOT_AND_ENTRY, expression, columns))

    def _after(self, first: list[str], function: Function, columns: Columns) -> list[str]:
        columns = columns or [] if _is_cpp(function) else columns
        return [*first, *self._columns_for(function, columns, len(first))]

    @also_named(columnName="column")
    def Alias(self: Self, alias: str, column: str) -> Self:
        return self._then("alias", name=column_name(alias), target=column_name(column))

    @templated
    @also_named(defaultValue="default", value="default")
    def DefaultValueFor(self, column: str, default: object) -> Any:
        """A frame in which a column has this value in the files that lack it."""
        expression = literals.spelled(default, next(iter(self._types), None))
        return self._then("default", name=column_name(column), expression=expression)

    @also_named(f="expression")
    def Filter(
        self: Self,
        expression: Code,
        name: str | Iterable[str] = "",
        columns: str | Iterable[str] | None = None,
    ) -> Self:
        """A frame of the events for which a C++ expression or a Python function holds.

        `Report` lists it by `name`. As in ROOT, a function's columns may also come before that.
        """
        if callable(expression) and not isinstance(name, str):
            name, columns = "" if columns is None else columns, name
        title = require_text(name, "a name")
        return self._filtered(title, self._computing("filter", expression, columns))

    def FilterAvailable(self: Self, column: str) -> Self:
        """A frame of the events whose files have a column."""
        return self._filtered(
            "", self._added("availability", name=column_name(column), is_wanted=True)
        )

    def FilterMissing(self: Self, column: str) -> Self:
        """A frame of the events whose files lack a column."""
        return self._filtered(
            "", self._added("availability", name=column_name(column), is_wanted=False)
        )

    def Range(
        self: Self, begin: int | None = None, end: int | None = None, stride: int = 1
    ) -> Self:
        """`Range(end)`, or `Range(begin, end, stride)` where an end of 0 is none."""
        bounds = (0, begin, stride) if end is None else (begin or 0, end, stride)
        begin, end, stride = (require_integer(each, "a bound of a Range") for each in bounds)
        if not all(0 <= each <= _NO_END for each in (begin, end, stride)):
            raise Error(f"a Range cannot go from {begin} to {end} in steps of {stride}")
        return self._then("range", begin=begin, end=end or _NO_END, stride=stride)

    @also_named(colName="colNames")
    def Vary(
        self: Self, colNames: str | Iterable[str], expression: Code, *rest: Any, **named: Any
    ) -> Self:
        """`Vary(column, expression, tags, name="")` registers other values for a column, which
        `VariationsFor` then propagates to a result.

        `expression` gives a list with a value for each tag; for a list of columns, one such list
        for each. In place of the tags, a count names them "0", "1" and so on. As in ROOT, a
        function's own columns may follow it.
        """
        lists_inputs = len(rest) > 1 and not isinstance(rest[1], str)
        if (
            callable(expression)
            and rest
            and (lists_inputs or {"variationTags", "nVariations"} & {*named})
        ):
            named, rest = {"inputColumns": rest[0], **named}, rest[1:]
        return self._vary(colNames, expression, *rest, **named)

    def _vary(
        self: Self,
        colNames: str | Iterable[str],
        expression: Code,
        variationTags: int | Iterable[str] | None = None,
        variationName: str = "",
        *,
        nVariations: int | None = None,
        inputColumns: Columns = None,
    ) -> Self:
        is_nested = not isinstance(colNames, str)
        columns = column_names(colNames) if is_nested else [column_name(colNames)]
        name = require_text(variationName, "the name of a variation")
        if is_nested and not name:
            raise Error("a variation of a list of columns needs a name")
        tags = _tags(nVariations if variationTags is None else variationTags)
        fields = {
            "name": name or columns[0],
            "tags": tags,
            "columns": columns,
            "is_nested": is_nested,
        }
        if not callable(expression) or _is_cpp(expression):
            return self._at(self._computing("vary", expression, inputColumns, **fields))
        nominal = self._loop.graph.column_type(self._node, columns[0])
        code = self._python(expression, inputColumns, varied=(nominal, 1 + is_nested))
        return self._at(self._added("vary", expression=code, **fields))

    def FilterLuminosity(
        self: Self, golden: Any, name: str = "", *, run: str = "run", block: str = "luminosityBlock"
    ) -> Self:
        """A frame of the events whose blocks a golden JSON file, or its dict, lists."""
        expression = lookups.luminosity_mask(golden, column_names([run, block]))
        return self._filtered(
            require_text(name, "a name"), self._added("filter", expression=expression)
        )

    def DefineLookup(
        self: Self,
        name: str,
        histogram: Any,
        columns: Iterable[str],
        *,
        shift: float = 0.0,
        clamp: bool = True,
    ) -> Self:
        """A column with the content of the bin of `columns`, plus `shift` times its error.

        With `clamp`, a value beyond an axis takes the nearest bin, and otherwise the flow.
        """
        expression = lookups.bin_content(histogram, column_names(columns), shift, clamp)
        return self._then("define", name=column_name(name), expression=expression)

    def _computing(
        self, kind: str, code: Code, inputs: Iterable[str] | None, /, **fields: object
    ) -> int:
        def step(expression: object) -> object:
            return {"kind": kind, "expression": expression, **fields}

        if _is_cpp(code):
            columns = [] if inputs is None else column_names(inputs)
            return routes.added_call(self._loop, self._node, code._callee(), columns, step)  # type: ignore[union-attr]
        if callable(code):
            columns = self._columns_for(code, inputs)
            frame = self._with_members(columns)
            function = frame._python(code, columns, is_filter=kind == "filter")
            return frame._added(kind, expression=function, **fields)
        if not isinstance(code, str):
            raise ArgumentTypeError(
                f"an expression must be a string or a function, not {type(code).__name__}"
            )
        if inputs is not None:
            raise ArgumentTypeError(
                "an expression names its own columns; only a function takes a list of them"
            )
        return routes.added(self._loop, self._node, require_text(code, "an expression"), step)

    def _python(
        self,
        function: Function,
        inputs: Columns,
        is_filter: bool = False,
        varied: tuple[Type, int] | None = None,
    ) -> object:
        """`varied` is the type of a `Vary`'s column, and the levels of lists that go around it."""
        from skirret import _callables

        loop, title = self._loop, _callables.title_of(function)
        columns = self._columns_for(function, inputs)
        if not columns:
            raise Error(
                f'{title} needs a column to know how many values to give; "rdfentry_" will do'
            )
        forms = [loop.graph.column_type(self._node, name) for name in columns]
        for name, form in zip(columns, forms, strict=True):
            _callables.check_form(name, form)

        def sample() -> list[Any]:
            node = self._added("range", begin=0, end=_SAMPLE_ENTRIES, stride=1)
            return loop.aside([action(node, "take", [name]) for name in columns])

        if varied:
            wrapped = _callables.for_variations(function, forms[0], *varied)
        else:
            wrapped = _callables.Function(function, is_filter)
        loop.host.functions.append(wrapped)
        # A trial would use up the state of any such code, as of a veto on duplicates.
        wrapped.learn(forms, None if loop.graph.follows_call(self._node, columns) else sample)
        return {"function": loop.host.functions.index(wrapped), "title": title, "columns": columns}


def _is_cpp(code: object) -> bool:
    """Whether it is a function or a functor of C++'s."""
    return hasattr(type(code), "_callee")


def _tags(given: object) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [require_text(tag, "a variation's tag") for tag in given]
    count = require_integer(given, "the number of variations, if there is no list of tags,")
    if not 0 < count <= _MOST_TAGS:
        raise Error(f"there can be from 1 to {_MOST_TAGS} variations, not {count}")
    return [str(idx) for idx in range(count)]
