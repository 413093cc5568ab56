"""Blank strips that run down a page between its phrases. Some part columns, and others a table's cells."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import inf
from typing import NamedTuple

from .rows import Row

_MOST_OPEN = 48  # Following only the widest keeps the time linear for any scatter of words.


class Gutter(NamedTuple):
    left: float
    right: float
    rows: range


def find_gutters(rows: Sequence[Row], narrowest: float) -> Iterator[Gutter]:
    """Each strip of at least two rows that has text on both sides, at its full length."""
    blanks = [_blanks(row, narrowest) for row in rows]
    running: list[tuple[float, float, int]] = []  # left, right and first row
    for index, free in enumerate([*blanks, []]):
        going_on = []
        taken: set[int] = set()
        for left, right, first in running:
            overlaps = list(_overlaps(free, left, right, narrowest))
            going_on += [(start, end, first) for _, start, end in overlaps]
            taken.update(place for place, _, _ in overlaps)
            if not overlaps and right - left < inf:
                # It may have begun beside a thinner strip, which then ended.
                while first and any(_overlaps(blanks[first - 1], left, right, 0.9 * (right - left))):
                    first -= 1
                if index - first > 1:
                    yield Gutter(left, right, range(first, index))
        running = going_on + [(*blank, index) for place, blank in enumerate(free) if place not in taken]
        if len(running) > _MOST_OPEN:
            running = nlargest(_MOST_OPEN, running, key=lambda strip: strip[1] - strip[0])


def _blanks(row: Row, narrowest: float) -> list[tuple[float, float]]:
    blanks, reached = [], -inf
    for phrase in row.phrases:
        if phrase.left - reached > narrowest:
            blanks.append((reached, phrase.left))
        reached = max(reached, phrase.right)
    return [*blanks, (reached, inf)]


def _overlaps(
    blanks: list[tuple[float, float]], left: float, right: float, narrowest: float
) -> Iterator[tuple[int, float, float]]:
    """Which blanks share enough with a strip, and from where to where."""
    for place in range(max(bisect_left(blanks, (left,)) - 1, 0), bisect_left(blanks, (right,))):
        start, end = max(left, blanks[place][0]), min(right, blanks[place][1])
        if end - start > narrowest:
            yield place, start, end
