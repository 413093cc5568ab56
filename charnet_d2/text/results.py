"""What is written where in a picture. Labels and predictions share these types.

A polygon is a float32 array of shape (points, 2), holding x and y in pixels. In predictions it starts at the
text's own top left and runs clockwise. Labels keep the order that they were drawn in.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .outlines import line_outlines
from .reading_order import Block, find_blocks

IGNORED_TEXT = "###"
JSON_FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True, eq=False)
class Character:
    text: str
    polygon: np.ndarray = field(repr=False)
    score: float = 1.0

    def to_dict(self) -> dict[str, Any]:
        return _region_to_dict(self)


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    """A word or, if its text has spaces, a line. `chars` is empty, or has one entry per non-space."""

    text: str
    polygon: np.ndarray = field(repr=False)
    score: float = 1.0
    chars: tuple[Character, ...] = field(default=(), repr=False)

    @property
    def ignored(self) -> bool:
        """Whether this label marks illegible text, which is neither learned nor scored."""
        return self.text == IGNORED_TEXT

    @property
    def glyphs(self) -> str:
        """The characters that have a box: the text less its spaces."""
        return "".join(self.text.split())

    def to_dict(self) -> dict[str, Any]:
        return {**_region_to_dict(self), "chars": [char.to_dict() for char in self.chars]}


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """Words that are read in one go. `indexes` are their places in the page's words, and `block` counts from 0."""

    text: str
    polygon: np.ndarray = field(repr=False)
    block: int
    words: tuple[Word, ...] = field(repr=False)
    indexes: tuple[int, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "polygon": _points(self.polygon), "block": self.block, "words": list(self.indexes)}


class _OrderedWords(tuple[Word, ...]):
    """Words that carry their grouping, so that no page made of them, or copy of one, works it out again."""

    blocks: list[Block]


def in_reading_order(words: Iterable[Word]) -> tuple[Word, ...]:
    given, places = tuple(words), count()
    blocks = _blocks(given)
    ordered = _OrderedWords(given[index] for block in blocks for line in block for index in line)
    ordered.blocks = [[[next(places) for _ in line] for line in block] for block in blocks]
    return ordered


@dataclass(frozen=True, eq=False)
class Page:
    """The words of one picture; iterating gives them. Width and height are 0 where unknown.

    `apply_exif` says whether the coordinates fit the picture as turned by its EXIF tag, or its stored pixels.
    """

    file: str
    words: tuple[Word, ...]
    width: int = 0
    height: int = 0
    apply_exif: bool = True
    frame: int = 0  # counts from 1 in a file of several pages
    unread: tuple[np.ndarray, ...] = field(default=(), repr=False)  # polygons of text that could not be read
    seconds: float | None = None  # into a video

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        """In reading order. Each word is in exactly one."""
        words, polygons = self.words, [word.polygon for word in self.words]
        blocks = words.blocks if isinstance(words, _OrderedWords) else _blocks(words)
        outlines = iter(line_outlines(polygons, [line for block in blocks for line in block], self.width, self.height))
        lines = []
        for number, block in enumerate(blocks):
            for indexes in block:
                members = tuple(words[index] for index in indexes)
                text = " ".join(word.text for word in members if word.text)
                lines.append(Line(text, next(outlines), number, members, tuple(indexes)))
        return tuple(lines)

    @property
    def text(self) -> str:
        """The words as lines, in reading order."""
        return "\n".join(line.text for line in self.lines if line.text)

    @property
    def stem(self) -> str:
        """What to name a file about this picture after."""
        if self.seconds is not None:
            return f"{Path(self.file).stem}_{self.seconds:.3f}s"
        return Path(self.file).stem + (f"_page{self.frame}" if self.frame else "")

    def draw(self, image: Any = None) -> np.ndarray:
        """A BGR overlay of these words on a picture: the given one, or else the one in `file`."""
        from ..output.overlay import draw_page

        return draw_page(self, image)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: int) -> Word:
        return self.words[index]

    def to_dict(self) -> dict[str, Any]:
        page = {"file": self.file, "width": self.width, "height": self.height}
        stored_pixels = {} if self.apply_exif else {"apply_exif": False}
        frame = {"page": self.frame} if self.frame else {}
        moment = {} if self.seconds is None else {"seconds": round(float(self.seconds), 3)}
        found = {
            "words": [word.to_dict() for word in self.words],
            "lines": [line.to_dict() for line in self.lines],
            "unread": [_points(polygon) for polygon in self.unread],
        }
        return {**page, **frame, **moment, **stored_pixels, **found, "version": JSON_FORMAT_VERSION}

    def to_json(self) -> str:
        """One line of our JSON Lines format."""
        return json.dumps(self.to_dict())


def _blocks(words: tuple[Word, ...]) -> list[Block]:
    return find_blocks([word.polygon for word in words], [word.text for word in words])


def _region_to_dict(region: Character | Word) -> dict[str, Any]:
    return {"text": region.text, "score": round(float(region.score), 4), "polygon": _points(region.polygon)}


def _points(polygon: np.ndarray) -> list[list[float]]:
    return polygon.astype(float).round(2).tolist()
