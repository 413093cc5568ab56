"""Runs the network again, on straightened crops of words laid end to end on canvases.

A canvas is one row: no room is wasted, and convolutions skip the padding above and below it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .. import geometry as geo
from ..decoding.maps import Maps
from ..decoding.readings import Candidate, read_words
from ..decoding.words import find_words
from ..geometry.crops import CROP_HEIGHT, Crop, pack
from ..geometry.phrases import straightened
from ..text.spelling import Speller
from .mending import mend
from .network import SIZE_STEP, Network, run_padded

_CANVAS_LENGTH = 4096  # bounds the memory for a full page
_EDGE = 5  # A word that ends within this many pixels of its crop's edge may go on beyond it.
_CUT_DOUBT = 0.7
_STRAY_POWER = 5
_RIM = 2  # cells
_CURVE_POINTS = 8
_LENGTH_STEP = 8 * SIZE_STEP


def look_again(
    network: Network, image: np.ndarray, crops: Sequence[Crop], speller: Speller | None
) -> list[list[Candidate]]:
    """For each crop, the words found in it: none for a false alarm, several if it merged some."""
    found: list[list[Candidate]] = []
    for packed, windows, maps in _canvases(network, image, crops):
        crop_at = np.full(maps.shape, -1)
        for index, (left, top, right, bottom) in enumerate((windows // geo.STRIDE).tolist()):
            # The rim is left out, so that cores never join across crops, nor lie in the lines above and below.
            crop_at[top + _RIM : bottom - _RIM, left + 1 : right - 1] = index
        outlines = find_words(maps.words[crop_at[tuple(maps.words.index.T)] >= 0], maps.shape)
        outlines = mend(outlines, crop_at[tuple(outlines.anchors.T)])
        owners = crop_at[tuple(outlines.anchors.T)]
        groups: list[list[Candidate]] = [[] for _ in packed]
        readings = read_words(
            maps, outlines.polygons, outlines.scores.tolist(), network.alphabet, windows[owners], speller
        )
        for owner, reading in zip(owners.tolist(), readings, strict=True):
            crop, (left, _, right, _) = packed[owner], windows[owner].tolist()
            x, y = (reading.polygon.sum(0) / len(reading.polygon)).tolist()
            # Anything else is a neighbour that shows in the margin.
            if left + crop.margin <= x <= right - crop.margin and abs(y - CROP_HEIGHT / 2) < CROP_HEIGHT / 4:
                groups[owner].append(_to_picture(_doubted(reading, left, right), crop, windows[owner, :2]))
        found += map(_doubt_strays, groups)
    return found


def read_within(network: Network, image: np.ndarray, crops: Sequence[Crop]) -> list[Candidate]:
    """The characters inside each crop's polygon, whose outline is trusted."""
    found: list[Candidate] = []
    for packed, windows, maps in _canvases(network, image, crops):
        boxes = [crop.word_box() + window[:2] for crop, window in zip(packed, windows, strict=True)]
        readings = read_words(maps, boxes, [1.0] * len(boxes), network.alphabet, windows)
        found += map(_to_picture, readings, packed, windows[:, :2])
    return [replace(reading, polygon=crop.polygon) for reading, crop in zip(found, crops, strict=True)]


def _canvases(
    network: Network, image: np.ndarray, crops: Sequence[Crop]
) -> Iterator[tuple[list[Crop], np.ndarray, Maps]]:
    """For each canvas: its crops, their (left, top, right, bottom) on it, and the network's maps."""
    widths = np.array([crop.width for crop in crops], int)
    canvas_numbers = np.cumsum(widths) // _CANVAS_LENGTH
    for number in np.unique(canvas_numbers):
        chosen = np.flatnonzero(canvas_numbers == number).tolist()
        length = -(-widths[chosen].sum() // _LENGTH_STEP) * _LENGTH_STEP
        canvas, corners = pack([crops[index].cut(image) for index in chosen], length)
        sizes = np.stack([widths[chosen], np.full(len(chosen), CROP_HEIGHT)], 1)
        windows = np.concatenate([corners, corners + sizes], 1)
        yield [crops[index] for index in chosen], windows, run_padded(network, canvas, characters=True)


def _doubted(reading: Candidate, left: float, right: float) -> Candidate:
    """With a lower score if its crop, which spans `left` to `right`, cut it short."""
    start, end = (min(x - left, right - x) < _EDGE for x in geo.centre_line(reading.polygon)[[0, -1], 0].tolist())
    return replace(reading, score=_CUT_DOUBT * reading.score, cut_short=(start, end)) if start or end else reading


def _doubt_strays(group: list[Candidate]) -> list[Candidate]:
    """Posts, windows and stars pass for characters, but seldom as surely as real ones, or next to a word."""
    if any(len(reading.text) > 1 for reading in group):
        return group
    return [replace(reading, score=reading.score**_STRAY_POWER) for reading in group]


def _to_picture(reading: Candidate, crop: Crop, corner: np.ndarray) -> Candidate:
    if len(crop.line) == 2:
        return reading.moved(lambda points: crop.to_picture(points - corner))
    sides = (geo.resample(rail, _CURVE_POINTS) for rail in geo.rails(reading.polygon))
    moved = replace(reading, polygon=geo.join_rails(*sides)).moved(lambda points: crop.to_picture(points - corner))
    return replace(moved, polygon=straightened(moved.polygon))
