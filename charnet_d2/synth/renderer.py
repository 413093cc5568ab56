"""Composes a picture: a background, blocks of text placed where there is room, then a camera's faults."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

import cv2
import numpy as np

from .. import geometry as geo
from ..errors import InputError
from ..images import photometry
from ..images.photometry import log_uniform
from ..text.alphabet import Alphabet
from ..text.results import IGNORED_TEXT, Character, Word
from . import layout, paint
from .backgrounds import Backgrounds
from .curves import set_curved
from .fonts import Font, FontSource
from .lines import LineRenderer
from .words import WordSource

_GRID = 8  # pixels per cell of the map of taken space
_FAILURES_ALLOWED = 2
_PIXELS_PER_BLOCK = 7000
_LEAST_CORRELATION = 0.38  # between the ink and the picture, round the edges of legible letters
_FONT_TRIES = 2000
_LINE_KINDS_SHARE = 0.3  # of the level blocks
_COLUMN_GAP = 2.5  # in characters
_SHARE_OF_CAPITALS = 6
_CASES: list[Callable[[str], str]] = [*[str.upper] * _SHARE_OF_CAPITALS, *[str.capitalize] * 3, str.lower, str]


@dataclass(frozen=True)
class Style:
    """The mix of pictures. Shares are of text blocks, except `degraded`, which is of pictures."""

    heights: tuple[float, float] = (8, 72)  # of capitals, in pixels; small ones are drawn more often
    turned: float = 0.22  # at any angle; the rest are near upright
    curved: float = 0.24
    stacked: float = 0.025
    degraded: float = 0.75  # blur, noise, uneven light and compression

    def __post_init__(self) -> None:
        shares = self.turned, self.curved, self.stacked, self.degraded
        if not (0 < self.heights[0] <= self.heights[1] and 0 <= min(shares) <= max(shares) <= 1):
            raise InputError(f"{self}: heights must be positive and in rising order, and shares from 0 to 1")


@dataclass(frozen=True)
class _Placed:
    words: list[Word]
    area: tuple[slice, slice]
    ink: np.ndarray

    def labels(self, image: np.ndarray) -> list[Word]:
        """Words that blur, glare or clutter has wiped out are marked as ignored."""
        edges = cv2.morphologyEx(self.ink, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        near = np.flatnonzero(edges > 64)[::3]
        if len(near) > 1:
            samples = np.column_stack([self.ink.ravel()[near], image[self.area].reshape(-1, 3)[near]]).astype(
                np.float32
            )
            samples -= samples.mean(0)
            products = samples.T @ samples
            # The floor stands for the faintest contrast that shows.
            spreads = np.sqrt(products.diagonal() + len(near) * 3**2)
            if np.abs(products[0, 1:] / spreads[1:]).max() > _LEAST_CORRELATION * spreads[0]:
                return self.words
        return [Word(IGNORED_TEXT, word.polygon) for word in self.words]


class Renderer:
    """Needs no files: fonts, backgrounds and word lists each have a default.

    With `lines`, some blocks hold its kinds of text, so that a model finds all that its line network can read.
    """

    def __init__(
        self,
        alphabet: Alphabet | None = None,
        fonts: Sequence[str] = (),
        backgrounds: Sequence[str] = (),
        words: Sequence[str] = (),
        exclude: Sequence[str] = (),
        style: Style | None = None,
        lines: LineRenderer | None = None,
    ) -> None:
        self._lines = lines
        self._fonts = FontSource(fonts, exclude)
        self._backgrounds = Backgrounds(backgrounds, exclude)
        alphabet = alphabet or Alphabet()
        self._words = WordSource(alphabet, words)
        self._style = style or Style()
        missing = [symbol for symbol in alphabet.symbols if not any(f.glyph(symbol) for f in self._fonts.fonts)]
        if missing:
            source = ", ".join(fonts) or "the installed fonts"
            raise InputError(f"{source}: no font has these characters of the alphabet: {''.join(missing)}")

    def render(self, width: int, height: int, rng: Random) -> tuple[np.ndarray, tuple[Word, ...]]:
        """A BGR picture and its words. The same generator state gives the same picture."""
        plain = rng.random() < 0.28  # level print, as on a page, a receipt or a screen
        image = self._backgrounds.sample(width, height, plain, rng)
        taken = np.zeros((height // _GRID, width // _GRID), np.uint8)
        low, high = self._style.heights
        smallest = low * (high / low) ** rng.random() ** (3 if plain else 1.5)
        blocks: list[_Placed] = []
        failures = 0
        for _ in range(max(width * height // _PIXELS_PER_BLOCK, 4)):
            room = 1 - taken.mean()  # A block that does not fit was set in vain.
            cap_height = min(smallest * log_uniform(rng, 1, 1.7), high)
            block, font = self._set_block(room * width, room * height, cap_height, plain, rng)
            matrix = self._pose(block, cap_height / font.cap_height, plain, rng)
            placed = self._place(image, taken, block, matrix, cap_height, plain, rng)
            blocks += [placed] if placed else []
            failures += not placed
            if not blocks:
                smallest = max(0.7 * smallest, low)
            if blocks and failures >= _FAILURES_ALLOWED * max(width * height // 256**2, 1):
                break
        if rng.random() < self._style.degraded ** (2 if plain else 1):
            image = _photograph(image, smallest, rng)
        return image, tuple(word for placed in blocks for word in placed.labels(image))

    def _set_block(
        self, width: float, height: float, cap_height: float, plain: bool, rng: Random
    ) -> tuple[layout.Block, Font]:
        kind = rng.random()
        curved = kind < self._style.curved ** (2 if plain else 1)
        stacked = not curved and kind > 1 - self._style.stacked
        tabular = not (curved or stacked) and rng.random() < (0.25 if plain else 0.04)
        line_counts = (1, 1, 2, 2, 3) if curved else (2, 3, 5, 8) if plain else (1, 1, 2, 2, 3, 4)
        line_count = 1 if stacked else rng.choice(line_counts)
        line_count = max(min(line_count, int(0.4 * height / cap_height)), 1)
        length = min(rng.choice((14, 20, 30, 40) if plain else (4, 8, 8, 14, 20, 30)), 1.1 * width / cap_height)
        if self._lines and not (curved or stacked or tabular) and rng.random() < _LINE_KINDS_SHARE:
            lines, font = self._lines.paragraph(length, line_count, plain, rng)
            return layout.set_lines(lines, font, rng), font
        for _ in range(_FONT_TRIES):
            font = self._fonts.sample(cap_height, plain and rng.random() < 0.35, rng)
            cases = [str.upper] if font.capitals_only or stacked else _choose_cases(font, plain, rng)
            lines = (
                self._table(length, line_count, rng)
                if tabular
                else [self._line(length, curved, rng) for _ in range(line_count)]
            )
            lines = [[rng.choice(cases)(word) for word in line] for line in lines]
            text = "".join(word for line in lines for word in line)
            if font.covers(text) and self._words.can_spell(text):
                break
        else:
            raise InputError("no single font has the characters that the words need; add fonts")
        if stacked:
            return layout.set_stacked(lines[0][0][:8], font, rng), font
        if curved:
            return set_curved(lines, font, rng), font
        return (layout.set_table if tabular else layout.set_lines)(lines, font, rng), font

    def _table(self, length: float, line_count: int, rng: Random) -> list[list[str]]:
        columns: list[list[str]] = []
        while not columns or length > 0:
            columns.append(self._words.column(line_count, rng))
            length -= max(map(len, columns[-1])) + _COLUMN_GAP
        return [list(line) for line in zip(*columns[:-1] or columns, strict=True)]

    def _line(self, length: float, curved: bool, rng: Random) -> list[str]:
        # Short words in a row are the hardest to part, and prose is full of them. Only long ones show a curve.
        tries, choose = rng.choice((1, 1, 1, 2, 4)), max if curved else min
        words = (choose((self._words.sample(rng) for _ in range(tries)), key=len) for _ in count())
        line = next(words)
        while len(longer := f"{line} {next(words)}") <= length:
            line = longer
        return line.split()

    def _pose(self, block: layout.Block, scale: float, plain: bool, rng: Random) -> np.ndarray:
        """The homography from the flat block to the picture, short of the final shift."""
        height, width = block.mask.shape
        matrix = np.diag([scale * math.exp(rng.triangular(-0.8, 0.35, 0)), scale, 1])
        angle = 0.0
        if not plain and rng.random() < 0.8:
            # A sign seen from the side keeps its uprights upright, while its lines slope and converge.
            matrix[0, 1] = rng.gauss(0, 0.1) * scale
            matrix[1, 0] = rng.gauss(0, 0.16) * matrix[0, 0]
            matrix[2, :2] = rng.uniform(-0.3, 0.3) / width, rng.uniform(-0.1, 0.1) / height
            angle = rng.gauss(0, 0.08)
        if rng.random() < 0.05:  # oblique type
            matrix[0, 1] = -rng.uniform(0.15, 0.35) * scale
        if rng.random() < self._style.turned ** (2 if plain else 1):
            angle += rng.choice((rng.uniform(-math.pi, math.pi), rng.choice((-1, 1, 2)) * math.pi / 2))
        return geo.rotation(angle) @ matrix @ geo.translation(-width / 2, -height / 2)

    def _place(
        self,
        image: np.ndarray,
        taken: np.ndarray,
        block: layout.Block,
        matrix: np.ndarray,
        cap_height: float,
        plain: bool,
        rng: Random,
    ) -> _Placed | None:
        """Paint the block on a free spot and mark it as taken. None if there is no room."""
        height, width = block.mask.shape
        outline = geo.transform_points(np.array([[0, 0], [width, 0], [width, height], [0, height]]), matrix)
        margin = rng.uniform(0, 0.5) * cap_height
        columns, rows = np.ceil((np.ptp(outline, axis=0) + 2 * margin) / _GRID).astype(int).tolist()
        if rows > taken.shape[0] or columns > taken.shape[1]:
            return None
        sums = cv2.integral(taken)
        free = np.argwhere(
            sums[rows:, columns:] + sums[:-rows, :-columns] == sums[rows:, :-columns] + sums[:-rows, columns:]
        )
        if not len(free):
            return None
        row, column = free[rng.randrange(len(free))].tolist()
        taken[row : row + rows, column : column + columns] = 1
        area = np.s_[row * _GRID : (row + rows) * _GRID, column * _GRID : (column + columns) * _GRID]
        patch = image[area]
        shift = np.array(patch.shape[1::-1]) / 2 - (outline.min(0) + outline.max(0)) / 2
        matrix = geo.translation(*shift) @ matrix

        if rng.random() < (0.75 if patch[::4, ::4, 1].std() > 30 else 0.1 if plain else 0.3):
            paint.paint_panel(patch, outline + shift + np.sign(outline) * margin, rng)
        size = patch.shape[1::-1]
        ink = _warp_ink(paint.vary_strokes(block.mask, plain, rng), matrix, size, outline)
        if plain:
            paint.paint_print(patch, ink, rng)
        else:
            paint.paint_sign(patch, ink, cap_height, lambda: self._backgrounds.texture(size[0], size[1], rng), rng)

        matrix = geo.translation(column * _GRID, row * _GRID) @ matrix
        quads = iter(geo.transform_points(block.char_quads, matrix))
        words = [
            Word(text, geo.transform_points(polygon, matrix), 1.0, tuple(Character(c, next(quads)) for c in text))
            for text, polygon in zip(block.texts, block.polygons, strict=True)
        ]
        return _Placed(words, area, ink)


def _choose_cases(font: Font, plain: bool, rng: Random) -> list[Callable[[str], str]]:
    """Those that a block's words take: mostly one, but at times a mix, where a capital shows that a word starts."""
    cases = _CASES[_SHARE_OF_CAPITALS:] if font.joined else _CASES
    usual = str.lower if plain and rng.random() < 0.3 else rng.choice(cases)
    return [usual, usual, rng.choice(cases)] if rng.random() < 0.25 else [usual]


