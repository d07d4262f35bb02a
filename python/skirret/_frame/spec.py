"""Data sets of several samples, each with its metadata."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

from skirret._common import locations
from skirret._common.errors import (
    ArgumentTypeError,
    Error,
    UnknownKeyError,
    require_integer,
    require_text,
)
from skirret._common.public import Public, also_named
from skirret._frame import RDataFrame
from skirret._frame.chain import Chain, Member
from skirret._frame.friends import Friend
from skirret._frame.sources import Source
from skirret._frame.vector import Vector
from skirret._remote.access import StorageOptions

T = TypeVar("T")

# The keys by which people put comments into JSON.
_COMMENT = re.compile(r"[_#/$].*|.*comment.*", re.IGNORECASE | re.DOTALL)


class RMetaData(Public):
    def __init__(self) -> None:
        self._facts: dict[str, int | float | str] = {}

    @also_named(val="value")
    def Add(self, key: str, value: object) -> None:
        fact: int | float | str
        if isinstance(value, str):
            fact = require_text(value, "metadata")
        elif isinstance(value, Real) and math.isfinite(value):
            fact = int(value) if isinstance(value, Integral) else float(value)
        else:
            raise Error(f'the metadata "{key}" must be a string or a finite number, not {value!r}')
        self._facts[require_text(key, "the key of metadata")] = fact

    def GetI(self, key: str, defaultVal: int | None = None) -> int:
        return self._get(key, int, defaultVal)

    def GetD(self, key: str, defaultVal: float | None = None) -> float:
        return self._get(key, float, defaultVal)

    def GetS(self, key: str, defaultVal: str | None = None) -> str:
        return self._get(key, str, defaultVal)

    def Dump(self, key: str) -> str:
        """The value as JSON."""
        return json.dumps(self._facts.get(key), ensure_ascii=False)

    def _get(self, key: str, kind: type[T], default: T | None) -> T:
        if key not in self._facts and default is not None:
            return default
        if key not in self._facts:
            raise UnknownKeyError(f'there is no metadata "{key}"')
        if not isinstance(fact := self._facts[key], kind):
            raise Error(f'the metadata "{key}" is {fact!r}, which is no {kind.__name__}')
        return fact


class RSample(Public):
    """`RSample(name, table or tables, glob or globs[, metadata])`."""

    def __init__(
        self, name: str, tables: Any, files: Any, metadata: RMetaData | None = None
    ) -> None:
        self._name, self._members = require_text(name, "a sample's name"), _members(tables, files)
        self._facts = dict(metadata._facts) if metadata else {}
        self._globs = [str(each) for each in _listed(files)]
        self._tables = (_listed(tables) * len(self._globs))[: len(self._globs)]

    def GetSampleName(self) -> str:
        return self._name

    def GetTreeNames(self) -> Vector:
        return Vector(self._tables)

    def GetFileNameGlobs(self) -> Vector:
        return Vector(self._globs)

    def GetMetaData(self) -> RMetaData:
        metadata = RMetaData()
        metadata._facts = dict(self._facts)
        return metadata


class RDatasetSpec(Public):
    def __init__(self) -> None:
        self._samples: list[RSample] = []
        self._friends: list[Friend] = []
        self._entries: tuple[int, int] | None = None

    def AddSample(self, sample: RSample | Sequence[Any]) -> RDatasetSpec:
        self._samples.append(sample if isinstance(sample, RSample) else RSample(*sample))
        return self

    def WithGlobalFriends(self, tables: Any, files: Any, alias: str = "") -> RDatasetSpec:
        members = _members(tables, files)
        self._friends.append(Friend(require_text(alias, "an alias") or members[0].table, members))
        return self

    def WithGlobalRange(self, entries: Sequence[int]) -> RDatasetSpec:
        """`[end]` or `[begin, end]`."""
        if not isinstance(entries, Sequence) or len(entries) not in (1, 2):
            raise ArgumentTypeError(f"a range is [end] or [begin, end], not {entries!r}")
        begin, end = (require_integer(each, "an end of a range") for each in (0, *entries)[-2:])
        # To `Range`, an end of 0 means none.
        self._entries = (begin, end) if end or begin else (1, 1)
        return self

    def _source(self) -> Source:
        chain = Chain()
        chain._files = [
            member._replace(sample_idx=idx)
            for idx, sample in enumerate(self._samples)
            for member in sample._members
        ]
        samples = [
            {"name": each._name, "id": idx, "metadata": each._facts}
            for idx, each in enumerate(self._samples)
        ]
        return Source(chain, samples=samples, entries=self._entries, friends=list(self._friends))


def _listed(given: Any) -> list[Any]:
    return (
        list(given)
        if isinstance(given, Iterable) and not isinstance(given, str | bytes)
        else [given]
    )


def _members(tables: Any, files: Any, options: StorageOptions = None) -> list[Member]:
    tables = _listed(tables)
    files = [name for name in _listed(files) if not isinstance(name, str) or name.strip()]
    if not files or len(tables) not in (1, len(files)):
        raise Error(
            f"there are {len(tables)} tables for {len(files)} files; give one, or one for each"
        )
    return [
        Member(*match, require_text(table, "the name of a table"))
        for table, glob in zip(tables * len(files), files, strict=False)
        for match in locations.matches(glob, options)
    ]


def FromSpec(spec: locations.FileName | Mapping[str, Any], **options: Any) -> RDataFrame:
    """A frame of the samples in a JSON file, or in its dict. The options are `RDataFrame`'s."""
    content = spec if isinstance(spec, Mapping) else locations.read_json(spec, _without_repeats)
    try:
        built = _built(content, options.get("storage_options"))
    except Error as error:
        raise error if isinstance(spec, Mapping) else type(error)(f"{spec}: {error}") from None
    return RDataFrame(built, **options)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs if not _COMMENT.fullmatch(key)]
    if len(set(keys)) < len(keys):
        raise ValueError(
            f'the key "{next(key for key in keys if keys.count(key) > 1)}" is repeated'
        )
    return dict(pairs)


