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

# Matches the keys under which people put comments in JSON.
_COMMENT = re.compile(r"[_#/$].*|.*comment.*", re.IGNORECASE | re.DOTALL)


class RMetaData(Public):
    """A sample's named numbers and strings, which `DefinePerSample` reads from `rdfsampleinfo_`.

    >>> metadata = ROOT.RDF.Experimental.RMetaData()
    >>> metadata.Add("xsec", 6077.2)
    >>> metadata.GetD("xsec"), metadata.GetS("kind", "mc")
    (6077.2, 'mc')
    """

    def __init__(self) -> None:
        self._facts: dict[str, int | float | str] = {}

    @also_named(val="value")
    def Add(self, key: str, value: object) -> None:
        """Sets `key` to a string or a finite number."""
        fact: int | float | str
        if isinstance(value, str):
            fact = require_text(value, "metadata")
        elif isinstance(value, Real) and math.isfinite(value):
            fact = int(value) if isinstance(value, Integral) else float(value)
        else:
            raise Error(f'the metadata "{key}" must be a string or a finite number, not {value!r}')
        self._facts[require_text(key, "the key of metadata")] = fact

    def GetI(self, key: str, defaultVal: int | None = None) -> int:
        """Returns an integer. A missing key is an error unless there is a `defaultVal`."""
        return self._get(key, int, defaultVal)

    def GetD(self, key: str, defaultVal: float | None = None) -> float:
        """Returns a float, which must have been added as one. See `GetI` for `defaultVal`."""
        return self._get(key, float, defaultVal)

    def GetS(self, key: str, defaultVal: str | None = None) -> str:
        """Returns a string. A missing key is an error unless there is a `defaultVal`."""
        return self._get(key, str, defaultVal)

    def Dump(self, key: str) -> str:
        """Returns a value as JSON, or "null" if the key is missing."""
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
    """A named group of files with their metadata, as part of an `RDatasetSpec`.

    `files` is a name or a glob, or a list of them. `tables` is one name, or a list with one for
    each.

    >>> sample = ROOT.RDF.Experimental.RSample("data", "Events", "examples/data/*.root")
    >>> sample.GetSampleName(), sample.GetTreeNames()
    ('data', ['Events'])
    """

    def __init__(
        self, name: str, tables: Any, files: Any, metadata: RMetaData | None = None
    ) -> None:
        self._name = require_text(name, "a sample's name")
        self._members = _members(tables, files)
        self._facts = dict(metadata._facts) if metadata else {}
        self._globs = [str(glob) for glob in _listed(files)]
        self._tables = (_listed(tables) * len(self._globs))[: len(self._globs)]

    def GetSampleName(self) -> str:
        """Returns the name, which `rdfsampleinfo_.GetSampleName()` also has."""
        return self._name

    def GetTreeNames(self) -> Vector:
        """Returns the name of the table for each glob."""
        return Vector(self._tables)

    def GetFileNameGlobs(self) -> Vector:
        """Returns the names and globs as they were given, unexpanded."""
        return Vector(self._globs)

    def GetMetaData(self) -> RMetaData:
        """Returns a copy of the sample's metadata."""
        metadata = RMetaData()
        metadata._facts = dict(self._facts)
        return metadata


