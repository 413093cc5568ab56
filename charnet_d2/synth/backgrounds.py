"""What lies behind the text: crops of photos, or generated surfaces, with text-free clutter."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from ..errors import InputError
from ..images import find_images, read_image
from ..images.photometry import log_uniform, recolour, smooth_field
from .fonts import is_excluded
from .paint import Colour, paper_colour, random_colour

_CACHED_SIDE = 640


class Backgrounds:
    def __init__(self, folders: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._photos: list[Path] = []
        for folder in folders:
            photos = [path for path in find_images(Path(folder)) if not is_excluded(path, exclude)]
            if not photos:
                raise InputError(f"{folder}: no pictures there")
            self._photos += photos

    def sample(self, width: int, height: int, plain: bool, rng: Random, clutter: float = 0.5) -> np.ndarray:
        """A `plain` background is mostly paper or a screen."""
        if plain and rng.random() < 0.7:
            image = _surface(width, height, paper_colour(rng), rng.choice((0, 0, 6, 15)), rng)
        else:
            image = self.texture(width, height, rng)
        if rng.random() < clutter:
            _add_clutter(image, rng)
        return image

    def texture(self, width: int, height: int, rng: Random) -> np.ndarray:
        if self._photos and rng.random() < 0.8:
            crop = _random_crop(_load(rng.choice(self._photos)), width, height, rng)
            # A few hundred photos are soon known by heart.
            return recolour(crop, rng, invert=rng.random() < 0.15) if rng.random() < 0.5 else crop
        return _surface(width, height, random_colour(rng), rng.choice((0, 0, 10, 30, 70)), rng)


@lru_cache(maxsize=400)
def _load(path: Path) -> np.ndarray:
    photo = read_image(path)
    scale = _CACHED_SIDE / max(photo.shape)
    return photo if scale >= 1 else cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _random_crop(photo: np.ndarray, width: int, height: int, rng: Random) -> np.ndarray:
    photo = photo.swapaxes(0, 1) if rng.random() < 0.25 else photo
    scale = min(photo.shape[1] / width, photo.shape[0] / height) * log_uniform(rng, 0.3, 1)
    crop_width, crop_height = max(int(width * scale), 1), max(int(height * scale), 1)
    left, top = rng.randint(0, photo.shape[1] - crop_width), rng.randint(0, photo.shape[0] - crop_height)
    crop = cv2.resize(photo[top : top + crop_height, left : left + crop_width], (width, height))
    return cv2.flip(crop, rng.choice((-1, 0, 1))) if rng.random() < 0.5 else crop


def _surface(width: int, height: int, colour: Colour, spread: int, rng: Random) -> np.ndarray:
    cells = rng.choice((2, 3, 8, 40))
    ranges = [(max(value - spread, 0), min(value + spread, 255)) for value in colour]
    return cv2.merge([smooth_field(rng, (width, height), cells, low, high) for low, high in ranges])


def _add_clutter(image: np.ndarray, rng: Random) -> None:
    """Rules, frames, discs, icons, bars, dashes and rows of repeated shapes, for a detector to pass over."""
    height, width = image.shape[:2]
    for _ in range(rng.randint(1, 3 + width * height // 40_000)):
        colour, thickness = random_colour(rng), rng.choice((1, 1, 2, 3, 5))
        start = np.array([rng.randrange(width), rng.randrange(height)])
        size, kind = int(log_uniform(rng, 5, 60)), rng.randrange(5)
        if kind == 4:
            _add_bars(image[start[1] :, start[0] :], colour, rng)
            continue
        step = np.array(rng.choice(((1.5, 0), (1.2, 0.2), (0, 1.5), (0.4, 0)))) * size
        icon = np.array([[rng.randint(0, size) for _ in "xy"] for _ in range(rng.randint(3, 7))])
        for repeat in range(rng.choice((1, 1, 4, 9))):
            corner = (start + repeat * step).astype(int)
            if kind == 0:
                cv2.line(image, corner, corner + (icon[0] - icon[1]) * 6, colour, thickness, cv2.LINE_AA)
            elif kind == 1:
                cv2.rectangle(image, corner, corner + icon[0] + 3, colour, rng.choice((-1, thickness)))
            elif kind == 2:
                cv2.circle(image, corner, size // 2, colour, -1, cv2.LINE_AA)
            else:
                cv2.fillPoly(image, [(corner + icon).astype(np.int32)], colour, cv2.LINE_AA)


def _add_bars(corner: np.ndarray, colour: Colour, rng: Random) -> None:
    """A bar code, a fence or a dashed rule."""
    area = corner[: rng.choice((1, 2, rng.randint(8, 50))), : rng.randint(40, 250)]
    pitch, columns = rng.randint(3, 12), np.arange(area.shape[1])
    regular = columns % pitch < pitch * rng.uniform(0.3, 0.7)
    irregular = np.frombuffer(rng.randbytes(len(columns)), np.uint8)[columns // rng.randint(1, 3)] > 127
    area[:, regular if rng.random() < 0.7 else irregular] = colour
