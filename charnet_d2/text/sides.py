"""What stands beside a gutter: running text and price lists make columns, and the cells of a table do not."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from .gutters import Gutter
from .rows import Phrase, Row, middle

_NUMBER = re.compile(r"\W*(\w{1,3} ?)?\d[\d\W]*\w{0,3}\W*")  # with a short unit or currency
_MONEY = re.compile(r"\d[.,](\d\d\b|-)|[$£¥\u20a0-\u20c0]")
# In heights of the text:
_WIDEST_SPACE = 2
_NARROW_COLUMN, _WIDE_COLUMN = 6, 14
_ALIGNED = 0.4
# Shares of a side's lines:
_MOST, _MANY = 0.6, 0.35
_FULL = 0.7  # of the column's width
_OTHER_SIZE = 1.6  # the ratio of heights


class Entry(NamedTuple):
    """A row's cell next to the gutter, and the one beyond it."""

    near: Phrase
    far: Phrase | None


Facing = tuple[Entry | None, Entry | None]  # a row's left and right


def facing(row: Row, gutter: Gutter) -> Facing:
    split = bisect_left(row.phrases, ((gutter.left + gutter.right) / 2,))
    space = min(0.9 * (gutter.right - gutter.left), _WIDEST_SPACE * row.height)
    return _entry(row, range(split - 1, -1, -1), space), _entry(row, range(split, len(row.phrases)), space)


def ends_in_number(row: Facing) -> bool:
    """Whether one number is all that stands across the gutter."""
    left, right = row
    return left is not None and right is not None and right.far is None and _is_number(right.near)


def _entry(row: Row, outwards: range, space: float) -> Entry | None:
    cells = list(islice(_cells((row.phrases[index] for index in outwards), space), 2))
    return Entry(cells[0], cells[1] if cells[1:] else None) if cells else None


def _cells(phrases: Iterator[Phrase], space: float) -> Iterator[Phrase]:
    """The phrases, joined over the wide spaces of justified text."""
    cell = next(phrases, None)
    while cell:
        for phrase in islice(phrases, _WIDE_COLUMN):
            first, second = sorted((cell, phrase))
            if second.left - first.right > space:
                yield cell
                cell = phrase
                break
            cell = cell._replace(left=first.left, right=second.right, text=f"{first.text} {second.text}")
        else:
            yield cell
            return


class Side:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries, self.cells = entries, [entry.near for entry in entries]

    @cached_property
    def height(self) -> float:
        return middle([cell.height for cell in self.cells])

    @cached_property
    def width(self) -> float:
        """That of its longer lines."""
        return sorted(cell.right - cell.left for cell in self.cells)[int(0.8 * len(self.cells))]

    @cached_property
    def is_prose(self) -> bool:
        """Whether its lines were wrapped: they fill a wide column, or a narrow one and go on in small letters."""
        if not self.cells or self.width < _NARROW_COLUMN * self.height:
            return False
        lines = self.cells[:-1] or self.cells
        full = share([cell.right - cell.left > _FULL * self.width for cell in lines])
        if share([cell.text[:1].islower() and " " in cell.text for cell in self.cells]) > _MANY:
            return full > _MANY
        return full > _MOST and self.width > _WIDE_COLUMN * self.height and not self.is_labels

    @cached_property
    def is_labels(self) -> bool:
        return share([cell.text.endswith(":") for cell in self.cells]) > _MOST

    @cached_property
    def is_numbers(self) -> bool:
        return share([_is_number(cell) for cell in self.cells]) > _MOST

    @cached_property
    def has_numbers_beyond(self) -> bool:
        return share([far is not None and _is_number(far) for _, far in self.entries]) > _MOST

    @cached_property
    def price_list_width(self) -> float:
        """From the items' start to their prices' end, or 0 if it is no such list."""
        pairs = (sorted((near, far)) for near, far in self.entries if far)
        widths = [price.right - item.left for item, price in pairs if _is_price(price) and not _is_number(item)]
        return middle(widths) if len(widths) > _MANY * len(self.entries) else 0


class Sides:
    """The two sides of a gutter over some of its rows."""

    def __init__(self, rows: Sequence[Facing]) -> None:
        self.left = Side([left for left, _ in rows if left])
        self.right = Side([right for _, right in rows if right])
        self.pairs = sum(1 for left, right in rows if left and right and _are_level(left.near, right.near))

    @property
    def have_running_text(self) -> bool:
        return any(len(side.cells) > 1 and (side.is_prose or side.price_list_width) for side in (self.left, self.right))

    @property
    def are_table(self) -> bool:
        return (self.pairs > 1 and self.right.is_numbers) or (self.pairs > 2 and not self.have_running_text)

    @property
    def are_columns(self) -> bool:
        left, right = self.left, self.right
        if len(left.cells) < 2 or not right.cells:
            return False
        if left.price_list_width and right.price_list_width:
            return 0.8 < left.price_list_width / right.price_list_width < 1.25
        if left.is_prose and right.is_prose and not right.has_numbers_beyond:
            return True
        for text, other in ((left, right), (right, left)):
            if other.price_list_width > _FULL * text.width > _FULL * _WIDE_COLUMN * text.height and text.is_prose:
                return True
        # Signs and boxes that were set without regard to each other. A creased receipt's prices stray too.
        fewer = min(len(left.cells), len(right.cells))
        return fewer > 1 and self.pairs < _MANY * fewer and not (right.is_numbers or left.is_labels)


def share(flags: Sequence[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _are_level(first: Phrase, second: Phrase) -> bool:
    low, high = sorted((first.height, second.height))
    return abs(first.level - second.level) < _ALIGNED * high and high < _OTHER_SIZE * low


def _is_number(cell: Phrase) -> bool:
    """A short cell without text, as detection alone gives, may well be one."""
    short = cell.right - cell.left < (_NARROW_COLUMN + 2) * cell.height and len(cell.text) < 20
    return short and (not cell.text.strip() or _NUMBER.fullmatch(cell.text) is not None)


def _is_price(cell: Phrase) -> bool:
    return _is_number(cell) and _MONEY.search(cell.text) is not None
