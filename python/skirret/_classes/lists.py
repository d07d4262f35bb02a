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
    def __init__(self, capacity: int = 0) -> None:
        self._items: list[Any] = []
        # By an item's `id`: the option for drawing of each of its places in the list, in order.
        self._options: dict[int, list[str]] = {}

    @classmethod
    def _of(cls: type[Self], items: Iterable[Any]) -> Self:
        collection = cls()
        collection._items = list(items)
        return collection

    def GetName(self) -> str:
        return self._name or self.ClassName()

    def SetName(self, name: str) -> None:
        self._name = require_text(name, "a name")

    def SetOwner(self, enable: bool = True) -> None:
        self.SetBit(_IS_OWNER, enable)

    def IsOwner(self) -> bool:
        return self.TestBit(_IS_OWNER)

    def IsFolder(self) -> bool:
        return True

    def GetEntries(self) -> int:
        return sum(each is not None for each in self._items)

    def GetSize(self) -> int:
        return len(self._items)

    def IsEmpty(self) -> bool:
        return not self.GetEntries()

    def Add(self, obj: Any, opt: str = "") -> None:
        self._insert(len(self._items), obj, opt)

    def AddAll(self, others: Iterable[Any]) -> None:
        for each in list(others):
            self.Add(each)

    def FindObject(self, wanted: Any) -> Any:
        """The first of that name, or that very object. None if there is none."""
        if isinstance(wanted, str):
            return next((each for each in self if each.GetName() == wanted), None)
        wanted = unwrapped(wanted)
        return next((each for each in self if each is wanted or each == wanted), None)

    def Contains(self, wanted: Any) -> bool:
        return self.FindObject(wanted) is not None

    def Remove(self, obj: Any) -> Any:
        found = None if isinstance(obj, str) else self.FindObject(obj)
        if found is not None:
            self._take(next(idx for idx, each in enumerate(self._items) if each is found))
        return found

    def Clear(self, option: str = "") -> None:
        while self._items:
            self._take(len(self._items) - 1)

    def Delete(self, option: str = "") -> None:
        """Its items also leave their directories."""
        for each in list(self):
            each._leave_directory()
        self.Clear()

    def MakeIterator(self) -> TIter:
        return TIter(self)

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Each item gets a key of its own, unless the option is `kSingleKey`."""
        if option & self.kSingleKey:
            return super().Write(name, option)
        return sum(each.Write(name, option) for each in list(self))

    def Draw(self, option: str = "") -> None:
        for item in self:
            item.Draw(option)

    def Print(self, option: str = "") -> None:
        print(f"Collection name='{self.GetName()}', class='{self.ClassName()}', size={len(self)}")
        for each in self:
            each.Print(option)

    append, extend, __contains__ = Add, AddAll, Contains

    def remove(self, obj: Any) -> None:
        if self.Remove(obj) is None:
            raise Error(f"{obj!r} is not in the list")

    def __iter__(self) -> Iterator[Any]:
        _pyroot.refresh_mirrors(self._items)
        return (each for each in tuple(self._items) if each is not None)

    def __len__(self) -> int:
        return len(self._items)

    def __bool__(self) -> bool:
        return bool(self._items)

    def __add__(self: Self, others: Iterable[Any]) -> Self:
        return self._of([*self, *others])

    def __getstate__(self) -> dict[str, Any]:
        """A copy's items have other `id`s."""
        return vars(self) | {"_options": self._option_of_each()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_options(state["_options"])

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self.GetName()}": {len(self)} objects>'

    def _with_options(self) -> list[tuple[Any, str]]:
        _pyroot.refresh_mirrors(self._items)
        return list(zip(self._items, self._option_of_each(), strict=True))

    def _option_of_each(self) -> list[str]:
        waiting = {key: iter(options) for key, options in self._options.items()}
        return [next(waiting.get(id(item), iter(())), "") for item in self._items]

    def _set_options(self, options: Iterable[str]) -> None:
        self._options = {}
        for item, option in zip(self._items, options, strict=True):
            self._options.setdefault(id(item), []).append(option)

    def _times_before(self, idx: int, item: Any) -> int:
        return sum(other is item for other in self._items[:idx]) if self._options[id(item)] else 0

    def _insert(self, idx: int, given: Any, option: str = "") -> None:
        if not isinstance(item := unwrapped(given), TObject):
            raise ArgumentTypeError(f"a list holds ROOT's objects, and no {type(item).__name__}")
        options = self._options.setdefault(id(item), [])
        options.insert(self._times_before(idx, item), require_text(option or "", "an option"))
        self._items.insert(idx, item)

    def _take(self, idx: int) -> Any:
        if options := self._options.get(id(item := self._items[idx])):
            del options[min(self._times_before(idx, item), len(options) - 1)]
        return self._items.pop(idx)

    def _stored(self) -> Members:
        items = [
            (None if item is None else item._stored(), option)
            for item, option in self._with_options()
        ]
        return super()._stored() | {"items": items}

    def _restore(self, members: Members) -> None:
        items = members.pop("items")
        self._items = [each and restored(each) for each, _ in items]
        self._set_options(option for _, option in items)
        super()._restore(members)


