"""Parses ROOT's option strings, such as `"width"`."""

import re

from skirret._common.errors import Error, require_text


def parse_options(option: str, method: str, *allowed: str) -> set[str]:
    """Returns the `allowed` words that `option` has, in any case. Any other text is an error."""
    if option == "":
        return set()
    text = require_text(option, "an option").lower()
    pattern = "|".join(map(re.escape, allowed))
    if re.sub(rf"{pattern}|[\s,]", "", text):
        raise Error(f'{method} has no option "{option}", only {", ".join(allowed) or "none"}')
    return set(re.findall(pattern, text)) - {""}
