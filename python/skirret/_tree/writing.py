"""The methods by which a script gives a tree branches and entries, and saves it."""

from __future__ import annotations

import re
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from skirret import _core
from skirret._classes import directory
from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._frame.chain import Member
from skirret._tree import buffers, leaf_lists
from skirret._tree.branches import TBranch, branch_of
from skirret._tree.buffers import Buffer
from skirret._tree.fill_planner import FillPlanner
from skirret._tree.filling import Filling
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.subtrees import Subtree
from skirret._tree.summaries import Branches, Header
from skirret._tree.tuning import Tuning
from skirret._write.storage import DEFAULT_COMPRESSION, compression_named

# What a tree's record may have that the core's writer does not keep.
UNKEPT = ("user info", "table of references")
_USUAL_MAX_BYTES = 100_000_000_000
_BRANCH_NAME = re.compile(r"[^][/\x00-\x1f]+(\[\w+\])*")


class Writing(Tuning, name=""):
    """The methods of `TTree` that add branches and entries, and save it."""

    # The most that the baskets of any tree may take in a file, if a script has set that.
    _max_bytes: ClassVar[int | None] = None
    # ROOT's settings: entries if positive, and bytes if negative.
    _auto_flush = -30_000_000
    _auto_save = 0
    # The compressed size of the baskets at the last `AutoSave`.
    _saved_bytes = 0

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        self._planner = FillPlanner()
        # The friends that the tree's original was saved with.
        self._saved_friends: list[_core.StoredFriend] = []

    def Branch(self, name: str, *arguments: Any) -> TBranch:
        """Adds a branch whose values `Fill` takes from a buffer, and returns it.

        The forms are `Branch(name, array, "x[n]/F")`, `Branch(name, vector)` and `Branch(name,
        class_name, vector)`. The size of a basket and a split level may follow. Objects are never
        split.

        >>> tree = ROOT.TTree("muons", "")
        >>> pt = np.zeros(1, "float32")
        >>> tree.Branch("pt", pt, "pt/F")
        <TBranch "pt">
        """
        rest = list(arguments)
        class_name = rest.pop(0) if rest and isinstance(rest[0], str) else None
        address = rest.pop(0) if rest else None
        leaf_list = rest.pop(0) if rest and isinstance(rest[0], str) else None
        for number in rest:
            require_integer(number, "the size of a basket, or a split level,")
        if not _BRANCH_NAME.fullmatch(require_text(name, "the name of a branch")):
            raise Error(f"a branch cannot be called {name!r}")
        filling = self._filled()
        if name in filling.branches.by_path:
            raise Error(f'the tree has a branch "{name}" already')
        self._invalidate()
        bound: Sequence[Buffer]
        if leaf_list is None:
            ty = _object_type(name, class_name, address)
            bound = [buffers.ObjectBuffer(address, ty)]
            branch = filling.add_objects(name, ty)
        else:
            leaves = _leaves(name, leaf_list, filling.branches)
            bound = (
                [] if address is None else buffers.leaf_buffers(address, leaves, is_filled=False)
            )
            branch = filling.add_leaves(name, leaf_list, leaves)
        self._addresses.bind(name, dict(zip(branch.column_names(), bound, strict=False)))
        if rest:
            self._basket_sizes[name] = rest[0]
        if self._statuses:
            self._statuses.append((name, True))
        return branch_of(self, branch)  # type: ignore[arg-type]

    def Fill(self) -> int:
        """Appends an entry from the buffers, and for a clone from its original's current entry.

        Returns 1, where ROOT returns the number of bytes.

        >>> tree = ROOT.TTree("muons", "")
        >>> pt = np.zeros(1, "float32")
        >>> _ = tree.Branch("pt", pt, "pt/F")
        >>> for value in (25, 40):
        ...     pt[0] = value
        ...     _ = tree.Fill()
        >>> [muon.pt for muon in tree]
        [25.0, 40.0]
        """
        filling = self._filling or self._filled()
        if (source := self._planner.prepare(self, filling)) is None:
            filling.fill(None, 0)
        else:
            assert source.subtree is not None
            filling.fill(source.subtree, source.entry - source.subtree.entries.start)
        if self._auto_save > 0 and filling.num_entries % self._auto_save == 0:
            self.AutoSave()
        elif (self._auto_save < 0 or Writing._max_bytes) and not filling.has_waiting:
            self._require_room(filling)
            if 0 < -self._auto_save < filling.stored_bytes() - self._saved_bytes:
                self.AutoSave()
        return 1

    def SetEntries(self, n: int = -1) -> int:
        """Sets the number of entries, by default to the longest branch's, and returns it.

        This completes a tree whose branches were filled one by one.
        """
        filling = self._filled()
        if require_integer(n, "a number of entries") < 0:
            tops = filling.sized_branches().children_of(None)
            n = max((branch.num_entries for branch in tops), default=0)
        filling.set_entries(n)
        self._cursor.leave()
        return n

    def Reset(self, option: str = "") -> None:
        """Drops the entries, and keeps the branches."""
        parse_options(option, "Reset", "")
        self._filled().clear()
        self._index = self._keys = None
        self._cursor.close()

    def SetAutoFlush(self, autof: int = -30_000_000) -> None:
        """Ends a cluster after so many entries, or if that is negative after so many bytes."""
        self._auto_flush = require_integer(autof, "the size of a cluster")
        if self._filling:
            self._size_clusters(self._filling)

    def GetAutoFlush(self) -> int:
        """Returns the size of a cluster: entries if positive, and bytes if negative."""
        return self._auto_flush

    def FlushBaskets(self) -> int:
        """Ends the current cluster. Returns 1, or 0 if the tree is not being filled."""
        if self._filling is None:
            return 0
        self._filling.set_entries(self._filling.num_entries, ends_cluster=True)
        return 1

    def SetAutoSave(self, autos: int = -300_000_000) -> None:
        """Makes `Fill` call `AutoSave` after so many entries, or if negative compressed bytes."""
        self._auto_save = require_integer(autos, "a number of entries or bytes")

    def GetAutoSave(self) -> int:
        """Returns the setting of `SetAutoSave`. The default is 0: no automatic saves."""
        return self._auto_save

    @staticmethod
    def SetMaxTreeSize(maxsize: float = _USUAL_MAX_BYTES) -> None:
        """Limits the bytes of every tree. Beyond that is an error, where ROOT starts a new file."""
        Writing._max_bytes = int(maxsize)

    @staticmethod
    def GetMaxTreeSize() -> int:
        """Returns the limit that was set, or else ROOT's default of 100 GB."""
        return _USUAL_MAX_BYTES if Writing._max_bytes is None else Writing._max_bytes

    def AutoSave(self, option: str = "") -> int:
        """Writes the tree into its own directory, in place of what was saved before.

        Returns the number of bytes, or 0 if the tree is in no writable file. `"FlushBaskets"` ends
        the cluster first, and `"SaveSelf"` always saves the file too.
        """
        words = parse_options(option, "AutoSave", "saveself", "flushbaskets", "overwrite")
        if (folder := self.GetDirectory()) is None or not folder.IsWritable():
            return 0
        if "flushbaskets" in words:
            self.FlushBaskets()
        replacing = self.kOverwrite if "overwrite" in words else self.kWriteDelete
        num_bytes = folder._write(self, self._name, replacing)
        if "saveself" in words:
            folder.SaveSelf()
        else:
            folder._save_for_recovery()
        self._saved_bytes = self._filling.stored_bytes() if self._filling else 0
        return num_bytes

    def _filled(self) -> Filling:
        """Returns the entries in the form that can change. A stored tree's are copied for that."""
        if self._filling is not None:
            return self._filling
        if not self._is_tree:
            raise Error("a TChain cannot be changed or written; use CloneTree or Merge")
        filling = Filling(self._name, self._compression())
        if subtree := self._first_subtree():
            if unkept := [extra for extra in subtree.original.extras() if extra in UNKEPT]:
                raise Error(f"the tree would lose its {unkept[0]}; CloneTree makes a new one")
            filling.adopt(subtree.table, None)
            filling.plan([], list(filling.branches.by_path))
            filling.copy_baskets(subtree, recodes=False)
            filling.writer.continues(subtree.original)
            filling.drop_plan()
            self._saved_friends = subtree.table.friends
            self._stored_subtree = subtree
        self._size_clusters(filling)
        self._filling = filling
        self._invalidate()
        return filling

    def _size_clusters(self, filling: Filling) -> None:
        filling.cluster_entries = max(self._auto_flush, 0)
        if self._auto_flush < 0 and "_auto_flush" in vars(self):
            filling.writer.set_cluster_bytes(-self._auto_flush)

    def _require_room(self, filling: Filling, is_complete: bool = False) -> None:
        """Refuses a tree in a file that is beyond `SetMaxTreeSize`."""
        limit = Writing._max_bytes
        folder = self.GetDirectory()
        if limit is None or folder is None or not folder.IsWritable():
            return
        if (
            is_complete
            and sum(branch.unpacked_bytes for branch in filling.sized_branches()) > limit
        ):
            self.FlushBaskets()
        if filling.stored_bytes() > limit:
            raise Error(
                f'the tree "{self._name}" takes more than the {limit} bytes of SetMaxTreeSize.'
                " ROOT would go on in another file, which Skirret cannot; raise the limit"
            )

    def _fill_branch(self, path: str) -> int:
        filling = self._filled()
        if path in self._disabled():
            return 0
        self._planner.record_branch(self, filling, path)
        filling.fill_branch(path)
        return 1

    def _retitle(self, path: str, title: str) -> None:
        filling = self._filled()
        filling.writer.set_title(path, require_text(title, "a title"))
        filling.branches.by_path[path].title = title

    def _compression(self) -> str:
        """Returns the compression of the tree's file, or else of the current file."""
        files = (
            folder.GetFile()
            for folder in (self.GetDirectory(), directory.current())
            if folder is not None
        )
        file = next((file for file in files if file is not None and file.IsWritable()), None)
        return (
            DEFAULT_COMPRESSION
            if file is None
            else compression_named(file.GetCompressionSettings())
        )

    def _join(self, folder: directory.TDirectory, is_kept: bool = False) -> None:
        super()._join(folder, is_kept)
        if self._filling:
            self._filling.writer.set_compression(self._compression())

    def _store(self, output: _core.Output, path: str) -> None:
        subtree = None if self._filling or not self._is_tree else self._first_subtree()
        if (
            subtree
            and self._is_as_stored(subtree, path)
            and _core.add_again(output, path, subtree.table)
        ):
            return
        filling = self._filled()
        filling.flush()
        self._require_room(filling, is_complete=True)
        filling.writer.set_compression(self._compression())
        filling.writer.save(output, path, self._header())

    def _is_as_stored(self, subtree: Subtree, path: str) -> bool:
        """Returns whether the tree's stored record would still be right for it at `path`."""
        table = subtree.table
        header = self._header()
        stored = (subtree.member and subtree.member.table, table.title, table.weight, table.aliases)
        is_linked = self._friends or self._keys
        return not is_linked and stored == (path, header.title, header.weight, header.aliases)

    def _header(self) -> Header:
        friends = [*self._saved_friends, *(self._saved_as(*friend) for friend in self._friends)]
        index = None if self._index is None else self._index._saved()
        weight = 1.0 if self._weight is None else self._weight
        return Header(
            self.ClassName(), self._title, weight, [*self._aliases.items()], friends, index
        )

    def _saved_as(self, alias: str, friend: Any) -> _core.StoredFriend:
        """Returns a friend as it is saved.

        As in ROOT, a chain is saved by its name alone, and so is a tree of the same file.
        """
        own_file, friend_file = (
            folder and folder.GetFile() for folder in (self.GetDirectory(), friend.GetDirectory())
        )
        if not friend._is_tree:
            return _core.StoredFriend(alias, friend._name, "")
        if friend._files:
            location, given_name, table, _ = friend._files[0]
            is_same_file = own_file is not None and own_file is friend_file
            file = "" if is_same_file else given_name or str(location)
            return _core.StoredFriend(alias, table, file)
        file = "" if friend_file is None or friend_file is own_file else friend_file.GetName()
        return _core.StoredFriend(alias, friend._name, file)

    def _saved_files(self) -> list[Member]:
        """Returns files for a frame to read as a friend. A filled tree goes to a temporary one."""
        if self._filling is None:
            return super()._saved_files()
        subtree = self._filling.snapshot(self._title)
        if subtree.member is None:
            temporary = tempfile.TemporaryDirectory(prefix="skirret-")
            weakref.finalize(self, temporary.cleanup)
            subtree.member = Member(Path(temporary.name, "friend.root"), None, "tree")
            output = _core.Output(Path(subtree.member.location), "replace", self._compression())
            self._filling.writer.save(output, "tree", self._header()._replace(friends=[]))
            output.commit()
        return [subtree.member]


def _leaves(name: str, leaf_list: str, earlier: Branches) -> list[Leaf]:
    leaves = leaf_lists.parsed(leaf_list, name)
    by_name = {leaf.name: leaf for leaf in leaves}
    for counter in filter(None, (leaf.counter for leaf in leaves)):
        match = earlier.leaf_named(counter)
        leaf = by_name.get(counter) or (match and match[1])
        if leaf and ("int" not in (leaf.dtype or "") or leaf.length > 1 or leaf.counter):
            raise Error(f'"{counter}" cannot count the items of "{name}": it is no single integer')
    return leaves


def _object_type(name: str, class_name: str | None, value: Any) -> ObjectType:
    if (ty := buffers.object_type(value)) is None:
        raise ArgumentTypeError(
            f'the branch "{name}" needs a leaf list such as "{name}/F", unless it holds a'
            " std.vector, a std.string() or one of ROOT's vectors"
        )
    named = ty if class_name is None else ObjectType.named(class_name)
    if named is None or (named.depth, named.inside) != (ty.depth, ty.inside):
        raise ArgumentTypeError(f'the branch "{name}" is a {ty.class_name}, not a {class_name}')
    return named
