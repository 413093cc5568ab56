"""Groups words into lines, top to bottom and left to right as the text itself is turned."""

from collections.abc import Sequence

import numpy as np

from . import geometry as geo

_SAME_LINE = 0.55  # of the smaller height


def group_lines(ribbons: Sequence[np.ndarray]) -> list[list[int]]:
    """Indices of the ribbons, line by line. Columns side by side share their lines."""
    if not len(ribbons):
        return []
    corners = np.array([r[[0, len(r) // 2 - 1, len(r) // 2, -1]] for r in ribbons])
    rects = geo.quads_to_rects(corners)
    direction = _usual_direction(rects)
    along, below = (geo.dot(rects[:, :2], axis).tolist() for axis in (direction, geo.downward(direction)))
    heights = rects[:, 3].tolist()
    lines: list[list[int]] = []
    level = height = -np.inf
    for index in np.argsort(below, kind="stable").tolist():
        if below[index] - level > _SAME_LINE * min(height, heights[index]) or not lines:
            lines.append([])
            level = height = 0
        lines[-1].append(index)
        level += (below[index] - level) / len(lines[-1])
        height += (heights[index] - height) / len(lines[-1])
    return [sorted(line, key=along.__getitem__) for line in lines]


def _usual_direction(rects: np.ndarray) -> np.ndarray:
    """That of most of the text. A plain mean would be tilted by a single turned sign."""
    pulls = rects[:, 4:] * rects[:, 2:3]
    direction = geo.unit(pulls.sum(0))
    for cosine in (0.7, 0.97):
        near = geo.dot(rects[:, 4:], direction) > cosine
        direction = geo.unit(pulls[near].sum(0)) if near.any() else direction
    return direction
