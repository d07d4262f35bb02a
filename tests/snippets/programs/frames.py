"""Graphs of frame steps that branch at random, and actions on their nodes."""

from dataclasses import dataclass, replace

SETUP = """
VF = ROOT.RDF.Experimental.VariationsFor
def bins(h): return [h.GetEntries(), h.GetMean(), h.GetStdDev(), [(h.GetBinContent(i), h.GetBinError(i)) for i in range(h.GetNcells())]]
def varied(result, look): by_key = VF(result); return [(key, look(by_key[key])) for key in by_key.GetKeys()]
def names(frame): return list(frame.GetColumnNames())
def cuts(report): return [(cut.GetName(), cut.GetPass(), cut.GetAll()) for cut in report.GetValue()]
def total(frame, column): return frame.Count().GetValue(), frame.Sum(column).GetValue()
"""  # noqa: E501
REFUSALS = ()

_STORED = {"run": "unsigned", "q": "int", "met": "float", "w": "double", "ok": "bool"}
_STORED |= {"pt": "RVecF", "tag": "RVecI"}
_NUMBERS = ("unsigned", "int", "float", "double")
_SOURCES = ['"jets_1.root"', '"jets_*.root"', '["jets_2.root", "jets_1.root", "jets_2.root"]']
# By their types. Each name in braces stands for a column of that type.
_EXPRESSIONS = {
    "int": ["{int} * 2 - 1", "{int} / 2", "{int} % 3", "Sum({RVecF} > 20)", "{bool} ? {int} : -1"],
    "unsigned": ["{unsigned} + 2u", "{unsigned} * {unsigned} % 7u"],
    "float": ["{float} * 0.5f", "Sum({RVecF})", "{RVecF}.empty() ? {float} : Max({RVecF})"],
    "double": ["{float} * {double}", "sqrt(abs({double})) + {int}", "Mean({RVecI}) - {double}"],
    "bool": [
        "{float} > 15",
        "{int} != 0 && {bool}",
        "Any({RVecF} > 30)",
        "{double} < 1 || !{bool}",
    ],
    "RVecF": [
        "{RVecF} * 2.f",
        "Reverse(Sort({RVecF}))",
        "Take({RVecF}, 2, 1.f)",
        "Concatenate({RVecF}, {RVecF})",
    ],
    "RVecI": ["{RVecF} > 25", "{RVecI} + {int}", "ROOT::RVecI{{{int}, 2}}"],
}


@dataclass(frozen=True)
class Node:
    name: str
    # The type of each column, by its name.
    columns: dict
    aliases: frozenset = frozenset()
    has_cut: bool = False
    has_range: bool = False
    has_sample: bool = False
    is_varied: bool = False

    def pick(self, rng, *types):
        return rng.choice([name for name, ty in self.columns.items() if ty in types])

    def expression(self, rng, ty):
        return rng.choice(_EXPRESSIONS[ty]).format(
            **{each: self.pick(rng, each) for each in _EXPRESSIONS}
        )


