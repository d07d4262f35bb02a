"""ROOT's option strings, such as `"width"`, and the settings that a file keeps with a histogram."""

import re
from dataclasses import dataclass

from skirret._errors import Error, require_text


@dataclass
class StoredOptions:
    """The core reads these by name, and says what each means."""

    maximum: float | None = None
    minimum: float | None = None
    norm_factor: float = 0.0
    is_average: bool = False
    is_unweighted: bool = False
    counts_flows: bool = False
    error_option: int = 0


def words_in(option: str, method: str, *known: str) -> set[str]:
    """The `known` words that `option` has, in any case. Anything else in it is an error."""
    text, pattern = require_text(option, "an option").lower(), "|".join(known)
    if re.sub(rf"{pattern}|[\s,]", "", text):
        raise Error(f'{method} has no option "{option}", only {", ".join(known)}')
    return set(re.findall(pattern, text))
