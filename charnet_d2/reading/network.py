"""What reading needs of a network, whichever library runs it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from ..decoding.maps import Maps
from ..errors import InputError
from ..text.alphabet import Alphabet

SIZE_STEP = 32  # Few sizes, since an engine compiles its kernels anew for each.


class LineNetwork(Protocol):
    alphabet: Alphabet

    def frames(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run on a grey row of crops. Gives each frame's class probabilities and box (see modeling/lines.py)."""


class Network(Protocol):
    alphabet: Alphabet
    has_finder: bool

    @property
    def lines(self) -> LineNetwork | None: ...

    @property
    def size_multiple(self) -> int: ...

    def maps(self, images: np.ndarray, characters: bool, finder: bool = False) -> list[Maps]:
        """Run on uint8 BGR pictures (N, H, W, 3), whose sides are multiples of `size_multiple`.

        Where no `characters` are wanted, `finder` lets a model that has one use it.
        """


def run_padded(network: Network, images: Sequence[np.ndarray], characters: bool, finder: bool = False) -> list[Maps]:
    """Pictures of a size share a batch. None is padded to another's, since that would change its maps."""
    batches: dict[tuple[int, ...], dict[int, np.ndarray]] = {}
    for index, image in enumerate(images):
        bottom, right = (-side % max(network.size_multiple, SIZE_STEP) for side in image.shape[:2])
        if bottom or right:
            image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(128, 128, 128))
        batches.setdefault(image.shape, {})[index] = image
    maps: dict[int, Maps] = {}
    for batch in batches.values():
        maps |= zip(batch, network.maps(np.stack(list(batch.values())), characters, finder), strict=True)
    return [maps[index] for index in range(len(images))]


def allowed_classes(alphabet: Alphabet, allow: str) -> list[int]:
    symbols = "".join(allow.split())
    if unknown := "".join(symbol for symbol in symbols if symbol not in alphabet):
        raise InputError(f"the setting allow has characters that these weights cannot read: {unknown!r}")
    return sorted(set(alphabet.encode(symbols)))


def constrained(network: Network, allow: str) -> Network:
    """The network, knowing only the allowed characters. Empty allows all."""
    return _Constrained(network, allowed_classes(network.alphabet, allow)) if allow else network


class _Constrained:
    def __init__(self, network: Network, classes: list[int]) -> None:
        self._network, self._classes, self.size_multiple = network, classes, network.size_multiple
        self.lines, self.has_finder = network.lines, network.has_finder
        self.alphabet = Alphabet("".join(network.alphabet.symbols[label] for label in classes))

    def maps(self, images: np.ndarray, characters: bool, finder: bool = False) -> list[Maps]:
        found = self._network.maps(images, characters, finder)
        return [m if m.class_logits is None else replace(m, class_logits=self._keep(m.class_logits)) for m in found]

    def _keep(self, logits: np.ndarray) -> np.ndarray:
        """A letter that is allowed in one case only stands for both."""
        others = self._network.alphabet.other_case[self._classes]
        borrowed = np.where(np.isin(others, self._classes), -np.inf, logits[:, others])
        return np.logaddexp(logits[:, self._classes], borrowed)
