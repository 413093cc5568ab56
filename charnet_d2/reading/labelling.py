"""Character boxes from word labels, by the paper's count rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from .. import geometry as geo
from ..decoding.readings import Reading
from ..geometry.crops import Strip
from ..text.orientation import ribbon_candidates, word_ribbon
from ..text.results import Character, Word
from .first_pass import read_in_place
from .loop import ReadingLoop
from .network import Network
from .second_look import read_within

_WIDENING = 1.25
_CONVINCING = 0.6  # share of characters read as transcribed


def needs_characters(word: Word) -> bool:
    return not word.ignored and not word.chars and bool(word.glyphs)


def label_characters(loop: ReadingLoop, image: np.ndarray, words: Sequence[Word], straighten: bool) -> tuple[Word, ...]:
    """The same words, with character boxes on each in which as many were found as its transcript has.

    The boxes are labelled from the transcript. What was read serves only to tell which way a word runs.
    """
    wanted = [index for index, word in enumerate(words) if needs_characters(word)]
    ribbons = [word_ribbon(words[index]) for index in wanted]
    if straighten:
        readings = _read_straightened(loop.network, image, [words[index] for index in wanted], ribbons)
    else:
        readings = read_in_place(loop.network, image, loop.settings, ribbons)
    labelled = list(words)
    for index, reading in zip(wanted, readings, strict=True):
        labelled[index] = _accept(words[index], reading)
    return tuple(labelled)


def _read_straightened(
    network: Network, image: np.ndarray, words: Sequence[Word], ribbons: Sequence[np.ndarray]
) -> list[Reading]:
    """Words that read badly are tried turned, and those with the wrong count are tried wider."""

    def read(tries: list[tuple[int, np.ndarray]], widening: float = 1) -> Iterator[tuple[int, Reading]]:
        strips = [Strip(ribbon, len(words[i].text), widening) for i, ribbon in tries]
        return zip((index for index, _ in tries), read_within(network, image, strips), strict=True)

    readings = [reading for _, reading in read(list(enumerate(ribbons)))]
    turned = [
        (index, ribbon)
        for index, (word, reading) in enumerate(zip(words, readings, strict=True))
        if _agreement(word, reading) < _CONVINCING / 2
        for ribbon in ribbon_candidates(word.polygon)
        if not np.array_equal(ribbon, reading.ribbon)
    ]
    for index, reading in read(turned):
        if _agreement(words[index], reading) >= max(_CONVINCING, _agreement(words[index], readings[index])):
            readings[index] = reading
    miscounted = [(i, r.ribbon) for i, r in enumerate(readings) if len(r.quads) != len(words[i].glyphs)]
    for index, reading in read(miscounted, _WIDENING):
        readings[index] = reading
    return readings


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
