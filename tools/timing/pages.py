"""Printed pages of any number of words."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from charnet_d2 import Page, Word
from charnet_d2.images import read_image

_PROSE = "the harbour market opens every Monday with fresh bread and coffee from 1998 until late evening"


def printed_page(words_per_line: int, line_count: int, seed: int) -> tuple[Page, np.ndarray]:
    rng, font, words = Random(seed), ImageFont.load_default(22), []
    image = Image.new("RGB", (110 * words_per_line + 100, 36 * line_count + 100), "white")
    pen = ImageDraw.Draw(image)
    for y in range(50, 50 + 36 * line_count, 36):
        x = 50.0
        for text in rng.choices(_PROSE.split(), k=words_per_line):
            pen.text((x, y), text, "black", font)
            right = x + font.getlength(text)
            words.append(Word(text, np.array([[x, y + 3], [right, y + 3], [right, y + 26], [x, y + 26]], np.float32)))
            x = right + 8
    return Page("", tuple(words)), read_image(image)
