"""Sizes as people write them."""

import re

_BYTES_PER_UNIT = {"b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("b", 1000), ("ib", 1024))
}


def parse_size(text: str) -> float | None:
    """The bytes in one such as "100 MB" or "1.5GiB"."""
    size = re.fullmatch(r"\s*(\d+\.?\d*(?:e\d{1,2})?|\.\d+)\s*([a-z]+)\s*", text.lower())
    return (
        float(size[1]) * _BYTES_PER_UNIT[size[2]] if size and size[2] in _BYTES_PER_UNIT else None
    )
