"""Keeps the best candidate wherever several passes or crops gave the same text."""

from collections.abc import Sequence

import numpy as np
import shapely

from .. import geometry as geo
from ..decoding.candidates import Candidate

SURE = 0.85  # A candidate that scores this much is not read again, and vouches for its own outline.
ALIGNED = 0.6  # the cosine of an angle to the other text, past which a word may be upside down
_LEVEL_PULL = 1.5  # Text is taken to be level, unless more characters than this say otherwise.
_CONTRARY = 0.8  # what is left of a score that runs against the other text, since "ON" upside down is "NO"
_SAME_TEXT = 0.5  # the sum of its overlaps with better candidates, each as a share of the smaller outline
_SURENESS_POWER = 2  # A word of twice the length must be 0.7 times as sure to win.
_OUTLINE_WEIGHT = 0.1  # so that the detection score decides only between candidates with no legible text


def merits(candidates: Sequence[Candidate]) -> np.ndarray:
    """Which is better: a sure word beats an unsure one, and a whole word beats a piece of it."""
    rows = [(c.fair_score, len(c.text), c.detection) for c in candidates]
    scores, lengths, detections = np.array(rows).reshape(-1, 3).T
    scores = scores * np.where(alignments(candidates) < -ALIGNED, _CONTRARY, 1)
    return scores**_SURENESS_POWER * lengths + _OUTLINE_WEIGHT * detections


def alignments(candidates: Sequence[Candidate]) -> np.ndarray:
    """The cosine of each one's angle to most of the text that was surely read."""
    directions = geo.directions([candidate.polygon for candidate in candidates])
    weights = [len(candidate.text) * (candidate.score >= SURE) for candidate in candidates]
    return directions @ geo.dominant_direction(np.vstack([directions, [1, 0]]), np.array([*weights, _LEVEL_PULL]))


def select(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no better ones cover, in the same order."""
    if len(candidates) < 2:
        return list(candidates)
    shapes = geo.to_shapely([candidate.polygon for candidate in candidates])
    ranks = np.argsort(np.argsort(-merits(candidates), kind="stable"))
    pairs = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    better, worse = pairs[:, ranks[pairs[0]] < ranks[pairs[1]]]
    areas = shapely.area(shapes)
    overlaps = shapely.area(shapely.intersection(shapes[better], shapes[worse]))
    overlaps /= np.minimum(areas[better], areas[worse]).clip(1)
    covered = np.zeros(len(candidates))
    for pair in np.argsort(ranks[better]):
        if covered[better[pair]] <= _SAME_TEXT:
            covered[worse[pair]] += overlaps[pair]
    return [candidate for candidate, share in zip(candidates, covered, strict=True) if share <= _SAME_TEXT]
