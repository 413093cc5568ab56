"""Arrays of any depth and channels, as 8-bit BGR."""

import cv2
import numpy as np

from ..errors import InputError

MAX_PIXELS = 250_000_000  # Phones take 200 megapixels.
MAX_SIDE = 100_000  # A thin strip is padded to the network's least height, so it costs by its length.


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"from 1 pixel to {MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE:,} pixels a side"
        raise InputError(f"the picture is {width} x {height} pixels; the limit is {limit}")


def to_bgr(array: np.ndarray) -> np.ndarray:
    """From uint8 grey, BGR or BGRA."""
    if array.dtype != np.uint8:
        raise InputError(f"a picture array must be uint8, from 0 to 255, not {array.dtype}")
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"a picture array's shape must be (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    check_size(array.shape[1], array.shape[0])
    array = np.ascontiguousarray(array)
    if array.shape[2:] == (3,):
        return array
    return _flatten(array) if array.shape[2:] == (4,) else cv2.cvtColor(array, cv2.COLOR_GRAY2BGR)


def to_eight_bits(deep: np.ndarray) -> np.ndarray:
    """Stretch the range in use, which is often a small part of 16 bits. A few hot or dead pixels do not widen it."""
    values = np.nan_to_num(deep.astype(np.float32), copy=False)
    strays = min(16 + values.size // 50_000, (values.size - 1) // 2)
    low, high = np.partition(values, (strays, -1 - strays), axis=None)[[strays, -1 - strays]].tolist()
    if margin := (high - low) / 2:  # A mark as small as the strays still stands out.
        values.clip(low - margin, high + margin, out=values)
    return cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _flatten(bgra: np.ndarray) -> np.ndarray:
    """Lay the content on white, black or grey: whichever shows the most of its outline.

    By outline, thin letters count for more than a solid emblem beside them.
    """
    alpha = cv2.extractChannel(bgra, 3)
    outline = cv2.compare(alpha, cv2.erode(alpha, None), cv2.CMP_GT)
    counts = cv2.calcHist([cv2.cvtColor(bgra, cv2.COLOR_BGRA2GRAY)], [0], outline, [256], [0, 256]).ravel()
    backdrop = min((255, 0, 128), key=lambda level: counts @ (1 / (1 + np.abs(np.arange(256) - level))))
    on_black = cv2.cvtColor(cv2.cvtColor(bgra, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_BGRA2BGR)
    return cv2.addWeighted(on_black, 1, cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), backdrop / 255, 0)
