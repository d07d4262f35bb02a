"""`gROOT`'s list of functions, in which a fit or a formula finds one by its name."""

from __future__ import annotations

import re
from typing import Any

from skirret._classes.lists import TList
from skirret._common.errors import Error, require_text

functions = TList()

# ROOT's standard functions, and their initial parameters. Parameters not listed are 1.
_STANDARD = {
    r"gausn?|landaun?": (1, 0, 1),
    r"expo|pol[0-9]|chebyshev[0-9]": (),
    r"xygaus|bigaus": (1, 0, 1, 0, 1, 0),
    r"xyexpo": (1, 0, 1),
    r"xylandaun?": (1, 0, 1, 1, 0),
}


def add(function: Any) -> None:
    """Registers a function, replacing any other of its name."""
    if (earlier := registered(function._name)) is not None:
        functions.Remove(earlier)
    functions.Add(function)


def add_if_new(function: Any) -> None:
    """Registers a function, unless its name is taken."""
    if registered(function._name) is None:
        functions.Add(function)


def registered(name: str) -> Any:
    """Returns the registered function `name`, or None. It creates no standard function."""
    return next((function for function in functions._items if function._name == name), None)


def find(name: str) -> Any:
    """Returns the function `name`, or None. A standard one such as `gaus` is created on demand."""
    if (function := registered(require_text(name, "a name"))) is not None:
        return function
    for pattern, values in _STANDARD.items():
        if re.fullmatch(pattern, name):
            return _standard(name, values)
    return None


def require(name: str) -> Any:
    """Returns the function `name` as `find` does, but raises an error if there is none."""
    if (function := find(name)) is None:
        raise Error(f'there is no function "{name}"; make a TF1 of the formula first')
    return function


def _standard(name: str, values: tuple[int, ...]) -> Any:
    from skirret._fit.function import TF1
    from skirret._fit.function2 import TF2

    if name.startswith(("xy", "bi")):
        function: TF1 = TF2(name, name, -1, 1, -1, 1)
    else:
        function = TF1(name, name.replace("chebyshev", "cheb"), -1, 1)
        function.SetTitle(name)
    function.SetParameters(*values, *[1] * function.GetNpar())
    return function
