"""Reads the polygons that a user gives, in place of finding them."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from .. import geometry as geo
from ..decoding.candidates import Candidate
from ..text.orientation import orientations
from .crop_reader import CropReader, Proposal, joined
from .selection import SURE, merits

_INSIDE = 0.6  # the share of a word that must lie in a region to be its text
_GUESS = 0.02  # Text that scores less is what the reader makes of mere texture.


def read_regions(
    reader: CropReader, image: np.ndarray, polygons: Sequence[np.ndarray], spot: Callable[[], list[Candidate]]
) -> list[Candidate]:
    """A candidate for each polygon. `spot` gives the picture's own words in reading order, if they are needed.

    A polygon is read as one level line. If that is unsure, it may be turned, loose, or hold several lines.
    """
    ways = [sorted(orientations(polygon), key=lambda way: -geo.directions([way])[0, 0]) for polygon in polygons]
    options: list[list[Candidate]] = [[] for _ in polygons]

    def read(tries: list[tuple[int, np.ndarray]], least_length: int = 0) -> None:
        found = reader(image, [Proposal(way) for _, way in tries], exact=True)
        for (index, way), words in zip(tries, found, strict=True):
            if len((word := joined(words, way)).text) >= least_length:
                options[index].append(word)

    read([(index, turns[0]) for index, turns in enumerate(ways)])
    # One character is too little to tell the way by: a word that is read across looks like one.
    if unsure := [index for index, (word,) in enumerate(options) if word.fair_score < SURE or len(word.text) < 2]:
        read([(index, way) for index in unsure for way in ways[index][1:]], least_length=2)
        words = spot()
        tree = shapely.STRtree(geo.to_shapely([word.polygon for word in words]))
        for index, region in zip(unsure, geo.to_shapely([ways[index][0] for index in unsure]), strict=True):
            near = np.sort(tree.query(region))
            shapes = tree.geometries[near]
            inside = near[shapely.area(shapely.intersection(shapes, region)) > _INSIDE * shapely.area(shapes)]
            options[index].append(joined([words[number] for number in inside], ways[index][0]))
    best = (words[merits(words).argmax()] for words in options)
    return [joined([word] * (word.fair_score >= _GUESS), p) for word, p in zip(best, polygons, strict=True)]
