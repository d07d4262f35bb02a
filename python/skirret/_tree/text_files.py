"""`TTree::ReadFile`: entries from the lines of a text file."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._tree import leaf_lists
from skirret._tree.leaf_lists import TYPE_CODES, Leaf

if TYPE_CHECKING:
    from skirret._tree.tree import TTree

# As in ROOT, a string may have so many bytes.
_STRING_BYTES = 10_000


def read_file(tree: TTree, filename: Any, descriptor: str, delimiter: str) -> int:
    """Fills a tree from a text file, and returns the number of entries added.

    A tree without branches gets those of `descriptor`, or else of the file's first line.
    """
    path = Path(filename)
    separator = "," if delimiter == " " and path.suffix == ".csv" else delimiter
    lines = _lines_of(path)
    if not tree.GetNbranches():
        leaf_list = descriptor or next(lines, (0, ""))[1]
        if ":" not in leaf_list and separator != " ":
            leaf_list = leaf_list.replace(separator, ":")
        for leaf in leaf_lists.parsed(leaf_list, path.name):
            tree.Branch(leaf.name, None, f"{leaf.title}/{leaf.letter}")
    buffers = _buffers_in(tree)
    count = 0
    for number, line in lines:
        words = (
            line.split() if separator == " " else [word.strip() for word in line.split(separator)]
        )
        try:
            _store(words, buffers)
        except (ValueError, OverflowError, struct.error) as error:
            raise Error(f"{path}, line {number}: {error}") from None
        count += tree.Fill()
    for branch in tree._branches():
        tree._addresses.bind(branch.path, {})
    return count


def _lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Yields each line with its number, and skips comments and empty lines."""
    try:
        with path.open(errors="surrogateescape") as file:
            for number, line in enumerate(map(str.strip, file), 1):
                if line and not line.startswith("#"):
                    yield number, line
    except OSError as error:
        raise Error(f"{path}: cannot read it: {error.strerror}") from None


def _buffers_in(tree: TTree) -> list[tuple[Leaf, bytearray]]:
    """Binds a new buffer to each branch, and returns the buffers with their leaves."""
    buffers = []
    for branch in tree._branches():
        leaf = branch.leaves[0] if branch.kind == "TBranch" and len(branch.leaves) == 1 else None
        if leaf is None or leaf.counter or leaf.letter in "Bb":
            raise Error(
                f'ReadFile cannot fill the branch "{branch.name}", only one of a string, or of a'
                " fixed count of numbers wider than a byte"
            )
        size = _STRING_BYTES if leaf.is_string else leaf.length * leaf.item_bytes
        buffers.append((leaf, bytearray(size)))
        tree._bind(branch, buffers[-1][1])
    return buffers


def _store(words: list[str], buffers: list[tuple[Leaf, bytearray]]) -> None:
    counts = [1 if leaf.is_string else leaf.length for leaf, _ in buffers]
    if len(words) != sum(counts):
        raise ValueError(f"it has {len(words)} values, and the branches take {sum(counts)}")
    remaining = iter(words)
    for (leaf, buffer), count in zip(buffers, counts, strict=True):
        fields = [next(remaining) for _ in range(count)]
        if leaf.is_string:
            text = fields[0].encode(errors="surrogateescape") + b"\0"
            struct.pack_into(f"{len(text)}s", buffer, 0, text)
        else:
            dtype = str(leaf.dtype)
            numbers = map(float if "float" in dtype else int, fields)
            struct.pack_into(f"{count}{TYPE_CODES[dtype]}", buffer, 0, *numbers)
