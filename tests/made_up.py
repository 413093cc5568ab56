"""Perfect maps made from labels, and a network without weights that gives them."""

from dataclasses import replace

import cv2
import numpy as np

from charnet_d2 import Character, Word
from charnet_d2 import geometry as geo
from charnet_d2.data import targets
from charnet_d2.data.regions import build_regions
from charnet_d2.decoding.maps import select_cells
from charnet_d2.text.alphabet import Alphabet

ALPHABET = Alphabet()


def word_along(text, path, height=24):
    """`path` has a point for each boundary between characters."""
    half_down = geo.downward(geo.unit(np.gradient(path, axis=0))) * height / 2
    polygon = geo.join_rails(path - half_down, path + half_down)
    return Word(text, polygon, chars=tuple(map(Character, text, geo.polygon_to_quads(polygon))))


def straight_word(text, x, y, angle=0.0, height=24, pitch=14):
    steps = (np.arange(len(text) + 1) - len(text) / 2) * pitch
    word = word_along(text, (x, y) + steps[:, None] * (np.cos(angle), np.sin(angle)), height)
    return replace(word, polygon=word.polygon[[0, len(text), len(text) + 1, -1]])


def make_targets(words, size):
    size = np.broadcast_to(size, 2).tolist()
    regions = build_regions(words, [word.polygon for word in words], ALPHABET, False)
    return targets.word_targets(regions, *size), targets.character_targets(regions, *size)


def as_output(target):
    box = target[..., targets.BOX]
    score = 20 * target[..., targets.SCORE, None] - 10
    return np.concatenate([score, np.log(box[..., :4].clip(0.01)), box[..., 4:]], -1)


def perfect_outputs(words, size):
    word_target, char_target = make_targets(words, size)
    classes = 20 * np.eye(len(ALPHABET), dtype=np.float32)[char_target[..., targets.LABEL].astype(int)]
    return {"words": as_output(word_target), "chars": as_output(char_target), "classes": classes}


def paint(words, width=640, height=320):
    """Level words in the script of `ColourNetwork`: the letters b, g and r are blocks of blue, green and red."""
    image = np.full((height, width, 3), 255, np.uint8)
    for char in (char for word in words for char in word.chars):
        (left, top), (right, bottom) = char.polygon[[0, 2]]
        gap = (right - left) / 8
        colour = [255 * (char.text == letter) for letter in "bgr"]
        image[round(top) : round(bottom), round(left + gap) : round(right - gap)] = colour
    return image


class ColourNetwork:
    """A `Network` that reads what `paint` paints, where it is 8 to 70 pixels high. It notes each batch's shape."""

    alphabet, size_multiple, lines, has_finder = ALPHABET, 32, None, False

    def __init__(self):
        self.batches = []

    def maps(self, images, characters, finder=False):
        self.batches.append(images.shape)
        outputs = [perfect_outputs(self._words(image), image.shape[:2]) for image in images]
        return [select_cells(one if characters else {"words": one["words"]}) for one in outputs]

    def _words(self, image):
        _, _, blocks, _ = cv2.connectedComponentsWithStats((np.ptp(image, axis=2) > 160).astype(np.uint8))
        runs = []
        for x, y, width, height, _ in sorted(blocks[1:].tolist()):
            if 8 <= height <= 70:
                quad = geo.rects_to_quads(np.array([x + width / 2, y + height / 2, width * 4 / 3, height, 1, 0]))
                char = Character("bgr"[image[y + height // 2, x + width // 2].argmax()], quad.astype(np.float32))
                before = [run for run in runs if geo.norm(run[-1].polygon[1] - quad[0]) < height / 2]
                before[0].append(char) if before else runs.append([char])
        return [
            Word("".join(c.text for c in run), geo.span(np.array([c.polygon for c in run])), chars=tuple(run))
            for run in runs
        ]
