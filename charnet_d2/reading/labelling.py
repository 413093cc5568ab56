"""Character boxes from word labels, by the paper's count rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from .. import geometry as geo
from ..decoding.candidates import Candidate, read_words
from ..geometry.crops import Crop
from ..text.orientation import orientations, oriented_polygon
from ..text.results import Character, Word
from .crop_reader import CropReader, Proposal, joined
from .first_pass import scales
from .loop import ReadingLoop
from .network import run_padded
from .views import view_of

_WIDENING = 1.25  # Narrow characters that shared a cell come apart.
_CONVINCING = 0.6  # share of characters read as transcribed


def needs_characters(word: Word) -> bool:
    return not word.ignored and not word.chars and bool(word.glyphs)


def label_characters(
    loop: ReadingLoop, image: np.ndarray, words: Sequence[Word], straighten: bool, count_rule: bool = True
) -> tuple[Word, ...]:
    """The same words, with character boxes on each in which as many were found as its transcript has.

    The boxes are labelled from the transcript. What was read serves only to tell which way a word runs.
    Without the `count_rule`, a word with another number of boxes is accepted too, with the text that was read.
    """
    wanted = [index for index, word in enumerate(words) if needs_characters(word)]
    polygons = [oriented_polygon(words[index]) for index in wanted]
    if straighten:
        candidates = _read_straightened(loop.reader, image, [words[index] for index in wanted], polygons)
    else:
        candidates = _read_in_place(loop, image, polygons)
    labelled = list(words)
    for index, candidate in zip(wanted, candidates, strict=True):
        word = words[index]
        if not count_rule and len(candidate.quads) not in (0, len(word.glyphs)):
            word = replace(word, text=candidate.text)
        labelled[index] = _accept(word, candidate)
    return tuple(labelled)


def _read_in_place(loop: ReadingLoop, image: np.ndarray, polygons: Sequence[np.ndarray]) -> list[Candidate]:
    """From one pass over the whole picture, as in the paper."""
    view = view_of(image, max(scales(image, loop.settings), default=1))
    (maps,), scaled = run_padded(loop.network, [view.pixels], characters=True), [p / view.factor for p in polygons]
    found = read_words(maps, scaled, [1.0] * len(scaled), loop.network.alphabet)
    return [candidate.moved(lambda points: points * view.factor) for candidate in found]


def _read_straightened(
    reader: CropReader, image: np.ndarray, words: Sequence[Word], polygons: Sequence[np.ndarray]
) -> list[Candidate]:
    """Words that read badly are tried turned, and those with the wrong count are tried wider."""

    def read(tries: list[tuple[int, np.ndarray]], widening: float = 1) -> Iterator[tuple[int, Candidate]]:
        proposals = [Proposal(polygon, (), len(words[index].text), widening) for index, polygon in tries]
        for (index, polygon), found in zip(tries, reader(image, proposals, exact=True), strict=True):
            yield index, joined(found, polygon)

    candidates = [candidate for _, candidate in read(list(enumerate(polygons)))]
    turned = [
        (index, polygon)
        for index, (word, candidate) in enumerate(zip(words, candidates, strict=True))
        if _agreement(word, candidate) < _CONVINCING / 2
        for polygon in orientations(word.polygon)
        if not np.array_equal(polygon, candidate.polygon)
    ]
    for index, candidate in read(turned):
        if _agreement(words[index], candidate) >= max(_CONVINCING, _agreement(words[index], candidates[index])):
            candidates[index] = candidate
    miscounted = [(i, r.polygon) for i, r in enumerate(candidates) if len(r.quads) != len(words[i].glyphs)]
    for index, candidate in read(miscounted, _WIDENING):
        candidates[index] = candidate
    return candidates


def _agreement(word: Word, candidate: Candidate) -> float:
    return Levenshtein.normalized_similarity(word.glyphs.upper(), candidate.text.replace(" ", "").upper())


def _accept(word: Word, candidate: Candidate) -> Word:
    if len(candidate.quads) != len(word.glyphs):
        return word
    # The label knows the text's top and bottom better than the model does.
    crop = Crop(candidate.polygon)
    rects = geo.quads_to_rects(crop.from_picture(candidate.quads))
    rects[:, [1, 3, 4, 5]] = geo.quads_to_rects(crop.word_box())[[1, 3, 4, 5]]
    quads = crop.to_picture(geo.rects_to_quads(rects))
    return replace(word, chars=tuple(map(Character, word.glyphs, quads)))
