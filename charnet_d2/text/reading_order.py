"""Groups words into lines and blocks: down each column, and left to right as the text itself is turned."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import geometry as geo
from ..geometry.phrases import SAME_LINE, chain_neighbours, corners
from .columns import split_columns
from .outlines import paired
from .perspective import Slope, flatten
from .rows import Phrase, find_paragraphs, middle

Block = list[list[int]]  # its lines, each as the indexes of its words

# A gutter is wider than so many heights of the text, and than so many of the page's usual spaces.
_GUTTER_HEIGHTS, _GUTTER_SPACES = 0.7, 1.5
_SLOPING, _CROSSWISE = 0.985, 0.6  # cosines
_SURE_DIRECTION = 3  # heights; a shorter word may have been read the wrong way round


class _Box(NamedTuple):
    centre: complex
    half: complex  # from there to the word's end
    height: float


class _Run(NamedTuple):
    words: list[int]
    heading: complex
    length: float


def find_blocks(polygons: Sequence[np.ndarray], texts: Sequence[str]) -> list[Block]:
    """Text that runs across the rest, as up a margin, comes after it."""
    if len(polygons) < 2:
        return [[[0]]] * len(polygons)
    shapes = [paired(polygon) for polygon in polygons]
    rects = geo.quads_to_rects(np.array([corners(shape) for shape in shapes], np.float32)).tolist()
    # Points are complex numbers here, since for a few words each NumPy call costs more than its arithmetic.
    boxes = [_Box(complex(x, y), complex(cos, sin) * width / 2, height) for x, y, width, height, cos, sin in rects]
    waiting = [_run(words, boxes) for words in chain_neighbours(shapes, SAME_LINE)]
    blocks: list[Block] = []
    while waiting:
        headings = np.array([(run.heading.real, run.heading.imag) for run in waiting])
        back = complex(*geo.dominant_direction(headings, np.square([run.length for run in waiting]))).conjugate()
        along: list[_Run] = []
        crosswise: list[_Run] = []
        for run in waiting:
            short = run.length <= _SURE_DIRECTION * boxes[run.words[0]].height
            (along if short or (run.heading * back).real > _CROSSWISE else crosswise).append(run)
        for rows in split_columns(*_phrases(along, boxes, texts, back)):
            lines = [[word for phrase in row.phrases for word in phrase.words] for row in rows]
            blocks += [lines[part.start : part.stop] for part in find_paragraphs(rows)]
        waiting = crosswise
    return blocks


def _run(words: list[int], boxes: list[_Box]) -> _Run:
    """From end to end is a longer lever than any word's own slope."""
    first, last = boxes[words[0]], boxes[words[-1]]
    span = last.centre + last.half - first.centre + first.half
    return _Run(words, span / abs(span) if span else 1, abs(span))


def _phrases(runs: list[_Run], boxes: list[_Box], texts: Sequence[str], back: complex) -> tuple[list[Phrase], float]:
    """The runs, turned `back` and cut where a gutter might pass; and the least width of a gutter."""
    upright = [[_upright(boxes[word], back) for word in run.words] for run in runs]
    spaces = [after[0] - before[1] for places in upright for before, after in pairwise(places)]
    height = middle([place[3] for places in upright for place in places])
    narrowest = max(_GUTTER_HEIGHTS * height, _GUTTER_SPACES * middle(spaces or [0]))
    phrases, slopes = [], []
    for run, places in zip(runs, upright, strict=True):
        heading, starts = run.heading * back, [0]
        if heading.real > _SLOPING:
            slopes.append(Slope(heading.imag, places[len(places) // 2][2], run.length))
            for index, (before, after) in enumerate(pairwise(places), 1):
                if after[0] - before[1] > max(narrowest, _GUTTER_HEIGHTS * after[3]):
                    starts.append(index)
        for start, stop in pairwise([*starts, len(places)]):
            lefts, rights, levels, heights = zip(*places[start:stop], strict=True)
            words, count = run.words[start:stop], stop - start
            text = " ".join([texts[word] for word in words])
            phrases.append(Phrase(min(lefts), max(rights), sum(levels) / count, sum(heights) / count, text, words))
    return flatten(phrases, slopes, height), narrowest


def _upright(box: _Box, back: complex) -> tuple[float, float, float, float]:
    """Left, right, level and height."""
    centre, half = box.centre * back, abs((box.half * back).real)
    return centre.real - half, centre.real + half, centre.imag, box.height
