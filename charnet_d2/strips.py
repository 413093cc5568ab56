"""Straightens words to one height and packs them on canvases, for training and for the second look."""

from collections.abc import Sequence

import cv2
import numpy as np

from . import geometry as geo

STRIP_HEIGHT = 32
WORD_HEIGHT = 24
END_MARGIN = 14  # room to recover a character that the outline missed
STRETCH = 1.25  # widening gives narrow characters more cells
MAX_WIDTH = 2048
_MAX_SUPERSAMPLING = 4


class Strip:
    """The mapping between a ribbon in a picture and an upright crop of it."""

    def __init__(self, ribbon: np.ndarray, stretch: float = STRETCH) -> None:
        rects = geo.quads_to_rects(geo.ribbon_to_quads(ribbon))
        self.line = geo.centre_line(ribbon)
        self.text_height = max(float(rects[:, 3].mean()), 1.0)
        length = max(float(rects[:, 2].sum()), 1.0)
        self.y_scale = WORD_HEIGHT / self.text_height
        span = min(length * self.y_scale * stretch, MAX_WIDTH - 2 * END_MARGIN)
        self.width = geo.STRIDE * int(np.ceil((span + 2 * END_MARGIN) / geo.STRIDE))
        self.x_scale = span / length
        self.margin = (self.width - span) / 2
        self._directions = rects[:, 4:]

    def word_box(self) -> np.ndarray:
        """The quad that the ribbon becomes."""
        rect = [self.width / 2, STRIP_HEIGHT / 2, self.width - 2 * self.margin, WORD_HEIGHT, 1, 0]
        return geo.rects_to_quads(np.array(rect, np.float32))

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        along = (points[..., 0] - self.margin) / self.x_scale
        below = (points[..., 1:] - STRIP_HEIGHT / 2) / self.y_scale
        if len(self.line) == 2:
            centre, direction, beyond = self.line[0], self._directions[0], along
        else:
            knots = geo.arc_lengths(self.line)
            centre = geo.interpolate(along, knots, self.line)
            direction = geo.unit(geo.interpolate(along, (knots[1:] + knots[:-1]) / 2, self._directions))
            beyond = along - along.clip(0, knots[-1])
        return (centre + beyond[..., None] * direction + below * geo.downward(direction)).astype(np.float32)

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        if len(self.line) == 2:
            offsets, direction = points - self.line[0], self._directions[0]
            along, below = geo.dot(offsets, direction), geo.dot(offsets, geo.downward(direction))
        else:
            along, below = geo.project(points.reshape(-1, 2), self.line)
        mapped = np.stack([along * self.x_scale + self.margin, below * self.y_scale + STRIP_HEIGHT / 2], -1)
        return mapped.reshape(points.shape).astype(np.float32)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The crop: STRIP_HEIGHT by `width` pixels. Large text is supersampled, so that it does not alias."""
        factor = min(int(np.ceil(0.7 / self.y_scale)), _MAX_SUPERSAMPLING)
        size = (self.width * factor, STRIP_HEIGHT * factor)
        if len(self.line) == 2:
            origin = self.to_picture(np.array([0.5, 0.5]) / factor)
            direction = self._directions[0] / factor
            right, down = direction / self.x_scale, geo.downward(direction) / self.y_scale
            matrix = np.stack([right, down, origin - 0.5], 1)
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            crop = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        else:
            samples = np.stack(np.meshgrid(np.arange(size[0]), [0, 1]), -1) + 0.5
            first, second = self.to_picture(samples / factor) - 0.5
            grid = first + (second - first) * np.arange(size[1], dtype=np.float32)[:, None, None]
            crop = cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if factor == 1:
            return crop
        return cv2.resize(crop, (self.width, STRIP_HEIGHT), interpolation=cv2.INTER_AREA)


def pack(crops: Sequence[np.ndarray], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Lay crops in rows on a canvas of the given width. Returns it, and each crop's top left corner."""
    corners = np.zeros((len(crops), 2), int)
    x = y = 0
    for index, crop in enumerate(crops):
        if x + crop.shape[1] > width:
            x, y = 0, y + STRIP_HEIGHT
        corners[index] = x, y
        x += crop.shape[1]
    canvas = np.full((y + STRIP_HEIGHT, width, 3), 128, np.uint8)
    for crop, (x, y) in zip(crops, corners, strict=True):
        canvas[y : y + STRIP_HEIGHT, x : x + crop.shape[1]] = crop
    return canvas, corners
