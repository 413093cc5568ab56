"""The cells of the network's maps (modeling/head.py) that are worth decoding."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import geometry as geo

# The channels of the word map and the character map. Only a word map may have a field.
SCORE, LOG_DISTANCES, DIRECTION, FIELD = 0, slice(1, 5), slice(5, 7), slice(7, None)
MAX_LOG_DISTANCE = 8.0  # 3,000 pixels: past any word, and short of overflow
_WORD_LOGIT = 0.5  # a score of 0.62: above a half, to keep the cores of close neighbours apart
_CHARACTER_LOGIT = -1.4  # 0.2, so that a faint character still casts doubt on its word


@dataclass(frozen=True)
class Cells:
    """N cells: their (row, column), score, distances to top, bottom, left and right, and reading direction.

    `field` is the direction field of a model that has one.
    """

    index: np.ndarray
    scores: np.ndarray
    distances: np.ndarray
    directions: np.ndarray
    field: np.ndarray | None = None

    @property
    def points(self) -> np.ndarray:
        return (self.index[:, ::-1] + 0.5) * geo.STRIDE

    def rects(self) -> np.ndarray:
        """The box that each cell votes for."""
        top, bottom, left, right = self.distances.T[..., None]
        shift = (right - left) / 2 * self.directions + (bottom - top) / 2 * geo.downward(self.directions)
        return np.concatenate([self.points + shift, left + right, top + bottom, self.directions], 1)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Cells":
        field = None if self.field is None else self.field[chosen]
        return Cells(self.index[chosen], self.scores[chosen], self.distances[chosen], self.directions[chosen], field)


@dataclass(frozen=True)
class Maps:
    """`class_logits` has a row for each of `chars`. Both are None if characters were not computed."""

    shape: tuple[int, int]
    words: Cells
    chars: Cells | None = None
    class_logits: np.ndarray | None = None


def select_cells(outputs: Mapping[str, Any], to_numpy: Callable[[Any], np.ndarray] = np.asarray) -> Maps:
    """Threshold one picture's maps. They may be tensors on any device: only chosen cells are moved."""

    def select(output: Any, least_logit: float) -> Cells:
        table = output.reshape(rows * columns, -1)
        found = (table[:, SCORE] > least_logit).nonzero()
        # NumPy gives a tuple of axes, and torch a table.
        found = found[0] if isinstance(found, tuple) else found[:, 0]
        values, index = to_numpy(table[found]), np.array(np.divmod(to_numpy(found), columns)).T
        scores, distances = (
            1 / (1 + np.exp(-values[:, SCORE])),
            np.exp(values[:, LOG_DISTANCES].clip(max=MAX_LOG_DISTANCE)),
        )
        field = values[:, FIELD] if values.shape[1] > FIELD.start else None
        return Cells(index, scores, distances, geo.unit(values[:, DIRECTION]), field)

    rows, columns = map(int, outputs["words"].shape[:2])
    words = select(outputs["words"], _WORD_LOGIT)
    if "chars" not in outputs:
        return Maps((rows, columns), words)
    chars = select(outputs["chars"], _CHARACTER_LOGIT)
    return Maps((rows, columns), words, chars, to_numpy(outputs["classes"][chars.index[:, 0], chars.index[:, 1]]))
