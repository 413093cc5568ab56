"""Outlines of words and of whole lines, which start at the text's top left."""

from collections.abc import Sequence

import numpy as np

from .. import geometry as geo
from ..geometry.phrases import corners


def paired(polygon: np.ndarray) -> np.ndarray:
    """The polygon itself or, for a label whose points do not pair up, its upright box."""
    if len(polygon) >= 4 and len(polygon) % 2 == 0:
        return polygon
    (left, top), (right, bottom) = polygon.min(0), polygon.max(0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def line_outlines(
    polygons: Sequence[np.ndarray], lines: Sequence[Sequence[int]], width: int = 0, height: int = 0
) -> np.ndarray:
    """For each line, the quad along it that holds its words; clipped to the picture, if its size is known."""
    if not lines:
        return np.zeros((0, 4, 2), np.float32)
    shapes = [paired(polygons[index]) for line in lines for index in line]
    word_counts, point_counts = np.array([len(line) for line in lines]), np.array([len(shape) for shape in shapes])
    firsts = word_counts.cumsum() - word_counts
    rects = geo.quads_to_rects(np.array([corners(shape) for shape in shapes], np.float32))
    # From the first word to the last is a longer lever than any word's own slope.
    pulls = np.add.reduceat(rects[:, 4:] * rects[:, 2:3], firsts)
    forward = geo.unit(pulls + 4 * (rects[firsts + word_counts - 1, :2] - rects[firsts, :2]))
    down = geo.downward(forward)
    points, starts = np.concatenate(shapes), (point_counts.cumsum() - point_counts)[firsts]
    owners = np.repeat(np.arange(len(lines)), np.add.reduceat(point_counts, firsts))
    places = np.stack([geo.dot(points, forward[owners]), geo.dot(points, down[owners])], 1)
    low, high = np.minimum.reduceat(places, starts), np.maximum.reduceat(places, starts)
    middle = (low + high) / 2
    quads = geo.rects_to_quads(np.hstack([middle[:, :1] * forward + middle[:, 1:] * down, high - low, forward]))
    return (quads.clip(0, (width, height)) if width and height else quads).astype(np.float32)
