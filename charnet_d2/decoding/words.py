"""Word outlines from the word branch. Each connected core is a word, so no suppression is needed."""

from dataclasses import dataclass

import cv2
import numpy as np

from .. import geometry as geo
from .field import group_by_field
from .maps import Cells

_BEND = 0.09  # a centre line that strays further from straight, in heights (root mean square), is a curve
_AGREEMENT = 0.98  # the mean cosine between a straight word and its cells is higher
_SHORTEST_CURVE = 1.9  # the length of its core, in heights
_TRACE_STEP = 0.8  # in heights


@dataclass(frozen=True)
class Outlines:
    """For each word: its ribbon, the mean score of its cells, and the (row, column) of one of them."""

    ribbons: list[np.ndarray]
    scores: np.ndarray
    anchors: np.ndarray


def group_mean(groups: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted means of a vector or of a table's rows. Groups are numbered from 0, with none empty."""
    totals = np.bincount(groups, weights)
    if values.ndim == 1:
        return np.bincount(groups, values * weights) / totals
    return np.stack([np.bincount(groups, column * weights) / totals for column in values.T], 1)


def find_words(cells: Cells, shape: tuple[int, int]) -> Outlines:
    if not len(cells.scores):
        return Outlines([], np.zeros(0), np.zeros((0, 2), int))
    groups = _group_by_core(cells, shape) if cells.field is None else group_by_field(cells, shape)
    top, bottom, left, right = cells.distances.T
    weights = cells.scores.astype(float) ** 2
    heights = group_mean(groups, top + bottom, weights)
    spine = cells.points + (bottom - top)[:, None] / 2 * geo.downward(cells.directions)
    centres = group_mean(groups, spine, weights)
    offsets = spine - centres[groups]
    directions = _directions(groups, cells.directions, offsets, heights, weights)
    along, below = geo.dot(offsets, directions[groups]), geo.dot(offsets, geo.downward(directions)[groups])

    agrees = geo.dot(cells.directions, directions[groups]) > 0
    behind, ahead = np.where(agrees, [left, right], [right, left])
    order = np.argsort(groups, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(groups))])

    def end_at(positions: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """An end is best known to the cells near it. Those deep in a long word only guess."""
        depths = np.maximum.reduceat(positions[order], bounds[:-1])[groups] - positions
        return group_mean(groups, positions + remaining, weights * np.exp(-2 * depths / heights[groups]))

    start, end = -end_at(-along, behind), end_at(along, ahead)
    middles, lengths = centres + (start + end)[:, None] / 2 * directions, np.maximum(end - start, 1)
    ribbons = list(geo.rects_to_quads(np.column_stack([middles, lengths, heights, directions])).astype(np.float32))

    bend = np.sqrt(group_mean(groups, below**2, weights)) / heights
    agreement = group_mean(groups, np.abs(geo.dot(cells.directions, directions[groups])), weights)
    long = np.bincount(groups) * geo.STRIDE**2 > _SHORTEST_CURVE * heights**2 / 2
    # A short word's centre line is noisy, so its cells must also differ in direction.
    curved = (long & (bend > _BEND)) | ((bend > _BEND / 2) & (agreement < _AGREEMENT))
    for word in np.flatnonzero(curved):
        members = order[bounds[word] : bounds[word + 1]]
        traced = _trace(cells[members], spine[members], heights[word])
        if len(traced) > 6:
            ribbons[word] = traced
    scores = group_mean(groups, cells.scores, np.ones(len(groups)))
    return Outlines(ribbons, scores, cells.index[order[bounds[:-1]]])


def _group_by_core(cells: Cells, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    mask[tuple(cells.index.T)] = 1
    return cv2.connectedComponents(mask, connectivity=4)[1][tuple(cells.index.T)] - 1


def _directions(
    groups: np.ndarray, votes: np.ndarray, offsets: np.ndarray, heights: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    # Doubling the angles lets cells that differ only on which way is up agree on the axis.
    cos, sin = votes.T
    doubled = group_mean(groups, np.stack([cos * cos - sin * sin, 2 * cos * sin], 1), weights)
    angles = np.arctan2(doubled[:, 1], doubled[:, 0]) / 2
    axes = np.stack([np.cos(angles), np.sin(angles)], 1)
    axes[geo.dot(axes, group_mean(groups, votes, weights)) < 0] *= -1
    # The longer the word, the better its centre line tells the slope.
    along, below = geo.dot(offsets, axes[groups]), geo.dot(offsets, geo.downward(axes)[groups])
    slopes = group_mean(groups, along * below, weights) / (group_mean(groups, along**2, weights) + heights**2 / 2)
    return geo.unit(axes + slopes[:, None] * geo.downward(axes))


def _trace(cells: Cells, spine: np.ndarray, height: float) -> np.ndarray:
    """Follow a curved word's cells both ways from its surest one."""
    step = max(_TRACE_STEP * height, 1.5 * geo.STRIDE)
    seed = cells.scores.argmax()
    first = geo.norm(spine - spine[seed]) < step / 2
    unvisited = ~first
    halves = []
    for sign in (-1, 1):
        near, heading, stations = first, sign * cells.directions[seed], []
        while True:
            agrees = geo.dot(cells.directions[near], heading) > 0
            headings = cells.directions[near] * np.where(agrees, 1, -1)[:, None]
            heading, centre = geo.unit(headings.mean(0)), spine[near].mean(0)
            half_down = geo.downward(sign * heading) * cells.distances[near, :2].sum(1).mean() / 2
            stations.append((centre - half_down, centre + half_down))
            remaining = np.where(agrees, cells.distances[near, 3], cells.distances[near, 2]).mean()
            near = unvisited & (geo.norm(spine - centre - step * heading) < 0.65 * step)
            if not near.any():
                break
            unvisited = unvisited & ~near & (geo.norm(spine - centre) > 0.65 * step)
        tip = centre + min(remaining, 2 * step) * heading
        if len(stations) > 1 and remaining < step / 2:
            stations.pop()
        halves.append([*stations, (tip - half_down, tip + half_down)])
    top, bottom = np.array(halves[0][:0:-1] + halves[1]).transpose(1, 0, 2)
    return geo.join_rails(top, bottom)
