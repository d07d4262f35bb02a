"""What the name and the option of a pad's `SaveAs` ask for."""

from __future__ import annotations

import os
import re
from typing import Any

from skirret import _files
from skirret._classes.files import TFile
from skirret._errors import require_text
from skirret._graphics.pad import TPad

_FORMAT = re.compile(r"\b(pdf|png|svg|eps|ps|jpe?g|gif|tiff?|root)\b", re.IGNORECASE)


def save(pad: TPad, filename: Any, option: str) -> None:
    name = os.path.expandvars(os.fspath(filename)).strip()
    name, bracket = (name[:-1], name[-1]) if name.endswith(tuple("()[]")) else (name, "")
    option, _, title = require_text(option, "an option").partition("Title:")
    chosen = _FORMAT.search(option)
    if not name or re.fullmatch(r"\.\w+", name):
        name = pad.GetName() + (name or f".{chosen[0] if chosen else 'ps'}")
    path = _files.output(name)
    format = (chosen[0] if chosen else path.suffix[1:] or "ps").lower()
    if format == "root":
        with TFile(path, "RECREATE"):
            pad.Write()
        return
    from skirret._painting import files

    files.check_format(path, format)
    if bracket or files.has_open_pages(path):
        page = None if bracket in ("[", "]") else pad.figure()
        files.add_page(path, format, page, title, is_last=bracket in (")", "]"))
    else:
        files.save(pad.figure(), path, format)
