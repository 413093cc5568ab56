"""What cameras do to pictures, at random. Used by the renderer and by augmentation, on uint8 BGR arrays."""

import math
from functools import cache, lru_cache
from random import Random

import cv2
import numpy as np

_NOISE_SIDE = 512


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def blur(image: np.ndarray, radius: float, rng: Random) -> np.ndarray:
    """Defocus, motion or low resolution, each about as strong as a Gaussian of this radius."""
    if radius < 0.3:
        return image
    kind = rng.random()
    if kind < 0.45:
        return cv2.GaussianBlur(image, (0, 0), radius, sigmaY=radius * rng.uniform(0.7, 1.2))
    if kind < 0.8:
        reach = min(1.8 * radius, 5.0)
        side = 2 * math.ceil(reach) + 1
        angle = rng.gauss(0, 0.9)  # cameras mostly shake sideways
        path = np.linspace(-reach, reach, 24)[:, None] * (math.cos(angle), math.sin(angle)) + side // 2
        kernel = np.zeros((side, side), np.float32)
        np.add.at(kernel, tuple(path.round().astype(int).T[::-1]), 1 / len(path))
        return cv2.filter2D(image, -1, kernel)
    height, width = image.shape[:2]
    small = [max(round(side / (1 + 1.1 * radius)), 1) for side in (width, height)]
    return cv2.resize(cv2.resize(image, small, interpolation=cv2.INTER_AREA), (width, height))


def sharpen(image: np.ndarray, rng: Random) -> np.ndarray:
    amount = rng.uniform(0.3, 1.2)
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.2), -amount, 0)


def add_noise(image: np.ndarray, deviation: float, rng: Random) -> np.ndarray:
    height, width = image.shape[:2]
    bank = _noise_bank()
    if max(height, width) > _NOISE_SIDE // 2:
        bank = _tiled_noise(*(math.ceil(side / _NOISE_SIDE + 0.5) for side in (height, width)))
    top, left = rng.randrange(_NOISE_SIDE // 2), rng.randrange(_NOISE_SIDE // 2)
    noise = bank[top : top + height, left : left + width] if image.ndim == 3 else bank[top:, left:, 0][:height, :width]
    return cv2.addWeighted(image, 1, noise, deviation / 32, -4 * deviation)


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_UNCHANGED)


def recolour(image: np.ndarray, rng: Random, invert: bool = False) -> np.ndarray:
    """Change contrast, brightness and saturation, and sometimes swap the channels."""
    saturation, contrast = rng.uniform(0.3, 1.4), log_uniform(rng, 0.6, 1.3)
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * contrast
    if rng.random() < 0.3:
        mix = mix[rng.sample(range(3), 3)]
    brightness = rng.uniform(-25, 25) + 128 * (1 - contrast)
    matrix = np.column_stack([mix, [brightness + rng.uniform(-8, 8) for _ in range(3)]])
    recoloured = cv2.transform(image, matrix)
    return cv2.bitwise_not(recoloured) if invert else recoloured


def smooth_field(rng: Random, size: tuple[int, int], cells: int, low: float, high: float) -> np.ndarray:
    """A one-channel uint8 picture of (width, height) that wanders between two values."""
    coarse = np.frombuffer(rng.randbytes(cells * cells), np.uint8).reshape(cells, cells)
    return cv2.resize(cv2.convertScaleAbs(coarse, alpha=(high - low) / 255, beta=low), size)


@lru_cache(maxsize=4)
def _tiled_noise(rows: int, columns: int) -> np.ndarray:
    return np.tile(_noise_bank(), (rows, columns, 1))


@cache
def _noise_bank() -> np.ndarray:
    """Noise of deviation 32 round 128. Slicing it is far quicker than drawing anew."""
    generator = np.random.default_rng(0)
    grey, colour = (generator.normal(size=(_NOISE_SIDE, _NOISE_SIDE, depth)) for depth in (1, 3))
    return (128 + 28 * grey + 16 * colour).clip(0, 255).astype(np.uint8)
