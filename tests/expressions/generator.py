"""Random expressions that C++ accepts and defines, on the columns of the operands."""

import random

# Small enough for no sum or product of a few to overflow a signed type.
SMALL = ["b", "i8", "u8", "i", "j", "n", "3", "7u", "2l", "true"]
FLOATS = ["x", "y", "2.5f", "0.1", "special"]
INTEGER_LISTS, FLOAT_LISTS = ["vi", "vu", "vu8"], ["v", "vd", "pt", "eta"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]

# Each kind is made of those in braces. All the lists are as long as `n`, but for `ragged` ones.
GRAMMAR = {
    "integer": [
        "({integer} + {integer})",
        "({integer} - {integer})",
        "({integer} * {small})",
        "({integer} / ({small} | 1))",
        "({integer} % 5)",
        "({integer} >> 1)",
        "({integer} ^ {integer})",
        "(-{integer})",
        "(unsigned short)({integer})",
        "({truth} ? {integer} : {integer})",
        "Sum({mask})",
        "ArgMax({ragged})",
        "{ragged}.size()",
        "Sum({integers})",
        "{truth}",
    ],
    "real": [
        "({real} + {integer})",
        "({real} * {real})",
        "({integer} - {real})",
        "({real} / {real})",
        "(-{real})",
        "sqrt({real})",
        "floor({real})",
        "float({integer})",
        "({truth} ? {real} : {integer})",
        "Sum({ragged})",
        "Mean({ragged})",
        "Dot({reals}, {integers})",
        "{ragged}.at({small}, -1)",
        "TMath::Abs({real})",
    ],
    "truth": [
        "({integer} {comparison} {integer})",
        "({real} {comparison} {real})",
        "({real} {comparison} {integer})",
        "({truth} && {real})",
        "({integer} || {truth})",
        "(!{real})",
        "Any({mask})",
        "All({mask})",
    ],
    "integers": [
        "({integers} + {integers})",
        "({integers} * {small})",
        "({integer} - {integers})",
        "({integers} & {integer})",
        "Reverse({integers})",
        "Sort({integers})",
        "StableArgsort({integers})",
        "Where({mask}, {integers}, 1)",
        "{mask}",
    ],
    "reals": [
        "({reals} + {integers})",
        "({reals} * {real})",
        "({integer} / {reals})",
        "({reals} - {reals})",
        "(-{reals})",
        "abs({reals})",
        "ROOT::RVecF({integers})",
        "Take({reals}, StableArgsort({integers}))",
        "Where({mask}, 0.5, {reals})",
    ],
    "mask": [
        "({reals} {comparison} {real})",
        "({integers} {comparison} {integer})",
        "({reals} {comparison} {integers})",
        "({mask} && {mask})",
        "({mask} || {truth})",
        "(!{mask})",
    ],
    "ragged": [
        "{reals}[{mask}]",
        "Concatenate({ragged}, {integers})",
        "Take(ROOT::RVecD({ragged}), 3, 0.)",
        "Drop({ragged}, Nonzero({mask}))",
        "Reverse({ragged})",
    ],
}
LEAVES = {
    "small": SMALL,
    "comparison": COMPARISONS,
    "integer": [*SMALL, "u", "u16"],
    "real": FLOATS,
    "truth": ["b", "(n > 2)"],
    "integers": INTEGER_LISTS,
    "reals": FLOAT_LISTS,
    "mask": ["(v > 1)", "(vi < 3)"],
    "ragged": ["w", "gaps", "v"],
}


class _Filler:
    def __init__(self, chance, depth):
        self._chance, self._depth = chance, depth

    def __getitem__(self, kind):
        if self._depth == 0 or kind not in GRAMMAR or self._chance.random() < 0.1:
            return self._chance.choice(LEAVES[kind])
        return self._chance.choice(GRAMMAR[kind]).format_map(_Filler(self._chance, self._depth - 1))


def expressions(seed, count):
    chance = random.Random(seed)
    return [_Filler(chance, 3)[chance.choice(list(GRAMMAR))] for _ in range(count)]
