"""Passes over the whole picture, at the scales that it needs."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, compress

import cv2
import numpy as np

from .. import geometry as geo
from ..decoding.readings import Candidate, read_words
from ..decoding.words import find_words
from ..geometry.crops import surrounding_colour
from .network import SIZE_STEP, Network, run_padded
from .settings import ReadingSettings

_OVERVIEW_SHRINK = 4
_OVERVIEW_WORD_HEIGHT = 12  # smaller words in an overview were within the reach of the finer pass
_TALLEST_WORD = 70  # that one pass finds
_SMALL_PRINT, _COMFORTABLE_PRINT = 12, 17  # word heights in a pass
_SMALL_WORDS_FOR_ZOOM = 20
_MOST_MEGAPIXELS = 6.0
_FRAME, _FRAMED_SIDE = 12, 160
_USUAL_SIDE, _SIDE_RATIO = 960, 2 ** (1 / 6)
_MOST_STRETCH = 0.08


def first_pass(network: Network, image: np.ndarray, settings: ReadingSettings, characters: bool) -> list[Candidate]:
    """All that the passes find, in the picture's coordinates. The same word may come from several."""

    def run(views: Sequence[np.ndarray], least_height: float = 0) -> list[Candidate]:
        # Text may fill a small picture, and the network needs some background round it.
        frame = _FRAME * (len(views) > 1 or (settings.adaptive and min(views[0].shape[:2]) < _FRAMED_SIDE))
        canvas, lefts = _side_by_side(views, frame)
        maps = run_padded(network, canvas, characters)
        outlines = find_words(maps.words, maps.shape)
        likely = np.flatnonzero(
            (outlines.scores >= settings.candidate_threshold) & (_heights(outlines.polygons) >= least_height)
        )
        polygons, factors = [outlines.polygons[index] for index in likely], [_factor(image, view) for view in views]
        readings = read_words(maps, polygons, outlines.scores[likely].tolist(), network.alphabet)
        owners = np.searchsorted(lefts, outlines.anchors[likely, 1] * geo.STRIDE, "right") - 1
        return [
            reading.moved(partial(_from_view, corner=(lefts[view] + frame, frame), factor=factors[view]))
            for reading, view in zip(readings, owners.tolist(), strict=True)
        ]

    scales, readings = _scales(image, settings), []
    for scale in scales:
        scaled = _resize(image, scale, to_usual_sides=settings.adaptive)
        readings += run([scaled])
    if not settings.adaptive:
        return readings

    heights = _heights([reading.polygon for reading in readings])
    if (heights * scales[0] < _SMALL_PRINT).sum() >= max(_SMALL_WORDS_FOR_ZOOM, len(heights) / 3):
        limit = min(_scale_to(image, _MOST_MEGAPIXELS), settings.max_enlargement)
        zoom = min(_COMFORTABLE_PRINT / np.quantile(heights, 0.25), limit)
        if zoom > 1.2 * scales[0]:
            zoomed = _resize(image, zoom, to_usual_sides=True)
            readings = [*compress(readings, heights * zoom > _TALLEST_WORD / 2), *run([zoomed])]
    overviews = []
    while min(scaled.shape[:2]) > _TALLEST_WORD:
        scaled = _resize(scaled, 1 / _OVERVIEW_SHRINK)
        overviews.append(scaled)
    # They share one run, since a run's fixed cost is that of a small overview.
    return readings + (run(overviews, _OVERVIEW_WORD_HEIGHT) if overviews else [])


def read_in_place(
    network: Network, image: np.ndarray, settings: ReadingSettings, polygons: Sequence[np.ndarray]
) -> list[Candidate]:
    """The characters inside trusted outlines, from one pass over the whole picture."""
    scaled = _resize(image, _scales(image, settings)[0])
    factor, maps = _factor(image, scaled), run_padded(network, scaled, characters=True)
    readings = read_words(maps, [polygon / factor for polygon in polygons], [1.0] * len(polygons), network.alphabet)
    return [reading.moved(lambda points: points * factor) for reading in readings]


def _factor(image: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    return np.divide(image.shape[1::-1], scaled.shape[1::-1], dtype=np.float32)


def _from_view(points: np.ndarray, corner: tuple[int, int], factor: np.ndarray) -> np.ndarray:
    return (points - corner) * factor


def _side_by_side(views: Sequence[np.ndarray], frame: int) -> tuple[np.ndarray, list[int]]:
    """Framed views on one canvas, tallest first, and where each frame starts."""
    if not frame:
        return views[0], [0]
    height, colour = len(views[0]) + frame, surrounding_colour(views[0])
    framed = [
        cv2.copyMakeBorder(view, frame, height - len(view), frame, frame, cv2.BORDER_CONSTANT, value=colour)
        for view in views
    ]
    return cv2.hconcat(framed), [0, *accumulate(view.shape[1] for view in framed[:-1])]


def _scales(image: np.ndarray, settings: ReadingSettings) -> list[float]:
    """Largest first."""
    # Larger pictures tend to hold finer print, so their passes grow too, if more slowly.
    growth = max(1 / _scale_to(image, 1.0), 1) if settings.adaptive else 1
    areas = (min(area * growth, max(area, _MOST_MEGAPIXELS)) for area in settings.megapixels)
    return sorted({min(_scale_to(image, area), settings.max_enlargement) for area in areas}, reverse=True)


def _scale_to(image: np.ndarray, megapixels: float) -> float:
    return math.sqrt(megapixels * 1e6 / (image.shape[0] * image.shape[1]))


def _heights(polygons: Sequence[np.ndarray]) -> np.ndarray:
    return geo.norm(np.array([polygon[0] - polygon[-1] for polygon in polygons]).reshape(-1, 2))


def _usual_side(side: int) -> int:
    """The nearest of a few sides, if one is near. Compiling kernels for a new size takes as long as a pass."""
    rung = _USUAL_SIDE * _SIDE_RATIO ** round(math.log(side / _USUAL_SIDE, _SIDE_RATIO))
    usual = SIZE_STEP * round(rung / SIZE_STEP)
    return usual if abs(usual - side) <= _MOST_STRETCH * side else side


def _resize(image: np.ndarray, scale: float, to_usual_sides: bool = False) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    if to_usual_sides:
        size = list(map(_usual_side, size))
    # Linear sampling skips pixels below half size, and area averaging is fast only for whole factors.
    while image.shape[1] > 2 * size[0] and image.shape[0] > 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size)