class RDatasetSpec(Public):
    """A data set of samples, with optional friends and a range. `RDataFrame` takes it.

    >>> spec = ROOT.RDF.Experimental.RDatasetSpec()
    >>> spec = spec.AddSample(("data", "Events", "examples/data/dimuon.root"))
    >>> skirret.RDataFrame(spec.WithGlobalRange([100])).Count().GetValue()
    100
    """

    def __init__(self) -> None:
        self._samples: list[RSample] = []
        self._friends: list[Friend] = []
        self._entries: tuple[int, int] | None = None

    def AddSample(self, sample: RSample | Sequence[Any]) -> RDatasetSpec:
        """Appends an `RSample`, or a tuple of its arguments, and returns this specification."""
        self._samples.append(sample if isinstance(sample, RSample) else RSample(*sample))
        return self

    def WithGlobalFriends(self, tables: Any, files: Any, alias: str = "") -> RDatasetSpec:
        """Adds a friend of the whole data set, paired by position. Returns this object."""
        members = _members(tables, files)
        self._friends.append(Friend(require_text(alias, "an alias") or members[0].table, members))
        return self

    def WithGlobalRange(self, entries: Sequence[int]) -> RDatasetSpec:
        """Limits the entries to `[end]` or `[begin, end]`, and returns this specification."""
        if not isinstance(entries, Sequence) or len(entries) not in (1, 2):
            raise ArgumentTypeError(f"a range is [end] or [begin, end], not {entries!r}")
        begin, end = (require_integer(bound, "an end of a range") for bound in (0, *entries)[-2:])
        # `Range` takes an end of 0 for no limit, so an empty range is written (1, 1).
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
            {"name": sample._name, "id": idx, "metadata": sample._facts}
            for idx, sample in enumerate(self._samples)
        ]
        return Source(chain, samples=samples, entries=self._entries, friends=list(self._friends))


def _listed(value: Any) -> list[Any]:
    return (
        list(value)
        if isinstance(value, Iterable) and not isinstance(value, str | bytes)
        else [value]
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
    """Returns a frame of the samples in a JSON file or a dict. `options` are `RDataFrame`'s.

    >>> files = ["examples/data/dimuon.root"]
    >>> sample = {"trees": ["Events"], "files": files, "metadata": {"weight": 0.5}}
    >>> df = ROOT.RDF.Experimental.FromSpec({"samples": {"data": sample}})
    >>> df.DefinePerSample("weight", 'rdfsampleinfo_.GetD("weight")').Sum("weight").GetValue()
    6500.0
    """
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
    section: Any, what: str, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Mapping[str, Any]:
    """Validates a JSON object. As in ROOT, unknown keys are ignored, unless they look misspelt."""
    if not isinstance(section, Mapping):
        raise Error(f"{what} must be an object with keys, not {type(section).__name__}")
    if missing := [key for key in required if key not in section]:
        raise Error(f'{what} lacks "{missing[0]}"')
    for key in section.keys() - {*required, *optional}:
        from difflib import get_close_matches

        near = get_close_matches(str(key).lower(), optional, 1, 0.75)
        if near := near or [name for name in optional if key and name.startswith(str(key))]:
            raise Error(f'{what} has "{key}"; did you mean "{near[0]}"?')
    return section


def _named(section: Any, what: str) -> list[tuple[str, Any]]:
    """Returns the samples or the friends with their names, skipping comments."""
    return [
        (name, value)
        for name, value in _section(section, what).items()
        if isinstance(value, Mapping) or not _COMMENT.fullmatch(str(name))
    ]


def _tables_and_files(section: Mapping[str, Any], options: StorageOptions) -> tuple[Any, Any]:
    """Returns a section's tables and files. Globs are expanded now if they need `options`."""
    if options is None:
        return section["trees"], section["files"]
    members = _members(section["trees"], section["files"], options)
    return [member.table for member in members], [
        member.given_name or member.location for member in members
    ]


def _built(content: Any, options: StorageOptions) -> RDatasetSpec:
    spec = RDatasetSpec()
    content = _section(content, "the specification", ["samples"], ["friends", "range"])
    for name, section in _named(content["samples"], '"samples"'):
        sample = _section(section, f'the sample "{name}"', ["trees", "files"], ["metadata"])
        metadata = RMetaData()
        for key, value in _section(sample.get("metadata", {}), f'the metadata of "{name}"').items():
            metadata.Add(key, value)
        spec.AddSample(RSample(name, *_tables_and_files(sample, options), metadata))
    for alias, section in _named(content.get("friends", {}), '"friends"'):
        friend = _section(section, f'the friend "{alias}"', ["trees", "files"])
        spec.WithGlobalFriends(*_tables_and_files(friend, options), alias)
    return spec.WithGlobalRange(content["range"]) if "range" in content else spec
