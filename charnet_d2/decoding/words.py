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
_TRACE_STEP = 0.8  # in heights: about one character, over which a curve is straight


@dataclass(frozen=True)
class Outlines:
    """For each word: its polygon, the mean score of its cells, and the (row, column) of one of them."""

    polygons: list[np.ndarray]
    scores: np.ndarray
    anchors: np.ndarray


class Groups:
    """Runs of consecutive rows. `numbers` rises from 0 with no gaps."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers, self.sizes = numbers, np.bincount(numbers)
        self.starts = self.sizes.cumsum() - self.sizes

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """The weights, scaled to sum to 1 in each group."""
        return weights / np.add.reduceat(weights, self.starts)[self.numbers]

    def mean(self, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Of a vector, or of a table's rows."""
        return np.add.reduceat((values.T * shares).T, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)


def find_words(cells: Cells, shape: tuple[int, int]) -> Outlines:
    if not len(cells.scores):
        return Outlines([], np.zeros(0), np.zeros((0, 2), int))
    words = _group_by_core(cells, shape) if cells.field is None else group_by_field(cells, shape)
    order = words.argsort(kind="stable")
    cells, words = cells[order], words[order]
    groups = Groups(words)
    top, bottom, left, right = cells.distances.T
    shares = groups.shares(cells.scores.astype(float) ** 2)
    heights = groups.mean(top + bottom, shares)
    spine = cells.points + (bottom - top)[:, None] / 2 * geo.downward(cells.directions)
    centres = groups.mean(spine, shares)
    offsets = spine - centres[words]
    directions = _directions(groups, cells.directions, offsets, heights, shares)
    forward = directions[words]
    along, below = geo.dot(offsets, forward), geo.dot(offsets, geo.downward(forward))
    agreements = geo.dot(cells.directions, forward)

    def end_at(positions: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """An end is best known to the cells near it. Those deep in a long word only guess."""
        depths = groups.max(positions)[words] - positions
        return groups.mean(positions + remaining, groups.shares(shares * np.exp(-2 * depths / heights[words])))

    behind, ahead = np.where(agreements > 0, [left, right], [right, left])
    start, end = -end_at(-along, behind), end_at(along, ahead)
    middles, lengths = centres + (start + end)[:, None] / 2 * directions, np.maximum(end - start, 1)
    polygons = list(geo.rects_to_quads(np.column_stack([middles, lengths, heights, directions])).astype(np.float32))

    bend = np.sqrt(groups.mean(below**2, shares)) / heights
    long = groups.sizes * geo.STRIDE**2 > _SHORTEST_CURVE * heights**2 / 2
    # A short word's centre line is noisy, so its cells must also differ in direction.
    curved = (long & (bend > _BEND)) | ((bend > _BEND / 2) & (groups.mean(np.abs(agreements), shares) < _AGREEMENT))
    for word in curved.nonzero()[0]:
        members = slice(groups.starts[word], groups.starts[word] + groups.sizes[word])
        traced = _trace(cells[members], spine[members], heights[word])
        if len(traced) > 6:
            polygons[word] = traced
    return Outlines(polygons, np.bincount(words, cells.scores) / groups.sizes, cells.index[groups.starts])


def _group_by_core(cells: Cells, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    mask[tuple(cells.index.T)] = 1
    return cv2.connectedComponents(mask, connectivity=4)[1][tuple(cells.index.T)] - 1


def _directions(
    groups: Groups, votes: np.ndarray, offsets: np.ndarray, heights: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    # Doubling the angles lets cells that differ only on which way is up agree on the axis.
    headings = votes[:, 0] + 1j * votes[:, 1]
    axes = np.exp(0.5j * np.angle(groups.mean(headings**2, shares)))
    axes[(groups.mean(headings, shares) / axes).real < 0] *= -1
    # The longer the word, the better its centre line tells the slope.
    local = (offsets[:, 0] + 1j * offsets[:, 1]) / axes[groups.numbers]
    slopes = groups.mean(local.real * local.imag, shares) / (groups.mean(local.real**2, shares) + heights**2 / 2)
    return (axes * np.exp(1j * np.arctan(slopes))).view(float).reshape(-1, 2)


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
