"""On a page that was photographed at a slant, rows fan out and margins lean. This sets them straight."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .rows import Phrase

_FEWEST_SAMPLES, _FEWEST_PHRASES = 8, 12
_SIGNIFICANT = 3  # standard errors
_STEEPEST_MARGIN = 0.15
_LINE_PITCHES = (0.6, 4)  # in heights


class Slope(NamedTuple):
    value: float
    place: float  # across its direction
    length: float  # that it was measured over


def flatten(phrases: list[Phrase], row_slopes: Sequence[Slope], height: float) -> list[Phrase]:
    """`height` is that of the page's usual text."""
    if len(phrases) < _FEWEST_PHRASES:
        return phrases
    lefts, rights, levels = np.array([phrase[:3] for phrase in phrases]).T
    margins, across, down = list(_margin_slopes(phrases, height)), (lefts + rights) / 2, levels - levels.mean()
    ends = np.array([lefts, rights])
    ends -= _trend(margins, ends) * down
    levels = levels - _trend(row_slopes, levels) * (across - across.mean())
    places = zip(*ends.tolist(), levels.tolist(), phrases, strict=True)
    return [Phrase(left, right, level, *phrase[3:]) for left, right, level, phrase in places]


def _margin_slopes(phrases: Sequence[Phrase], height: float) -> Iterator[Slope]:
    """From each phrase's start to that of one right under it."""
    lowest: dict[float, Phrase] = {}  # in each strip of the page
    for phrase in sorted(phrases, key=attrgetter("level")):
        strip = phrase.left // max(height, 1)
        for above in filter(None, map(lowest.get, (strip - 1, strip, strip + 1))):
            step, drop = phrase.left - above.left, phrase.level - above.level
            if _LINE_PITCHES[0] * height < drop < _LINE_PITCHES[1] * height and abs(step) < _STEEPEST_MARGIN * drop:
                yield Slope(step / drop, phrase.left, drop**0.5)  # The steps add up, and their errors cancel.
        lowest[strip] = phrase


def _trend(slopes: Sequence[Slope], at: np.ndarray) -> np.ndarray | float:
    """The slope at these places: a straight fit where the samples clearly show one, or else their mean."""
    if len(slopes) < _FEWEST_SAMPLES:
        return 0
    values, places, lengths = np.array(slopes).T
    weights = (lengths**2 + 1e-9) / (lengths**2 + 1e-9).sum()
    mean, centre = weights @ values, weights @ places
    values, places = values - mean, places - centre
    spread, covariance = weights @ places**2, weights @ (places * values)
    explained = covariance**2 / (spread + 1)
    if explained * (len(slopes) - 2) <= _SIGNIFICANT**2 * (weights @ values**2 - explained):
        return mean
    return mean + covariance / (spread + 1) * (at - centre)
