"""Rejoins words whose core has broken on a crop. The pieces give themselves away by outlines that touch."""

import numpy as np

from .. import geometry as geo
from ..decoding.words import Outlines
from ..geometry.phrases import corners, lengthen

_OVERSHOOT = 6  # pixels by which the outlines of two whole words may overlap
_SOLID = 0.75  # A piece that scores less is a speck, whose outline is not to be trusted.


def mend(outlines: Outlines, crops: np.ndarray) -> Outlines:
    """`crops` has the crop of each outline. The longest piece of a word is lengthened over the others."""
    if len(crops) < 2:
        return outlines
    rects = geo.quads_to_rects(np.array([corners(polygon) for polygon in outlines.polygons]))
    lefts, rights = (rects[:, 0] + [[-0.5], [0.5]] * rects[:, 2] * np.abs(rects[:, 4])).tolist()
    words: list[list[int]] = []
    for piece in np.lexsort((lefts, crops)).tolist():
        same_crop = words and crops[piece] == crops[words[-1][0]]
        if not same_crop or lefts[piece] + _OVERSHOOT > max(rights[other] for other in words[-1]):
            words.append([])
        words[-1].append(piece)
    merits = (rects[:, 2] * outlines.scores**4).tolist()
    mains, polygons = [max(pieces, key=merits.__getitem__) for pieces in words], []
    for main, pieces in zip(mains, words, strict=True):
        polygon = outlines.polygons[main]
        if others := [piece for piece in pieces if piece != main and outlines.scores[piece] > _SOLID]:
            growth = np.array(
                [lefts[main] - min(lefts[p] for p in others), max(rights[p] for p in others) - rights[main]]
            )
            before, after = growth.clip(0)[:: 1 if rects[main, 4] > 0 else -1] / max(rects[main, 3], 1)
            polygon = lengthen(polygon, before, after)
        polygons.append(polygon)
    return Outlines(polygons, outlines.scores[mains], outlines.anchors[mains])
