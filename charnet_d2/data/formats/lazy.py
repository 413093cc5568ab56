"""A sequence whose items are made when asked for."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class LazySequence(Sequence[Item]):
    """`make_item(index)` for each index. It pickles as small as `make_item` does."""

    def __init__(self, make_item: Callable[[int], Item], indices: range) -> None:
        self._make_item = make_item
        self._indices = indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazySequence(self._make_item, self._indices[index])
        return self._make_item(self._indices[index])
