"""`std::vector`, as far as scripts use it."""

from typing import Any


class Vector(list[Any]):
    def push_back(self, item: object) -> None:
        self.append(item)

    def size(self) -> int:
        return len(self)

    def empty(self) -> bool:
        return not self

    def data(self) -> list[Any]:
        return self

    def at(self, idx: int) -> Any:
        return self[idx]
