"""`storage_options`, and the variables that stand in for them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skirret._common.errors import require_text

Options = Mapping[str, Any]


def setting(options: Options, name: str, *variables: str) -> str | None:
    """An option that is None turns the search off."""
    if name not in options:
        return next(
            (text for each in variables if (text := os.environ.get(each, "").strip())), None
        )
    value = options[name]
    return (
        None
        if value is None
        else require_text(os.fspath(value) if isinstance(value, os.PathLike) else value, name)
    )


def is_own(path: Path) -> bool:
    """Anyone can put a file in /tmp."""
    try:
        return path.is_file() and path.stat().st_uid == os.geteuid()
    except OSError:
        return False
