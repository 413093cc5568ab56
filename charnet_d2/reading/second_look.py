"""Runs the network again, on straightened crops of words laid end to end on canvases.

A canvas is one row: no room is wasted, and convolutions skip the padding above and below it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .. import geometry as geo
from ..decoding.maps import Maps
from ..decoding.readings import Reading, read_words
from ..decoding.words import find_words
from ..geometry.crops import STRIP_HEIGHT, Strip, pack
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
    network: Network, image: np.ndarray, strips: Sequence[Strip], speller: Speller | None
) -> list[list[Reading]]:
    """For each strip, the words found in it: none for a false alarm, several if it merged some."""
    found: list[list[Reading]] = []
    for packed, windows, maps in _canvases(network, image, strips):
        strip_at = np.full(maps.shape, -1)
        for index, (left, top, right, bottom) in enumerate((windows // geo.STRIDE).tolist()):
            # The rim is left out, so that cores never join across strips, nor lie in the lines above and below.
            strip_at[top + _RIM : bottom - _RIM, left + 1 : right - 1] = index
        outlines = find_words(maps.words[strip_at[tuple(maps.words.index.T)] >= 0], maps.shape)
        outlines = mend(outlines, strip_at[tuple(outlines.anchors.T)])
        owners = strip_at[tuple(outlines.anchors.T)]
        groups: list[list[Reading]] = [[] for _ in packed]
        readings = read_words(
            maps, outlines.ribbons, outlines.scores.tolist(), network.alphabet, windows[owners], speller
        )
        for owner, reading in zip(owners.tolist(), readings, strict=True):
            strip, (left, _, right, _) = packed[owner], windows[owner].tolist()
            x, y = (reading.ribbon.sum(0) / len(reading.ribbon)).tolist()
            # Anything else is a neighbour that shows in the margin.
            if left + strip.margin <= x <= right - strip.margin and abs(y - STRIP_HEIGHT / 2) < STRIP_HEIGHT / 4:
                groups[owner].append(_to_picture(_doubted(reading, left, right), strip, windows[owner, :2]))
        found += map(_doubt_strays, groups)
    return found


def read_within(network: Network, image: np.ndarray, strips: Sequence[Strip]) -> list[Reading]:
    """The characters inside each strip's ribbon, whose outline is trusted."""
    found: list[Reading] = []
    for packed, windows, maps in _canvases(network, image, strips):
        boxes = [strip.word_box() + window[:2] for strip, window in zip(packed, windows, strict=True)]
        readings = read_words(maps, boxes, [1.0] * len(boxes), network.alphabet, windows)
        found += map(_to_picture, readings, packed, windows[:, :2])
    return [replace(reading, ribbon=strip.ribbon) for reading, strip in zip(found, strips, strict=True)]


def _canvases(
    network: Network, image: np.ndarray, strips: Sequence[Strip]
) -> Iterator[tuple[list[Strip], np.ndarray, Maps]]:
    """For each canvas: its strips, their (left, top, right, bottom) on it, and the network's maps."""
    widths = np.array([strip.width for strip in strips], int)
    canvas_numbers = np.cumsum(widths) // _CANVAS_LENGTH
    for number in np.unique(canvas_numbers):
        chosen = np.flatnonzero(canvas_numbers == number).tolist()
        length = -(-widths[chosen].sum() // _LENGTH_STEP) * _LENGTH_STEP
        canvas, corners = pack([strips[index].cut(image) for index in chosen], length)
        sizes = np.stack([widths[chosen], np.full(len(chosen), STRIP_HEIGHT)], 1)
        windows = np.concatenate([corners, corners + sizes], 1)
        yield [strips[index] for index in chosen], windows, run_padded(network, canvas, characters=True)


def _doubted(reading: Reading, left: float, right: float) -> Reading:
    """With a lower score if its crop, which spans `left` to `right`, cut it short."""
    start, end = (min(x - left, right - x) < _EDGE for x in geo.centre_line(reading.ribbon)[[0, -1], 0].tolist())
    return replace(reading, score=_CUT_DOUBT * reading.score, cut_short=(start, end)) if start or end else reading


def _doubt_strays(group: list[Reading]) -> list[Reading]:
    """Posts, windows and stars pass for characters, but seldom as surely as real ones, or next to a word."""
    if any(len(reading.text) > 1 for reading in group):
        return group
    return [replace(reading, score=reading.score**_STRAY_POWER) for reading in group]


def _to_picture(reading: Reading, strip: Strip, corner: np.ndarray) -> Reading:
    if len(strip.line) == 2:
        return reading.moved(lambda points: strip.to_picture(points - corner))
    sides = (geo.resample(rail, _CURVE_POINTS) for rail in geo.rails(reading.ribbon))
    moved = replace(reading, ribbon=geo.join_rails(*sides)).moved(lambda points: strip.to_picture(points - corner))
    return replace(moved, ribbon=straightened(moved.ribbon))
