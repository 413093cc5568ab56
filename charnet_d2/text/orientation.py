"""Orders a label's polygon, however it was drawn, so that it runs the way its text is read."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
import shapely

from .. import geometry as geo
from .results import Word

_USUAL_GLYPH_ASPECT = 0.55
_STEEPNESS_COST = 1.2  # text is taken to run steeply only if its shape clearly says so
_END_CANDIDATES = 6
_SHARPNESS_GAIN = 0.15  # a radian. A short edge beside an end brings the sides closer still, but has one corner only.
_CURVE_POINTS = 8
_EACH_START = (np.arange(4)[:, None] + np.arange(4)) % 4


def oriented_polygon(word: Word) -> np.ndarray:
    """Character boxes settle the direction. Without them, text is taken to be nearer upright than not."""
    polygons = orientations(word.polygon)
    half = polygons.shape[1] // 2
    starts, ends = (polygons[:, 0] + polygons[:, -1]) / 2, (polygons[:, half - 1] + polygons[:, half]) / 2
    headings = geo.unit(ends - starts)
    if len(word.chars) > 1:
        first, last = word.chars[0].polygon.mean(0), word.chars[-1].polygon.mean(0)
        costs = geo.norm(starts - first) + geo.norm(ends - last)
    elif word.chars:
        costs = -geo.dot(headings, word.chars[0].polygon[1] - word.chars[0].polygon[0])
    else:
        if half == 2:
            length, height = geo.quads_to_rects(polygons)[:, 2:4].T + 1
            costs = np.abs(np.log(length / height / (_USUAL_GLYPH_ASPECT * max(len(word.text), 1))))
        else:
            costs = np.zeros(2)
        cos, sin = headings.T
        # The last term settles near-vertical text as running downwards.
        costs = costs + _STEEPNESS_COST * sin**2 - 0.1 * (cos + 0.2 * sin)
    return polygons[costs.argmin()]


def orientations(drawn: np.ndarray) -> np.ndarray:
    """Each way to read a polygon: four for a quad, two for a longer outline."""
    outline = drawn.astype(np.float32)
    if len(outline) > 4:
        outline = cv2.approxPolyDP(outline, 0.5, closed=True)[:, 0]
    if len(outline) < 4 or not shapely.is_simple(shapely.linearrings(outline)):
        outline = cv2.boxPoints(cv2.minAreaRect(drawn.astype(np.float32)))
    if geo.signed_area(outline) < 0:
        outline = outline[::-1]
    if len(outline) == 4:
        return outline[_EACH_START]
    polygon = _pair_sides(outline)
    return np.stack([polygon, geo.turn_over(polygon)])


def character_quads(drawn: Sequence[np.ndarray], polygons: Sequence[np.ndarray]) -> np.ndarray:
    """Quads that run the way each character's word does, from polygons of any winding and start corner."""
    quads = np.array([p if len(p) == 4 else cv2.boxPoints(cv2.minAreaRect(p)) for p in drawn])
    anticlockwise = geo.dot(geo.downward(quads[:, 2] - quads[:, 0]), quads[:, 3] - quads[:, 1]) < 0
    quads[anticlockwise] = quads[anticlockwise, ::-1]
    forward = np.array([polygon[1] - polygon[0] for polygon in polygons])
    for index, polygon in enumerate(polygons):
        if len(polygon) > 4:
            top = polygon[: len(polygon) // 2]
            nearest = geo.norm(top[1:] + top[:-1] - quads[index, 0] - quads[index, 2]).argmin()
            forward[index] = top[nearest + 1] - top[nearest]
    starts = geo.dot(geo.unit(quads[:, [1, 2, 3, 0]] - quads), forward[:, None]).argmax(1)
    return quads[np.arange(len(quads))[:, None], _EACH_START[starts]]


def _pair_sides(outline: np.ndarray) -> np.ndarray:
    """Find the two edges that are the text's ends: the sides between them then face each other closely."""
    edges = geo.unit(np.roll(outline, -1, axis=0) - outline)
    before = np.roll(edges, 1, axis=0)
    turns = np.arctan2(geo.dot(geo.downward(before), edges), geo.dot(before, edges))
    sharpness, polygons, costs = turns + np.roll(turns, -1), [], []
    for head, tail in combinations(np.sort(np.argsort(-sharpness)[:_END_CANDIDATES]), 2):
        top, bottom = np.split(np.roll(outline, -head - 1, axis=0), [tail - head])
        if min(len(top), len(bottom)) > 1:
            sides = (geo.resample(side, _CURVE_POINTS) for side in (top, bottom[::-1]))
            polygons.append(geo.join_rails(*sides))
            apart = geo.norm(np.subtract(*geo.rails(polygons[-1]))).mean()
            costs.append(apart * np.exp(-_SHARPNESS_GAIN * (sharpness[head] + sharpness[tail])))
    return polygons[np.argmin(costs)]
