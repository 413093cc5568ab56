"""Draws words, their text and their character boxes on a picture. It needs no torch or detectron2."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import geometry as geo
from ..errors import InputError
from ..images import ImageSource, read_image
from ..text.orientation import oriented_polygon
from ..text.results import IGNORED_TEXT, Page, Word

# Blue, green, red, as the pictures are.
WITH_CHARACTERS, WITHOUT_CHARACTERS, IGNORED = (60, 220, 0), (60, 60, 255), (160, 160, 160)
CHARACTER = (255, 70, 255)
_SUBPIXEL_BITS = 4
_FONTS = (
    "DejaVuSans.ttf",
    str(Path(sys.prefix, "fonts/open-fonts/DejaVuSans-Regular.ttf")),
    "Arial.ttf",
    "arial.ttf",
)


Colour = tuple[int, int, int]


class Outline(NamedTuple):
    polygon: np.ndarray
    colour: Colour
    thickness: int  # in pixels


class Caption(NamedTuple):
    text: str
    left: float
    bottom: float
    size: int  # in pixels


def draw_page(page: Page, image: ImageSource | None = None) -> np.ndarray:
    """Text that could not be read is outlined in grey."""
    if image is None and not page.file:
        raise InputError("these words were not read from a file; give draw() their picture")
    source = page.file if image is None else image
    unread = [Word(IGNORED_TEXT, polygon) for polygon in page.unread]
    return draw_words(read_image(source, page.apply_exif, page.frame, page.seconds), [*unread, *page.words])


def lay_out(
    words: Iterable[Word], long_side: int, colours: Sequence[Colour] = ()
) -> tuple[list[Outline], list[Caption]]:
    """How words look, on any canvas. Without `colours` they are green, red if they lack characters, grey if ignored."""
    outlines, captions = [], []
    for index, word in enumerate(words):
        height = geo.text_height(oriented_polygon(word))
        thickness = int(np.clip(height / 20, 1, long_side / 400 + 1)) + bool(colours)  # Hues need width.
        outlines += [Outline(char.polygon, CHARACTER, max(thickness // 2, 1)) for char in word.chars]
        colour = IGNORED if word.ignored else WITH_CHARACTERS if word.chars else WITHOUT_CHARACTERS
        outlines.append(Outline(word.polygon, colours[index] if colours else colour, thickness))
        if word.text and not word.ignored:
            size = int(np.clip(0.55 * height, 11, max(long_side / 45, 14)))  # It hides little, but is legible.
            x, y = word.polygon.min(0).tolist()
            captions.append(Caption(" ".join(word.text.split()), max(x, 0), max(y, size), size))
    return outlines, captions


def draw_words(image: np.ndarray, words: Iterable[Word], colours: Sequence[Colour] = ()) -> np.ndarray:
    """A copy of a BGR picture."""
    drawn, (outlines, captions) = image.copy(), lay_out(words, max(image.shape), colours)
    for polygon, colour, thickness in outlines:
        points = ((polygon - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
        cv2.polylines(drawn, [points], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    canvas = Image.fromarray(drawn)
    pen = ImageDraw.Draw(canvas, "RGBA")
    for text, x, y, size in captions:
        font = _caption_font(size)
        corner = max(0, min(x, canvas.width - font.getlength(text))), max(size, min(y, canvas.height))
        left, top, right, bottom = pen.textbbox(corner, text, font, anchor="ld")
        pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), (0, 0, 0, 190))
        pen.text(corner, text, "white", font, anchor="ld")
    return np.array(canvas)


@lru_cache(maxsize=64)
def _caption_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has Latin letters only, so a wider one is preferred."""
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
