"""Which parts of a crop are worth a second reader's time."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .. import geometry as geo
from ..decoding.candidates import Candidate
from .crop_reader import Proposal

UNSURE = 0.9  # Asking about surer words too gains nothing.
_UNSURE_CASE = 0.8  # A character's score counts its case, which a word's does not.
_FEW = 3  # characters
_CURVE = 1.01  # a centre line's length over its chord's. Below that it only follows the ups and downs of its words.


def is_unsure(word: Candidate) -> bool:
    return word.score < UNSURE or word.char_scores.min(initial=1) < _UNSURE_CASE


def doubted_parts(proposal: Proposal, words: Sequence[Candidate], exact: bool = False) -> list[Proposal]:
    """What lies between the sure ones of a crop's words, if any word there is unsure.

    A curve, or a few characters alone, may be a piece of more, which only the second reader can see.
    An `exact` outline is a label's, which is read whole.
    """
    unsure = list(map(is_unsure, words))
    if all(unsure) or sum(len(word.text) for word in words) <= _FEW or _is_curved(proposal.polygon):
        return [proposal]
    if not any(unsure):
        return []
    if exact:
        return [proposal]
    line = geo.centre_line(proposal.polygon)
    knots = geo.arc_lengths(line)
    ends, _ = geo.project(np.concatenate([geo.centre_line(word.polygon)[[0, -1]] for word in words]), line)
    gaps = np.concatenate([[0], ends, knots[-1:]]).reshape(-1, 2)  # before each word, and after the last
    runs = (list(run) for is_doubted, run in groupby(range(len(words)), unsure.__getitem__) if is_doubted)
    spans = (np.array([gaps[run[0], 0], gaps[run[-1] + 1, 1]]) for run in runs)
    rails = geo.rails(proposal.polygon)
    return [Proposal(geo.join_rails(*(geo.interpolate(span, knots, rail) for rail in rails))) for span in spans]


def _is_curved(polygon: np.ndarray) -> bool:
    if len(polygon) == 4:
        return False
    line = geo.centre_line(polygon)
    return bool(geo.arc_lengths(line)[-1] > _CURVE * geo.norm(line[-1] - line[0]))
