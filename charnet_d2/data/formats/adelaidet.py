"""The rows that AdelaiDet and DeepSolo score: `x1,y1,...,xn,yn,####text`. Its training labels are COCO."""

from ...text.results import IGNORED_TEXT, Page
from .rows import count_numbers, read_rows
from .source import Source

_MARK = "####"


def read(source: Source) -> list[Page]:
    return read_rows(source, _split_row)


def fits(row: str) -> bool:
    fields = row.split(",")
    count = count_numbers(fields)
    return 0 < count < len(fields) and fields[count].lstrip().startswith(_MARK)


def _split_row(row: str) -> tuple[list[str], str | None]:
    fields = row.split(",")
    count = count_numbers(fields)
    text = ",".join(fields[count:]).lstrip()
    if not (text.startswith(_MARK) or text == IGNORED_TEXT) or count < (2 if text.endswith(IGNORED_TEXT) else 6):
        raise ValueError(f"expected three or more x,y pairs and {_MARK} before the text, found {row[:80]!r}")
    if count % 2 and not 0 <= float(fields[count - 1]) <= 1:
        raise ValueError(f"has an odd number of coordinates: {row[:80]!r}")
    end = count - count % 2  # A number that is left over is the confidence.
    return fields[:end], ",".join([*fields[end:count], text.removeprefix(_MARK)])
