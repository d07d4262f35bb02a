"""`TList`, `THashList` and `TObjArray`, which are also sequences for Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from skirret import _pyroot
from skirret._classes.base import Members, TObject, merge_into, restored, unwrapped
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._common.public import Public

Self = TypeVar("Self", bound="TCollection")

_IS_OWNER = 1 << 14


class TCollection(TObject):
    """The base of ROOT's containers of objects. They can be iterated over as in Python.

    >>> tags = ROOT.TList()
    >>> tags.Add(ROOT.TNamed("campaign", "Run 2012"))
    >>> len(tags), "campaign" in tags
    (1, True)
    """

    def __init__(self, capacity: int = 0) -> None:
        self._items: list[Any] = []
        # By an item's `id`: the drawing option of each of its occurrences, in order.
        self._options: dict[int, list[str]] = {}

    @classmethod
    def _of(cls: type[Self], items: Iterable[Any]) -> Self:
        collection = cls()
        collection._items = list(items)
        return collection

    def GetName(self) -> str:
        """Returns the name, or that of the class if none was set."""
        return self._name or self.ClassName()

    def SetName(self, name: str) -> None:
        """Sets the name, under which the collection is written with `kSingleKey`."""
        self._name = require_text(name, "a name")

    def SetOwner(self, enable: bool = True) -> None:
        """Sets the flag that `IsOwner` returns. Python frees the items either way."""
        self.SetBit(_IS_OWNER, enable)

    def IsOwner(self) -> bool:
        """Returns the flag that `SetOwner` has set."""
        return self.TestBit(_IS_OWNER)

    def IsFolder(self) -> bool:
        """Returns True, since a collection contains other objects."""
        return True

    def GetEntries(self) -> int:
        """Returns the number of objects, without the empty slots of a `TObjArray`."""
        return sum(item is not None for item in self._items)

    def GetSize(self) -> int:
        """Returns the number of slots, empty ones included."""
        return len(self._items)

    def IsEmpty(self) -> bool:
        """Returns whether the collection has no objects."""
        return not self.GetEntries()

    def Add(self, obj: Any, opt: str = "") -> None:
        """Appends an object. `opt` is the option that it is drawn with."""
        self._insert(len(self._items), obj, opt)

    def AddAll(self, others: Iterable[Any]) -> None:
        """Appends each object of another collection, or of any iterable."""
        for item in list(others):
            self.Add(item)

    def FindObject(self, wanted: Any) -> Any:
        """Returns the first item that has this name or equals this object, or None.

        >>> tags = ROOT.TList()
        >>> tags.Add(ROOT.TNamed("campaign", "Run 2012"))
        >>> tags.FindObject("campaign").GetTitle()
        'Run 2012'
        """
        if isinstance(wanted, str):
            return next((item for item in self if item.GetName() == wanted), None)
        wanted = unwrapped(wanted)
        return next((item for item in self if item is wanted or item == wanted), None)

    def Contains(self, wanted: Any) -> bool:
        """Returns whether an item has this name or equals this object."""
        return self.FindObject(wanted) is not None

    def Remove(self, obj: Any) -> Any:
        """Removes the first occurrence of an object and returns it, or None if there is none."""
        target = None if isinstance(obj, str) else self.FindObject(obj)
        if target is not None:
            self._take(next(idx for idx, item in enumerate(self._items) if item is target))
        return target

    def Clear(self, option: str = "") -> None:
        """Removes all items."""
        while self._items:
            self._take(len(self._items) - 1)

    def Delete(self, option: str = "") -> None:
        """Removes all items, and takes them out of their directories too."""
        for item in list(self):
            item._leave_directory()
        self.Clear()

    def MakeIterator(self) -> TIter:
        """Returns a `TIter` over the items."""
        return TIter(self)

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes each item under its own key, or with `kSingleKey` the collection under one."""
        if option & self.kSingleKey:
            return super().Write(name, option)
        return sum(item.Write(name, option) for item in list(self))

    def Draw(self, option: str = "") -> None:
        """Draws each item with this option."""
        for item in self:
            item.Draw(option)

    def Print(self, option: str = "") -> None:
        """Prints the name and the size, and then each item."""
        print(f"Collection name='{self.GetName()}', class='{self.ClassName()}', size={len(self)}")
        for item in self:
            item.Print(option)

    append = Add
    extend = AddAll
    __contains__ = Contains

    def remove(self, obj: Any) -> None:
        """Removes an object, and raises if it is absent, as a Python list does."""
        if self.Remove(obj) is None:
            raise Error(f"{obj!r} is not in the list")

    def __iter__(self) -> Iterator[Any]:
        _pyroot.refresh_replicas(self._items)
        return (item for item in tuple(self._items) if item is not None)

    def __len__(self) -> int:
        return len(self._items)

    def __bool__(self) -> bool:
        return bool(self._items)

    def __add__(self: Self, others: Iterable[Any]) -> Self:
        return self._of([*self, *others])

    def __getstate__(self) -> dict[str, Any]:
        """Lists the options by position, since the items of a copy have other `id`s."""
        return vars(self) | {"_options": self._option_of_each()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_options(state["_options"])

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self.GetName()}": {len(self)} objects>'

    def _with_options(self) -> list[tuple[Any, str]]:
        _pyroot.refresh_replicas(self._items)
        return list(zip(self._items, self._option_of_each(), strict=True))

    def _option_of_each(self) -> list[str]:
        waiting = {key: iter(options) for key, options in self._options.items()}
        return [next(waiting.get(id(item), iter(())), "") for item in self._items]

    def _set_options(self, options: Iterable[str]) -> None:
        self._options = {}
        for item, option in zip(self._items, options, strict=True):
            self._options.setdefault(id(item), []).append(option)

    def _occurrences_before(self, idx: int, item: Any) -> int:
        return sum(other is item for other in self._items[:idx]) if self._options[id(item)] else 0

    def _insert(self, idx: int, obj: Any, option: str = "") -> None:
        if not isinstance(item := unwrapped(obj), TObject):
            raise ArgumentTypeError(f"a list holds ROOT's objects, and no {type(item).__name__}")
        options = self._options.setdefault(id(item), [])
        options.insert(self._occurrences_before(idx, item), require_text(option or "", "an option"))
        self._items.insert(idx, item)

    def _take(self, idx: int) -> Any:
        if options := self._options.get(id(item := self._items[idx])):
            del options[min(self._occurrences_before(idx, item), len(options) - 1)]
        return self._items.pop(idx)

    def _stored(self) -> Members:
        items = [
            (None if item is None else item._stored(), option)
            for item, option in self._with_options()
        ]
        return super()._stored() | {"items": items}

    def _restore(self, members: Members) -> None:
        items = members.pop("items")
        self._items = [stored and restored(stored) for stored, _ in items]
        self._set_options(option for _, option in items)
        super()._restore(members)


