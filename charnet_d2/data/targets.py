"""Dense training targets: for each branch, a float32 map of (height / 4, width / 4, CHANNELS).

Only the core of a box is positive, which keeps neighbours apart. Boxes and classes are learned on a wider
area, since that is where a slightly wrong mask ends up.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from .. import geometry as geo
from ..text.alphabet import UNKNOWN
from .regions import Kind

SCORE = 0  # 1 in a core, else 0
SCORE_WEIGHT = 1  # 0 where ignored
BOX_WEIGHT = 2  # 0 outside boxes
BOX = slice(3, 9)  # distances to top, bottom, left and right; cosine and sine of the reading direction
LABEL = 9
ANY_CASE = 10
CHANNELS = 11

_SMALLEST_WORD = 6  # heights in pixels, below which a branch ignores text
_SMALLEST_CHARACTER = 9
_CORE_HEIGHT = 0.5
_BOX_HEIGHT = 0.75
_WORD_END_SHRINK = 0.3  # of the height
_SHORTEST_CORE = 0.45
_CHARACTER_CORE_WIDTH = 0.55
_USUAL_CELL_COUNT = 30
_GAP_WEIGHT = 2.5


def word_targets(regions: np.ndarray, height: int, width: int) -> np.ndarray:
    words = regions[regions["kind"] != Kind.CHARACTER]
    rects = geo.quads_to_rects(words["quad"])
    ignored = (words["kind"] == Kind.IGNORED) | (rects[:, 3] < _SMALLEST_WORD) | (rects[:, 2] < 1)
    return _build(words, rects, ignored, ~ignored, height, width)


def character_targets(regions: np.ndarray, height: int, width: int) -> np.ndarray:
    rects, kind = geo.quads_to_rects(regions["quad"]), regions["kind"]
    unread = (kind == Kind.IGNORED) | (kind == Kind.WORD_WITHOUT_CHARACTERS) | (rects[:, 3] < _SMALLEST_CHARACTER)
    return _build(regions, rects, unread, (kind == Kind.CHARACTER) & ~unread, height, width)


def pack_targets(target: np.ndarray) -> torch.Tensor:
    """The cells that are not plain background, as rows of (row, column, *channels).

    Whole maps are twice a picture's size, and sending them took much of a loader worker's time.
    """
    flat = target.reshape(-1, CHANNELS)
    places = np.flatnonzero((flat[:, SCORE_WEIGHT] != 1) | (flat[:, BOX_WEIGHT] > 0))
    packed = np.empty((len(places), 2 + CHANNELS), np.float32)
    packed[:, 0], packed[:, 1] = np.divmod(places, target.shape[1])
    packed[:, 2:] = flat.take(places, 0)
    return torch.from_numpy(packed)


def stack_targets(
    packed: Sequence[torch.Tensor], sizes: Sequence[Sequence[int]], shape: Sequence[int], device: torch.device
) -> torch.Tensor:
    """A batch of maps of `shape`, from the packed targets of pictures of `sizes`. Their padding is ignored."""
    batch = torch.zeros(len(packed), *shape, CHANNELS, device=device)
    batch[..., LABEL] = UNKNOWN
    for target, cells, (height, width) in zip(batch, packed, sizes, strict=True):
        target[: -(-height // geo.STRIDE), : -(-width // geo.STRIDE), SCORE_WEIGHT] = 1
        places, values = cells.to(device).split([2, CHANNELS], 1)
        target[places.long().unbind(1)] = values
    return batch


@lru_cache(maxsize=1)
def _background(rows: int, columns: int) -> np.ndarray:
    target = np.zeros((rows, columns, CHANNELS), np.float32)
    target[..., SCORE_WEIGHT], target[..., LABEL] = 1, UNKNOWN
    return target


def _build(
    regions: np.ndarray, rects: np.ndarray, skipped: np.ndarray, shown: np.ndarray, height: int, width: int
) -> np.ndarray:
    windows = regions["window"].clip(0, (width, height, width, height))
    target = _background(-(-height // geo.STRIDE), -(-width // geo.STRIDE)).copy()
    if skipped.any():
        cells = geo.cover(rects[skipped] + (0, 0, 2, 2, 0, 0), windows[skipped])
        target[cells.row, cells.column, SCORE_WEIGHT] = 0
    if shown.any():
        _paint(target, regions[shown], rects[shown], windows[shown])
    return target


def _paint(target: np.ndarray, regions: np.ndarray, rects: np.ndarray, windows: np.ndarray) -> None:
    width, height, cos, sin = rects[:, 2:].T
    before, after = regions["beyond"].T * width
    length = before + width + after
    # A band this thick holds a connected run of cells at any angle.
    thinnest = geo.STRIDE * (np.abs(cos) + np.abs(sin))
    is_character = regions["kind"] == Kind.CHARACTER
    # A lone character keeps most of its width, since a core of one cell never scores well.
    shrunk = np.maximum(length - 2 * _WORD_END_SHRINK * height, np.minimum(length, _SHORTEST_CORE * height))
    core_length = np.maximum(np.where(is_character, _CHARACTER_CORE_WIDTH * length, shrunk), thinnest)
    core_height = np.maximum(_CORE_HEIGHT * height, thinnest)

    areas = rects.copy()
    # Segments of a curve are lengthened, to close the wedges between them.
    areas[:, 2] = np.maximum(width + (length > width) * 0.4 * height, thinnest)
    areas[:, 3] = np.maximum(_BOX_HEIGHT * height, thinnest)
    index, row, column, along, below = geo.cover(areas, windows)
    left, right = (before + width / 2)[index] + along, (after + width / 2)[index] - along
    core = (np.abs(left - right) <= core_length[index]) & (2 * np.abs(below) <= core_height[index])

    # Large boxes have more cells; the weight keeps them from drowning small ones.
    weight = np.sqrt(_USUAL_CELL_COUNT * geo.STRIDE**2 / (core_length * core_height)).clip(0.3, 2.5)[index]
    weight = np.where(is_character[index], (height / length / 1.5).clip(1, 2)[index], weight)  # i and l are missed most
    # The cells between the cores of a line's words are few, yet they alone keep those words apart.
    rim = np.where(~is_character[index] & (2 * np.abs(below) <= core_height[index]), _GAP_WEIGHT, 1)
    top, bottom = height[index] / 2 + below, height[index] / 2 - below
    values = np.empty((len(index), CHANNELS), np.float32)
    values[:, SCORE], values[:, SCORE_WEIGHT] = core, np.where(core, weight, rim)
    values[:, BOX_WEIGHT] = weight * np.where(core, 1, 0.3)
    values[:, BOX] = np.array([*np.maximum([top, bottom, left, right], 0.25), cos[index], sin[index]]).T
    values[:, LABEL], values[:, ANY_CASE] = regions["label"][index], regions["any_case"][index]
    # Where boxes overlap, a core wins, and then the nearer centre. The last write stays.
    order = np.argsort(core * 1e6 - np.hypot(along, below))
    target[row[order], column[order]] = values.take(order, 0)
