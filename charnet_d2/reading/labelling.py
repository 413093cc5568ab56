"""Character boxes from word labels, by the paper's count rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from .. import geometry as geo
from ..decoding.readings import Candidate
from ..geometry.crops import Crop
from ..text.orientation import orientations, oriented_polygon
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
    polygons = [oriented_polygon(words[index]) for index in wanted]
    if straighten:
        readings = _read_straightened(loop.network, image, [words[index] for index in wanted], polygons)
    else:
        readings = read_in_place(loop.network, image, loop.settings, polygons)
    labelled = list(words)
    for index, reading in zip(wanted, readings, strict=True):
        labelled[index] = _accept(words[index], reading)
    return tuple(labelled)


def _read_straightened(
    network: Network, image: np.ndarray, words: Sequence[Word], polygons: Sequence[np.ndarray]
) -> list[Candidate]:
    """Words that read badly are tried turned, and those with the wrong count are tried wider."""

    def read(tries: list[tuple[int, np.ndarray]], widening: float = 1) -> Iterator[tuple[int, Candidate]]:
        crops = [Crop(polygon, len(words[i].text), widening) for i, polygon in tries]
        return zip((index for index, _ in tries), read_within(network, image, crops), strict=True)

    readings = [reading for _, reading in read(list(enumerate(polygons)))]
    turned = [
        (index, polygon)
        for index, (word, reading) in enumerate(zip(words, readings, strict=True))
        if _agreement(word, reading) < _CONVINCING / 2
        for polygon in orientations(word.polygon)
        if not np.array_equal(polygon, reading.polygon)
    ]
    for index, reading in read(turned):
        if _agreement(words[index], reading) >= max(_CONVINCING, _agreement(words[index], readings[index])):
            readings[index] = reading
    miscounted = [(i, r.polygon) for i, r in enumerate(readings) if len(r.quads) != len(words[i].glyphs)]
    for index, reading in read(miscounted, _WIDENING):
        readings[index] = reading
    return readings


def _agreement(word: Word, reading: Candidate) -> float:
    return Levenshtein.normalized_similarity(word.glyphs.upper(), reading.text.replace(" ", "").upper())


def _accept(word: Word, reading: Candidate) -> Word:
    if len(reading.quads) != len(word.glyphs):
        return word
    # The label knows the text's top and bottom better than the model does.
    crop = Crop(reading.polygon)
    rects = geo.quads_to_rects(crop.from_picture(reading.quads))
    rects[:, [1, 3, 4, 5]] = geo.quads_to_rects(crop.word_box())[[1, 3, 4, 5]]
    quads = crop.to_picture(geo.rects_to_quads(rects))
    return replace(word, chars=tuple(map(Character, word.glyphs, quads)))
