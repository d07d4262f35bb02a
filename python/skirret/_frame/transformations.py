"""The methods of a frame that return a new frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._common.public import also_named
from skirret._core import Type
from skirret._frame import expressions, literals, lookups
from skirret._frame.booking import action
from skirret._frame.node import Node, column_name, column_names, templated

_NO_END = 2**64 - 1
_MAX_TAGS = 1 << 20
_SAMPLE_ENTRIES = 100
_SLOT_AND_ENTRY = ["rdfslot_", "rdfentry_"]

Self = TypeVar("Self", bound="Transformations")
Function = Callable[..., Any]
Code = str | Function
Columns = Iterable[str] | None


class Transformations(Node):
    """The methods of `RDataFrame` that add a step. Each returns a new frame and runs nothing.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.Define("ht", "Sum(Muon_pt)").Filter("ht > 100").Count().GetValue()
    460
    """

    def Define(
        self: Self, name: str, expression: Code, columns: Iterable[str] | None = None
    ) -> Self:
        """Returns a frame with a new column, computed by a C++ expression or a Python function.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Define("nHard", "Sum(Muon_pt > 10)").Range(4).Take("nHard").GetValue()
        [1, 0, 4, 0]

        A function receives its `columns`, by default those that its parameters name. It gets arrays
        of many events, or one event at a time if it is written for that.

        >>> df.Define("nPairs", lambda nMuon: nMuon // 2).Range(4).Take("nPairs").GetValue()
        [1, 1, 2, 1]
        """
        return self._at(self._add_code_step("define", expression, columns, name=column_name(name)))

    def Redefine(
        self: Self, name: str, expression: Code, columns: Iterable[str] | None = None
    ) -> Self:
        """Returns a frame in which an existing column has new values, computed as by `Define`.

        Earlier steps keep the old values.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> in_mev = df.Redefine("Muon_pt", "Muon_pt * 1000")
        >>> round(df.Max("Muon_pt").GetValue()), round(in_mev.Max("Muon_pt").GetValue())
        (974, 973500)
        """
        return self._at(
            self._add_code_step("redefine", expression, columns, name=column_name(name))
        )

    def DefinePerSample(self: Self, name: str, expression: str) -> Self:
        """Returns a frame with a column that is computed once for each file.

        `expression` may use `rdfsampleinfo_`, which describes the file and its sample, but no other
        column.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> weighted = df.DefinePerSample("weight", 'rdfsampleinfo_.Contains("dimuon") ? 0.5 : 1.')
        >>> weighted.Sum("weight").GetValue()
        6500.0
        """
        named = self._loop.graph.columns_in(self._node, require_text(expression, "an expression"))
        if used := [
            column for column in named if not column.startswith(("rdfsampleinfo_", "rdfslot_"))
        ]:
            raise Error(f'DefinePerSample takes no columns, and so not "{used[0]}"; Define does')

        def step(code: object) -> object:
            return {"kind": "define", "name": column_name(name), "expression": code}

        return self._at(
            expressions.add_step(self._loop, self._node, expression, step, is_per_sample=True)
        )

    def DefineSlot(self: Self, name: str, expression: Function, columns: Columns = None) -> Self:
        """Defines a column like `Define`, by a function that takes `rdfslot_` before its columns.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.DefineSlot("twice", lambda slot, nMuon: 2 * nMuon).Range(3).Take("twice").GetValue()
        [4, 4, 10]
        """
        return self.Define(name, expression, self._columns_after(["rdfslot_"], expression, columns))

    def DefineSlotEntry(
        self: Self, name: str, expression: Function, columns: Columns = None
    ) -> Self:
        """Defines a column by a function that takes `rdfslot_`, `rdfentry_` and then its columns.

        >>> df = skirret.RDataFrame(4).DefineSlotEntry("square", lambda slot, entry: entry**2)
        >>> df.Take("square").GetValue()
        [0, 1, 4, 9]
        """
        return self.Define(
            name, expression, self._columns_after(_SLOT_AND_ENTRY, expression, columns)
        )

    def RedefineSlot(self: Self, name: str, expression: Function, columns: Columns = None) -> Self:
        """Redefines a column by a function that takes `rdfslot_` before its columns.

        >>> df = skirret.RDataFrame({"x": [1, 2, 3]})
        >>> df.RedefineSlot("x", lambda slot, x: 10 * x).Take("x").GetValue()
        [10, 20, 30]
        """
        return self.Redefine(
            name, expression, self._columns_after(["rdfslot_"], expression, columns)
        )

    def RedefineSlotEntry(
        self: Self, name: str, expression: Function, columns: Columns = None
    ) -> Self:
        """Redefines a column by a function that takes `rdfslot_`, `rdfentry_` and its columns.

        >>> df = skirret.RDataFrame({"x": [0.5, 0.5, 0.5]})
        >>> df.RedefineSlotEntry("x", lambda slot, entry, x: entry + x).Take("x").GetValue()
        [0.5, 1.5, 2.5]
        """
        return self.Redefine(
            name, expression, self._columns_after(_SLOT_AND_ENTRY, expression, columns)
        )

    def _columns_after(self, first: list[str], function: Function, columns: Columns) -> list[str]:
        """Returns the columns `first`, followed by those for the function's other parameters."""
        columns = columns or [] if _is_cpp(function) else columns
        return [*first, *self._columns_for(function, columns, len(first))]

    @also_named(columnName="column")
    def Alias(self: Self, alias: str, column: str) -> Self:
        """Returns a frame in which `alias` is another name for `column`.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Alias("n", "nMuon").Filter("n == 2").Count().GetValue()
        10074
        """
        return self._then("alias", name=column_name(alias), target=column_name(column))

    @templated
    @also_named(defaultValue="default", value="default")
    def DefaultValueFor(self, column: str, default: object) -> Any:
        """Returns a frame in which `column` is `default` wherever it is missing.

        A column is missing in a file that lacks it, and in an event that has no match in a joined
        friend.

        >>> skirret.write("mc.root", {"Events": {"x": [1, 2], "weight": [0.5, 0.25]}})
        >>> skirret.write("data.root", {"Events": {"x": [3]}})
        >>> df = skirret.RDataFrame("Events", ["mc.root", "data.root"])
        >>> df.DefaultValueFor("weight", 1.0).Take("weight").GetValue()
        [0.5, 0.25, 1.0]
        """
        expression = literals.spelled(default, next(iter(self._types), None))
        return self._then("default", name=column_name(column), expression=expression)

    @also_named(f="expression")
    def Filter(
        self: Self,
        expression: Code,
        name: str | Iterable[str] = "",
        columns: str | Iterable[str] | None = None,
    ) -> Self:
        """Returns a frame of the events for which a C++ expression or a Python function is true.

        A filter with a `name` appears in `Report`. A function receives its `columns` as in
        `Define`; as in ROOT, they may also be given before the name.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> pairs = df.Filter("nMuon == 2", "two muons")
        >>> pairs.Filter("Muon_charge[0] != Muon_charge[1]").Count().GetValue()
        9717
        >>> df.Filter(lambda nMuon: nMuon > 2).Count().GetValue()
        1706
        """
        if callable(expression) and not isinstance(name, str):
            name, columns = "" if columns is None else columns, name
        title = require_text(name, "a name")
        return self._filtered(title, self._add_code_step("filter", expression, columns))

    def FilterAvailable(self: Self, column: str) -> Self:
        """Returns a frame of the events in which `column` has a value. See `DefaultValueFor`.

        >>> skirret.write("mc.root", {"Events": {"x": [1, 2], "weight": [0.5, 0.25]}})
        >>> skirret.write("data.root", {"Events": {"x": [3]}})
        >>> df = skirret.RDataFrame("Events", ["mc.root", "data.root"])
        >>> df.FilterAvailable("weight").Take("x").GetValue()
        [1, 2]
        """
        return self._filtered(
            "", self._add_step("availability", name=column_name(column), is_wanted=True)
        )

    def FilterMissing(self: Self, column: str) -> Self:
        """Returns a frame of the events in which `column` has no value. See `DefaultValueFor`.

        >>> skirret.write("mc.root", {"Events": {"x": [1, 2], "weight": [0.5, 0.25]}})
        >>> skirret.write("data.root", {"Events": {"x": [3]}})
        >>> df = skirret.RDataFrame("Events", ["mc.root", "data.root"])
        >>> df.FilterMissing("weight").Take("x").GetValue()
        [3]
        """
        return self._filtered(
            "", self._add_step("availability", name=column_name(column), is_wanted=False)
        )

    def Range(
        self: Self, begin: int | None = None, end: int | None = None, stride: int = 1
    ) -> Self:
        """Returns a frame of a slice of the events that reach this node.

        The forms are `Range(end)` and `Range(begin, end, stride=1)`, where an `end` of 0 means no
        limit. Unlike in ROOT, it also works with several threads.

        >>> df = skirret.RDataFrame(10)
        >>> df.Range(3).Take("rdfentry_").GetValue()
        [0, 1, 2]
        >>> df.Range(4, 0, 2).Take("rdfentry_").GetValue()
        [4, 6, 8]
        """
        bounds = (0, begin, stride) if end is None else (begin or 0, end, stride)
        begin, end, stride = (require_integer(bound, "a bound of a Range") for bound in bounds)
        if not all(0 <= bound <= _NO_END for bound in (begin, end, stride)):
            raise Error(f"a Range cannot go from {begin} to {end} in steps of {stride}")
        return self._then("range", begin=begin, end=end or _NO_END, stride=stride)

    @also_named(colName="colNames")
    def Vary(
        self: Self, colNames: str | Iterable[str], expression: Code, *rest: Any, **named: Any
    ) -> Self:
        """Returns a frame with systematic variations of one or more columns.

        The form is `Vary(colNames, expression, variationTags, variationName="")`. `expression`
        yields a list with a value for each tag; for a list of columns, one such list for each. A
        number in place of the tags names them "0", "1" and so on. As in ROOT, a function's own
        columns may follow it. `VariationsFor` propagates the variations to a result.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> varied = df.Define("ht", "Sum(Muon_pt)").Vary(
        ...     "ht", "ROOT::RVecF{0.9f * ht, 1.1f * ht}", ["down", "up"], "scale"
        ... )
        >>> dict(ROOT.RDF.Experimental.VariationsFor(varied.Filter("ht > 100").Count()))
        {'nominal': 460, 'scale:down': 320, 'scale:up': 852}
        """
        lists_inputs = len(rest) > 1 and not isinstance(rest[1], str)
        if (
            callable(expression)
            and rest
            and (lists_inputs or {"variationTags", "nVariations"} & {*named})
        ):
            named = {"inputColumns": rest[0], **named}
            rest = rest[1:]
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
            return self._at(self._add_code_step("vary", expression, inputColumns, **fields))
        nominal = self._loop.graph.column_type(self._node, columns[0])
        code = self._python(expression, inputColumns, varied=(nominal, 1 + is_nested))
        return self._at(self._add_step("vary", expression=code, **fields))

    def FilterLuminosity(
        self: Self, golden: Any, name: str = "", *, run: str = "run", block: str = "luminosityBlock"
    ) -> Self:
        """Returns a frame of the events in certified luminosity blocks. ROOT lacks this.

        `golden` is a golden JSON file or its dict, which maps each run to inclusive ranges of
        blocks. `run` and `block` name the columns, and `name` is as in `Filter`.

        >>> df = skirret.RDataFrame({"run": [1, 1, 1, 2], "luminosityBlock": [4, 5, 6, 4]})
        >>> df.FilterLuminosity({"1": [[1, 5]]}).Count().GetValue()
        2
        """
        expression = lookups.luminosity_mask(golden, column_names([run, block]))
        return self._filtered(
            require_text(name, "a name"), self._add_step("filter", expression=expression)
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
        """Returns a frame with a column that is looked up in a histogram. ROOT lacks this.

        The value is the content of the bin in which `columns` fall, plus `shift` times its error.
        Lists give a list. Beyond an axis, `clamp` takes the nearest bin, and otherwise the
        underflow or overflow counts.

        >>> factors = ROOT.TH1D("factors", "", 2, 0, 100)
        >>> factors.SetBinContent(1, 0.9)
        >>> factors.SetBinContent(2, 1.1)
        >>> df = skirret.RDataFrame({"pt": [20.0, 70.0, 500.0]})
        >>> df.DefineLookup("factor", factors, ["pt"]).Take("factor").GetValue()
        [0.9, 1.1, 1.1]
        """
        expression = lookups.bin_content(histogram, column_names(columns), shift, clamp)
        return self._then("define", name=column_name(name), expression=expression)

    def _add_code_step(
        self, kind: str, code: Code, inputs: Iterable[str] | None, /, **fields: object
    ) -> int:
        """Adds a step that runs an expression, or a C++ or Python function. Returns its node."""

        def step(expression: object) -> object:
            return {"kind": kind, "expression": expression, **fields}

        if _is_cpp(code):
            columns = [] if inputs is None else column_names(inputs)
            return expressions.add_call(self._loop, self._node, code._callee(), columns, step)  # type: ignore[union-attr]
        if callable(code):
            columns = self._columns_for(code, inputs)
            frame = self._with_members(columns)
            function = frame._python(code, columns, is_filter=kind == "filter")
            return frame._add_step(kind, expression=function, **fields)
        if not isinstance(code, str):
            raise ArgumentTypeError(
                f"an expression must be a string or a function, not {type(code).__name__}"
            )
        if inputs is not None:
            raise ArgumentTypeError(
                "an expression names its own columns; only a function takes a list of them"
            )
        return expressions.add_step(
            self._loop, self._node, require_text(code, "an expression"), step
        )

    def _python(
        self,
        function: Function,
        inputs: Columns,
        is_filter: bool = False,
        varied: tuple[Type, int] | None = None,
    ) -> object:
        """Registers a Python function with the host, and returns the plan's reference to it.

        For a `Vary`, `varied` holds the column's type and the levels of lists around it.
        """
        from skirret import _callables

        loop = self._loop
        title = _callables.title_of(function)
        columns = self._columns_for(function, inputs)
        if not columns:
            raise Error(
                f'{title} needs a column to know how many values to give; "rdfentry_" will do'
            )
        forms = [loop.graph.column_type(self._node, name) for name in columns]
        for name, form in zip(columns, forms, strict=True):
            _callables.check_form(name, form)

        def sample() -> list[Any]:
            node = self._add_step("range", begin=0, end=_SAMPLE_ENTRIES, stride=1)
            return loop.run_now([action(node, "take", [name]) for name in columns])

        if varied:
            wrapped = _callables.for_variations(function, forms[0], *varied)
        else:
            wrapped = _callables.Function(function, is_filter)
        loop.host.functions.append(wrapped)
        # Sampling would advance the state of any user code upstream, such as a veto on duplicates.
        wrapped.learn(forms, None if loop.graph.follows_call(self._node, columns) else sample)
        return {"function": loop.host.functions.index(wrapped), "title": title, "columns": columns}


def _is_cpp(code: object) -> bool:
    """Returns whether `code` is a C++ function or functor, rather than a Python one."""
    return hasattr(type(code), "_callee")


def _tags(tags_or_count: object) -> list[str]:
    if isinstance(tags_or_count, Iterable) and not isinstance(tags_or_count, str):
        return [require_text(tag, "a variation's tag") for tag in tags_or_count]
    count = require_integer(tags_or_count, "the number of variations, if there is no list of tags,")
    if not 0 < count <= _MAX_TAGS:
        raise Error(f"there can be from 1 to {_MAX_TAGS} variations, not {count}")
    return [str(idx) for idx in range(count)]
