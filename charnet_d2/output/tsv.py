"""Tesseract's table: a row for each page, block, paragraph, line and word."""

import re
from collections.abc import Iterator
from typing import IO

from ..text.results import Page
from .writer import Writer, blocks_of, bounds, one_line, page_bounds

_PLACE_COLUMNS = ("page_num", "block_num", "par_num", "line_num", "word_num")
COLUMNS = ("level", *_PLACE_COLUMNS, "left", "top", "width", "height", "conf", "text")
_FORMULA = re.compile(r"(?![+-][\d.,]+%?$)[=+@-].*\w")  # A signed number is none.


class TsvWriter(Writer):
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._page_count = stream, 0
        stream.write("\t".join(COLUMNS) + "\n")

    def write(self, page: Page) -> None:
        self._page_count += 1
        self._stream.write("".join(_rows(page, self._page_count)))
        self._stream.flush()


def _rows(page: Page, number: int) -> Iterator[str]:
    yield _row([number], page_bounds(page))
    for block_number, lines in enumerate(blocks_of(page), 1):
        paragraph, box = [number, block_number, 1], bounds(word.polygon for line in lines for word in line.words)
        yield _row(paragraph[:2], box)
        yield _row(paragraph, box)
        for line_number, line in enumerate(lines, 1):
            yield _row([*paragraph, line_number], bounds(word.polygon for word in line.words))
            for word_number, word in enumerate(line.words, 1):
                place = [*paragraph, line_number, word_number]
                yield _row(place, bounds([word.polygon]), f"{100 * word.score:.2f}", _cell(word.text))


def _row(place: list[int], box: tuple[int, int, int, int], confidence: str = "-1", text: str = "") -> str:
    left, top, right, bottom = box
    unused = [0] * (len(_PLACE_COLUMNS) - len(place))
    cells = len(place), *place, *unused, left, top, right - left, bottom - top, confidence, text
    return "\t".join(map(str, cells)) + "\n"


def _cell(text: str) -> str:
    """A spreadsheet would compute a formula, and take an opening quote to run on over the next rows."""
    text = one_line(text)
    if text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return f"'{text}" if _FORMULA.match(text) else text
