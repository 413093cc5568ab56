"""Colours an ink mask onto a picture: panels, outlines, relief, shadows, glow, fills and worn print."""

import colorsys
import math
from collections.abc import Callable, Sequence
from random import Random

import cv2
import numpy as np

from ..images.photometry import smooth_field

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


def paper_colour(rng: Random) -> Colour:
    level = 255 - 70 * rng.random() ** 3 if rng.random() < 0.8 else rng.uniform(10, 60)
    return tuple(round(level - rng.uniform(0, 10)) for _ in "bgr")


def contrasting_colour(other: Sequence[float], least: float, rng: Random) -> Colour:
    while True:
        colour = random_colour(rng)
        # Hue counts for a little, as in red on blue.
        if max(abs(_luminance(colour) - _luminance(other)), math.dist(colour, other) / 4.5) >= min(least, 110):
            return colour


def vary_strokes(mask: np.ndarray, plain: bool, rng: Random) -> np.ndarray:
    """On the flat mask: bolder, hollow, rough, pixelated or dot-matrix strokes."""
    kind, square = rng.random(), np.ones((3, 3), np.uint8)
    if kind < (0.2 if plain else 0.04):
        return _pixelate(mask, rng)
    if kind < (0.38 if plain else 0.08):
        return _roughen(mask, rng)
    if kind > 0.86:
        return cv2.dilate(mask, square if rng.random() < 0.7 else np.ones((1, 4), np.uint8))
    if kind > 0.83 and not plain:
        return cv2.morphologyEx(cv2.dilate(mask, square), cv2.MORPH_GRADIENT, square)
    return mask


