"""Parts touching words by a direction field, after TextField (Xu et al., 2019).

The field points away from a word's nearest edge. Following it leads each cell to its word's spine, and the
spines of two words stay apart even where their masks have run together.
"""

import cv2
import numpy as np

from .. import geometry as geo
from .maps import Cells

_WEAK = 0.35  # on a spine, the pulls of the two sides cancel
_HEIGHT_PER_RADIUS = 24  # a spine is thickened by a cell for this much text height, to close its gaps
_JUMPS = 8  # doubling steps; they reach a spine 256 cells away


def group_by_field(cells: Cells, shape: tuple[int, int]) -> np.ndarray:
    """A word number, from 0, for each cell."""
    assert cells.field is not None
    own = np.arange(len(cells.scores))
    cell_at = np.full(np.add(shape, 2), -1)
    cell_at[tuple(cells.index.T + 1)] = own
    pulls = geo.unit(cells.field)
    parents = cell_at[tuple((cells.index + np.rint(1.3 * pulls[:, ::-1]).astype(int)).T + 1)]
    on_spine = (parents < 0) | (geo.norm(cells.field) < _WEAK) | (geo.dot(pulls, pulls[parents]) < -0.3)
    roots = np.where(on_spine, own, parents)
    for _ in range(_JUMPS):
        roots = roots[roots]

    spines = np.zeros(shape, np.uint8)
    radii = cells.distances[roots, :2].sum(1) // _HEIGHT_PER_RADIUS
    for radius in (0, 1, 2, 4):
        thick = np.zeros(shape, np.uint8)
        thick[tuple(cells.index[roots[radii >= radius]].T)] = 1
        spines |= cv2.dilate(thick, np.ones((2 * radius + 1,) * 2, np.uint8))
    labels = cv2.connectedComponents(spines, connectivity=8)[1]
    return np.unique(labels[tuple(cells.index[roots].T)], return_inverse=True)[1]
