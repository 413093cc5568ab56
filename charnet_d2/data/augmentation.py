"""Augmentations for text, on detectron2's interfaces. None flips: mirrored text is not text."""

import math
import random
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from detectron2.data import transforms as T

from .. import geometry as geo
from ..images import photometry
from ..images.photometry import log_uniform

_MAX_ENLARGEMENT = 2.0
_USUAL_LONG_SIDE = 1280


def fresh_rng() -> random.Random:
    """Follows NumPy's global seed, which is the one that detectron2 sets in each loader worker."""
    return random.Random(int(np.random.randint(2**62)))  # noqa: NPY002


class AffineTransform(T.Transform):
    def __init__(self, matrix: np.ndarray, size: int) -> None:
        super().__init__()
        self.matrix, self.size = matrix, size

    def apply_image(self, img: np.ndarray) -> np.ndarray:
        matrix, factor = self.matrix, min(math.ceil(0.6 / math.sqrt(np.linalg.det(self.matrix))), *img.shape[:2])
        if factor > 1:  # Averaged first, against aliasing. That is fast only for a whole factor.
            height, width = (side // factor for side in img.shape[:2])
            img = cv2.resize(img[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)
            matrix = matrix @ np.diag([factor, factor, 1])
        return cv2.warpAffine(img, geo.for_opencv(matrix)[:2], (self.size, self.size), borderValue=(128, 128, 128))

    def apply_coords(self, coords: np.ndarray) -> np.ndarray:
        return geo.transform_points(coords, self.matrix)


class RandomTextCrop(T.Augmentation):
    """A square crop near a word, scaled to bring that word to a random height, stretched and turned.

    Args:
        heights: the range of the chosen word's height in the crop, in pixels.
        degrees: the usual greatest rotation.
        turned: the share of crops at any angle.
        anywhere: the share of crops from anywhere in the picture, which supply text-free clutter.
    """

    def __init__(self, size: int, heights: Sequence[float], degrees: float, turned: float, anywhere: float) -> None:
        super().__init__()
        self._init(locals())

    def get_transform(self, image: np.ndarray, word_rects: np.ndarray) -> AffineTransform:
        rng = fresh_rng()
        picture = np.array(image.shape[1::-1], float)
        if len(word_rects) and rng.random() >= self.anywhere:
            rect = rng.choice(word_rects)
            scale = min(log_uniform(rng, *self.heights) / max(rect[3], 1), _MAX_ENLARGEMENT)
            centre = rect[:2] + np.array([rng.uniform(-0.35, 0.35) for _ in "xy"]) * self.size / scale
        else:
            scale = log_uniform(rng, 0.5, 1.2) * min(_USUAL_LONG_SIDE / picture.max(), 1)
            centre = picture * (rng.random(), rng.random())
        half = np.minimum(self.size / scale / 2, picture / 2)
        centre = centre.clip(half, picture - half)
        degrees = rng.uniform(-180, 180) if rng.random() < self.turned else rng.triangular(-1, 1, 0) * self.degrees
        stretch = log_uniform(rng, 0.8, 1.25)
        shape = np.array([[scale * stretch, rng.gauss(0, 0.05) * scale, 0], [0, scale, 0], [0, 0, 1]])
        turn = geo.translation(self.size / 2, self.size / 2) @ geo.rotation(math.radians(degrees))
        return AffineTransform(turn @ shape @ geo.translation(*-centre), self.size)


class RandomPhotometry(T.Augmentation):
    """Colour, and at times inversion, blur up to a radius, and noise."""

    def __init__(self, invert: float = 0.1, blur: float = 0.9) -> None:
        super().__init__()
        self._init(locals())

    def get_transform(self) -> T.ColorTransform:
        return T.ColorTransform(partial(self.apply, rng=fresh_rng()))

    def apply(self, image: np.ndarray, rng: random.Random) -> np.ndarray:
        if rng.random() < 0.8:
            image = photometry.recolour(image, rng, invert=rng.random() < self.invert)
        if rng.random() < 0.3:
            image = photometry.blur(image, rng.uniform(0.3, self.blur), rng)
        return photometry.add_noise(image, rng.uniform(1, 6), rng) if rng.random() < 0.3 else image


def jitter_polygon(polygon: np.ndarray, rng: random.Random) -> np.ndarray:
    """The outline as a first look might find it: a little off, at times far too long or upside down."""
    rects = geo.quads_to_rects(geo.polygon_to_quads(polygon))
    height, line = float(rects[:, 3].sum()) / len(rects), geo.centre_line(polygon)
    directions = np.concatenate([rects[:1, 4:], rects[:, 4:]])
    for end, sign in ((0, -1), (-1, 1)):
        growth = rng.uniform(0.4, 2) if rng.random() < 0.12 else rng.gauss(0, 0.17)
        line[end] += sign * directions[end] * max(growth * height, -0.3 * rects[end, 2])
    if len(line) > 2 and rng.random() < 0.4:  # A curve is often found flatter than it is.
        bow = line - np.linspace(line[0], line[-1], len(line))
        line -= (bow - bow.mean(0)) * min(rng.uniform(0, 0.4) * height / (geo.norm(bow).max() + geo.EPSILON), 1)
    down = geo.downward(directions) * height
    if len(polygon) == 4 and rng.random() < 0.6:  # The text's slant is undone, as when it was guessed right.
        down[:] = (polygon[2] + polygon[3] - polygon[0] - polygon[1]) / 2
    line += down * (rng.gauss(0, 0.06) + (np.arange(len(line))[:, None] * 2 / len(rects) - 1) * rng.gauss(0, 0.06))
    down *= math.exp(rng.gauss(0.02, 0.12)) / 2
    jittered = geo.join_rails(line - down, line + down)
    return geo.turn_over(jittered) if rng.random() < 0.06 else jittered
