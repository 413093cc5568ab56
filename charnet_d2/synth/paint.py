"""Colours an ink mask onto a picture: panels, outlines, shadows, glow, gradients and worn print."""

import colorsys
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from ..photometry import smooth_field

Colour = tuple[int, ...]


def random_colour(rng: Random) -> Colour:
    """Signs favour white, black and strong colours."""
    kind = rng.random()
    if kind < 0.5:
        level = rng.uniform(0.75, 1) if kind < 0.3 else rng.uniform(0, 0.25)
        saturation = rng.uniform(0, 0.15)
    else:
        level, saturation = rng.uniform(0.25, 1), rng.random()
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(rng.random(), saturation, level))


def contrasting_colour(other: Sequence[float], least: float, rng: Random) -> Colour:
    while True:
        colour = random_colour(rng)
        if abs(_luminance(colour) - _luminance(other)) >= min(least, 110):
            return colour


def vary_strokes(mask: np.ndarray, rng: Random) -> np.ndarray:
    """On the flat mask: bolder, hollow or dot-matrix strokes."""
    kind = rng.random()
    if kind < 0.15:
        return cv2.dilate(mask, np.ones((3, 3), np.uint8))
    if kind < 0.17:
        return cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    if kind < 0.21:
        dotted, pitch = cv2.dilate(mask, np.ones((3, 3), np.uint8)), rng.choice((3, 4))
        dotted[::pitch] = 0
        dotted[:, ::pitch] = 0
        return dotted
    return mask


def paint_panel(patch: np.ndarray, outline: np.ndarray, rng: Random) -> None:
    """A sign board behind the text, sometimes translucent or framed."""
    board, corners = patch.copy(), [outline.round().astype(np.int32)]
    cv2.fillPoly(board, corners, random_colour(rng), cv2.LINE_AA)
    if rng.random() < 0.25:
        cv2.polylines(board, corners, True, random_colour(rng), rng.randint(1, 2), cv2.LINE_AA)
    opacity = rng.choice((1, 1, 1, 0.9, 0.7))
    patch[:] = cv2.addWeighted(board, opacity, patch, 1 - opacity, 0)


def paint_text(patch: np.ndarray, ink: np.ndarray, text_height: float, plain: bool, rng: Random) -> None:
    mean, deviation = cv2.meanStdDev(patch, mask=ink)
    behind = mean[:, 0].tolist()
    colour = contrasting_colour(behind, rng.uniform(25, 80) + 1.2 * deviation.mean(), rng)
    size = (ink.shape[1], ink.shape[0])
    effect = 1 if plain else rng.random()
    reach = max(1, round(text_height * rng.uniform(0.03, 0.1)))
    if effect < 0.1:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        _blend(patch, contrasting_colour(colour, 80, rng), cv2.dilate(ink, disc))
    elif effect < 0.22:
        shift = np.array([[1, 0, rng.uniform(-1, 1) * reach], [0, 1, rng.uniform(-0.5, 1) * reach]])
        shadow = cv2.GaussianBlur(cv2.warpAffine(ink, shift, size), (0, 0), rng.uniform(0.3, reach))
        _blend(patch, contrasting_colour(colour, 60, rng), shadow)
    elif effect < 0.3:
        _blend(patch, colour, cv2.GaussianBlur(ink, (0, 0), 1.5 * reach))
    if not plain and rng.random() < 0.12:
        wear = smooth_field(rng, size, rng.choice((3, 6, 24)), rng.uniform(60, 170), 255)
        ink = cv2.multiply(ink, wear, scale=1 / 255)
    _blend(patch, colour, ink)
    if not plain and rng.random() < 0.12:
        share = smooth_field(rng, size, rng.choice((2, 2, 5, 20)), 0, 255)
        second = contrasting_colour(behind, 60, rng)
        if (_luminance(second) > _luminance(behind)) == (_luminance(colour) > _luminance(behind)):
            _blend(patch, second, cv2.multiply(ink, share, scale=1 / 255))


def _luminance(colour: Sequence[float]) -> float:
    return 0.114 * colour[0] + 0.587 * colour[1] + 0.299 * colour[2]


def _blend(patch: np.ndarray, colour: Colour, opacity: np.ndarray) -> None:
    weight = opacity.astype(np.float32)
    fill = cv2.rectangle(np.empty(patch.shape, np.uint8), (0, 0), patch.shape[1::-1], colour, -1)
    patch[:] = cv2.blendLinear(fill, patch, weight, 255 - weight)
