"""What the loop needs of whatever reads straightened crops."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..decoding.candidates import Candidate
from ..text.alphabet import Alphabet


class Proposal(NamedTuple):
    """A place to crop and read. How far the crop is stretched is the reader's choice; the rest are hints for it."""

    polygon: np.ndarray
    sources: tuple[Candidate, ...] = ()  # the candidates that suggested it
    characters: int | None = None  # how many it is thought to hold
    widening: float = 1.0  # a factor on the reader's own stretch


class CropReader(Protocol):
    alphabet: Alphabet  # the columns of its candidates' probabilities

    def __call__(self, image: np.ndarray, proposals: Sequence[Proposal], exact: bool = False) -> list[list[Candidate]]:
        """For each proposal, its words from left to right in the picture's coordinates: none for a false alarm.

        A polygon is a guess, whose words may end before or after it does. With `exact` it is a label, and
        what lies inside it is read, and no more.
        """


def joined(words: Sequence[Candidate], polygon: np.ndarray) -> Candidate:
    """One candidate for all the words in a polygon, as sure as the least sure."""
    words = [word for word in words if word.text and not word.foreign]
    if not words:
        return Candidate(polygon, 0.0)
    rows = map(np.concatenate, zip(*((w.quads, w.char_scores, w.probabilities) for w in words), strict=True))
    quads, char_scores, probabilities = rows
    text, score = " ".join(word.text for word in words), min(word.score for word in words)
    return Candidate(polygon, 1.0, text, score, quads, char_scores, probabilities)
