"""Corrects candidates with a lexicon."""

from dataclasses import replace

import numpy as np

from .. import geometry as geo
from .candidates import Candidate
from .lexicon import Lexicon

_COST_PER_CHARACTER = 0.4  # Further off than this, some entry of a large lexicon fits by chance.
_SURE_WITHOUT_ENTRY = 0.85  # above the text threshold, since being unlisted is evidence against a word


def correct(candidate: Candidate, lexicon: Lexicon, symbols: str) -> Candidate | None:
    """The candidate as its nearest entry. With none near, it is kept only if it is sure.

    Lexicons seldom hold numbers or every name, so a sure word outside them is likelier right than wrong.
    """
    match = lexicon.match(candidate.text, candidate.probabilities, symbols)
    if match is None:
        return None
    entry, cost = match
    if entry.upper() == candidate.text.upper():
        return candidate
    count = len("".join(entry.split()))
    # The less sure the word, the further off its entry may be.
    if cost > _COST_PER_CHARACTER * min(count, len(candidate.quads)) * (1 - candidate.score / 2):
        return candidate if candidate.score >= _SURE_WITHOUT_ENTRY else None
    if count == len(candidate.quads):
        return replace(candidate, text=entry)
    top, bottom = (geo.resample(rail, count + 1) for rail in geo.rails(candidate.polygon))
    quads = geo.polygon_to_quads(geo.join_rails(top, bottom))
    return replace(candidate, text=entry, quads=quads, char_scores=np.full(count, candidate.score))
