"""Keeps one reading wherever several scales or looks found the same text."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..decoding.readings import Candidate

_SAME_TEXT = 0.5  # the sum of its overlaps with better readings, each as a share of the smaller outline


def merge(readings: Sequence[Candidate]) -> list[Candidate]:
    """The order is kept. A sure reading beats an unsure one, and a whole word beats a piece of it."""
    if len(readings) < 2:
        return list(readings)
    shapes = shapely.make_valid([shapely.polygons(reading.polygon) for reading in readings])
    merits = [r.fair_score**2 * len(r.text) + 0.1 * r.detection for r in readings]
    ranks = np.argsort(np.argsort(np.negative(merits), kind="stable"))
    better, worse = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    better, worse = better[ranks[better] < ranks[worse]], worse[ranks[better] < ranks[worse]]
    areas = shapely.area(shapes)
    overlaps = shapely.area(shapely.intersection(shapes[better], shapes[worse]))
    covered = np.zeros(len(readings))
    kept = np.ones(len(readings), bool)
    for pair in np.argsort(ranks[better]):
        winner, loser = better[pair], worse[pair]
        if kept[winner]:
            covered[loser] += overlaps[pair] / max(min(areas[winner], areas[loser]), 1)
            kept[loser] = covered[loser] <= _SAME_TEXT
    return [reading for reading, keep in zip(readings, kept, strict=True) if keep]
