"""Rows of `x1,y1,...,xn,yn,text`: Total-Text as converted for DB and PaddleOCR, and curved results."""

import re
from functools import partial

from ...text.results import IGNORED_TEXT, Page
from .rows import NUMBER, all_rows, count_numbers, read_rows
from .source import Source

# Numbers that go on after a field that is none: a mistyped coordinate, not a text.
_STRAY_POINT = re.compile(rf"(?:,\s*{NUMBER}\s*){{2}},")


def read(source: Source) -> list[Page]:
    has_text = any(_count_coordinates(row.split(",")) != row.count(",") + 1 for row in all_rows(source))
    return read_rows(source, partial(_split_row, has_text=has_text))


def _count_coordinates(fields: list[str]) -> int:
    numbers = fields[: count_numbers(fields)]
    # The 000 of a text such as 1,000,000 is no coordinate.
    count = next((index for index, field in enumerate(numbers) if re.fullmatch(r"0\d\d", field)), len(numbers))
    return count - count % 2 if count == len(numbers) else (count - 1) // 2 * 2


def _split_row(row: str, has_text: bool) -> tuple[list[str], str | None]:
    fields = row.split(",")
    count = min(_count_coordinates(fields), (len(fields) - has_text) // 2 * 2)
    text = ",".join(fields[count:])
    if (count < 6 and text.strip() != IGNORED_TEXT) or (
        _STRAY_POINT.search(text) and count_numbers(fields) < len(fields)
    ):
        raise ValueError(f"expected three or more x,y pairs and a text, found {row[:80]!r}")
    return fields[:count], text if has_text else None
