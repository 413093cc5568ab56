"""Phrases on a page that is turned upright, and the rows and paragraphs that they make."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

# In heights of the text:
_SAME_ROW = 0.55
_WIDEST_LEADING = 1.4  # the blank between double-spaced lines
_PARAGRAPH_GAP = 0.6  # on top of the leading


class Phrase(NamedTuple):
    """Words with no more than a space between them."""

    left: float
    right: float
    level: float  # of its middle
    height: float
    text: str
    words: list[int]


class Row(NamedTuple):
    phrases: list[Phrase]  # from the left
    level: float
    height: float


def find_rows(phrases: Sequence[Phrase]) -> list[Row]:
    usual = middle([phrase.height for phrase in phrases])
    rows: list[Row] = []
    members: list[Phrase] = []
    level = height = 0.0
    for phrase in sorted(phrases, key=attrgetter("level", "left")):
        # The middle of three heights lets neither a comma nor a headline set the reach.
        if members and phrase.level - level > _SAME_ROW * middle([height, phrase.height, usual]):
            rows.append(Row(sorted(members), level, height))
            members = []
        members.append(phrase)
        level += (phrase.level - level) / len(members)
        height += (phrase.height - height) / len(members)
    return [*rows, Row(sorted(members), level, height)]


def find_paragraphs(rows: Sequence[Row]) -> list[range]:
    """The rows' indexes, parted at each blank that is wider than the one before it or after it."""
    gaps = [max(below.level - above.level - (above.height + below.height) / 2, 0) for above, below in pairwise(rows)]
    starts = [0]
    for index, gap in enumerate(gaps):
        height = min(rows[index].height, rows[index + 1].height)
        leading = min(_WIDEST_LEADING * height, *gaps[max(index - 1, 0) : index + 2])
        if gap > leading + _PARAGRAPH_GAP * height:
            starts.append(index + 1)
    return [range(start, stop) for start, stop in pairwise([*starts, len(rows)])]


def middle(values: Sequence[float]) -> float:
    """A median that is one of the values."""
    return sorted(values)[len(values) // 2]
