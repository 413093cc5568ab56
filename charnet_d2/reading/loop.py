"""From a picture to its words: first passes, second looks, merging, then the filters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from .. import geometry as geo
from ..decoding.correction import correct
from ..decoding.lexicon import Lexicon
from ..decoding.readings import Candidate
from ..errors import InputError
from ..geometry.crops import Crop
from ..geometry.phrases import corners, find_phrases, join, lengthen
from ..text.orientation import orientations
from ..text.results import Word, in_reading_order
from ..text.spelling import Speller
from .arcs import find_arcs
from .first_pass import first_pass
from .merging import merge
from .network import Constrained, Network
from .second_look import look_again, read_within
from .settings import ReadingSettings
from .voting import vote

_FIRST_PASS_SHARE = 0.4  # of a word's detection score
_SURE = 0.85
_SURE_OF_GAPS = 0.6  # In a less sure reading, a gap is more likely a missed character than a space.
# A word that its crop cut short is followed by this many heights, so many more times, if it scores this much.
_FURTHER, _FOLLOW_UPS, _WORTH_FOLLOWING = 3, 3, 0.5
_UPRIGHT = 0.6  # the cosine of an angle to the other text, past which a word may be upside down
_LEVEL_PULL = 1.5  # Text is taken to be level, unless more characters than this say otherwise.
_CONTRARY = 0.8
_SIGN_SLOPES = (0.8, 0.993)  # cosines
_MISSED_CHARACTERS = 1.1  # an unsure reading tends to be short, so its crop is widened for more


class Found(NamedTuple):
    words: tuple[Word, ...]  # in reading order
    detections: tuple[Word, ...]  # the word branch's boxes, before any filter on their text
    unread: tuple[np.ndarray, ...] = ()  # polygons of text that could not be read


class ReadingLoop:
    def __init__(self, network: Network, settings: ReadingSettings) -> None:
        if unknown := "".join(symbol for symbol in "".join(settings.allow.split()) if symbol not in network.alphabet):
            raise InputError(f"the setting allow has characters that these weights cannot read: {unknown!r}")
        self.network, self.settings = Constrained(network, settings.allow) if settings.allow else network, settings
        self._speller = Speller(self.network.alphabet, settings.spelling_weight) if settings.spelling_weight else None

    def __call__(self, image: np.ndarray, lexicon: Lexicon | None = None) -> Found:
        """Read a BGR picture."""
        found = self.read(image)
        if self.settings.detect_only:
            kept = [Candidate.unread(c.polygon, c.detection) for c in found if self._is_detected(c)]
            kept = [replace(c, score=c.detection) for c in kept]
        elif lexicon is None:
            kept = [reading for reading in found if reading.text and self._is_legible(reading)]
        else:
            symbols = self.network.alphabet.symbols
            kept = [fixed for reading in found if reading.text and (fixed := correct(reading, lexicon, symbols))]
        words = in_reading_order(reading.to_word() for reading in kept)
        return Found(words, tuple(Word("", r.polygon, r.detection) for r in found if self._is_detected(r)))

    def read_regions(
        self, image: np.ndarray, polygons: Sequence[np.ndarray], lexicon: Lexicon | None = None
    ) -> tuple[Word, ...]:
        """One word for each polygon, however it was drawn. Its text has spaces, or is empty, if need be."""
        ways = [orientations(polygon) for polygon in polygons]
        read = iter(read_within(self.network, image, [Crop(way) for turns in ways for way in turns]))
        words = []
        for polygon, turns in zip(polygons, ways, strict=True):
            best = max([next(read) for _ in turns], key=lambda c: len(c.text) * _credit([c], np.array([1, 0])))
            if lexicon is not None and best.text:
                best = correct(best, lexicon, self.network.alphabet.symbols) or best
            words.append(replace(best.to_word(), polygon=polygon))
        return tuple(words)

    def read(self, image: np.ndarray) -> list[Candidate]:
        if min(image.shape[:2]) < geo.STRIDE:
            return []
        readings = first_pass(self.network, image, self.settings, characters=not self.settings.looks)
        if self.settings.looks:
            readings = self._second_look(image, readings)
        # The word branch is shy of short words, so a sure reading vouches for its outline.
        readings = merge([reading for reading in readings if self._is_detected(reading) or reading.score >= _SURE])
        if self.settings.looks > 1:
            arcs = find_arcs(readings)
            readings = self._further_looks(image, self._follow_arcs(image, readings, arcs))
            if arcs:  # More of each curve is known by now.
                readings = self._follow_arcs(image, readings, find_arcs(readings))
        if self.settings.vote:
            readings = vote(partial(self._look, image), readings)
        return [reading.moved(lambda points: points.clip(0, image.shape[1::-1])) for reading in readings]

    def _is_detected(self, reading: Candidate) -> bool:
        return reading.detection >= self.settings.detection_threshold

    def _is_legible(self, reading: Candidate) -> bool:
        return reading.fair_score >= self.settings.text_threshold

    def _look(self, image: np.ndarray, crops: list[Crop]) -> list[list[Candidate]]:
        groups = look_again(self.network, image, crops, self._speller)
        if not self.settings.split_at_gaps:
            return groups
        return [[part for r in group for part in (r.split() if r.score > _SURE_OF_GAPS else [r])] for group in groups]

    def _second_look(self, image: np.ndarray, readings: list[Candidate]) -> list[Candidate]:
        """Neighbours share a crop, on which their words are parted better than the first pass could."""
        phrases = [[readings[i] for i in phrase] for phrase in find_phrases([reading.polygon for reading in readings])]
        crops = [Crop(join([word.polygon for word in phrase])) for phrase in phrases]
        firsts = [_FIRST_PASS_SHARE * fmean(word.detection for word in phrase) for phrase in phrases]
        return [
            replace(found, detection=first + (1 - _FIRST_PASS_SHARE) * found.detection)
            for first, group in zip(firsts, self._look(image, crops), strict=True)
            for found in group
        ]

    def _follow_arcs(self, image: np.ndarray, readings: list[Candidate], arcs: list[np.ndarray]) -> list[Candidate]:
        groups = self._look(image, [Crop(arc) for arc in arcs])
        found = [reading for group in groups for reading in group if reading.score >= _WORTH_FOLLOWING]
        return merge(readings + found) if found else readings

    def _further_looks(self, image: np.ndarray, readings: list[Candidate]) -> list[Candidate]:
        tried: set[Candidate] = set()  # What a look left as it was would only read the same again.
        for look in range(1, self.settings.looks + _FOLLOW_UPS):
            usual, follows_up = _usual_heading(readings), look >= self.settings.looks
            due = [
                reading
                for reading in readings
                if reading not in tried
                and (_is_worth_following(reading) or (not follows_up and _credit([reading], usual) < _SURE))
            ]
            if not due:
                break
            tried.update(due)
            readings = merge(self._reconsider(image, readings, due, usual))
        return readings

    def _reconsider(
        self, image: np.ndarray, readings: list[Candidate], unsure: list[Candidate], usual: np.ndarray
    ) -> list[Candidate]:
        """Read some of the words again, from their refined outlines, and keep the surer reading of each."""
        tries = [(i, crop) for i, reading in enumerate(unsure) for crop in _alternatives(reading, usual)]
        best = [[reading] for reading in unsure]
        for (index, _), group in zip(tries, self._look(image, [crop for _, crop in tries]), strict=True):
            found = [replace(reading, detection=unsure[index].detection) for reading in group]
            if _is_worth_following(unsure[index]):  # Length counts too, so merging decides.
                best[index] += found
            elif found and _credit(found, usual) > _credit(best[index], usual):
                best[index] = found
        replacements = dict(zip(unsure, best, strict=True))
        return [new for reading in readings for new in replacements.get(reading, [reading])]


def _usual_heading(readings: list[Candidate]) -> np.ndarray:
    pulls = (len(reading.text) * _heading(reading) for reading in readings if reading.score >= _SURE)
    return geo.unit(sum(pulls, np.array([_LEVEL_PULL, 0])))


def _credit(words: list[Candidate], usual_heading: np.ndarray) -> float:
    """The lowest score. It is cut for a word that runs against the others, since "ON" upside down is "NO"."""
    return min(word.score * (_CONTRARY if _heading(word) @ usual_heading < -_UPRIGHT else 1) for word in words)


def _is_worth_following(reading: Candidate) -> bool:
    return any(reading.cut_short) and reading.score >= _WORTH_FOLLOWING


def _alternatives(reading: Candidate, usual_heading: np.ndarray) -> Iterator[Crop]:
    """The crops in which an unsure word is worth reading again."""
    polygon, heading = reading.polygon, _heading(reading)
    crop = partial(Crop, characters=len(reading.text), widening=_MISSED_CHARACTERS)
    if any(reading.cut_short):
        yield Crop(lengthen(polygon, *(_FURTHER * cut for cut in reading.cut_short)))
    else:
        yield crop(polygon)
    if geo.dot(heading, usual_heading) < _UPRIGHT:
        yield crop(geo.turn_over(polygon))
    if len(polygon) == 4 and _SIGN_SLOPES[0] < heading[0] < _SIGN_SLOPES[1]:
        # On a sign seen from the side, the line slopes while its letters stay upright in the picture.
        line, half_down = geo.centre_line(polygon), np.array([0, geo.quads_to_rects(polygon)[3] / heading[0] / 2])
        yield crop(geo.join_rails(line - half_down, line + half_down))


def _heading(reading: Candidate) -> np.ndarray:
    return geo.unit(corners(reading.polygon)[1] - reading.polygon[0])
