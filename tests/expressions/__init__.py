"""Expressions, and what they give on the five events of `fixtures.contents.operands`.

In the text files, an expression starts its line and its answer is indented under it:

    i / 2
        int32: 3, -3, 0, 1, 50

The answers are:

    list<float32>: [1.5], [], ...       the type, then a value for each event
    int32: always 3                     the same value for every event
    rejected                            an error when the expression is booked
    fails at entry 1: out of range      an error when the graph runs

ROOT gives them: add an expression and run `python -m expressions.record` from `tests/`, with the
peers' `bin/` first on the PATH. An answer that starts with `!` is our own and is never recorded,
because Skirret differs on purpose or C++ leaves the result undefined.

These lines apply from where they stand to the next blank line:

    @where n >= 2                       only the events that pass this filter
    @ulps 4                             values may differ by so many units in the last place
    @relative 1e-5                      values may differ by this fraction
    @built-in                           C++ does not take it

The others also run through the C++ compiler, and those in `compiled/` only through that.
"""
