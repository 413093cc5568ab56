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

_LEAST_OPTION = 0.01  # A less likely class is never chosen.
_BEAM, _BEAM_DEPTH = 8, 1e-3  # spellings kept, and the least share of the best one's probability
_SLACK = 0.5  # A longer spelling is not tried if it would be this far below the last that is kept.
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
    likely = frames > _LEAST_OPTION
    likely[:, : UNREAD + 1] = False
    times, classes = np.divmod(np.flatnonzero(likely), frames.shape[1])  # many times faster than np.nonzero
    chances = frames[times, classes]
    order = np.lexsort((-chances, times))
    options = zip(times[order].tolist(), map(chr, classes[order].tolist()), chances[order].tolist(), strict=True)
    blanks = (frames[:, BLANK] + frames[:, SPACE]).tolist()
    # For each spelling, best first: its probability ending in a blank, and in its last class; then its plainest frames.
    beam: dict[str, list] = {"": [1.0, 0.0, (), 0.0]}
    previous, hopeless = -1, _BEAM_DEPTH
    for time, group in groupby(options, itemgetter(0)):
        choices, adjacent, previous = {label: chance for _, label, chance in group}, time == previous + 1, time
        hopeless *= _SLACK * max(blanks[time], *choices.values())
        longer = {text: [(ended + open_) * blanks[time], 0.0, *rest] for text, (ended, open_, *rest) in beam.items()}
        for text, (ended, open_, places, _) in beam.items():
            if (last := text[-1:] if adjacent else "") in choices:  # With no blank between, it is the same character.
                longer[text][1] += open_ * choices[last]
                if choices[last] > longer[text][3]:
                    longer[text][2:] = (*places[:-1], time), choices[last]
            for label, probability in choices.items():
                if (ended + open_) * probability < hopeless:  # On clutter, most of dozens of classes are.
                    break
                extended = (ended if label == last else ended + open_) * probability
                entry = longer.setdefault(text + label, [0.0, 0.0, (), 0.0])
                if extended >= entry[0] + entry[1]:
                    entry[2:] = (*places, time), probability
                entry[1] += extended
        ranked = sorted(((entry[0] + entry[1], text) for text, entry in longer.items()), reverse=True)[:_BEAM]
        hopeless = max(_BEAM_DEPTH * ranked[0][0], ranked[-1][0] * (len(ranked) == _BEAM))
        beam = {text: longer[text] for chance, text in ranked if chance >= hopeless}
    return [Spelling(text, ended + open_, places) for text, (ended, open_, places, _) in beam.items()]
