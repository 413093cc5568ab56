"""Chains words that follow each other, and joins them into one polygon."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from . import shapes as geo


class Tolerance(NamedTuple):
    """How far a word's start may be from the last one's end, in heights, and how much the two may differ."""

    gap: float
    offset: float
    cosine: float
    height_ratio: float


SAME_LINE = Tolerance(gap=1.5, offset=0.55, cosine=0.5, height_ratio=np.inf)
_SAME_PHRASE = Tolerance(gap=1.8, offset=0.35, cosine=0.8, height_ratio=1.5)
# In heights:
_LONGEST_PHRASE = 36
_KNOT_SPACING = 1.5
_STRAIGHT = 0.12  # the most that a straight phrase's words stray from its axis


def chain_neighbours(polygons: Sequence[np.ndarray], tolerance: Tolerance) -> list[list[int]]:
    """Runs of words that each start where the last one ends."""
    if len(polygons) < 2:
        return [[0]] * len(polygons)
    tips = np.array([polygon[_tip_corners(len(polygon))] for polygon in polygons])
    rects = geo.quads_to_rects(tips)
    starts, ends = (tips[:, 0, 0] + tips[:, 0, 3]) / 2, (tips[:, 1, 1] + tips[:, 1, 2]) / 2
    tree = shapely.STRtree(shapely.points(starts))
    first, second = tree.query(shapely.points(ends), "dwithin", tolerance.gap * rects[:, 1, 3])
    tail, head, gaps = rects[first, 1], rects[second, 0], starts[second] - ends[first]
    lower, headings = np.minimum(tail[:, 3], head[:, 3]), geo.unit(tail[:, 4:] + head[:, 4:])
    follows = (
        (geo.dot(head[:, :2] - ends[first], headings) > 0)
        & (geo.dot(head[:, 4:], tail[:, 4:]) > tolerance.cosine)
        & (np.abs(geo.dot(gaps, geo.downward(headings))) < tolerance.offset * lower)
        & (np.maximum(tail[:, 3], head[:, 3]) / tolerance.height_ratio <= lower)
    )
    run_of = [[word] for word in range(len(polygons))]
    for pair in np.flatnonzero(follows)[np.argsort(geo.norm(gaps[follows]))]:
        left, right = run_of[first[pair]], run_of[second[pair]]
        if left is not right and left[-1] == first[pair] and right[0] == second[pair]:
            left += right
            for word in right:
                run_of[word] = left
    return [run for word, run in enumerate(run_of) if run[0] == word]


def find_phrases(polygons: Sequence[np.ndarray]) -> list[list[int]]:
    """Runs of words that are alike enough, and short enough together, to share a crop."""
    phrases: list[list[int]] = []
    for run in chain_neighbours(polygons, _SAME_PHRASE):
        phrases.append(run[:1])
        for word in run[1:]:
            opening = polygons[phrases[-1][0]]
            heights = sorted(map(geo.text_height, (opening, polygons[word])))
            too_long = geo.norm(polygons[word][0] - opening[0]) > _LONGEST_PHRASE * heights[0]
            if too_long or heights[1] > _SAME_PHRASE.height_ratio * heights[0]:
                phrases.append([])
            phrases[-1].append(word)
    return phrases


def join(polygons: Sequence[np.ndarray]) -> np.ndarray:
    """One polygon through a phrase's words, at their mean height: a quad if they lie straight."""
    if len(polygons) == 1:
        return polygons[0]
    rects = geo.quads_to_rects(np.concatenate([geo.polygon_to_quads(polygon) for polygon in polygons]))
    lengths = rects[:, 2] + geo.EPSILON
    height = float(rects[:, 3] @ lengths / lengths.sum())
    # Knots inside each word, since its ends are known less well than its middle.
    counts = np.maximum(np.rint(lengths / (_KNOT_SPACING * height + 1)), 1).astype(int)
    owners = np.repeat(np.arange(len(rects)), counts)
    places = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners] + 0.5) / counts[owners] - 0.5
    knots = rects[owners, :2] + (places * lengths[owners])[:, None] * rects[owners, 4:]
    start, end = rects[[0, -1], :2] + rects[[0, -1], 4:] * rects[[0, -1], 2:3] * [[-0.5], [0.5]]
    line = np.vstack([start, knots, end])
    centre, axis = line.sum(0) / len(line), geo.unit(end - start)
    along, below = (line - centre) @ axis, (line - centre) @ geo.downward(axis)
    slope = along @ below / (along @ along + geo.EPSILON)
    if np.abs(below - slope * along).max() < _STRAIGHT * height:
        line = centre + along[[0, -1], None] * (axis + slope * geo.downward(axis))
    half_down = geo.downward(geo.unit(np.gradient(line, axis=0))) * height / 2
    return geo.join_rails(line - half_down, line + half_down)


def corners(polygon: np.ndarray) -> np.ndarray:
    half = len(polygon) // 2
    return polygon if half == 2 else polygon[[0, half - 1, half, -1]]


def straightened(polygon: np.ndarray) -> np.ndarray:
    """The quad of its corners if it hardly bends, or else itself."""
    quad = corners(polygon)
    rect = geo.quads_to_rects(quad)
    strays = np.abs((geo.centre_line(polygon) - rect[:2]) @ geo.downward(rect[4:]))
    return quad if strays.max() < _STRAIGHT * rect[3] else polygon


def lengthen(polygon: np.ndarray, before: float, after: float) -> np.ndarray:
    """The polygon with its ends moved out by so many heights."""
    tips = _tip_corners(len(polygon))
    head, tail = geo.quads_to_rects(polygon[tips])
    longer = polygon.copy()
    longer[tips[0][::3]] -= before * head[3] * head[4:]
    longer[tips[1][1:3]] += after * tail[3] * tail[4:]
    return longer


def _tip_corners(point_count: int) -> list[list[int]]:
    """Indices of a polygon's first and last quad."""
    half = point_count // 2
    return [[0, 1, -2, -1], [half - 2, half - 1, half, half + 1]]
