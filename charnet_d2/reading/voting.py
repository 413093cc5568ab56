"""Reads doubtful words from several slightly different crops, and keeps what most of them say."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .. import geometry as geo
from ..decoding.readings import Candidate
from ..geometry.crops import Crop

_DOUBTFUL = (0.05, 0.95)  # scores
_CROPS = ((0.85, 1.0), (1.25, 1.0), (1.0, 0.87), (1.1, 1.15), (1.45, 0.93), (0.95, 1.07))  # factors on width, height


def vote(look: Callable[[list[Crop]], list[list[Candidate]]], readings: Sequence[Candidate]) -> list[Candidate]:
    """`look` gives the words in each crop. A word's new score is the mean of the scores that its text got."""
    doubtful = [reading for reading in readings if _DOUBTFUL[0] < reading.score < _DOUBTFUL[1]]
    crops = [
        Crop(_heightened(reading.polygon, height), len(reading.text), width)
        for reading in doubtful
        for width, height in _CROPS
    ]
    found = iter(look(crops))
    winners = {reading: _elect([[reading], *(next(found) for _ in _CROPS)]) for reading in doubtful}
    return [winner for reading in readings for winner in winners.get(reading, [reading])]


def _heightened(polygon: np.ndarray, factor: float) -> np.ndarray:
    line = geo.centre_line(polygon)
    return geo.join_rails(*(line + factor * (rail - line) for rail in geo.rails(polygon)))


def _elect(ballots: list[list[Candidate]]) -> list[Candidate]:
    """Each ballot is the words found in one crop; the first is the earlier reading."""
    support: dict[tuple[str, ...], list[list[Candidate]]] = defaultdict(list)
    for words in filter(None, ballots):
        support[tuple(sorted(word.text.upper() for word in words))].append(words)
    agreeing = max(support.values(), key=lambda group: sum(map(_score, group)))
    score = sum(map(_score, agreeing)) / len(ballots)
    return [replace(word, score=score, detection=ballots[0][0].detection) for word in max(agreeing, key=_score)]


def _score(words: list[Candidate]) -> float:
    return min(word.score for word in words)