def _step(rng, node, number):
    """Gives a call, and the node that it makes."""
    new, ty = f"c{number}", rng.choice(list(_EXPRESSIONS))
    column = rng.choice([name for name in node.columns if name not in node.aliases])
    kinds = ["define", "define", "filter", "filter", "alias", "default"]
    # ROOT has no Range and no Redefine below a variation, and crashes on a sample's column there.
    kinds += [] if node.is_varied else ["range", "redefine", "sample"]
    kinds += [] if node.has_range or node.has_sample else ["vary"]
    match rng.choice(kinds):
        case "define":
            return f'Define("{new}", "{node.expression(rng, ty)}")', replace(
                node, columns=node.columns | {new: ty}
            )
        case "redefine":
            return f'Redefine("{column}", "{node.expression(rng, node.columns[column])}")', node
        case "filter":
            name = rng.choice(["", new])
            return f'Filter("{node.expression(rng, "bool")}", "{name}")', replace(
                node, has_cut=True
            )
        case "range":
            bounds = rng.choice(["30", "5, 50", "3, 0, 4", "0, 0", "2, 3"])
            return f"Range({bounds})", replace(node, has_range=True)
        case "alias":
            columns = node.columns | {new: node.columns[column]}
            return f'Alias("{new}", "{column}")', replace(
                node, columns=columns, aliases=node.aliases | {new}
            )
        case "default":
            return f'DefaultValueFor("{new}", 1.5)', replace(
                node, columns=node.columns | {new: "double"}
            )
        case "sample":
            call = f"""DefinePerSample("{new}", 'rdfsampleinfo_.Contains("_2") ? 2 : 1')"""
            return call, replace(node, columns=node.columns | {new: "int"}, has_sample=True)
        case _:
            values = "ROOT::RVecF{met * 0.5f, met + 9}"
            return f'Vary("met", "{values}", ["up", "down"], "{new}")', replace(
                node, is_varied=True
            )


def _action(rng, node):
    """Gives an expression that books a result, and a function that looks at its value."""
    number, other, weight = (node.pick(rng, *_NUMBERS) for _ in range(3))
    values = node.pick(rng, *_NUMBERS, "RVecF", "RVecI")
    ty = node.columns[number]
    actions = [
        ("Count()", "int"),
        (f'{rng.choice(["Sum", "Mean", "Min", "Max", "StdDev"])}("{values}")', "float"),
        (f'{rng.choice(["Sum", "Min", "Max"])}["{ty}"]("{number}")', "(lambda value: value)"),
        (f'Histo1D(("h", "", 3, -2, 40), "{values}")', "bins"),
        (f'Histo1D(("h", "", 3, 0, 9), "{values}", "{weight}")', "bins"),
        (f'Histo2D(("h", "", 1, 0, 30, 1, -1, 3), "{number}", "{other}")', "bins"),
        (f'Profile1D(("p", "", 2, -3, 20), "{number}", "met")', "bins"),
    ]
    call, look = rng.choice(actions)
    return f"{node.name}.{call}", look


def _query(rng, node, number):
    """Gives an expression that looks at a node at once."""
    column = node.pick(rng, *_NUMBERS, "RVecF")
    # ROOT cannot write a column beside its alias, and those are named as defined ones are.
    pattern = rng.choice(["m|a|k", "q|.t", *["c.*|w"] * (not node.aliases)])
    queries = [
        f"names({node.name})",
        f"list({node.name}.GetDefinedColumnNames())",
        f'{node.name}.AsNumpy(["{column}"])["{column}"][:4]',
        f'total({node.name}.Snapshot("t", "out{number}.root", ["{column}"]), "{column}")',
        f'names({node.name}.Snapshot("t", "out{number}.root", "{pattern}"))',
    ]
    # Beside a Range, ROOT's counts depend on where its run ends.
    queries += [f"cuts({node.name}.Report())"] * 2 if node.has_cut and not node.has_range else []
    return rng.choice(queries)


def generate(rng):
    yield f'd0 = ROOT.RDataFrame("t", {rng.choice(_SOURCES)})'
    nodes, looks = [Node("d0", _STORED)], []
    for number in range(1, rng.randint(6, 10)):
        parent = rng.choice([*nodes, *nodes[-1:] * 4])
        call, node = _step(rng, parent, number)
        nodes.append(node := replace(node, name=f"d{number}"))
        yield f"{node.name} = {parent.name}.{call}"
        if rng.random() < 0.3:
            yield f"see({_query(rng, node, number)})"
        elif rng.random() < 0.8:
            booking, look = _action(rng, node)
            yield f"r{number} = {booking}"
            if node.is_varied:
                yield f"see(varied(r{number}, {look}))"
            else:
                looks.append(f"{look}(r{number}.GetValue())")
    yield from (f"see({look})" for look in looks)
    yield f"{nodes[-1].name}.Count().GetValue()"
