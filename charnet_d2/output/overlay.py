"""Draws words, their text and their character boxes on a picture. It needs no torch or detectron2."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import geometry as geo
from ..errors import InputError
from ..images import ImageSource, read_image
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


def draw_page(page: Page, image: ImageSource | None = None) -> np.ndarray:
    """Text that could not be read is outlined in grey."""
    if image is None and not page.file:
        raise InputError("these words were not read from a file; give draw() their picture")
    source = page.file if image is None else image
    unread = [Word(IGNORED_TEXT, polygon) for polygon in page.unread]
    return draw_words(read_image(source, page.apply_exif, page.frame, page.seconds), [*unread, *page.words])


def draw_words(image: np.ndarray, words: Iterable[Word], colours: Sequence[tuple[int, int, int]] = ()) -> np.ndarray:
    """A BGR copy. Without `colours`, words are green, red if they lack characters, or grey if ignored."""
    drawn, captions = image.copy(), []
    for index, word in enumerate(words):
        height = text_height(word)
        thickness = int(np.clip(height / 20, 1, max(image.shape) / 400 + 1)) + bool(colours)  # Hues need width.
        _outline(drawn, [char.polygon for char in word.chars], CHARACTER, max(thickness // 2, 1))
        colour = IGNORED if word.ignored else WITH_CHARACTERS if word.chars else WITHOUT_CHARACTERS
        _outline(drawn, [word.polygon], colours[index] if colours else colour, thickness)
        if word.text and not word.ignored:
            captions.append((word, caption_size(height, max(image.shape))))
    canvas = Image.fromarray(drawn)
    pen = ImageDraw.Draw(canvas, "RGBA")
    for word, size in captions:
        font, (x, y) = caption_font(size), word.polygon.min(0).tolist()
        text = " ".join(word.text.split())
        corner = max(0, min(x, canvas.width - font.getlength(text))), max(size, min(y, canvas.height))
        left, top, right, bottom = pen.textbbox(corner, text, font, anchor="ld")
        pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), (0, 0, 0, 190))
        pen.text(corner, text, "white", font, anchor="ld")
    return np.array(canvas)


def text_height(word: Word) -> float:
    return (
        min(cv2.minAreaRect(word.polygon)[1])
        if len(word.polygon) < 6
        else float(geo.norm(word.polygon[0] - word.polygon[-1]))
    )


def caption_size(text_height: float, long_side: int) -> int:
    """In pixels: smaller than the text, so as to hide little of it, but legible."""
    return int(np.clip(0.55 * text_height, 11, max(long_side / 45, 14)))


@lru_cache(maxsize=64)
def caption_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has Latin letters only, so a wider one is preferred."""
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _outline(image: np.ndarray, polygons: list[np.ndarray], colour: tuple[int, int, int], thickness: int) -> None:
    points = [((polygon - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32) for polygon in polygons]
    cv2.polylines(image, points, True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
