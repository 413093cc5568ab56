"""Cuts a page at the gutters between its columns, and again within each column."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby

from .gutters import Gutter, find_gutters
from .rows import Phrase, Row, find_paragraphs, find_rows, middle
from .sides import Facing, Sides, ends_in_number, facing

_DEEPEST = 6  # columns within columns
# In heights of the text:
_CLEAR_GUTTER = 1.5
_SECTION_GAP = 6
_RIVER_ROWS = 4  # Spaces line up by chance over so many rows.
_INDENT = 0.45  # of a column's width; a centred heading starts within it


def split_columns(phrases: Sequence[Phrase], narrowest: float, depth: int = 0) -> Iterator[list[Row]]:
    """The parts of a page that are read row by row, in order. `narrowest` is a gutter's least width."""
    rows = find_rows(phrases)
    gutters = find_gutters(rows, narrowest) if len(phrases) > 2 and len(rows) > 1 and depth < _DEEPEST else ()
    done = 0
    for section, cuts in _sections([part for gutter in gutters for part in _between_columns(rows, gutter)], len(rows)):
        if done < section.start:
            yield rows[done : section.start]
        columns: list[list[Phrase]] = [[] for _ in range(len(cuts) + 1)]
        for index in section:
            for phrase in rows[index].phrases:
                columns[bisect(cuts, phrase.left)].append(phrase)
        for column in filter(None, columns):
            yield from split_columns(column, narrowest, depth + 1)
        done = section.stop
    if done < len(rows):
        yield rows[done:]


def _sections(gutters: list[Gutter], row_count: int) -> list[tuple[range, list[float]]]:
    """Runs of rows, and where to cut each. The longest gutter comes first; a shorter one waits for its column."""
    owners: list[range | None] = [None] * row_count
    cuts: dict[range, list[float]] = {}
    for left, right, rows in sorted(gutters, key=lambda gutter: -len(gutter.rows)):
        if rows not in cuts and not any(owners[rows.start : rows.stop]):
            owners[rows.start : rows.stop] = [rows] * len(rows)
            cuts[rows] = []
        if rows in cuts:
            cuts[rows].append((left + right) / 2)
    return [(rows, sorted(cuts[rows])) for rows in sorted(cuts, key=lambda rows: rows.start)]


def _between_columns(page: Sequence[Row], gutter: Gutter) -> Iterator[Gutter]:
    """The stretches of a gutter that have a column on each side."""
    first, rows = gutter.rows.start, page[gutter.rows.start : gutter.rows.stop]
    narrow = gutter.right - gutter.left < _CLEAR_GUTTER * middle([row.height for row in rows])
    if narrow and len(rows) <= _RIVER_ROWS:
        return
    entries = [facing(row, gutter) for row in rows]
    for paragraphs in _stretches(rows, entries):
        # Headers, footers and the next section's heading are no part of a column.
        inside = [part for part in paragraphs if _belongs(entries[part.start : part.stop], gutter, rows)]
        if inside:
            start, stop = inside[0].start, inside[-1].stop
            if Sides(entries[start:stop]).are_columns:
                yield gutter._replace(rows=range(first + start, first + stop))


def _stretches(rows: Sequence[Row], entries: Sequence[Facing]) -> Iterator[list[range]]:
    """The paragraphs along a gutter, parted at tables, at headings that stand alone, and at wide blanks."""
    stretch: list[range] = []
    numbered = [False, *map(ends_in_number, entries), False]
    listed = [
        own and (before or after) for before, own, after in zip(numbered, numbered[1:], numbered[2:], strict=False)
    ]
    runs = (list(run) for part in find_paragraphs(rows) for _, run in groupby(part, listed.__getitem__))
    paragraphs = [range(run[0], run[-1] + 1) for run in runs]
    sides = [Sides(entries[part.start : part.stop]) for part in paragraphs]
    both = [False, *(bool(side.left.cells and side.right.cells) for side in sides), False]
    for index, part in enumerate(paragraphs):
        row, above = rows[part.start], rows[max(part.start - 1, 0)]
        apart = sides[index].are_table or (len(part) == 1 and both[index : index + 3] == [True, False, True])
        if apart or row.level - above.level > _SECTION_GAP * max(row.height, above.height):
            yield stretch
            stretch = []
        if not apart:
            stretch.append(part)
    yield stretch


def _belongs(entries: Sequence[Facing], gutter: Gutter, rows: Sequence[Row]) -> bool:
    sides = Sides(entries)
    if sides.have_running_text:
        return True
    if not (sides.left.cells and sides.right.cells):
        return False
    cell = min(sides.right.cells)
    return len(entries) > 1 or cell.left - gutter.right < _INDENT * (gutter.left - rows[0].phrases[0].left)
