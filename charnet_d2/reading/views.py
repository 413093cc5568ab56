"""A picture, or a part of it, at the scale of a pass."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.crops import surrounding_colour
from .network import SIZE_STEP

# Compiling kernels for a new size takes as long as a pass, so a side is stretched to the nearest of a few.
_USUAL_SIDE, _SIDE_RATIO, _MOST_STRETCH = 960, 2 ** (1 / 6), 0.08


class View(NamedTuple):
    pixels: np.ndarray
    origin: np.ndarray  # its top left in the picture
    factor: np.ndarray  # the picture's pixels for each of its own, in x and y

    def to_picture(self, corner: np.ndarray, points: np.ndarray) -> np.ndarray:
        """From a sheet on which this view starts at `corner`."""
        return (points - corner) * self.factor + self.origin


def view_of(
    image: np.ndarray, scale: float, window: tuple[np.ndarray, np.ndarray] | None = None, usual_sides: bool = False
) -> View:
    """`window` is a centre and a size in the picture. It is moved to lie inside."""
    origin, extent = np.zeros(2, int), np.array(image.shape[1::-1])
    if window is not None:
        part = np.minimum(window[1], extent).astype(int)
        origin, extent = (window[0] - part / 2).clip(0, extent - part).astype(int), part
        image = image[origin[1] : origin[1] + extent[1], origin[0] : origin[0] + extent[0]]
    size = [max(round(side * scale), 1) for side in extent.tolist()]
    size = list(map(_usual_side, size)) if usual_sides else size
    # Linear sampling skips pixels below half size, and area averaging is fast only for whole factors.
    while image.shape[1] > 2 * size[0] and image.shape[0] > 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return View(cv2.resize(image, size), origin, extent / size)


def side_by_side(views: Sequence[View], frame: int) -> tuple[np.ndarray, np.ndarray]:
    """Framed views on one sheet, of which the first is tallest, and the top left corner of each."""
    first = views[0].pixels
    if not frame:
        return first, np.zeros((1, 2))
    height, colour = len(first) + frame, surrounding_colour(first)
    framed = [
        cv2.copyMakeBorder(pixels, frame, height - len(pixels), frame, frame, cv2.BORDER_CONSTANT, value=colour)
        for pixels, _, _ in views
    ]
    return cv2.hconcat(framed), np.cumsum([(frame, frame), *((one.shape[1], 0) for one in framed[:-1])], 0)


def scale_to(image: np.ndarray, megapixels: float) -> float:
    return math.sqrt(megapixels * 1e6 / (image.shape[0] * image.shape[1]))


def _usual_side(side: int) -> int:
    rung = _USUAL_SIDE * _SIDE_RATIO ** round(math.log(side / _USUAL_SIDE, _SIDE_RATIO))
    usual = SIZE_STEP * round(rung / SIZE_STEP)
    return usual if abs(usual - side) <= _MOST_STRETCH * side else side
