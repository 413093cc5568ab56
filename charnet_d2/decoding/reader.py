"""From a picture to its words: first passes at one or more scales, second looks, then merging."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .. import geometry as geo
from ..reading_order import group_lines
from ..results import Word
from ..strips import Strip, stretch_for, with_vertical_ends
from .correction import correct
from .lexicon import Lexicon
from .merging import merge
from .network import Network, run_padded
from .readings import Reading, read_words
from .second_look import look_again
from .words import find_words

_OVERVIEW_SHRINK = 4
_OVERVIEW_WORD_HEIGHT = 13  # smaller words in an overview were within the reach of the finer pass
_SURE = 0.9


@dataclass(frozen=True)
class ReadingSettings:
    """The keys of MODEL.CHARNET.READING, in lower case; config.py explains them."""

    megapixels: Sequence[float] = (2.92,)
    max_enlargement: float = 2.0
    overviews: bool = False
    looks: int = 0
    detection_threshold: float = 0.8
    text_threshold: float = 0.3


class Reader:
    def __init__(self, network: Network, settings: ReadingSettings) -> None:
        self.network, self.settings = network, settings

    def __call__(self, image: np.ndarray, lexicon: Lexicon | None = None) -> tuple[tuple[Word, ...], tuple[Word, ...]]:
        """The words of a BGR picture in reading order, and the detector's boxes before any filter on text."""
        found = self.read(image)
        if lexicon is None:
            kept = [r for r in found if r.text and r.score >= self.settings.text_threshold]
        else:
            symbols = self.network.alphabet.symbols
            kept = [fixed for r in found if r.text and (fixed := correct(r, lexicon, symbols))]
        lines = group_lines([reading.ribbon for reading in kept])
        words = tuple(kept[index].to_word() for line in lines for index in line)
        return words, tuple(Word("", reading.ribbon, reading.detection) for reading in found)

    def read(self, image: np.ndarray) -> list[Reading]:
        readings = self._first_pass(image, characters=not self.settings.looks)
        if self.settings.looks:
            readings = self._look_closer(image, readings)
        return merge([r for r in readings if r.detection >= self.settings.detection_threshold])

    def read_in_place(self, image: np.ndarray, ribbons: Sequence[np.ndarray]) -> list[Reading]:
        """The characters inside trusted outlines, from one pass over the whole picture."""
        scale = self._scales(image)[0]
        maps = run_padded(self.network, _resize(image, scale), characters=True)
        readings = read_words(maps, [r * scale for r in ribbons], [1.0] * len(ribbons), self.network.alphabet)
        return [reading.moved(lambda points: points / scale) for reading in readings]

    def _scales(self, image: np.ndarray) -> list[float]:
        """Largest first."""
        scales = (math.sqrt(megapixels * 1e6 / image[..., 0].size) for megapixels in self.settings.megapixels)
        return sorted({min(scale, self.settings.max_enlargement) for scale in scales}, reverse=True)

    def _first_pass(self, image: np.ndarray, characters: bool) -> list[Reading]:
        height, width = image.shape[:2]
        readings = []
        for scale in self._scales(image):
            scaled = _resize(image, scale)
            readings += self._pass(scaled, (width, height), characters)
        while self.settings.overviews and min(scaled.shape[:2]) >= _OVERVIEW_SHRINK * _OVERVIEW_WORD_HEIGHT:
            scaled = _resize(scaled, 1 / _OVERVIEW_SHRINK)
            readings += self._pass(scaled, (width, height), characters, _OVERVIEW_WORD_HEIGHT)
        return readings

    def _pass(self, scaled: np.ndarray, size: tuple[int, int], characters: bool, lowest: float = 0) -> list[Reading]:
        maps = run_padded(self.network, scaled, characters)
        outlines = find_words(maps.words, maps.shape)
        readings = read_words(maps, outlines.ribbons, outlines.scores.tolist(), self.network.alphabet)
        factor = np.divide(size, scaled.shape[1::-1])
        return [
            reading.moved(lambda points: points * factor)
            for reading in readings
            if geo.norm(reading.ribbon[0] - reading.ribbon[-1]) >= lowest
        ]

    def _look_closer(self, image: np.ndarray, readings: list[Reading]) -> list[Reading]:
        groups = look_again(self.network, image, [Strip(with_vertical_ends(reading.ribbon)) for reading in readings])
        readings = [
            replace(found, detection=(first.detection + found.detection) / 2)
            for first, group in zip(readings, groups, strict=True)
            for found in group
        ]
        for _ in range(self.settings.looks - 1):
            sure = [reading for reading in readings if reading.score >= _SURE]
            unsure = [reading for reading in readings if reading.score < _SURE]
            groups = look_again(
                self.network,
                image,
                [Strip(r.ribbon, 1.1 * stretch_for(r.ribbon, len(r.text))) for r in unsure],
            )
            readings = sure
            for old, group in zip(unsure, groups, strict=True):
                surer = group and min(found.score for found in group) > old.score
                readings += [replace(found, detection=old.detection) for found in group] if surer else [old]
        return readings


def _resize(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    # Area averaging is slow, and needed only where linear sampling would skip pixels.
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR)
