"""Looks up settings in `storage_options`, with environment variables as the fallback."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skirret._common.errors import require_text

Options = Mapping[str, Any]


def setting(options: Options, name: str, *variables: str) -> str | None:
    """Returns an option, or else the first variable that is set. An option of None hides them."""
    if name not in options:
        return next(
            (text for variable in variables if (text := os.environ.get(variable, "").strip())), None
        )
    value = options[name]
    return (
        None
        if value is None
        else require_text(os.fspath(value) if isinstance(value, os.PathLike) else value, name)
    )


def is_own(path: Path) -> bool:
    """Returns whether `path` is a file of this user's. Anyone can put a file in /tmp."""
    try:
        return path.is_file() and path.stat().st_uid == os.geteuid()
    except OSError:
        return False
