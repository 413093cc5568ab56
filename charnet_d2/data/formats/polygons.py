"""Rows of `x1,y1,...,xn,yn,text`: Total-Text as converted for DB and PaddleOCR, and curved results."""

import re
from functools import partial

import numpy as np

from ...text.results import IGNORED_TEXT, Page
from .rows import NUMBER, all_rows, count_numbers, read_rows
from .source import Source

# Numbers that go on after a field that is none: a mistyped coordinate, not a text.
_STRAY_POINT = re.compile(rf"(?:,\s*{NUMBER}\s*){{2}},")


def read(source: Source) -> list[Page]:
    rows = [row.split(",") for row in all_rows(source) if not row.endswith(IGNORED_TEXT)]
    has_text = any(_count_coordinates(fields) != len(fields) for fields in rows)
    return read_rows(source, partial(_split_row, has_text=has_text))


def _count_coordinates(fields: list[str]) -> int:
    numbers = fields[: count_numbers(fields)]
    # The 000 of a text such as 1,000,000 is no coordinate.
    count = next((index for index, field in enumerate(numbers) if re.fullmatch(r"0\d\d", field)), len(numbers))
    return count - count % 2 if count == len(numbers) else (count - 1) // 2 * 2


def _ctw1500_outline(fields: list[str]) -> list[str] | None:
    """CTW1500's first labels have a box, and then 14 points that count from its corner and span it."""
    if len(fields) != 32 or count_numbers(fields) != 32:
        return None
    start, end, *offsets = np.array(fields, float).reshape(-1, 2)
    if not np.allclose([np.min(offsets, axis=0), np.max(offsets, axis=0)], [(0, 0), end - start], atol=2):
        return None
    return list(map(str, np.ravel(offsets + start)))


def _split_row(row: str, has_text: bool) -> tuple[list[str], str | None]:
    fields = row.split(",")
    if not has_text and (outline := _ctw1500_outline(fields)):
        return outline, None
    count = min(_count_coordinates(fields), (len(fields) - has_text) // 2 * 2)
    text = ",".join(fields[count:])
    if (count < 6 and text.strip() != IGNORED_TEXT) or (
        _STRAY_POINT.search(text) and count_numbers(fields) < len(fields)
    ):
        raise ValueError(f"expected three or more x,y pairs and a text, found {row[:80]!r}")
    return fields[:count], text if has_text or text else None
