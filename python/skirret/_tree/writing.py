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
from skirret._classes.options import words_in
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._frame.chain import Member
from skirret._tree import buffers, leaf_lists
from skirret._tree.branches import TBranch, branch_of
from skirret._tree.buffers import Buffer
from skirret._tree.filling import Filling
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.pieces import Piece
from skirret._tree.sourcing import Sourcing
from skirret._tree.summaries import Branches, Header
from skirret._tree.tuning import Tuning
from skirret._write.storage import DEFAULT_COMPRESSION, compression_named

# What a tree's record may have that a draft does not keep.
UNKEPT = ("user info", "table of references")
_USUAL_MAX_BYTES = 100_000_000_000
_BRANCH_NAME = re.compile(r"[^][/\x00-\x1f]+(\[\w+\])*")


class Writing(Tuning, name=""):
    # The most that the baskets of any tree may take in a file, if a script has set that.
    _max_bytes: ClassVar[int | None] = None
    # ROOT's settings: entries if positive, and bytes if negative.
    _auto_flush, _auto_save = -30_000_000, 0
    # What its baskets took at the last `AutoSave`.
    _saved_bytes = 0

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        self._sourcing = Sourcing()
        # The alias, the tree and the file of each friend that its original was saved with.
        self._saved_friends: list[tuple[str, str, str]] = []

    def Branch(self, name: str, *arguments: Any) -> TBranch:
        """`Branch(name, array, "x[n]/F")`, `Branch(name, vector)` or `Branch(name, class, vector)`.

        The size of a basket and a split level may follow. Objects are never split.
        """
        given = list(arguments)
        class_name = given.pop(0) if given and isinstance(given[0], str) else None
        address = given.pop(0) if given else None
        leaf_list = given.pop(0) if given and isinstance(given[0], str) else None
        for number in given:
            require_integer(number, "the size of a basket, or a split level,")
        if not _BRANCH_NAME.fullmatch(require_text(name, "the name of a branch")):
            raise Error(f"a branch cannot be called {name!r}")
        filling = self._filled()
        if name in filling.branches.by_path:
            raise Error(f'the tree has a branch "{name}" already')
        self._reconsider()
        made: Sequence[Buffer]
        if leaf_list is None:
            ty = _object_type(name, class_name, address)
            made, branch = [buffers.Held(address, ty)], filling.add_objects(name, ty)
        else:
            leaves = _leaves(name, leaf_list, filling.branches)
            made = [] if address is None else buffers.memories(address, leaves, is_filled=False)
            branch = filling.add_leaves(name, leaf_list, leaves)
        self._addresses.bind(name, dict(zip(branch.column_names(), made, strict=False)))
        if given:
            self._basket_sizes[name] = given[0]
        if self._statuses:
            self._statuses.append((name, True))
        return branch_of(self, branch)  # type: ignore[arg-type]

    def Fill(self) -> int:
        """Appends an entry from the buffers, and for a clone from its original's current entry."""
        filling = self._filling or self._filled()
        if (source := self._sourcing.prepare(self, filling)) is None:
            filling.fill(None, 0)
        else:
            assert source.piece is not None
            filling.fill(source.piece, source.entry - source.piece.entries.start)
        if self._auto_save > 0 and filling.num_entries % self._auto_save == 0:
            self.AutoSave()
        elif (self._auto_save < 0 or Writing._max_bytes) and not filling.has_waiting:
            self._require_room(filling)
            if 0 < -self._auto_save < filling.stored_bytes() - self._saved_bytes:
                self.AutoSave()
        return 1

    def SetEntries(self, n: int = -1) -> int:
        """For a tree whose branches were filled one by one. By default it gets the longest's."""
        filling = self._filled()
        if require_integer(n, "a number of entries") < 0:
            tops = filling.sized_branches().children_of(None)
            n = max((branch.num_entries for branch in tops), default=0)
        filling.set_entries(n)
        self._cursor.leave()
        return n

    def Reset(self, option: str = "") -> None:
        """Drops the entries, and keeps the branches."""
        words_in(option, "Reset", "")
        self._filled().clear()
        self._index = self._keys = None
        self._cursor.close()

    def SetAutoFlush(self, autof: int = -30_000_000) -> None:
        """A cluster ends after so many entries, or if that is negative after so many bytes."""
        self._auto_flush = require_integer(autof, "the size of a cluster")
        if self._filling:
            self._size_clusters(self._filling)

    def GetAutoFlush(self) -> int:
        return self._auto_flush

    def FlushBaskets(self) -> int:
        """Ends the cluster."""
        if self._filling is None:
            return 0
        self._filling.set_entries(self._filling.num_entries, ends_cluster=True)
        return 1

    def SetAutoSave(self, autos: int = -300_000_000) -> None:
        """Has `Fill` call `AutoSave` after so many entries, or if negative compressed bytes."""
        self._auto_save = require_integer(autos, "a number of entries or bytes")

    def GetAutoSave(self) -> int:
        return self._auto_save

    @staticmethod
    def SetMaxTreeSize(maxsize: float = _USUAL_MAX_BYTES) -> None:
        """For all trees. One that grows larger is an error, where ROOT starts another file."""
        Writing._max_bytes = int(maxsize)

    @staticmethod
    def GetMaxTreeSize() -> int:
        return _USUAL_MAX_BYTES if Writing._max_bytes is None else Writing._max_bytes

    def AutoSave(self, option: str = "") -> int:
        """Writes it into its own directory, in place of what was saved before."""
        words = words_in(option, "AutoSave", "saveself", "flushbaskets", "overwrite")
        if (home := self.GetDirectory()) is None or not home.IsWritable():
            return 0
        if "flushbaskets" in words:
            self.FlushBaskets()
        replacing = self.kOverwrite if "overwrite" in words else self.kWriteDelete
        num_bytes = home._write(self, self._name, replacing)
        if "saveself" in words:
            home.SaveSelf()
        else:
            home._save_for_recovery()
        self._saved_bytes = self._filling.stored_bytes() if self._filling else 0
        return num_bytes

    def _filled(self) -> Filling:
        """Its entries in the form in which they can change. A stored tree's are copied for that."""
        if self._filling is not None:
            return self._filling
        if not self._is_tree:
            raise Error("a TChain cannot be changed or written; use CloneTree or Merge")
        filling = Filling(self._name, self._compression())
        if piece := self._first_piece():
            if unkept := [it for it in piece.original.extras() if it in UNKEPT]:
                raise Error(f"the tree would lose its {unkept[0]}; CloneTree makes a new one")
            filling.adopt(piece.table, None)
            filling.plan([], list(filling.branches.by_path))
            filling.copy_baskets(piece, recodes=False)
            filling.draft.continues(piece.original)
            filling.unplan()
            self._saved_friends = piece.table.friends
            self._stored_piece = piece
        self._size_clusters(filling)
        self._filling = filling
        self._reconsider()
        return filling

    def _size_clusters(self, filling: Filling) -> None:
        filling.cluster_entries = max(self._auto_flush, 0)
        if self._auto_flush < 0 and "_auto_flush" in vars(self):
            filling.draft.set_cluster_bytes(-self._auto_flush)

    def _require_room(self, filling: Filling, is_complete: bool = False) -> None:
        """Refuses a tree in a file that is beyond `SetMaxTreeSize`."""
        limit, home = Writing._max_bytes, self.GetDirectory()
        if limit is None or home is None or not home.IsWritable():
            return
        if is_complete and sum(it.unpacked_bytes for it in filling.sized_branches()) > limit:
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
        self._sourcing.record_branch(self, filling, path)
        filling.fill_branch(path)
        return 1

    def _retitle(self, path: str, title: str) -> None:
        filling = self._filled()
        filling.draft.set_title(path, require_text(title, "a title"))
        filling.branches.by_path[path].title = title

    def _compression(self) -> str:
        """That of its file, or else of the current one."""
        files = (
            it.GetFile() for it in (self.GetDirectory(), directory.current()) if it is not None
        )
        file = next((each for each in files if each is not None and each.IsWritable()), None)
        return (
            DEFAULT_COMPRESSION
            if file is None
            else compression_named(file.GetCompressionSettings())
        )

    def _join(self, home: directory.TDirectory, is_kept: bool = False) -> None:
        super()._join(home, is_kept)
        if self._filling:
            self._filling.draft.set_compression(self._compression())

    def _store(self, output: _core.Output, path: str) -> None:
        piece = None if self._filling or not self._is_tree else self._first_piece()
        if piece and self._is_as_stored(piece, path) and _core.add_again(output, path, piece.table):
            return
        filling = self._filled()
        filling.flush()
        self._require_room(filling, is_complete=True)
        filling.draft.set_compression(self._compression())
        filling.draft.save(output, path, self._header())

    def _is_as_stored(self, piece: Piece, path: str) -> bool:
        """Whether its record in its file would still do for it at `path`."""
        table, own = piece.table, self._header()
        stored = (piece.member and piece.member.table, table.title, table.weight, table.aliases)
        is_linked = self._friends or self._keys
        return not is_linked and stored == (path, own.title, own.weight, own.aliases)

    def _header(self) -> Header:
        friends = [*self._saved_friends, *(self._saved_as(*friend) for friend in self._friends)]
        index = None if self._index is None else self._index._saved()
        weight = 1.0 if self._weight is None else self._weight
        return Header(
            self.ClassName(), self._title, weight, [*self._aliases.items()], friends, index
        )

    def _saved_as(self, alias: str, friend: Any) -> tuple[str, str, str]:
        """As in ROOT, a chain is saved by its name alone, and so is a tree of the same file."""
        own, theirs = (
            home and home.GetFile() for home in (self.GetDirectory(), friend.GetDirectory())
        )
        if not friend._is_tree:
            return alias, friend._name, ""
        if friend._files:
            location, given_name, table, _ = friend._files[0]
            is_same_file = own is not None and own is theirs
            return alias, table, "" if is_same_file else given_name or str(location)
        return alias, friend._name, "" if theirs is None or theirs is own else theirs.GetName()

    def _saved_files(self) -> list[Member]:
        """A frame takes its friends from files, so one that was filled goes to a temporary file."""
        if self._filling is None:
            return super()._saved_files()
        piece = self._filling.snapshot(self._title)
        if piece.member is None:
            folder = tempfile.TemporaryDirectory(prefix="skirret-")
            weakref.finalize(self, folder.cleanup)
            piece.member = Member(Path(folder.name, "friend.root"), None, "tree")
            output = _core.Output(Path(piece.member.location), "replace", self._compression())
            self._filling.draft.save(output, "tree", self._header()._replace(friends=[]))
            output.commit()
        return [piece.member]


def _leaves(name: str, leaf_list: str, earlier: Branches) -> list[Leaf]:
    leaves = leaf_lists.parsed(leaf_list, name)
    own = {leaf.name: leaf for leaf in leaves}
    for counter in filter(None, (leaf.counter for leaf in leaves)):
        found = earlier.leaf_named(counter)
        leaf = own.get(counter) or (found and found[1])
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
