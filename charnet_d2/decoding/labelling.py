"""Character boxes from word labels, by the paper's count rule."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from .. import geometry as geo
from ..orientation import ribbon_candidates, word_ribbon
from ..results import Character, Word
from ..strips import Strip
from .reader import Reader
from .readings import Reading
from .second_look import read_within

_CONVINCING = 0.6  # share of characters read as transcribed


def needs_characters(word: Word) -> bool:
    return not word.ignored and not word.chars and bool(word.glyphs)


def label_characters(
    reader: Reader, image: np.ndarray, words: Sequence[Word], straighten: bool
) -> tuple[Word, ...]:
    """The same words, with character boxes on each in which as many were found as its transcript has.

    The boxes are labelled from the transcript. What was read serves only to tell which way a word runs.
    """
    wanted = [index for index, word in enumerate(words) if needs_characters(word)]
    ribbons = [word_ribbon(words[index]) for index in wanted]
    if straighten:
        readings = dict(zip(wanted, read_within(reader.network, image, ribbons), strict=True))
        readings |= _read_other_ways(reader, image, words, readings)
    else:
        readings = dict(zip(wanted, reader.read_in_place(image, ribbons), strict=True))
    return tuple(_accept(word, readings[i]) if i in readings else word for i, word in enumerate(words))


def _read_other_ways(
    reader: Reader, image: np.ndarray, words: Sequence[Word], readings: dict[int, Reading]
) -> dict[int, Reading]:
    """Better readings of the words that turn out to be upside down or sideways."""
    others = [
        (index, ribbon)
        for index, reading in readings.items()
        if _agreement(words[index], reading) < _CONVINCING / 2
        for ribbon in ribbon_candidates(words[index].polygon)
        if not np.array_equal(ribbon, reading.ribbon)
    ]
    found = read_within(reader.network, image, [ribbon for _, ribbon in others])
    ranked = sorted(
        (
            (_agreement(words[index], reading), index, reading)
            for (index, _), reading in zip(others, found, strict=True)
        ),
        key=lambda entry: entry[0],
    )
    return {index: reading for agreement, index, reading in ranked if agreement >= _CONVINCING}


def _agreement(word: Word, reading: Reading) -> float:
    return Levenshtein.normalized_similarity(word.glyphs.upper(), reading.text.replace(" ", "").upper())


def _accept(word: Word, reading: Reading) -> Word:
    if len(reading.quads) != len(word.glyphs):
        return word
    # The label knows the text's top and bottom better than the model does.
    strip = Strip(reading.ribbon)
    rects = geo.quads_to_rects(strip.from_picture(reading.quads))
    rects[:, [1, 3, 4, 5]] = geo.quads_to_rects(strip.word_box())[[1, 3, 4, 5]]
    quads = strip.to_picture(geo.rects_to_quads(rects))
    return replace(word, chars=tuple(map(Character, word.glyphs, quads)))
