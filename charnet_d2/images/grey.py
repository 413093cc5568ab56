"""Crops as the line reader takes them: grey, and of a steady brightness and contrast."""

from collections.abc import Sequence
from itertools import accumulate

import cv2
import numpy as np

from ..geometry.crops import LENGTH_STEP

_LEAST_SHARE = 0.55  # of the strongest colour's contrast, below which brightness alone does not show the text
GAP = 4  # black pixels between the crops of a row
_DEVIATION, _MOST_GAIN = 50, 8


def most_contrast(image: np.ndarray) -> np.ndarray:
    """The brightness of a BGR picture or, for the like of red on green, the colour that varies most."""
    grey, deviations = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.meanStdDev(image)[1]
    if cv2.meanStdDev(grey)[1].item() >= _LEAST_SHARE * deviations.max():
        return grey
    return cv2.extractChannel(image, int(deviations.argmax()))


def normalise(grey: np.ndarray) -> np.ndarray:
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    gain = min(_DEVIATION / max(deviation, 1), _MOST_GAIN)
    return cv2.addWeighted(grey, gain, grey, 0, 128 - gain * mean)


def lay_in_row(crops: Sequence[np.ndarray]) -> tuple[np.ndarray, list[int]]:
    """The crops end to end, and where each starts."""
    *lefts, length = accumulate((crop.shape[1] + GAP for crop in crops), initial=0)
    row = np.full((len(crops[0]), length + -length % LENGTH_STEP), 128, np.uint8)
    row[:, :length] = 0
    for crop, left in zip(crops, lefts, strict=True):
        row[:, left : left + crop.shape[1]] = crop
    return row, lefts
