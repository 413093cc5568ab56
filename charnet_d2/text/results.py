"""What is written where in a picture. Labels and predictions share these types.

A polygon is a float32 array of shape (points, 2), holding x and y in pixels. In predictions it starts at the
text's own top left and runs clockwise. Labels keep the order that they were drawn in.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .reading_order import group_lines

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

    @property
    def text(self) -> str:
        """The words as lines, in reading order."""
        lines = group_lines([word.polygon for word in self.words])
        return "\n".join(" ".join(self.words[index].text for index in line) for line in lines)

    @property
    def stem(self) -> str:
        """What to name a file about this picture after."""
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
        words = [word.to_dict() for word in self.words]
        frame = {"page": self.frame} if self.frame else {}
        return {**page, **frame, **stored_pixels, "words": words, "version": JSON_FORMAT_VERSION}

    def to_json(self) -> str:
        """One line of our JSON Lines format."""
        return json.dumps(self.to_dict())


def _region_to_dict(region: Character | Word) -> dict[str, Any]:
    polygon = region.polygon.astype(float).round(2).tolist()
    return {"text": region.text, "score": round(float(region.score), 4), "polygon": polygon}
