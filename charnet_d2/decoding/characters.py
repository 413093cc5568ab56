"""Characters from the character branch.

Each cell votes for a box. The votes of all words are laid end to end on one axis, by how far along its word
each falls. A character is then a peak of votes on that axis, which also gives the reading order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .. import geometry as geo
from ..text.alphabet import Alphabet
from .maps import Maps
from .words import Groups

# In character widths:
_AGREEMENT = 0.25  # votes this near support each other
_SUPPRESSION = 0.5  # a peak is the best supported vote within this distance
_MEMBERSHIP = 0.4  # and takes the votes within this one
_CLEARANCE = 0.7  # a vote with no peak this near may be a missed character

_END_SLACK = 0.1  # in heights, by which an outline may fall short of its first or last character's core
LEAST_PRESENCE = 0.5  # A peak is a character if that is likelier than not.
_SPACE = 0.3  # a gap wider than the word's others by this many heights is a space
_SPACE_AFTER_PAUSE, _PAUSES = 0.15, ",;:!?"  # A letter seldom follows these within a word.


@dataclass(frozen=True)
class Characters:
    """The characters of all words, in word and then reading order.

    `presence` is the segmentation score. `doubt` has an entry per word: the highest presence among the peaks
    that were turned down, any of which may be a missed character.
    """

    words: np.ndarray
    rects: np.ndarray
    presence: np.ndarray
    probabilities: np.ndarray
    spaces: np.ndarray  # whether one comes before the character
    doubt: np.ndarray

    @property
    def bounds(self) -> np.ndarray:
        """The rows at which the words start, and the last ends."""
        return np.searchsorted(self.words, np.arange(len(self.doubt) + 1))


def find_characters(
    maps: Maps, polygons: Sequence[np.ndarray], alphabet: Alphabet, windows: np.ndarray | None = None
) -> Characters:
    """`windows` (left, top, right, bottom) keeps each word from taking cells beyond its own crop."""
    assert maps.chars is not None and maps.class_logits is not None
    rects = maps.chars.rects()
    chosen, words, positions = _place_votes(maps, rects, polygons, windows)
    doubt = np.zeros(len(polygons))
    if not len(chosen):
        return Characters(words, np.zeros((0, 6)), np.zeros(0), maps.class_logits[:0], np.zeros(0, bool), doubt)
    groups, members = _cluster(positions, rects[chosen, 2], maps.chars.scores[chosen].astype(float))
    cells = chosen[members]
    scores = maps.chars.scores[cells]
    shares = groups.shares(scores**2)

    merged, logits = groups.mean(rects[cells], shares), groups.mean(maps.class_logits[cells], shares)
    merged[:, 4:] = geo.unit(merged[:, 4:])
    probabilities = np.exp(logits - logits.max(1, keepdims=True))
    probabilities /= probabilities.sum(1, keepdims=True)
    presence, owners = groups.max(scores), words[members[groups.starts]]
    kept = presence >= LEAST_PRESENCE
    np.maximum.at(doubt, owners[~kept], presence[~kept])
    words, rects, probabilities = owners[kept], merged[kept], probabilities[kept]
    symbols = [alphabet.symbols[label] for label in probabilities.argmax(1).tolist()]
    return Characters(words, rects, presence[kept], probabilities, _spaces(words, rects, symbols), doubt)


def _spaces(words: np.ndarray, rects: np.ndarray, symbols: list[str]) -> np.ndarray:
    previous, follows = np.roll(rects, 1, axis=0), np.diff(words, prepend=-1) == 0
    gaps = (geo.norm(rects[:, :2] - previous[:, :2]) - (rects[:, 2] + previous[:, 2]) / 2) * follows
    # The mean of the word's other gaps, which wide spacing raises.
    usual = (np.bincount(words, gaps)[words] - gaps) / np.maximum(np.bincount(words) - 2, 1)[words]
    least = [_SPACE_AFTER_PAUSE if a in _PAUSES and b.isalpha() else _SPACE for a, b in pairwise([" ", *symbols])]
    return follows & (gaps - usual > least * rects[:, 3])


def _place_votes(
    maps: Maps, rects: np.ndarray, polygons: Sequence[np.ndarray], windows: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells that lie in a word, their word, and their votes' places on the axis, sorted by those."""
    assert maps.chars is not None
    quads, owners, beyond = geo.polygons_to_segments(polygons)
    segments = geo.quads_to_rects(quads)
    areas = segments.copy()
    areas[:, 2] += segments[:, 3] * np.where(beyond.any(1), 0.4, 2 * _END_SLACK)
    areas[:, 3] = np.maximum(0.8 * segments[:, 3], 1.5 * geo.STRIDE)
    whole = np.array([0, 0, maps.shape[1], maps.shape[0]]) * geo.STRIDE
    cells = geo.cover(areas, whole if windows is None else windows[owners])
    # A cell in two words goes to the one that it lies deeper in. The last write stays.
    depth = np.minimum(areas[cells.rect, 2] / 2 - np.abs(cells.along), areas[cells.rect, 3] / 2 - np.abs(cells.below))
    order = np.argsort(depth)
    segment_at = np.full(maps.shape, -1, np.int32)
    segment_at[cells.row[order], cells.column[order]] = cells.rect[order]

    segment = segment_at[tuple(maps.chars.index.T)]
    chosen = np.flatnonzero(segment >= 0)
    segment, votes = segment[chosen], rects[chosen]
    words = owners[segment]
    along = geo.dot(votes[:, :2] - segments[segment, :2], segments[segment, 4:])
    along = along + segments[segment, 2] / 2 + beyond[segment, 0]
    spacing = 2 * (np.abs(along).max(initial=0) + votes[:, 2].max(initial=0))
    positions = words * float(spacing) + along
    order = np.argsort(positions, kind="stable")
    return chosen[order], words[order], positions[order]


def _cluster(positions: np.ndarray, widths: np.ndarray, weights: np.ndarray) -> tuple[Groups, np.ndarray]:
    """Group sorted votes round their peaks. Returns the groups, and the votes that are in one."""

    def neighbours(reach: float) -> np.ndarray:
        return np.searchsorted(positions, positions[:, None] + widths[:, None] * (-reach, reach))

    first, last = neighbours(_AGREEMENT).T
    reached = np.concatenate([[0], np.cumsum(weights)])
    # Ranks have no ties, so two equally good votes cannot both be peaks.
    support = (reached[last] - reached[first] + 0.01 * weights).round(6)
    ranks = np.argsort(np.argsort(support, kind="stable"))
    rivals = neighbours(_SUPPRESSION).ravel()

    def winners(entered: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(np.append(entered, 0), rivals)[::2] == ranks

    is_peak = winners(ranks)
    # A vote may have lost only to one that is no peak itself, so those clear of all peaks compete again.
    first, last = np.concatenate([[0], np.cumsum(is_peak)])[neighbours(_CLEARANCE)].T
    peaks = np.flatnonzero(is_peak | winners(np.where(first == last, ranks, -1)))
    nearest = np.searchsorted((positions[peaks][1:] + positions[peaks][:-1]) / 2, positions)
    members = np.flatnonzero(np.abs(positions - positions[peaks][nearest]) <= _MEMBERSHIP * widths[peaks][nearest])
    return Groups(np.unique(nearest[members], return_inverse=True)[1]), members
