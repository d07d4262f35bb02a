"""Implements a pad's `SaveAs`: parses the name and the option, and writes the file."""

from __future__ import annotations

import base64
import os
import re
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from skirret._classes.files import TFile
from skirret._common import locations
from skirret._common.errors import Error, require_text
from skirret._graphics.pad import TPad

_FORMAT = re.compile(r"\b(pdf|png|svg|eps|ps|jpe?g|gif|tiff?|root)\b", re.IGNORECASE)
_MACRO = """#include "TBase64.h"
#include "TMemFile.h"

void {function}() {{
    TString bytes = TBase64::Decode(
{lines});
    TDirectory::TContext unchanged;
    auto file = new TMemFile("pad.root", const_cast<char*>(bytes.Data()), bytes.Length());
    file->Get("pad")->Draw();
}}
"""


def save(pad: TPad, filename: Any, option: str) -> None:
    """Saves a pad in the format that the option names, or else the file's extension."""
    name = os.path.expandvars(os.fspath(filename)).strip()
    name, bracket = (name[:-1], name[-1]) if name.endswith(tuple("()[]")) else (name, "")
    option, _, title = require_text(option, "an option").partition("Title:")
    chosen = _FORMAT.search(option)
    if not name or re.fullmatch(r"\.\w+", name):
        name = pad.GetName() + (name or f".{chosen[0] if chosen else 'ps'}")
    path = locations.output(name)
    format = (chosen[0] if chosen else path.suffix[1:] or "ps").lower()
    if format == "root":
        with TFile(path, "RECREATE"):
            pad.Write()
        return
    if format in ("c", "cxx", "cpp"):
        return _save_macro(pad, path)
    from skirret._painting import files

    files.check_format(path, format)
    if bracket or files.has_open_pages(path):
        page = None if bracket in ("[", "]") else pad.figure()
        files.add_page(path, format, page, title, is_last=bracket in (")", "]"))
    else:
        files.save(pad.figure(), path, format)


def _save_macro(pad: TPad, path: Path) -> None:
    """Writes a macro that draws the pad in ROOT. It embeds the pad as a base64 ROOT file."""
    with tempfile.TemporaryDirectory() as folder:
        with TFile(stored := Path(folder, "pad.root"), "RECREATE"):
            pad.Write("pad")
        digits = base64.b64encode(stored.read_bytes()).decode()
    lines = "\n".join(f'        "{line}"' for line in textwrap.wrap(digits, 88))
    function = re.sub(r"\W|^(?=[0-9])", "_", path.stem, flags=re.ASCII)
    try:
        path.write_text(_MACRO.format(function=function, lines=lines))
    except OSError as error:
        raise Error(f"{path}: cannot save the macro: {error.strerror}") from None
