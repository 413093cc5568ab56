"""What decoding needs of a network, whichever library runs it."""

from typing import Protocol

import cv2
import numpy as np

from ..decoding.maps import Maps
from ..text.alphabet import Alphabet

SIZE_STEP = 32  # Few sizes, since an engine compiles its kernels anew for each.


class Network(Protocol):
    alphabet: Alphabet

    @property
    def size_multiple(self) -> int: ...

    def maps(self, image: np.ndarray, characters: bool) -> Maps:
        """Run on a uint8 BGR picture whose sides are multiples of `size_multiple`."""


def run_padded(network: Network, image: np.ndarray, characters: bool) -> Maps:
    bottom, right = (-side % max(network.size_multiple, SIZE_STEP) for side in image.shape[:2])
    if bottom or right:
        image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    return network.maps(image, characters)