def _roughen(mask: np.ndarray, rng: Random) -> np.ndarray:
    """As a press, a typewriter or a scanner leaves it: hairlines break, or counters fill."""
    height, width = mask.shape
    soft, unevenness = cv2.GaussianBlur(mask, (5, 5), rng.uniform(0.7, 1.3)), rng.uniform(15, 70)
    grain = np.frombuffer(rng.randbytes((height // 2) * (width // 2)), np.uint8).reshape(height // 2, -1)
    level = rng.uniform(0.25, 0.55) * soft.max()
    limit = cv2.convertScaleAbs(cv2.resize(grain, (width, height)), alpha=unevenness / 128, beta=level - unevenness)
    return cv2.compare(soft, limit.clip(10), cv2.CMP_GT)


def _pixelate(mask: np.ndarray, rng: Random) -> np.ndarray:
    """As a till's printer or a display of lamps shows it."""
    pitch, size = rng.choice((2, 3, 3)), mask.shape[::-1]
    coarse = cv2.resize(mask, None, fx=1 / pitch, fy=1 / pitch, interpolation=cv2.INTER_AREA)
    dots = cv2.threshold(coarse, rng.uniform(0.25, 0.45) * coarse.max(), 255, cv2.THRESH_BINARY)[1]
    dots = cv2.resize(dots, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if pitch > 2 and rng.random() < 0.7:
        dots[::pitch] = 0
        dots[:, ::pitch] //= rng.choice((1, 255))
    return dots


def paint_panel(patch: np.ndarray, outline: np.ndarray, rng: Random) -> None:
    """A sign board behind the text, sometimes translucent or framed."""
    board, corners = patch.copy(), [outline.round().astype(np.int32)]
    cv2.fillPoly(board, corners, random_colour(rng), cv2.LINE_AA)
    if rng.random() < 0.25:
        cv2.polylines(board, corners, True, random_colour(rng), rng.randint(1, 2), cv2.LINE_AA)
    opacity = rng.choice((1, 1, 1, 0.9, 0.7))
    patch[:] = cv2.addWeighted(board, opacity, patch, 1 - opacity, 0)


def paint_print(patch: np.ndarray, ink: np.ndarray, rng: Random) -> None:
    """Flat ink, at times faded in patches or streaks."""
    colour = contrasting_colour(*_behind(patch, ink, rng.uniform(40, 200)), rng)
    if rng.random() < 0.6:
        colour = (round(_luminance(colour)),) * 3
    if rng.random() < 0.3:
        height, width = ink.shape
        streaks = rng.random() < 0.3
        fading = smooth_field(rng, (width, 1 if streaks else height), rng.choice((4, 30, 90)), rng.uniform(0, 140), 330)
        ink = cv2.multiply(ink, cv2.resize(fading, (width, height)), scale=1 / 255)
    _blend(patch, colour, ink)


def paint_sign(
    patch: np.ndarray, ink: np.ndarray, text_height: float, texture: Callable[[], np.ndarray], rng: Random
) -> None:
    """Lettering. `texture` gives a picture of the patch's size."""
    behind, least = _behind(patch, ink, rng.uniform(25, 80))
    colour, size = contrasting_colour(behind, least, rng), ink.shape[::-1]
    reach, effect = max(1, round(text_height * rng.triangular(0.02, 0.17, 0.05))), rng.random()
    if effect < 0.15:  # An outline sets the letters off, whatever their own colour.
        behind = contrasting_colour(behind, 40, rng)
        colour = contrasting_colour(behind, 80, rng)
        outlined = _widen(ink, reach)
        if rng.random() < 0.3:
            _paint_relief(patch, _widen(outlined, rng.randint(1, reach)), random_colour(rng), reach, rng)
        _blend(patch, behind, outlined)
    elif effect < 0.33:
        if rng.random() < 0.25:  # Carved or metal letters show mostly by their edges.
            colour = contrasting_colour(behind, 15, rng)
        _paint_relief(patch, ink, contrasting_colour(colour, 60, rng), reach, rng)
    elif effect < 0.41:
        halo = colour if rng.random() < 0.6 else contrasting_colour(colour, 50, rng)
        _blend(patch, halo, cv2.blur(cv2.blur(ink, (2 * reach + 1,) * 2), (4 * reach + 1,) * 2))
    if rng.random() < 0.1:
        wear = smooth_field(rng, size, rng.choice((3, 6, 24, 60)), rng.uniform(40, 170), 280)
        ink = cv2.multiply(ink, wear, scale=1 / 255)
    _blend(patch, colour, ink)
    fill = rng.random()
    if fill < 0.14:
        _blend(patch, contrasting_colour(behind, 60, rng), cv2.multiply(ink, _colour_mix(size, rng), scale=1 / 255))
    elif fill < 0.2:
        _blend(patch, texture(), cv2.convertScaleAbs(ink, alpha=rng.uniform(0.3, 0.7)))
    elif fill < 0.24:  # the bright core of a tube, or an inline
        _blend(patch, random_colour(rng), cv2.erode(ink, np.ones((reach + 2,) * 2, np.uint8)))
    if rng.random() < 0.06:  # a wire, a scratch or a seam
        start, end = ([rng.randrange(side) for side in size] for _ in range(2))
        cv2.line(patch, start, end, random_colour(rng), max(reach // 2, 1), cv2.LINE_AA)


def _behind(patch: np.ndarray, ink: np.ndarray, contrast: float) -> tuple[Sequence[float], float]:
    """The mean colour under the ink, and the contrast that text needs to stand out from what varies there."""
    mean, deviation = cv2.meanStdDev(patch, mask=ink)
    return mean[:, 0].tolist(), contrast + 1.2 * deviation.mean()


def _widen(ink: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))


def _paint_relief(patch: np.ndarray, ink: np.ndarray, colour: Colour, reach: int, rng: Random) -> None:
    """A cast shadow, or the sides of solid letters."""
    centre = np.array([reach, reach])
    offset = np.rint(centre * (rng.uniform(-1, 1), rng.uniform(-1, 0.5))).astype(int)
    solid = rng.random() < 0.5
    path = cv2.line(np.zeros((2 * reach + 1,) * 2, np.uint8), centre + offset * (not solid), centre + offset, 1)
    shadow = cv2.dilate(ink, path)
    _blend(patch, colour, shadow if solid else cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.3, 0.7 * reach)))


def _colour_mix(size: tuple[int, int], rng: Random) -> np.ndarray:
    """A gradient, blotches, or upright bands that colour letters differently."""
    if rng.random() < 0.7:
        return smooth_field(rng, size, rng.choice((2, 2, 5, 20)), 0, 255)
    bands = cv2.compare(smooth_field(rng, (size[0], 1), 8, 0, 255), 128, cv2.CMP_GT)
    return cv2.resize(bands, size)


def _luminance(colour: Sequence[float]) -> float:
    return 0.114 * colour[0] + 0.587 * colour[1] + 0.299 * colour[2]


def _blend(patch: np.ndarray, fill: Sequence[float] | np.ndarray, opacity: np.ndarray) -> None:
    """Lay a colour, or a picture, over the patch."""
    if not isinstance(fill, np.ndarray):
        fill = cv2.rectangle(np.empty(patch.shape, np.uint8), (0, 0), patch.shape[1::-1], fill, -1)
    weight = opacity.astype(np.float32)
    patch[:] = cv2.blendLinear(fill, patch, weight, 255 - weight)