def _section(
    given: Any, what: str, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Mapping[str, Any]:
    """As in ROOT, other keys are passed over. One that looks misspelt is an error."""
    if not isinstance(given, Mapping):
        raise Error(f"{what} must be an object with keys, not {type(given).__name__}")
    if missing := [key for key in required if key not in given]:
        raise Error(f'{what} lacks "{missing[0]}"')
    for key in given.keys() - {*required, *optional}:
        from difflib import get_close_matches

        near = get_close_matches(str(key).lower(), optional, 1, 0.75)
        if near := near or [each for each in optional if key and each.startswith(str(key))]:
            raise Error(f'{what} has "{key}"; did you mean "{near[0]}"?')
    return given


def _named(given: Any, what: str) -> list[tuple[str, Any]]:
    """The samples or friends by their names, without the comments among them."""
    return [
        (name, value)
        for name, value in _section(given, what).items()
        if isinstance(value, Mapping) or not _COMMENT.fullmatch(str(name))
    ]


def _tables_and_files(section: Mapping[str, Any], options: StorageOptions) -> tuple[Any, Any]:
    """Remote patterns are expanded here, where the credentials are known."""
    if options is None:
        return section["trees"], section["files"]
    members = _members(section["trees"], section["files"], options)
    return [each.table for each in members], [each.given_name or each.location for each in members]


def _built(content: Any, options: StorageOptions) -> RDatasetSpec:
    spec, content = (
        RDatasetSpec(),
        _section(content, "the specification", ["samples"], ["friends", "range"]),
    )
    for name, given in _named(content["samples"], '"samples"'):
        sample, metadata = (
            _section(given, f'the sample "{name}"', ["trees", "files"], ["metadata"]),
            RMetaData(),
        )
        for key, value in _section(sample.get("metadata", {}), f'the metadata of "{name}"').items():
            metadata.Add(key, value)
        spec.AddSample(RSample(name, *_tables_and_files(sample, options), metadata))
    for alias, given in _named(content.get("friends", {}), '"friends"'):
        friend = _section(given, f'the friend "{alias}"', ["trees", "files"])
        spec.WithGlobalFriends(*_tables_and_files(friend, options), alias)
    return spec.WithGlobalRange(content["range"]) if "range" in content else spec
