"""Straightens words to one height and packs them on canvases, for training and for the second look."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from . import shapes as geo
from .phrases import straightened

CROP_HEIGHT = 32
WORD_HEIGHT = 24
END_MARGIN = 20  # room to recover a character that the outline missed
MAX_WIDTH = 2048
_MAX_SUPERSAMPLING = 4
_BEST_PITCH = 17
_STRETCHES = (0.9, 2.6)
_WANTED_DEVIATION = 45
_MAX_GAIN = 4
_CURVE_POINTS = 8
_ROW_LENGTH = 1024  # Longer rows run no faster.
LENGTH_STEP = 128  # Few lengths, since an engine compiles and keeps megabytes of kernels for each.


class Crop:
    """The mapping between a polygon in a picture and an upright crop of it. A quad's slant is undone too.

    Args:
        characters: how many the word is thought to have. They are then brought to the width that reads best.
        widening: a further factor on the crop's width.
        stretch: the factor on its width where `characters` is unknown. It gives narrow characters more cells.
        margin: the least number of pixels before and after the polygon.
    """

    def __init__(
        self,
        polygon: np.ndarray,
        characters: int | None = None,
        widening: float = 1.0,
        stretch: float = 1.5,
        margin: int = END_MARGIN,
    ) -> None:
        rects = geo.quads_to_rects(geo.polygon_to_quads(polygon))
        self.polygon, self.line = polygon, geo.centre_line(polygon)
        self._y_scale = WORD_HEIGHT / max(geo.text_height(polygon), 1.0)
        length = max(sum(rects[:, 2].tolist()), 1.0)
        if characters is not None:
            stretch = min(max(_BEST_PITCH * characters / (length * self._y_scale), _STRETCHES[0]), _STRETCHES[1])
        span = min(length * self._y_scale * stretch * widening, MAX_WIDTH - 2 * margin)
        self.width = geo.STRIDE * math.ceil((span + 2 * margin) / geo.STRIDE)
        self.margin = (self.width - span) / 2
        self._x_scale = span / length
        self._directions = rects[:, 4:]
        self._affine = self._fit_affine(polygon) if len(polygon) == 4 else None

    def word_box(self) -> np.ndarray:
        """The quad that the polygon becomes."""
        rect = [self.width / 2, CROP_HEIGHT / 2, self.width - 2 * self.margin, WORD_HEIGHT, 1, 0]
        return geo.rects_to_quads(np.array(rect, np.float32))

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        if self._affine is not None:
            return (points @ self._affine[:, :2].T + self._affine[:, 2]).astype(np.float32)
        along = (points[..., 0] - self.margin) / self._x_scale
        below = (points[..., 1:] - CROP_HEIGHT / 2) / self._y_scale
        knots = geo.arc_lengths(self.line)
        direction = geo.unit(geo.interpolate(along, (knots[1:] + knots[:-1]) / 2, self._directions))
        centre = geo.interpolate(along, knots, self.line) + (along - along.clip(0, knots[-1]))[..., None] * direction
        return (centre + below * geo.downward(direction)).astype(np.float32)

    def word_to_picture(self, polygon: np.ndarray, quads: np.ndarray, left: float) -> tuple[np.ndarray, np.ndarray]:
        """A word's polygon and its characters' quads, from a row in which this crop starts at `left`."""
        curved = len(self.line) > 2
        if curved:
            polygon = geo.join_rails(*(geo.resample(rail, _CURVE_POINTS) for rail in geo.rails(polygon)))
        points = self.to_picture(np.concatenate([polygon, quads.reshape(-1, 2)]) - (left, 0))
        polygon, quads = points[: len(polygon)], points[len(polygon) :].reshape(-1, 4, 2)
        return straightened(polygon) if curved else polygon, quads

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        if self._affine is not None:
            inverse = cv2.invertAffineTransform(self._affine)
            return (points @ inverse[:, :2].T + inverse[:, 2]).astype(np.float32)
        along, below = geo.project(points.reshape(-1, 2), self.line)
        mapped = np.stack([along * self._x_scale + self.margin, below * self._y_scale + CROP_HEIGHT / 2], -1)
        return mapped.reshape(points.shape).astype(np.float32)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The crop, CROP_HEIGHT by `width` pixels, with its contrast raised."""
        return _normalise(self.sample(image))

    def sample(self, image: np.ndarray, height: int = CROP_HEIGHT) -> np.ndarray:
        """The crop as it is in the picture. A greater `height` shows more above and below it."""
        # Large text is supersampled, so that it does not alias.
        factor = min(math.ceil(0.7 / self._y_scale), _MAX_SUPERSAMPLING)
        size, top_row = (self.width * factor, height * factor), (CROP_HEIGHT - height) / 2 * factor
        # Past the picture's edge lies plain background. Repeating the edge would smear letters that touch it.
        (left, right), (top, bottom) = ((min(values), max(values)) for values in self.polygon.T.tolist())
        border: dict[str, Any] = {"borderMode": cv2.BORDER_REPLICATE}
        if min(left, top, image.shape[1] - right, image.shape[0] - bottom) < 1 / self._y_scale:
            around = image[max(int(top), 0) : max(int(bottom), 0) + 1, max(int(left), 0) : max(int(right), 0) + 1]
            border = {"borderValue": surrounding_colour(around if around.size else image)}
        if self._affine is not None:
            matrix = self._affine @ np.array([[1, 0, 0.5], [0, 1, 0.5 + top_row], [0, 0, factor]]) / factor
            matrix[:, 2] -= 0.5
            crop = cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, **border)
        else:
            samples = np.stack(np.meshgrid(np.arange(size[0]), [top_row, top_row + 1]), -1) + 0.5
            first, second = self.to_picture(samples / factor) - 0.5
            grid = first + (second - first) * np.arange(size[1], dtype=np.float32)[:, None, None]
            crop = cv2.remap(image, grid, None, cv2.INTER_LINEAR, **border)
        if factor > 1:
            crop = cv2.resize(crop, (self.width, height), interpolation=cv2.INTER_AREA)
        return crop

    def _fit_affine(self, quad: np.ndarray) -> np.ndarray:
        (cos, sin), (start_x, start_y) = self._directions[0].tolist(), self.line[0].tolist()
        across_x, across_y = (quad[2] + quad[3] - quad[0] - quad[1]).tolist()
        slant = (across_x * cos + across_y * sin) / max(across_y * cos - across_x * sin, geo.EPSILON)
        slant = min(max(slant, -1), 1)
        right = cos / self._x_scale, sin / self._x_scale
        down = (slant * cos - sin) / self._y_scale, (slant * sin + cos) / self._y_scale
        rows = zip(right, down, (start_x, start_y), strict=True)
        return np.array([[r, d, start - r * self.margin - d * CROP_HEIGHT / 2] for r, d, start in rows])


