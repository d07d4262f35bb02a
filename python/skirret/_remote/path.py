"""Remote paths, which let writers treat a URL like a `pathlib.Path`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from skirret import _core
from skirret._remote.settings import Options
from skirret._remote.storages import Storage, storage_of


@dataclass(frozen=True)
class RemotePath:
    """The URL of a file to write, with the methods of `Path` that writers use."""

    url: str = field(repr=False)
    options: Options | None = field(repr=False, compare=False)

    @cached_property
    def storage(self) -> Storage:
        return storage_of(self.url, self.options)

    @property
    def name(self) -> str:
        return self.storage.split(self.url)[1]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def with_name(self, name: str) -> RemotePath:
        folder, _, query = self.storage.split(self.url)
        sibling = replace(self, url=folder + self.storage.quote(name) + query)
        vars(sibling)["storage"] = self.storage
        return sibling

    def siblings(self) -> Iterator[RemotePath]:
        """Yields all files in the same folder, which need not exist yet."""
        folder, _, query = self.storage.split(self.url)
        entries = self.storage.listing(folder + query)
        return (self.with_name(name) for name, is_folder in entries if not is_folder)

    def resolve(self) -> RemotePath:
        """Returns the path without credentials, so that it equals any other URL of the file."""
        return RemotePath(str(self), None)

    def exists(self) -> bool:
        return self.storage.exists(self.url)

    def open(self) -> _core.File:
        return _core.File(self.url, self.storage.access.core)

    def replace(self, target: RemotePath) -> None:
        self.storage.rename(self.url, target.url, replaces=True)

    def unlink(self) -> None:
        self.storage.delete(self.url)

    def upload(self, source: Path, replaces: bool) -> None:
        self.storage.upload(source, self.url, replaces)

    def for_cleaning_up(self, after: BaseException | None) -> RemotePath:
        clone = replace(self)
        vars(clone)["storage"] = self.storage.for_cleaning_up(after)
        return clone

    def __getstate__(self) -> dict[str, Any]:
        return {"url": self.url, "options": self.options}

    def __str__(self) -> str:
        return _core.public_name(self.url)
