"""MLT 2017 and 2019: ICDAR 2015's rows, with the name of a script before the text."""

import re

from ...text.results import Page
from . import icdar2015
from .rows import read_rows
from .source import Source

_SCRIPTS = "Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None"
_ROW = re.compile(rf"(?:[^,]*,){{8}}\s*(?:{_SCRIPTS})\s*,", re.IGNORECASE)


def read(source: Source) -> list[Page]:
    return read_rows(source, _split_row)


def fits(row: str) -> bool:
    return bool(_ROW.match(row))


def _split_row(row: str) -> tuple[list[str], str | None]:
    coordinates, rest = icdar2015.split_row(row)
    _script, comma, text = (rest or "").partition(",")
    if not comma:
        raise ValueError(f"expected 8 numbers, a script and a text, found {row[:80]!r}")
    return coordinates, text