def surrounding_colour(image: np.ndarray) -> list[float]:
    """The median along the picture's edges."""
    edges = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return np.sort(edges, axis=0, kind="stable")[len(edges) // 2].tolist()


def _normalise(crop: np.ndarray) -> np.ndarray:
    mean, deviation = (sum(values.ravel().tolist()) / 3 for values in cv2.meanStdDev(crop))
    gain = min(max(_WANTED_DEVIATION / max(deviation, 1), 1), _MAX_GAIN)
    return cv2.addWeighted(crop, gain, crop, 0, 128 - gain * mean)


def in_rows(crops: Sequence[Crop], gap: int = 0) -> list[list[Crop]]:
    """In order, with `gap` pixels after each. Only a crop that has a row to itself makes one longer than usual."""
    rows: list[list[Crop]] = []
    room = 0
    for crop in crops:
        if crop.width + gap > room:
            rows.append([])
            room = _ROW_LENGTH
        rows[-1].append(crop)
        room -= crop.width + gap
    return rows


def rows_of(image: np.ndarray, crops: Sequence[Crop]) -> Iterator[tuple[np.ndarray, list[Crop], np.ndarray]]:
    """Cuts crops and lays them end to end. For each row: its pixels, its crops, and the x of their N + 1 edges."""
    for row in in_rows(crops):
        edges = np.cumsum([0, *(crop.width for crop in row)])
        yield pack([crop.cut(image) for crop in row], edges[-1] + -edges[-1] % LENGTH_STEP)[0], row, edges


def pack(crops: Sequence[np.ndarray], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Lay crops in rows on a canvas of the given width. Returns it, and each crop's top left corner."""
    corners = np.zeros((len(crops), 2), int)
    x = y = 0
    for index, crop in enumerate(crops):
        if x + crop.shape[1] > width:
            x, y = 0, y + CROP_HEIGHT
        corners[index] = x, y
        x += crop.shape[1]
    canvas = np.full((y + CROP_HEIGHT, width, 3), 128, np.uint8)
    for crop, (x, y) in zip(crops, corners, strict=True):
        canvas[y : y + CROP_HEIGHT, x : x + crop.shape[1]] = crop
    return canvas, corners
