"""From the line network's frames to the spellings that they allow, by connectionist temporal classification.

A frame is FRAME pixels of a crop, and has a probability for each of `text.classes.LineClasses`. A spelling is a
string whose code points are class numbers.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..text.classes import BLANK, SPACE, UNREAD

FRAME = 2  # pixels
BOX_UNIT = 8  # pixels, in which the network gives the sides of a character

_LEAST_OPTION = 0.003  # A less likely class is never chosen.
_BEAM, _BEAM_DEPTH = 16, 1e-3  # spellings kept, and the least share of the best one's probability
_LEADER = 4  # so many of one mark in a row are no part of a word, as three dots are


class Spelling(NamedTuple):
    classes: str
    probability: float
    frames: tuple[int, ...]  # where each character is plainest


class Span(NamedTuple):
    """The frames of one word."""

    start: int
    end: int
    certainty: float  # that its ends, and no place between them, part words
    foreign: bool = False


def find_spans(frames: np.ndarray, leaders: str) -> Iterator[Span]:
    """Parts a crop's frames at spaces, and round unread scripts and rows of the `leaders` classes."""
    best = frames.argmax(1)
    # A space may be spread over several frames, and be the likeliest class in none.
    edges = np.flatnonzero(np.diff(frames[:, SPACE] > 0.03, prepend=False, append=False)).reshape(-1, 2)
    misses = np.multiply.reduceat(np.append(1 - frames[:, SPACE], 1), edges.ravel())[::2] if len(edges) else edges[:, 0]
    gaps = list(zip((edges.sum(1) // 2).tolist(), misses.tolist(), strict=True))
    cuts = {0, len(frames), *(middle for middle, miss in gaps if miss < 0.5)}
    gap = f"[{chr(BLANK)}{chr(SPACE)}]"
    unread = f"(?<!{gap})(?:{gap}*{chr(UNREAD)})+{gap}*"  # It may be given at one end of its text alone.
    rows = (f"{mark}+(?:{gap}+{mark}+){{{_LEADER - 1},}}" for mark in map(re.escape, leaders))
    for run in re.finditer("|".join([unread, *rows]), best.astype("<u4").tobytes().decode("utf-32-le")):
        cuts = {cut for cut in cuts if not run.start() < cut < run.end()} | set(run.span())
    for start, end in pairwise(sorted(cuts)):
        written = np.flatnonzero(best[start:end] > SPACE) + start
        if len(written):
            certainty = 1.0
            for middle, miss in gaps:
                if written[0] < middle <= written[-1] or middle in (start, end):
                    certainty *= max(miss, 1 - miss)
            yield Span(start, end, certainty, best[written[0]] == UNREAD)


def search(frames: np.ndarray) -> list[Spelling]:
    """The likeliest spellings of one word's frames, by a beam search that sums over each one's alignments."""
    times, classes = np.nonzero(frames[:, UNREAD + 1 :] > _LEAST_OPTION)
    classes += UNREAD + 1
    options = zip(times.tolist(), map(chr, classes.tolist()), frames[times, classes].tolist(), strict=True)
    blanks = (frames[:, BLANK] + frames[:, SPACE]).tolist()
    # For each spelling: its probability ending in a blank, and in its last class; then its plainest frames.
    beam: dict[str, list] = {"": [1.0, 0.0, (), 0.0]}
    previous = -1
    for time, group in groupby(options, itemgetter(0)):
        choices, adjacent, previous = list(group), time == previous + 1, time
        longer = {text: [(ended + open_) * blanks[time], 0.0, *rest] for text, (ended, open_, *rest) in beam.items()}
        for text, (ended, open_, places, _) in beam.items():
            for _, label, probability in choices:
                extended = (ended + open_) * probability
                if adjacent and text[-1:] == label:  # With no blank between, it is still the same character.
                    longer[text][1] += open_ * probability
                    extended = ended * probability
                    if probability > longer[text][3]:
                        longer[text][2:] = (*places[:-1], time), probability
                entry = longer.setdefault(text + label, [0.0, 0.0, (), 0.0])
                if extended >= entry[0] + entry[1]:
                    entry[2:] = (*places, time), probability
                entry[1] += extended
        ranked = sorted(longer.items(), key=lambda item: item[1][0] + item[1][1], reverse=True)[:_BEAM]
        least = _BEAM_DEPTH * sum(ranked[0][1][:2])
        beam = {text: entry for text, entry in ranked if entry[0] + entry[1] >= least}
    return [Spelling(text, ended + open_, places) for text, (ended, open_, places, _) in beam.items()]
