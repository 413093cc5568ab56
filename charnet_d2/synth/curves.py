"""Sets lines of text along curves, flat and at the font's own size: arches, waves and round badges."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import cv2
import numpy as np

from .. import geometry as geo
from .fonts import Font
from .layout import Block, Row, box_quads, choose_tracking, set_row, split_by_word, stamp

_STATIONS = np.linspace(-0.5, 0.5, 65)  # along a path, from its middle
_LEAST_RADIUS = 1.8  # in cap heights
_MOST_SEGMENTS = 9  # of a word's polygon


@dataclass(frozen=True)
class _Path:
    """A curve that is `level` below the origin at its middle, where the row's middle goes.

    `headings` has its angle at each station. On an `upright` path the letters are sheared instead of turned.
    """

    length: float
    headings: np.ndarray
    level: float
    upright: bool = False

    @classmethod
    def arc(cls, length: float, radius: float, level: float, upright: bool = False) -> "_Path":
        """A positive radius arches, and a negative one hangs."""
        return cls(length, _STATIONS * length / radius, level, upright)

    @cached_property
    def _course(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each station's distance from the middle, its tangent and its place."""
        stations, tangents = _STATIONS * self.length, np.stack([np.cos(self.headings), np.sin(self.headings)], 1)
        line = (np.cumsum(tangents, 0) - tangents / 2) * (stations[1] - stations[0])
        return stations, tangents, line - line[len(line) // 2] + np.array([0, self.level])

    def bend(self, points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Move each point rigidly with the place on the path that its anchor names."""
        stations, tangents, line = self._course
        direction = geo.unit(geo.interpolate(anchors, stations, tangents))
        along, below = points[..., :1] - anchors[..., None], points[..., 1:]
        down = np.array([0, 1]) if self.upright else geo.downward(direction)
        return (geo.interpolate(anchors, stations, line) + along * direction + below * down).astype(np.float32)

    def parallel(self, below: float) -> np.ndarray:
        stations = _STATIONS * self.length
        return self.bend(np.stack([stations, np.full(len(stations), below)], 1), stations)


def set_curved(lines: Sequence[Sequence[str]], font: Font, rng: Random) -> Block:
    """Lines that the chosen shape has no room for are left out."""
    tracking, height = choose_tracking(font, rng) + 0.08 * font.cap_height, font.cap_height
    rows = [set_row(words, font, tracking, rng) for words in lines]
    kind = rng.random()
    shape = _waves if kind < 0.17 else _badge if kind < 0.55 and len(rows) > 1 else _arches
    paths = shape([row.width + height for row in rows], height, rng)
    rows = rows[: len(paths)]
    pens, quads, polygons = zip(*(_follow(*pair, height) for pair in zip(rows, paths, strict=True)), strict=True)
    # Rules hug the text on many signs, as the edges of a banner or a ring.
    offsets = [offset * rng.uniform(0.85, 1.2) * height for offset in rng.choice(((), (), (-1,), (-1, 1)))]
    rules = [paths[0].parallel(offset) for offset in offsets]
    char_quads, glyphs = np.concatenate(quads), [glyph for row in rows for glyph in row.glyphs]
    beyond = [np.abs(rule - rule.clip(char_quads.min((0, 1)), char_quads.max((0, 1)))).max() for rule in rules]
    axes = geo.unit(char_quads[:, [1, 3]] - char_quads[:, :1])
    mask, shift = stamp(glyphs, np.concatenate(pens), char_quads, font, axes, min(max(beyond, default=0), height))
    cv2.polylines(mask, [(rule + shift).astype(np.int32) for rule in rules], False, 255, rng.randint(1, 4), cv2.LINE_AA)
    texts = [word for row in rows for word in row.words]
    return Block(mask, texts, [polygon + shift for line in polygons for polygon in line], char_quads + shift)


def _arches(lengths: list[float], height: float, rng: Random) -> list[_Path]:
    """About one centre, up to most of a circle."""
    sweep = rng.uniform(0.5, 2.5) if rng.random() < 0.8 else rng.uniform(2.5, 5.2)
    pitch, sign = height * rng.uniform(1.6, 2.1), rng.choice((1, 1, -1))
    depths = [pitch * line for line in range(len(lengths))][::sign]
    radius = max(max(length / sweep, _LEAST_RADIUS * height) + d for length, d in zip(lengths, depths, strict=True))
    upright = sweep < 1.6 and len(lengths) == 1 and rng.random() < 0.5
    return [
        _Path.arc(length, sign * (radius - depth), sign * depth, upright)
        for length, depth in zip(lengths, depths, strict=True)
    ]


def _badge(lengths: list[float], height: float, rng: Random) -> list[_Path]:
    """Over the top of a circle, under its bottom, and across its middle."""
    radius = max((lengths[0] + lengths[1]) * rng.uniform(1.05, 1.6) / (2 * math.pi), 2.2 * height)
    paths = [_Path.arc(2 * math.pi * radius, sign * radius, -sign * radius) for sign in (1, -1)]
    return paths + [_Path.arc(length, math.inf, 0) for length in lengths[2:3] if length < 2 * radius - 2 * height]


def _waves(lengths: list[float], height: float, rng: Random) -> list[_Path]:
    length, pitch, upright = max(lengths), height * rng.uniform(2.1, 2.5), rng.random() < 0.4
    turns = length / max(length * rng.uniform(0.7, 1.4), 6 * height)
    headings = rng.uniform(0.25, 0.7) * np.sin(2 * math.pi * (_STATIONS * turns + rng.random()))
    return [_Path(length, headings, pitch * line, upright) for line in range(len(lengths))]


def _follow(row: Row, path: _Path, height: float) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The row's pens, character quads and word polygons, with the middle of its capitals on the path."""
    centre = np.array([row.width / 2, -height / 2])
    flat, polygons = box_quads(row.boxes) - centre, []
    for part in split_by_word(flat, row.words):
        count = min(len(part), _MOST_SEGMENTS) + 1
        sides = np.linspace(part[0, 0], part[-1, 1], count), np.linspace(part[0, 3], part[-1, 2], count)
        outline = geo.join_rails(*sides)
        polygons.append(path.bend(outline, outline[:, 0]))
    pens, middles = np.stack([row.pens, np.zeros(len(flat))], 1) - centre, flat[:, :, 0].mean(1)
    return path.bend(pens, middles), path.bend(flat, middles[:, None]), polygons
