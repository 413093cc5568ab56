"""Corrects readings with a lexicon."""

from dataclasses import replace

import numpy as np

from .. import geometry as geo
from .lexicon import Lexicon
from .readings import Candidate

_COST_PER_CHARACTER = 0.4
_SURE_WITHOUT_ENTRY = 0.85


def correct(reading: Candidate, lexicon: Lexicon, symbols: str) -> Candidate | None:
    """The reading as its nearest entry. With none near, it is kept only if it is sure.

    Lexicons seldom hold numbers or every name, so a sure reading outside them is likelier right than wrong.
    """
    match = lexicon.match(reading.text, reading.probabilities, symbols)
    if match is None:
        return None
    entry, cost = match
    if entry.upper() == reading.text.upper():
        return reading
    count = len("".join(entry.split()))
    # The less sure the reading, the further off its entry may be.
    if cost > _COST_PER_CHARACTER * min(count, len(reading.quads)) * (1 - reading.score / 2):
        return reading if reading.score >= _SURE_WITHOUT_ENTRY else None
    if count == len(reading.quads):
        return replace(reading, text=entry)
    top, bottom = (geo.resample(rail, count + 1) for rail in geo.rails(reading.polygon))
    quads = geo.polygon_to_quads(geo.join_rails(top, bottom))
    return replace(reading, text=entry, quads=quads, char_scores=np.full(count, reading.score))
