"""ROOT's option strings, such as `"width"`."""

import re

from skirret._common.errors import Error, require_text


def words_in(option: str, method: str, *known: str) -> set[str]:
    """The `known` words that `option` has, in any case. Anything else in it is an error."""
    if option == "":
        return set()
    text, pattern = require_text(option, "an option").lower(), "|".join(map(re.escape, known))
    if re.sub(rf"{pattern}|[\s,]", "", text):
        raise Error(f'{method} has no option "{option}", only {", ".join(known) or "none"}')
    return set(re.findall(pattern, text)) - {""}
