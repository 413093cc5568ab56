"""Reads crops with the character branch: the network runs again on them, and finds their words afresh.

The crops lie end to end in one row: no room is wasted, and convolutions skip the padding above and below it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import geometry as geo
from ..decoding.candidates import Candidate, spell_out, word_scores
from ..decoding.characters import Characters, find_characters
from ..decoding.maps import Maps
from ..decoding.words import find_words
from ..geometry.crops import CROP_HEIGHT, Crop, rows_of
from ..geometry.phrases import corners, lengthen
from ..text.spelling import Speller
from .crop_reader import Proposal
from .network import Network, constrained, run_padded
from .settings import ReadingSettings

_RIM = 2  # cells above and below a crop's text, where the neighbouring lines show
_EDGE = 5  # A word that ends within this many pixels of its crop's edge may go on beyond it,
_CUT_DOUBT = 0.7  # so its score falls by this factor.
_SURE_OF_GAPS = 0.6  # In a less sure word, a gap is more likely a missed character than a space.
_OVERSHOOT = 6  # pixels by which the outlines of two whole words may overlap
_SOLID = 0.75  # A piece that scores less is a speck, whose outline is not to be trusted.


class CharacterReader:
    """A `CropReader`."""

    def __init__(self, network: Network, settings: ReadingSettings) -> None:
        self._network, self._splits = constrained(network, settings.allow), settings.split_at_gaps
        self.alphabet = self._network.alphabet
        self._speller = Speller(self.alphabet, settings.spelling_weight) if settings.spelling_weight else None

    def __call__(self, image: np.ndarray, proposals: Sequence[Proposal], exact: bool = False) -> list[list[Candidate]]:
        crops = [Crop(proposal.polygon, proposal.characters, proposal.widening) for proposal in proposals]
        return [words for row in rows_of(image, crops) for words in self._read_row(*row, exact)]

    def _read_row(self, pixels: np.ndarray, crops: list[Crop], edges: np.ndarray, exact: bool) -> list[list[Candidate]]:
        (maps,) = run_padded(self._network, [pixels], characters=True)
        if exact:
            polygons = [np.add(crop.word_box(), (left, 0)) for crop, left in zip(crops, edges.tolist(), strict=False)]
            detections, owners = np.ones(len(crops)), np.arange(len(crops))
        else:
            polygons, detections, owners = _find_again(maps, edges)
        found: list[list[Candidate]] = [[] for _ in crops]
        if maps.chars is None or not polygons:
            words = list(map(Candidate, polygons, detections.tolist()))
            cuts = np.zeros((len(polygons), 2), bool)
            own = np.ones(len(polygons), bool)
        else:
            windows = np.column_stack([edges[owners], 0 * owners, edges[owners + 1], 0 * owners + CROP_HEIGHT])
            chars = find_characters(maps, polygons, self.alphabet, windows)
            if self._speller:
                chars = replace(chars, probabilities=self._speller(chars.probabilities, chars.bounds.tolist()))
            quads = np.array([corners(polygon) for polygon in polygons])
            x, y = quads.mean(1).T
            margins = np.array([crop.margin for crop in crops])[owners]
            # Anything else is a neighbour that shows in the margin.
            own = (windows[:, 0] + margins <= x) & (x <= windows[:, 2] - margins)
            own &= np.abs(y - CROP_HEIGHT / 2) < CROP_HEIGHT / 4
            ends = (quads[:, :2, 0] + quads[:, :1:-1, 0]) / 2
            cuts = np.minimum(ends - windows[:, :1], windows[:, 2:3] - ends) < _EDGE
            if self._splits and not exact:
                chars, polygons, wholes = _split(chars, polygons, word_scores(chars, self.alphabet) > _SURE_OF_GAPS)
                outer = np.column_stack([np.diff(wholes, prepend=-1), np.diff(wholes, append=-1)]) != 0
                detections, owners, own, cuts = detections[wholes], owners[wholes], own[wholes], cuts[wholes] & outer
            scores = word_scores(chars, self.alphabet) * np.where(cuts.any(1), _CUT_DOUBT, 1)
            words = spell_out(chars, polygons, detections.tolist(), scores, self.alphabet)
        for word, owner, (start, end), is_own in zip(words, owners.tolist(), cuts.tolist(), own, strict=True):
            if is_own:
                polygon, quads = crops[owner].word_to_picture(word.polygon, word.quads, edges[owner])
                found[owner].append(replace(word, polygon=polygon, quads=quads, cut_short=(start, end)))
        return found


def _find_again(maps: Maps, edges: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The words' outlines from left to right, their scores, and the crop of each."""
    rows, columns = maps.words.index.T
    borders = edges // geo.STRIDE
    # Cores must never join across crops, so the cells on either side of a border are left out.
    inner = np.searchsorted(borders, columns - 1, "right") == np.searchsorted(borders, columns + 1, "right")
    inner &= (columns < borders[-1]) & (rows >= _RIM) & (rows < CROP_HEIGHT // geo.STRIDE - _RIM)
    outlines = find_words(maps.words[inner], maps.shape)
    owners = np.searchsorted(borders, outlines.anchors[:, 1], "right") - 1
    polygons, mains = _mend(outlines.polygons, outlines.scores, owners)
    return polygons, outlines.scores[mains], owners[mains]


def _mend(polygons: list[np.ndarray], scores: np.ndarray, owners: np.ndarray) -> tuple[list[np.ndarray], list[int]]:
    """Outlines that overlap are pieces of a word whose core broke. The longest is lengthened over the others."""
    rects = geo.quads_to_rects(np.array([corners(polygon) for polygon in polygons]).reshape(-1, 4, 2))
    lefts, rights = (rects[:, 0] + [[-0.5], [0.5]] * rects[:, 2] * np.abs(rects[:, 4])).tolist()
    words: list[list[int]] = []
    for piece in np.lexsort((lefts, owners)).tolist():
        same_crop = words and owners[piece] == owners[words[-1][0]]
        if not same_crop or lefts[piece] + _OVERSHOOT > max(rights[other] for other in words[-1]):
            words.append([])
        words[-1].append(piece)
    merits = (rects[:, 2] * scores**4).tolist()
    mains, mended = [max(pieces, key=merits.__getitem__) for pieces in words], []
    for main, pieces in zip(mains, words, strict=True):
        polygon = polygons[main]
        if others := [piece for piece in pieces if piece != main and scores[piece] > _SOLID]:
            growth = [lefts[main] - min(lefts[p] for p in others), max(rights[p] for p in others) - rights[main]]
            before, after = np.maximum(growth, 0)[:: 1 if rects[main, 4] > 0 else -1] / max(rects[main, 3], 1)
            polygon = lengthen(polygon, before, after)
        mended.append(polygon)
    return mended, mains


def _split(
    chars: Characters, polygons: list[np.ndarray], sure: np.ndarray
) -> tuple[Characters, list[np.ndarray], np.ndarray]:
    """Each sure word parted at its spaces. Also gives the word that each part came from."""
    breaks = chars.spaces & sure[chars.words]
    parts = 1 + np.bincount(chars.words[breaks], minlength=len(polygons))
    wholes = np.repeat(np.arange(len(polygons)), parts)
    chars = replace(
        chars, words=chars.words + breaks.cumsum(), spaces=chars.spaces & ~breaks, doubt=chars.doubt[wholes]
    )
    polygons, quads, bounds = [polygons[whole] for whole in wholes], geo.rects_to_quads(chars.rects), chars.bounds
    for part in np.flatnonzero(parts[wholes] > 1):
        polygons[part] = geo.span(quads[bounds[part] : bounds[part + 1]])
    return chars, polygons, wholes
