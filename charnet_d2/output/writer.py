"""What the writers of TSV, hOCR and PDF share."""

import math
import re
from collections.abc import Iterable
from itertools import groupby
from typing import TypeVar

import numpy as np

from ..text.results import Line, Page

_Self = TypeVar("_Self", bound="Writer")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Writer:
    """Writes one document to a stream, a page at a time. Leaving its `with` ends the document, also on an error."""

    def close(self) -> None:
        """End the document. The stream stays open."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def blocks_of(page: Page) -> list[list[Line]]:
    return [list(lines) for _, lines in groupby(page.lines, lambda line: line.block)]


def bounds(polygons: Iterable[np.ndarray]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in whole pixels that are not negative."""
    xs, ys = np.concatenate([*polygons]).clip(0).T.tolist()
    return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


def page_bounds(page: Page) -> tuple[int, int, int, int]:
    """The picture or, where its size is unknown, as much of it as holds the words."""
    _, _, right, bottom = bounds([np.zeros((1, 2)), *(word.polygon for word in page)])
    return 0, 0, page.width or right, page.height or bottom


def one_line(text: str) -> str:
    """With single spaces for all white space, and without control codes."""
    return printable(" ".join(text.split()))


def printable(text: str) -> str:
    """With U+FFFD for all that a terminal would obey, or that XML or UTF-8 cannot hold."""
    return _NOT_TEXT.sub("\ufffd", text)
