"""Saves figures atomically: a picture appears under its name only when it is complete."""

from __future__ import annotations

import atexit
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from skirret._common.errors import Error

# The open multi-page PDFs, by path. Each is held in memory until its last page.
_documents: dict[Path, tuple[io.BytesIO, Any]] = {}
# Overrides the script's own settings, which must not crop or scale these figures.
_SETTINGS: Any = {"savefig.bbox": "standard", "savefig.dpi": "figure", "savefig.transparent": False}


def check_format(path: Path, format: str | None = None) -> None:
    """Raises an error unless `format`, or else the path's extension, is a picture format."""
    formats = sorted(set(FigureCanvasBase.get_supported_filetypes()) - {"pgf", "raw", "rgba"})
    if (format or path.suffix[1:].lower()) not in formats:
        raise Error(f"{path}: a picture's name ends in one of .{', .'.join(formats)}")


def save(figure: Figure, path: Path, format: str | None = None, **keywords: Any) -> None:
    """Saves a figure in `format`, or else in that of the path's extension."""
    with _staged(path) as staged, matplotlib.rc_context(_SETTINGS):
        figure.savefig(staged, format=format or path.suffix[1:].lower(), **keywords)


def has_open_pages(path: Path) -> bool:
    """Returns whether `path` is a multi-page PDF that has been opened and not yet closed."""
    return path in _documents


def add_page(path: Path, format: str, page: Figure | None, title: str, is_last: bool) -> None:
    """Adds `page`, unless None, to a PDF, opening that if need be. `is_last` writes the file."""
    from matplotlib.backends.backend_pdf import PdfPages

    if format != "pdf":
        raise Error(f"{path}: only a PDF can have several pages")
    if path not in _documents:
        buffer = io.BytesIO()
        _documents[path] = buffer, PdfPages(buffer)
    pages = _documents[path][1]
    if page is not None:
        if title:
            pages.attach_note(title)
        with matplotlib.rc_context(_SETTINGS):
            pages.savefig(page)
    if is_last:
        _finish(path)


def for_notebook(figure: Figure) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns a notebook's MIME data and metadata: a PNG at twice the displayed resolution."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(buffer, format="png", dpi=144)
    width, height = (round(72 * inches) for inches in figure.get_size_inches())
    return {"image/png": buffer.getvalue()}, {"image/png": {"width": width, "height": height}}


def _finish(path: Path) -> None:
    buffer, pages = _documents.pop(path)
    has_pages = pages.get_pagecount() > 0
    pages.close()
    if has_pages:
        with _staged(path) as staged:
            staged.write_bytes(buffer.getvalue())


@atexit.register
def _finish_all() -> None:
    for path in list(_documents):
        _finish(path)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which is renamed to `path` if the block succeeds."""
    destination = path.resolve()
    staged = destination.with_name(f".skirret-{os.urandom(6).hex()}.part")
    try:
        yield staged
        staged.replace(destination)
    except (OSError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise Error(f"{path}: cannot save the picture: {cause}") from error
    finally:
        staged.unlink(missing_ok=True)
