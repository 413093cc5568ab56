"""ICDAR 2015: gt_img_1.txt or res_img_1.txt, with rows of `x1,y1,x2,y2,x3,y3,x4,y4,text`."""

from ...text.results import Page
from .rows import count_numbers, read_rows
from .source import Source


def read(source: Source) -> list[Page]:
    return read_rows(source, split_row)


def split_row(row: str) -> tuple[list[str], str | None]:
    fields = row.split(",", 8)
    if (numbers := count_numbers(fields)) < 8:
        raise ValueError(f"expected 8 numbers parted by commas, found {numbers} in {row[:80]!r}")
    return fields[:8], fields[8] if len(fields) > 8 else None
