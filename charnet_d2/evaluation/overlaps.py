"""Which regions of a page overlap, and by how much. Only neighbours are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..text.results import Word


@dataclass(frozen=True, slots=True)
class Overlaps:
    """One entry per pair of a true word and a result that may overlap, sorted by truth and then by result."""

    truth: np.ndarray
    result: np.ndarray
    shared_area: np.ndarray
    truth_area: np.ndarray
    result_area: np.ndarray


def find_overlaps(
    truth: Sequence[Word], results: Sequence[Word], repair: Callable[[np.ndarray], np.ndarray]
) -> Overlaps:
    """As in the official scripts, `repair` mends self-crossing outlines for the shared area alone."""
    shapes = _shapes([*truth, *results])
    areas = shapely.area(shapes)
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = repair(shapes[broken])
    pairs = shapely.STRtree(shapes[len(truth) :]).query(shapes[: len(truth)])
    true, found = pairs[:, np.lexsort(pairs[::-1])]
    shared = shapely.area(shapely.intersection(shapes[true], shapes[len(truth) + found]))
    return Overlaps(true, found, shared, areas[true], areas[len(truth) + found])


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole != 0)


def ring(polygon: np.ndarray) -> np.ndarray:
    """The polygon with the four points that libraries ask for: a point or a line repeats itself."""
    return polygon if len(polygon) >= 4 else np.resize(polygon, (4, 2))


def _shapes(words: Sequence[Word]) -> np.ndarray:
    if not words:
        return np.empty(0, dtype=object)
    rings = [ring(word.polygon) for word in words]
    owners = np.repeat(np.arange(len(rings)), [len(points) for points in rings])
    return shapely.polygons(shapely.linearrings(np.concatenate(rings), indices=owners))
