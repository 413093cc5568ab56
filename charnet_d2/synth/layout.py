"""Sets text in a font, flat and at the font's own size: in lines, in a table, or stacked upright."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from .. import geometry as geo
from .fonts import Font, Glyph

_WORD_MARGIN = 0.1  # of the cap height; people label words about this loosely
_MOST_KERNING = 0.15  # of the cap height
_KERNED = {
    left + right
    for lefts, rights in (("FPTVWY", "A.,"), ("TVWY", "acegmnoprsu"), ("AL", "TVWYvwy'"), ("rvwy", ".,"))
    for left in lefts
    for right in rights
}


@dataclass(frozen=True, slots=True)
class Block:
    """An ink mask, and for each word its text and polygon. `char_quads` runs through all the words."""

    mask: np.ndarray
    texts: list[str]
    polygons: list[np.ndarray]
    char_quads: np.ndarray


@dataclass(slots=True)
class Row:
    """One line on its baseline. A character's box spans its advance and ink, and its word's height."""

    words: Sequence[str]
    glyphs: list[Glyph]
    pens: list[float]
    boxes: list[tuple[float, float, float, float]]
    width: float


def set_lines(lines: Sequence[Sequence[str]], font: Font, rng: Random) -> Block:
    tracking = choose_tracking(font, rng)
    heading = rng.randrange(len(lines)) if len(lines) > 1 and rng.random() < 0.2 else None
    scales = [rng.uniform(1.3, 2.2) if line == heading else 1 for line in range(len(lines))]
    # A heading has fewer words, so that the block stays about as wide.
    lines = [words[: math.ceil(len(words) / scale**2)] for words, scale in zip(lines, scales, strict=True)]
    rows = [set_row(words, font, tracking, rng, scale) for words, scale in zip(lines, scales, strict=True)]
    align, leading = rng.choice((0, 0.5, 0.5, 1)), font.cap_height * rng.triangular(-0.12, 0.8, 0.05)
    widest, bottom, origins = max(row.width for row in rows), 0.0, []
    for row in rows:
        baseline = bottom + leading - min(box[1] for box in row.boxes)
        bottom = baseline + max(box[3] for box in row.boxes)
        origins.append((align * (widest - row.width), baseline))
    block, shift = _set_rows(rows, np.array(origins), font)
    if rng.random() < 0.04:
        drop = font.cap_height * rng.uniform(0.08, 0.22)
        for row, (x, y) in zip(rows, origins + shift, strict=True):
            _rule(block.mask, (x, y + drop), (x + row.width, y + drop), 2)
    return block


def set_table(cells: Sequence[Sequence[str]], font: Font, rng: Random) -> Block:
    """Rows of single words, some of them empty, in columns that may be ruled."""
    tracking = choose_tracking(font, rng)
    places = np.argwhere([[bool(text) for text in line] for line in cells])
    rows = [set_row([cells[line][column]], font, tracking, rng) for line, column in places]
    (lines, columns), widths = places.T, np.array([row.width for row in rows])
    room = np.zeros(len(cells[0]))
    np.maximum.at(room, columns, widths)
    gap, pitch = font.cap_height * rng.uniform(1, 3), font.cap_height * rng.triangular(1.45, 3, 1.6)
    lefts = np.cumsum(room + gap) - room - gap
    aligns = np.array([rng.choice((0, 0.5, 1)) for _ in room])[columns]
    origins = np.column_stack([lefts[columns] + aligns * (room[columns] - widths), lines * pitch])
    ruled = rng.random()
    block, (x, y) = _set_rows(rows, origins, font, (gap + pitch) / 6 * (ruled < 0.5))
    (height, width), thickness = block.mask.shape, rng.randint(1, 3)
    for line in range(len(cells) + 1 if ruled < 0.5 else 0):
        level = y + (line - 0.5) * pitch - 0.42 * font.cap_height
        _rule(block.mask, (0, level), (width, level), thickness)
    for edge in x + np.append(lefts, lefts[-1] + room[-1] + gap) - gap / 2 if ruled < 0.35 else ():
        _rule(block.mask, (edge, 0), (edge, height), thickness)
    return block


def set_stacked(word: str, font: Font, rng: Random) -> Block:
    """Upright letters, one under another. The word and its boxes run downwards."""
    glyphs = _glyphs(word, font)
    half_width = max(glyph.bitmap.shape[1] for glyph in glyphs) / 2 + _WORD_MARGIN * font.cap_height
    half_width = max(half_width, 0.4 * font.cap_height)
    gap = font.cap_height * rng.uniform(0.12, 0.45)
    edges = np.cumsum([0] + [max(glyph.bitmap.shape[0], font.cap_height / 2) + gap for glyph in glyphs])
    boxes = [(-half_width, top, half_width, bottom) for top, bottom in pairwise(edges)]
    quads = np.roll(box_quads(boxes), -1, axis=1)
    centres = [(g.left + g.bitmap.shape[1] / 2, g.top + g.bitmap.shape[0] / 2) for g in glyphs]
    mask, shift = stamp(glyphs, quads.mean(1) - centres, quads, font)
    quads += shift
    return Block(mask, [word], [quads[[0, -1, -1, 0], [0, 1, 2, 3]]], quads)


def choose_tracking(font: Font, rng: Random) -> float:
    kind = rng.random()
    low, high = (-0.07, 0.1) if kind < 0.84 else (0.1, 0.5) if kind < 0.985 else (0.5, 0.9)
    return font.cap_height * rng.uniform(low, high)


def _glyphs(word: str, font: Font) -> list[Glyph]:
    return [glyph for character in word if (glyph := font.glyph(character))]


def set_row(words: Sequence[str], font: Font, tracking: float, rng: Random, scale: float = 1) -> Row:
    row, height = Row(words, [], [], [], 0.0), scale * font.cap_height
    margin = _WORD_MARGIN * height
    space = scale * (font.fixed_advance or font.space * rng.triangular(0.6, 2.1, 0.7)) + 1.5 * tracking
    kerning = 0 if font.fixed_advance else font.cap_height * rng.uniform(0, _MOST_KERNING)
    pen, flourish = 0.0, rng.random()
    for word in words:
        glyphs = [glyph if scale == 1 else glyph.varied(scale, 0) for glyph in _glyphs(word, font)]
        if flourish < 0.04 and not word[0].islower():  # a large initial; a large "s" or "к" would be a capital
            glyphs[0] = glyphs[0].varied(rng.uniform(1.15, 1.5), 0)
        elif 0.04 <= flourish < 0.055:  # dancing letters
            glyphs = [g.varied(rng.uniform(1, 1.2), round(rng.gauss(0, 0.07) * font.cap_height)) for g in glyphs]
        top = min(-0.7 * height, *(glyph.top for glyph in glyphs)) - margin
        bottom = max(0, *(glyph.top + glyph.bitmap.shape[0] for glyph in glyphs)) + margin
        for index, glyph in enumerate(glyphs):
            right = max(glyph.advance, glyph.left + glyph.bitmap.shape[1])
            row.glyphs.append(glyph)
            row.pens.append(round(pen))
            row.boxes.append((round(pen) + min(glyph.left, 0), top, round(pen) + right, bottom))
            pen += glyph.advance + tracking - kerning * (word[index : index + 2] in _KERNED)
        pen += space
    row.width = max(row.boxes[-1][2], 1.0)
    return row


def _set_rows(rows: Sequence[Row], origins: np.ndarray, font: Font, padding: float = 0) -> tuple[Block, np.ndarray]:
    """Each row's baseline starts at its origin. Also returns the shift into the mask's coordinates."""
    pens = origins.round().repeat([len(row.glyphs) for row in rows], 0).astype(np.float32)
    quads = box_quads([box for row in rows for box in row.boxes]) + pens[:, None]
    pens[:, 0] += [pen for row in rows for pen in row.pens]
    mask, shift = stamp([glyph for row in rows for glyph in row.glyphs], pens, quads, font, padding=padding)
    texts = [word for row in rows for word in row.words]
    quads += shift
    polygons = [part[[0, -1, -1, 0], [0, 1, 2, 3]] for part in split_by_word(quads, texts)]
    return Block(mask, texts, polygons, quads), shift


def _rule(mask: np.ndarray, start: tuple[float, float], end: tuple[float, float], thickness: int) -> None:
    (left, top), (right, bottom) = np.rint([start, end]).astype(int).tolist()
    cv2.rectangle(mask, (left, top), (right + thickness - 1, bottom + thickness - 1), 255, -1)


def box_quads(boxes: Sequence[tuple[float, float, float, float]]) -> np.ndarray:
    return np.array(boxes, np.float32)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def split_by_word(quads: np.ndarray, words: Sequence[str]) -> list[np.ndarray]:
    return np.split(quads, np.cumsum([len(word) for word in words[:-1]], dtype=int))


def stamp(
    glyphs: Sequence[Glyph],
    pens: np.ndarray,
    quads: np.ndarray,
    font: Font,
    axes: np.ndarray | None = None,
    padding: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw glyphs on a mask that holds their quads. Returns it, and the shift into its coordinates.

    `axes` has each glyph's rightward and downward directions, if they are not the mask's.
    """
    border = math.ceil(0.2 * font.cap_height + padding)  # room for outlines and shadows
    shift = border - np.floor(quads.min((0, 1)))
    width, height = np.ceil(quads.max((0, 1)) + shift + border).astype(int).tolist()
    mask = np.zeros((height, width), np.uint8)
    for index, (glyph, (x, y)) in enumerate(zip(glyphs, (pens + shift).tolist(), strict=True)):
        if axes is None:
            left, top = round(x) + glyph.left, round(y) + glyph.top
            target = mask[top : top + glyph.bitmap.shape[0], left : left + glyph.bitmap.shape[1]]
            np.maximum(target, glyph.bitmap, out=target)
        else:
            turn = np.eye(3)
            turn[:2, :2] = axes[index].T
            # Only the glyph's surroundings are warped, since the mask of a curve is large.
            (left, top), (right, bottom) = (
                (quads[index].min(0) + shift - 2).astype(int),
                (quads[index].max(0) + shift + 3).astype(int),
            )
            target = mask[top:bottom, left:right]
            matrix = geo.translation(x - left, y - top) @ turn @ geo.translation(glyph.left, glyph.top)
            warped = cv2.warpAffine(glyph.bitmap, geo.for_opencv(matrix)[:2], target.shape[::-1])
            np.maximum(target, warped, out=target)
    return mask, shift
