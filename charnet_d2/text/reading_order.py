"""Groups words into lines, top to bottom and left to right as the text itself is turned."""

from collections.abc import Sequence

import numpy as np

from .. import geometry as geo
from ..geometry.phrases import SAME_LINE, chain_neighbours, corners
from .outlines import paired

Block = list[list[int]]  # its lines, each as the indexes of its words


def find_blocks(polygons: Sequence[np.ndarray]) -> list[Block]:
    return [group_lines([paired(polygon) for polygon in polygons])] if len(polygons) else []


def group_lines(polygons: Sequence[np.ndarray]) -> list[list[int]]:
    """Indices of the polygons, line by line. Columns side by side share their lines."""
    if not len(polygons):
        return []
    rects = geo.quads_to_rects(np.array([corners(polygon) for polygon in polygons]))
    phrases = chain_neighbours(polygons, SAME_LINE)  # so that a sloping sign stays in one piece
    direction = _usual_direction(rects)
    places = np.column_stack([rects[:, :2] @ direction, rects[:, :2] @ geo.downward(direction), rects[:, 3]])
    along, below, heights = np.array([places[phrase].mean(0) for phrase in phrases]).T.tolist()
    lines: list[list[int]] = []
    level = height = -np.inf
    for index in np.argsort(below, kind="stable").tolist():
        if below[index] - level > SAME_LINE.offset * min(height, heights[index]) or not lines:
            lines.append([])
            level = height = 0
        lines[-1].append(index)
        level += (below[index] - level) / len(lines[-1])
        height += (heights[index] - height) / len(lines[-1])
    return [[word for index in sorted(line, key=along.__getitem__) for word in phrases[index]] for line in lines]


def _usual_direction(rects: np.ndarray) -> np.ndarray:
    """That of most of the text. A plain mean would be tilted by a single turned sign."""
    pulls = rects[:, 4:] * rects[:, 2:3]
    direction = geo.unit(pulls.sum(0))
    for cosine in (0.7, 0.97):
        near = geo.dot(rects[:, 4:], direction) > cosine
        direction = geo.unit(pulls[near].sum(0)) if near.any() else direction
    return direction
