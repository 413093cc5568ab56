"""Made-up pages: words with outlines, and no picture."""

import numpy as np

from charnet_d2 import Word
from charnet_d2 import geometry as geo

HEIGHT, LETTER, PITCH = 20, 10, 28


def typeset(text, left=20, top=20, scale=1):
    """The words of a text as a typewriter would place them."""
    words = []
    for row, line in enumerate(text.split("\n")):
        column = 0
        for token in line.split(" "):
            if token:
                rect = np.float32([(column + len(token) / 2) * LETTER, row * PITCH + HEIGHT / 2, 0, HEIGHT, 1, 0])
                rect[2] = len(token) * LETTER
                words.append(Word(token, geo.rects_to_quads(rect) * scale + np.float32([left, top]), 0.875))
            column += len(token) + 1
    return tuple(words)


def turned(words, degrees, centre=(400, 400)):
    """Clockwise."""
    matrix = geo.translation(*centre) @ geo.rotation(np.radians(degrees)) @ geo.translation(-centre[0], -centre[1])
    return tuple(Word(word.text, geo.transform_points(word.polygon, matrix), word.score) for word in words)
