"""ICDAR 2013: gt_img_1.txt, with rows of `left, top, right, bottom, "text"`. The commas are optional."""

import re

from ...text.results import Page
from .rows import NUMBER, read_rows
from .source import Source
from .words import box_corners

_GAP = r"(?:\s*,\s*|\s+)"
_ROW = re.compile(_GAP.join([f"({NUMBER})"] * 4) + f"(?:{_GAP}(.*))?")


def read(source: Source) -> list[Page]:
    return read_rows(source, _split_row)


def fits(row: str) -> bool:
    """Without quotes round its text, a row could as well be one of ICDAR 2015 that was cut short."""
    match = _ROW.fullmatch(row)
    return bool(match and re.fullmatch(rf'(?:{NUMBER})?[\s,]*(?:".*")?', match[5] or ""))


def _split_row(row: str) -> tuple[list[str], str | None]:
    if not (match := _ROW.fullmatch(row)):
        raise ValueError(f'expected left, top, right, bottom, "text", found {row[:80]!r}')
    if (match[5] or "").startswith('" ""'):
        raise ValueError(f"the text is in quotes twice, as a spreadsheet saves it: {row[:80]!r}")
    return box_corners(*match.groups()[:4]), match[5]
