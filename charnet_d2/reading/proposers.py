"""Each proposer looks at the candidates so far, and suggests crops that may read better.

To add one, write it here and put it in `rounds`. docs/architecture.md lists what each is worth.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .. import geometry as geo
from ..decoding.candidates import Candidate
from ..geometry.arcs import arc_through
from ..geometry.phrases import find_phrases, join, lengthen
from .crop_reader import Proposal
from .selection import ALIGNED, SURE, alignments
from .settings import ReadingSettings

Proposer = Callable[[Sequence[Candidate]], Iterator[Proposal]]

_TALLEST_LINE = 160  # pixels
_FURTHER = 3  # the least heights by which a word that was cut short is lengthened in each round
_WORTH_RETRYING, _WORTH_FITTING = 0.2, 0.1  # Below these scores, a word and an arc are mostly clutter.
_SIGN_SLOPES = (0.8, 0.993)  # cosines: past 37 degrees a word is turned, and under 7 its slant does no harm
_MISSED_CHARACTERS = 1.1  # An unsure word tends to be short, so its crop is widened for more.
_DOUBTFUL = (0.05, 0.95)  # scores that other crops may still change
_VARIATIONS = ((0.85, 1.0), (1.25, 1.0), (1.0, 0.87), (1.1, 1.15), (1.45, 0.93), (0.95, 1.07))  # of width, height


def rounds(settings: ReadingSettings) -> list[list[Proposer]]:
    """What follows the first look, which reads `phrases`. A round's crops are read in one batch."""
    retries: list[list[Proposer]] = [[refitted, turned_over, unslanted, lengthened, along_arcs]]
    follow_ups: list[list[Proposer]] = [[lengthened, along_arcs], [lengthened], [lengthened]]
    return retries * (settings.looks - 1) + follow_ups * (settings.looks > 1) + [[varied]] * settings.vote


def phrases(candidates: Sequence[Candidate], least_detection: float) -> Iterator[Proposal]:
    """Neighbours share a crop, on which their words are parted better than the first pass could.

    One likely word vouches for its phrase, since a short word beside it may leave only a trace.
    """
    for words in _phrases(candidates):
        if max(word.detection for word in words) >= least_detection:
            yield Proposal(join([word.polygon for word in words]), words)


def whole_picture(candidates: Sequence[Candidate], height: int, width: int) -> Iterator[Proposal]:
    """A low picture may be a line that was cut out, so closely that the first pass makes little of it."""
    if geo.STRIDE <= height < _TALLEST_LINE and min((word.score for word in candidates), default=0) < SURE:
        outline = geo.rects_to_quads(np.array([width / 2, height / 2, width, height, 1, 0], np.float32))
        yield Proposal(outline, (Candidate(outline, SURE),))


def refitted(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """An unsure word alone, from the outline that its last crop gave it."""
    for word in candidates:
        if word.fair_score >= _WORTH_RETRYING and word.score < SURE and not any(word.cut_short):
            yield _retry(word, word.polygon)


def turned_over(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """A word that looks foreign, runs against the other text, or is unsure and runs across it."""
    for word, alignment in zip(candidates, alignments(candidates).tolist(), strict=True):
        if word.foreign or alignment < (ALIGNED if word.score < SURE else -ALIGNED):
            yield _retry(word, geo.turn_over(word.polygon))


def unslanted(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """On a sign seen from the side, the line slopes while its letters stay upright in the picture."""
    for word in candidates:
        if word.score < SURE and len(word.polygon) == 4:
            *_, height, cosine, _ = geo.quads_to_rects(word.polygon).tolist()
            if _SIGN_SLOPES[0] < cosine < _SIGN_SLOPES[1]:
                line, half_down = geo.centre_line(word.polygon), np.array([0, height / cosine / 2])
                yield _retry(word, geo.join_rails(line - half_down, line + half_down))


def lengthened(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """A word that ran into the edge of its crop."""
    for word in candidates:
        if any(word.cut_short) and word.fair_score >= _WORTH_RETRYING:
            further = max(_FURTHER, len(word.text) / 2)  # A long token, such as an address, about doubles.
            yield Proposal(lengthen(word.polygon, *(further * cut for cut in word.cut_short)), (word,))


def along_arcs(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """Curved text past what was found of it, since a first pass often sees only pieces of a tight curve."""
    for words in _phrases([word for word in candidates if word.score >= _WORTH_FITTING]):
        if (arc := arc_through(np.concatenate([word.quads for word in words]))) is not None:
            yield Proposal(arc, words)


def varied(candidates: Sequence[Candidate]) -> Iterator[Proposal]:
    """A doubtful word at several widths and heights."""
    for word in candidates:
        if _DOUBTFUL[0] < word.score < _DOUBTFUL[1]:
            line = geo.centre_line(word.polygon)
            for width, height in _VARIATIONS:
                rails = (line + height * (rail - line) for rail in geo.rails(word.polygon))
                yield Proposal(geo.join_rails(*rails), (word,), len(word.text), width)


def _phrases(candidates: Sequence[Candidate]) -> list[tuple[Candidate, ...]]:
    return [tuple(candidates[i] for i in run) for run in find_phrases([word.polygon for word in candidates])]


def _retry(word: Candidate, polygon: np.ndarray) -> Proposal:
    return Proposal(polygon, (word,), len(word.text), _MISSED_CHARACTERS)
