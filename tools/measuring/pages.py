"""Printed pages and lines of any number of words."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from charnet_d2 import Page
from charnet_d2.images import read_image

from .validation import boxed

_PROSE = "the harbour market opens every Monday with fresh bread and coffee from 1998 until late evening"


def printed_page(words_per_line: int, line_count: int, seed: int, margin: int = 50) -> tuple[Page, np.ndarray]:
    rng, font, words = Random(seed), ImageFont.load_default(22), []
    image = Image.new("RGB", (110 * words_per_line + 2 * margin, 36 * line_count + 2 * margin), "white")
    pen = ImageDraw.Draw(image)
    for y in range(margin, margin + 36 * line_count, 36):
        x = float(margin)
        for text in rng.choices(_PROSE.split(), k=words_per_line):
            pen.text((x, y), text, "black", font)
            right = x + font.getlength(text)
            words.append(boxed(text, x, y + 3, right, y + 26))
            x = right + 8
    return Page("", tuple(words)), read_image(image)


def printed_line(seed: int) -> tuple[Page, np.ndarray]:
    """One to five words, cut close."""
    page, image = printed_page(1 + seed % 5, 1, seed, margin=4)
    return page, image[:38, : int(page[-1].polygon[1, 0]) + 4].copy()
