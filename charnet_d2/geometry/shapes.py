"""Shapes of text, as float32 NumPy arrays. x runs right and y down; pixel i spans i to i + 1.

quad     (..., 4, 2)  the text's top left, top right, bottom right, bottom left
rect     (..., 6)     centre x, centre y, width, height, and cosine and sine of the reading direction
polygon  (2K, 2)      K points along the text's top, then their K partners back along its bottom.
                      A quad is a polygon with K = 2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

STRIDE = 4  # pixels per cell of the network's maps
EPSILON = 1e-6
_NARROWING = (-2, 0.6, 0.985)  # cosines: all text, then that within 53 degrees of its mean, then within 10
_CORNER_SIGNS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)
_CENTRE_ACROSS_ALONG = np.array([np.full(4, 0.25), _CORNER_SIGNS[:, 1], _CORNER_SIGNS[:, 0]], np.float32)
_RIGHT, _QUARTER_TURN = np.array([[1, 0], [-1, 1]], np.float32)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1. A zero vector becomes "right"."""
    lengths = norm(vectors)[..., None]
    tiny = lengths < EPSILON
    return np.where(tiny, _RIGHT, vectors / (lengths + tiny))


def downward(directions: np.ndarray) -> np.ndarray:
    """From reading directions, the directions from the text's top to its bottom."""
    return directions[..., ::-1] * _QUARTER_TURN


def quads_to_rects(quads: np.ndarray) -> np.ndarray:
    """The rect through the middles of each quad's sides."""
    # Few NumPy calls, since for one word each costs more than its arithmetic.
    rects = (_CENTRE_ACROSS_ALONG @ quads).reshape(*quads.shape[:-2], 6)
    across, along = rects[..., 2:4], rects[..., 4:]
    direction = unit(along)
    rects[..., 2], rects[..., 3] = norm(along), np.abs(dot(across, downward(direction)))
    along[:] = direction
    return rects


def rects_to_quads(rects: np.ndarray) -> np.ndarray:
    offsets = _CORNER_SIGNS * rects[..., None, 2:4]
    direction = rects[..., None, 4:6]
    return rects[..., None, :2] + offsets[..., :1] * direction + offsets[..., 1:] * downward(direction)


def rails(polygon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top and the bottom, both in reading order."""
    half = len(polygon) // 2
    return polygon[:half], polygon[: half - 1 : -1]


def join_rails(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.concatenate([top, bottom[::-1]]).astype(np.float32)


def centre_line(polygon: np.ndarray) -> np.ndarray:
    top, bottom = rails(polygon)
    return (top + bottom) / 2


def polygon_to_quads(polygon: np.ndarray) -> np.ndarray:
    if len(polygon) == 4:
        return polygon[None]
    top, bottom = rails(polygon)
    return np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], 1)


def turn_over(polygon: np.ndarray) -> np.ndarray:
    """The same outline, read upside down."""
    return np.roll(polygon, len(polygon) // 2, axis=0)


def span(quads: np.ndarray) -> np.ndarray:
    """The quad from the start of the first to the end of the last."""
    return quads[[0, -1, -1, 0], [0, 1, 2, 3]]


def text_height(polygon: np.ndarray) -> float:
    """Its area over its length: the mean height, square to the way it runs."""
    points, area, length = np.ascontiguousarray(polygon, np.float32).view(np.complex64).ravel().tolist(), 0.0, 0.0
    for i in range(len(points) // 2 - 1):  # Plain numbers, since NumPy is slower for so few.
        along = (points[i + 1] + points[-i - 2] - points[i] - points[-i - 1]) / 2
        down = (points[-i - 1] + points[-i - 2] - points[i] - points[i + 1]) / 2
        area, length = area + abs((down * along.conjugate()).imag), length + abs(along)
    return area / (length + EPSILON)


def directions(polygons: Sequence[np.ndarray]) -> np.ndarray:
    """The way that each runs, from its start to its end."""
    return unit(np.array([polygon[len(polygon) // 2 - 1] - polygon[0] for polygon in polygons]).reshape(-1, 2))


def dominant_direction(directions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """That of most of the text. A plain mean would be tilted by a single turned sign."""
    direction = _RIGHT
    for cosine in _NARROWING:
        pull = (weights * (directions @ direction > cosine)) @ directions
        direction = pull / norm(pull) if pull.any() else directions[weights.argmax()]
    return direction


def to_shapely(polygons: Sequence[np.ndarray]) -> np.ndarray:
    """Valid shapes, for areas and overlaps."""
    owners = np.repeat(np.arange(len(polygons)), [len(polygon) for polygon in polygons])
    points = np.concatenate([np.zeros((0, 2)), *polygons])
    return shapely.make_valid(shapely.polygons(shapely.linearrings(points, indices=owners)))


def arc_lengths(line: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its points."""
    return np.concatenate([[0], np.cumsum(norm(line[1:] - line[:-1]))])


def interpolate(positions: np.ndarray, knots: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(positions, knots, points[:, axis]) for axis in (0, 1)], -1)


