"""Groups words into lines, top to bottom and left to right as the text itself is turned."""

from collections.abc import Sequence

import numpy as np
import shapely

from . import geometry as geo

# In text heights:
_SAME_LINE = 0.55
_WIDEST_SPACE = 1.5


def group_lines(ribbons: Sequence[np.ndarray]) -> list[list[int]]:
    """Indices of the ribbons, line by line. Columns side by side share their lines."""
    if not len(ribbons):
        return []
    corners = np.array([r[[0, len(r) // 2 - 1, len(r) // 2, -1]] for r in ribbons])
    rects = geo.quads_to_rects(corners)
    phrases = _chain_neighbours(corners, rects)
    direction = _usual_direction(rects)
    places = np.column_stack([rects[:, :2] @ direction, rects[:, :2] @ geo.downward(direction), rects[:, 3]])
    along, below, heights = np.array([places[phrase].mean(0) for phrase in phrases]).T.tolist()
    lines: list[list[int]] = []
    level = height = -np.inf
    for index in np.argsort(below, kind="stable").tolist():
        if below[index] - level > _SAME_LINE * min(height, heights[index]) or not lines:
            lines.append([])
            level = height = 0
        lines[-1].append(index)
        level += (below[index] - level) / len(lines[-1])
        height += (heights[index] - height) / len(lines[-1])
    return [[word for index in sorted(line, key=along.__getitem__) for word in phrases[index]] for line in lines]


def _chain_neighbours(corners: np.ndarray, rects: np.ndarray) -> list[list[int]]:
    """Runs of words that each start where the last one ends, so that a sloping sign stays in one piece."""
    starts, ends, heights = corners[:, [0, 3]].mean(1), corners[:, 1:3].mean(1), rects[:, 3]
    tree = shapely.STRtree(shapely.points(starts))
    first, second = tree.query(shapely.points(ends), "dwithin", _WIDEST_SPACE * heights)
    gaps, headings = starts[second] - ends[first], rects[first, 4:]
    follows = (
        (geo.dot(rects[second, :2] - ends[first], headings) > 0)
        & (geo.dot(rects[second, 4:], headings) > 0.5)
        & (np.abs(geo.dot(gaps, geo.downward(headings))) < _SAME_LINE * np.minimum(heights[first], heights[second]))
    )
    phrase_of = [[word] for word in range(len(rects))]
    for pair in np.flatnonzero(follows)[np.argsort(geo.norm(gaps[follows]))]:
        left, right = phrase_of[first[pair]], phrase_of[second[pair]]
        if left is not right and left[-1] == first[pair] and right[0] == second[pair]:
            left += right
            for word in right:
                phrase_of[word] = left
    return [phrase for word, phrase in enumerate(phrase_of) if phrase[0] == word]


def _usual_direction(rects: np.ndarray) -> np.ndarray:
    """That of most of the text. A plain mean would be tilted by a single turned sign."""
    pulls = rects[:, 4:] * rects[:, 2:3]
    direction = geo.unit(pulls.sum(0))
    for cosine in (0.7, 0.97):
        near = geo.dot(rects[:, 4:], direction) > cosine
        direction = geo.unit(pulls[near].sum(0)) if near.any() else direction
    return direction