class TSeqCollection(TCollection):
    def At(self, idx: int) -> Any:
        return self[idx] if 0 <= idx < len(self._items) else None

    def First(self) -> Any:
        return self.At(0)

    def Last(self) -> Any:
        return self.At(self.GetLast())

    def GetLast(self) -> int:
        return len(self._items) - 1

    def IndexOf(self, obj: Any) -> int:
        found = self.FindObject(obj)
        places = (idx for idx, each in enumerate(self._items) if each is found)
        return -1 if found is None else next(places)

    def AddFirst(self, obj: Any, opt: str = "") -> None:
        self._insert(0, obj, opt)

    def AddAt(self, obj: Any, idx: int) -> None:
        self._insert(max(idx, 0), obj)

    def RemoveAt(self, idx: int) -> Any:
        return self._take(idx) if 0 <= idx < len(self._items) else None

    def Sort(self, is_ascending: bool = True) -> None:
        """By name."""
        self.sort(reverse=not is_ascending)

    def Merge(self, others: Iterable[TSeqCollection]) -> None:
        """Merges each item with those at its place in the other lists."""
        merge_into(self, others)

    AddLast, LastIndex = TCollection.Add, GetLast

    def insert(self, idx: int, obj: Any) -> None:
        self._insert(idx, obj)

    def pop(self, idx: int = -1) -> Any:
        return self._take(idx)

    def index(self, obj: Any) -> int:
        if (idx := self.IndexOf(obj)) < 0:
            raise Error(f"{obj!r} is not in the list")
        return idx

    def reverse(self) -> None:
        self._items.reverse()

    def sort(self, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        self._items.sort(key=key or (lambda each: each.GetName()), reverse=reverse)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return self._of(self._items[idx])
        _pyroot.refresh_mirrors([self._items[idx]])
        return self._items[idx]

    def __setitem__(self, idx: int, obj: Any) -> None:
        idx = range(len(self._items))[idx]
        self._insert(idx, obj)
        self._take(idx + 1)

    def __delitem__(self, idx: int) -> None:
        self._take(idx)


class TList(TSeqCollection):
    pass


class THashList(TList):
    pass


class TObjArray(TSeqCollection):
    """Unlike a list, it may have empty places, and an item that is removed leaves one."""

    GetEntriesFast, UncheckedAt = TCollection.GetSize, TSeqCollection.At

    def AddAt(self, obj: Any, idx: int) -> None:
        if not 0 <= idx < 2**24:
            raise Error(f"a TObjArray has no place {idx}")
        self._items += [None] * (idx + 1 - len(self._items))
        self._insert(idx, obj)
        del self._items[idx + 1]

    AddAtAndExpand, __setitem__ = AddAt, lambda self, idx, obj: self.AddAt(obj, idx)

    def AddFirst(self, obj: Any, opt: str = "") -> None:
        self.AddAt(obj, 0)

    def Compress(self) -> None:
        self._items = list(self)

    def _take(self, idx: int) -> Any:
        item, self._items[idx] = self._items[idx], None
        while self._items and self._items[-1] is None:
            self._items.pop()
        return item


class TIter(Public):
    """Goes through a collection. `Next()` gives None at the end."""

    def __init__(self, collection: Iterable[Any]) -> None:
        self._collection = collection
        self.Reset()

    def Reset(self) -> None:
        self._rest = iter(self._collection)

    def Next(self) -> Any:
        return next(self._rest, None)

    __call__ = Next

    def __iter__(self) -> TIter:
        return self

    def __next__(self) -> Any:
        return next(self._rest)

    next = __next__