def resample(line: np.ndarray, count: int) -> np.ndarray:
    """`count` points evenly spaced along a polyline."""
    knots = arc_lengths(line)
    return interpolate(np.linspace(0, knots[-1], count), knots, line)


def project(points: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point lies along a polyline, and below it. The line's ends continue straight."""
    steps = line[1:] - line[:-1]
    directions, lengths = unit(steps), norm(steps)
    offsets = points[:, None] - line[:-1]
    along, below = dot(offsets, directions), dot(offsets, downward(directions))
    overshoot = along - along.clip(0, lengths)
    nearest = np.argmin(overshoot**2 + below**2, axis=1)
    rows = np.arange(len(points))
    return along[rows, nearest] + (np.cumsum(lengths) - lengths)[nearest], below[rows, nearest]


def signed_area(polygon: np.ndarray) -> float:
    """Positive if the polygon runs clockwise on screen."""
    points = polygon.astype(float)
    return float(dot(downward(points), np.roll(points, -1, axis=0)).sum() / 2)


def transform_points(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply a 3 x 3 homography."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return (mapped[..., :2] / mapped[..., 2:]).astype(np.float32)


def translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def rotation(radians: float) -> np.ndarray:
    cos, sin = np.cos(radians), np.sin(radians)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def for_opencv(matrix: np.ndarray) -> np.ndarray:
    """The same homography for OpenCV's warps, which put pixel centres at whole numbers."""
    return translation(-0.5, -0.5) @ matrix @ translation(0.5, 0.5)


def polygons_to_segments(polygons: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the polygons' quads; the polygon of each; and how much of it lies before and after each, in pixels."""
    parts = [polygon_to_quads(polygon) for polygon in polygons]
    quads = np.concatenate([np.zeros((0, 4, 2), np.float32), *parts])
    counts = np.array([len(part) for part in parts], int)
    owners = np.repeat(np.arange(len(parts)), counts)
    reached = np.concatenate([[0], np.cumsum(quads_to_rects(quads)[:, 2], dtype=float)])
    ends = np.cumsum(counts)
    beyond = np.stack([reached[:-1] - reached[ends - counts][owners], reached[ends][owners] - reached[1:]], 1)
    return quads, owners, beyond


class Cover(NamedTuple):
    """Map cells inside rects: which rect, which cell, and the cell's offset from the rect's centre."""

    rect: np.ndarray
    row: np.ndarray
    column: np.ndarray
    along: np.ndarray
    below: np.ndarray


def cover(rects: np.ndarray, windows: np.ndarray) -> Cover:
    """The cells whose centres lie in each rect and in its window (left, top, right, bottom, in pixels)."""
    direction, half_size = rects[:, 4:], rects[:, 2:4] / 2
    reach = np.abs(direction) * half_size[:, :1] + np.abs(direction[:, ::-1]) * half_size[:, 1:]
    first = np.ceil(np.maximum(rects[:, :2] - reach, windows[..., :2]) / STRIDE - 0.5).astype(np.int32)
    last = np.floor(np.minimum(rects[:, :2] + reach, windows[..., 2:]) / STRIDE - 0.5).astype(np.int32)
    columns, rows = (last - first + 1).clip(0).T
    counts = columns * rows
    rect = np.repeat(np.arange(len(rects)), counts)
    row, column = np.divmod(np.arange(len(rect)) - (np.cumsum(counts) - counts)[rect], columns[rect])
    row, column = row + first[rect, 1], column + first[rect, 0]
    centre_x, centre_y, width, height, cos, sin = rects[rect].T
    x, y = (column + 0.5) * STRIDE - centre_x, (row + 0.5) * STRIDE - centre_y
    along, below = x * cos + y * sin, y * cos - x * sin
    inside = np.flatnonzero((2 * np.abs(along) <= width) & (2 * np.abs(below) <= height))
    return Cover(rect[inside], row[inside], column[inside], along[inside], below[inside])