class TSeqCollection(TCollection):
    """The base of the ordered collections. They can be indexed and sliced as in Python.

    >>> names = ROOT.TList()
    >>> names.extend([ROOT.TObjString("pt"), ROOT.TObjString("eta")])
    >>> names.Sort()
    >>> names.At(0), names[-1]
    ('eta', 'pt')
    """

    def At(self, idx: int) -> Any:
        """Returns the item at an index from 0, or None if there is none."""
        return self[idx] if 0 <= idx < len(self._items) else None

    def First(self) -> Any:
        """Returns the first item, or None."""
        return self.At(0)

    def Last(self) -> Any:
        """Returns the last item, or None."""
        return self.At(self.GetLast())

    def GetLast(self) -> int:
        """Returns the index of the last item, or -1."""
        return len(self._items) - 1

    def IndexOf(self, obj: Any) -> int:
        """Returns the index of the first occurrence of an object, or -1."""
        target = self.FindObject(obj)
        idxs = (idx for idx, item in enumerate(self._items) if item is target)
        return -1 if target is None else next(idxs)

    def AddFirst(self, obj: Any, opt: str = "") -> None:
        """Inserts an object at the front. `opt` is the option that it is drawn with."""
        self._insert(0, obj, opt)

    def AddAt(self, obj: Any, idx: int) -> None:
        """Inserts an object at an index, and moves the later ones up."""
        self._insert(max(idx, 0), obj)

    def RemoveAt(self, idx: int) -> Any:
        """Removes the item at an index and returns it, or None if there is none."""
        return self._take(idx) if 0 <= idx < len(self._items) else None

    def Sort(self, is_ascending: bool = True) -> None:
        """Sorts the items by name."""
        self.sort(reverse=not is_ascending)

    def Merge(self, others: Iterable[TSeqCollection]) -> None:
        """Merges into each item those at the same index in the other lists."""
        merge_into(self, others)

    AddLast = TCollection.Add
    LastIndex = GetLast

    def insert(self, idx: int, obj: Any) -> None:
        """Inserts an object before an index, as a Python list does."""
        self._insert(idx, obj)

    def pop(self, idx: int = -1) -> Any:
        """Removes and returns the item at an index, by default the last."""
        return self._take(idx)

    def index(self, obj: Any) -> int:
        """Returns the index of an object, and raises if it is absent."""
        if (idx := self.IndexOf(obj)) < 0:
            raise Error(f"{obj!r} is not in the list")
        return idx

    def reverse(self) -> None:
        """Reverses the order in place."""
        self._items.reverse()

    def sort(self, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        """Sorts in place by `key`, by default by name."""
        self._items.sort(key=key or (lambda item: item.GetName()), reverse=reverse)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return self._of(self._items[idx])
        _pyroot.refresh_replicas([self._items[idx]])
        return self._items[idx]

    def __setitem__(self, idx: int, obj: Any) -> None:
        idx = range(len(self._items))[idx]
        self._insert(idx, obj)
        self._take(idx + 1)

    def __delitem__(self, idx: int) -> None:
        self._take(idx)


class TList(TSeqCollection):
    """An ordered list of objects, each with an option for drawing.

    >>> names = ROOT.TList()
    >>> names.Add(ROOT.TObjString("pt"))
    >>> names.AddFirst(ROOT.TObjString("eta"))
    >>> list(names)
    ['eta', 'pt']
    """


class THashList(TList):
    """The class of ROOT's lists of keys and of labels. Here it is a plain `TList`.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     file.GetListOfKeys().FindObject("Events")
    <TKey "Events">
    """


class TObjArray(TSeqCollection):
    """An array of objects. Unlike a list it may have empty slots, and removing an item leaves one.

    >>> slots = ROOT.TObjArray()
    >>> slots.AddAt(ROOT.TObjString("pt"), 2)
    >>> slots.GetEntries(), slots.GetEntriesFast()
    (1, 3)
    """

    GetEntriesFast = TCollection.GetSize
    UncheckedAt = TSeqCollection.At

    def AddAt(self, obj: Any, idx: int) -> None:
        """Puts an object into a slot, in place of what was there. The array grows to have it."""
        if not 0 <= idx < 2**24:
            raise Error(f"a TObjArray has no place {idx}")
        self._items += [None] * (idx + 1 - len(self._items))
        self._insert(idx, obj)
        del self._items[idx + 1]

    AddAtAndExpand = AddAt

    def __setitem__(self, idx: int, obj: Any) -> None:
        self.AddAt(obj, idx)

    def AddFirst(self, obj: Any, opt: str = "") -> None:
        """Puts an object into slot 0, in place of what was there."""
        self.AddAt(obj, 0)

    def Compress(self) -> None:
        """Closes up the empty slots."""
        self._items = list(self)

    def _take(self, idx: int) -> Any:
        item = self._items[idx]
        self._items[idx] = None
        while self._items and self._items[-1] is None:
            self._items.pop()
        return item


class TIter(Public):
    """An iterator over a collection, in ROOT's style or in Python's.

    >>> names = ROOT.TList()
    >>> names.Add(ROOT.TObjString("pt"))
    >>> iterator = ROOT.TIter(names)
    >>> iterator.Next(), iterator.Next()
    ('pt', None)
    """

    def __init__(self, collection: Iterable[Any]) -> None:
        self._collection = collection
        self.Reset()

    def Reset(self) -> None:
        """Goes back to the start of the collection."""
        self._rest = iter(self._collection)

    def Next(self) -> Any:
        """Returns the next object, or None at the end."""
        return next(self._rest, None)

    __call__ = Next

    def __iter__(self) -> TIter:
        return self

    def __next__(self) -> Any:
        """Returns the next object, and raises `StopIteration` at the end."""
        return next(self._rest)

    next = __next__
