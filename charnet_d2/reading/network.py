"""What decoding needs of a network, whichever library runs it."""

from dataclasses import replace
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


class Constrained:
    """A network that knows only the allowed characters."""

    def __init__(self, network: Network, allow: str) -> None:
        self._network, self.size_multiple = network, network.size_multiple
        self._classes = sorted(set(network.alphabet.encode("".join(allow.split()))))
        self.alphabet = Alphabet("".join(network.alphabet.symbols[label] for label in self._classes))

    def maps(self, image: np.ndarray, characters: bool) -> Maps:
        maps = self._network.maps(image, characters)
        if maps.class_logits is None:
            return maps
        # A letter that is allowed in one case only stands for both.
        others = self._network.alphabet.other_case[self._classes]
        borrowed = np.where(np.isin(others, self._classes), -np.inf, maps.class_logits[:, others])
        return replace(maps, class_logits=np.logaddexp(maps.class_logits[:, self._classes], borrowed))


def run_padded(network: Network, image: np.ndarray, characters: bool) -> Maps:
    bottom, right = (-side % max(network.size_multiple, SIZE_STEP) for side in image.shape[:2])
    if bottom or right:
        image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    return network.maps(image, characters)