def _warp_ink(mask: np.ndarray, matrix: np.ndarray, size: tuple[int, ...], outline: np.ndarray) -> np.ndarray:
    scale = math.sqrt(abs(geo.signed_area(outline)) / mask.size)
    if scale < 0.8:
        mask = cv2.GaussianBlur(mask, (0, 0), 0.35 / scale)  # against aliasing
    ink = cv2.warpPerspective(mask, geo.for_opencv(matrix), size)
    # Enlarged edges are steepened again, and hairlines that shrinking has paled are brought back.
    gain = max(scale, 255 / max(int(ink.max()), 1))
    return cv2.addWeighted(ink, gain, ink, 0, -60 * max(scale - 1, 0))


def _photograph(image: np.ndarray, smallest_text: float, rng: Random) -> np.ndarray:
    if rng.random() < 0.5:
        light = photometry.smooth_field(rng, image.shape[1::-1], rng.choice((2, 4, 7)), 90, 200)
        if rng.random() < 0.2:  # the hard edge of a shadow or a reflection
            light = cv2.addWeighted(light, 8, light, 0, -7 * 145).clip(rng.randint(60, 130), 200)
        image = cv2.multiply(image, cv2.merge([light] * 3), scale=1 / 170)
    image = photometry.blur(image, min(smallest_text * rng.uniform(0.025, 0.13), 4), rng)
    if rng.random() < 0.3:  # Over-exposure after the blur makes lit signs bloom.
        image = cv2.convertScaleAbs(image, alpha=log_uniform(rng, 0.45, 1.7))
    image = photometry.add_noise(image, log_uniform(rng, 1, 9), rng)
    if rng.random() < 0.25:
        image = photometry.sharpen(image, rng)
    return photometry.compress(image, rng.randint(30, 90)) if rng.random() < 0.7 else image
