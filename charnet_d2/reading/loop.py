"""From a picture to its words: find, propose crops, read them in a batch, select."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..decoding.candidates import Candidate
from ..decoding.correction import correct
from ..decoding.lexicon import Lexicon
from ..text.results import Word, in_reading_order
from ..text.vocabulary import settle_scripts
from .character_reader import CharacterReader
from .crop_reader import CropReader, Proposal
from .first_pass import first_pass
from .line_reader import LineReader
from .network import Network, constrained
from .proposers import phrases, rounds, whole_picture
from .regions import read_regions
from .second_opinion import SecondOpinion
from .selection import SURE, select
from .settings import ReadingSettings

_SOURCE_SHARE = 0.4  # of a detection score: the pass that found a word saw its surroundings, and its crop did not
_SURELY_TEXT = 0.93  # An illegible detection that scores less is more often clutter than text.


class Found(NamedTuple):
    words: tuple[Word, ...]  # in reading order
    detections: tuple[Word, ...]  # the word branch's boxes, before any filter on their text
    unread: tuple[np.ndarray, ...] = ()  # polygons of text that could not be read


def _reader_of(network: Network, settings: ReadingSettings) -> CropReader:
    if not network.lines:
        return CharacterReader(network, settings)
    lines = LineReader(network.lines, settings)
    allow = "".join(symbol for symbol in settings.allow if symbol in network.alphabet)
    if not settings.second_opinion or (settings.allow and not allow):
        return lines
    return SecondOpinion(lines, CharacterReader(network, replace(settings, allow=allow)))


class ReadingLoop:
    """Reads BGR pictures. `network` finds their words, and `reader` reads the crops; by default, with `network`."""

    def __init__(self, network: Network, settings: ReadingSettings, reader: CropReader | None = None) -> None:
        self.rounds = rounds(settings)
        self.settings, self.reader = settings, reader or _reader_of(network, settings)
        self.network = network if settings.looks else constrained(network, settings.allow)

    def __call__(self, image: np.ndarray, lexicon: Lexicon | None = None) -> Found:
        return self.read_batch([image], [lexicon])[0]

    def read_batch(self, images: Sequence[np.ndarray], lexicons: Sequence[Lexicon | None]) -> list[Found]:
        """Each picture reads as it would alone."""
        pictures = zip(images, first_pass(self.network, images, self.settings), lexicons, strict=True)
        return [self._report(image, self._refine(image, found), lexicon) for image, found, lexicon in pictures]

    def read_regions(
        self, image: np.ndarray, polygons: Sequence[np.ndarray], lexicon: Lexicon | None = None
    ) -> tuple[Word, ...]:
        """One word for each polygon, however it was drawn. Its text has spaces, or is empty, if need be."""

        def spot() -> list[Candidate]:
            finding = replace(self.settings, looks=max(self.settings.looks, 1))
            loop = ReadingLoop(self.network, finding, self.reader)
            found = loop._refine(image, first_pass(self.network, [image], finding)[0])
            legible = {word.to_word(): word for word in found if self._is_legible(word)}
            return [legible[word] for word in in_reading_order(legible)]

        found, symbols = read_regions(self.reader, image, polygons, spot), self.reader.alphabet.symbols
        return self._to_words([(lexicon and self._corrected(w, lexicon, symbols)) or w for w in found], lexicon)

    def _refine(self, image: np.ndarray, found: list[Candidate]) -> list[Candidate]:
        candidates = self._first_look(image, found)
        tried: set[object] = set()  # A crop would only read the same again.
        for proposers in self.rounds:
            proposals = {(propose, p.sources, p.widening): p for propose in proposers for p in propose(candidates)}
            if more := self._read(image, (proposal for key, proposal in proposals.items() if key not in tried)):
                candidates = select(candidates + more)
            tried |= proposals.keys()
        return candidates

    def _first_look(self, image: np.ndarray, found: list[Candidate]) -> list[Candidate]:
        least = self.settings.candidate_threshold
        if not self.settings.looks:
            return select([word for word in found if word.detection >= least])
        candidates = select(self._read(image, phrases(found, least)))
        if self.settings.adaptive and (more := self._read(image, whole_picture(candidates, *image.shape[:2]))):
            return select(candidates + more)
        return candidates

    def _read(self, image: np.ndarray, proposals: Iterable[Proposal]) -> list[Candidate]:
        proposals, found = list(proposals), []
        for proposal, words in zip(proposals, self.reader(image, proposals), strict=True):
            prior = _SOURCE_SHARE * fmean(source.detection for source in proposal.sources)
            found += [replace(word, detection=prior + (1 - _SOURCE_SHARE) * word.detection) for word in words]
        # The word branch is shy of short words, so sure text vouches for its outline.
        return [c for c in found if c.detection >= self.settings.detection_threshold or c.score >= SURE]

    def _report(self, image: np.ndarray, candidates: list[Candidate], lexicon: Lexicon | None) -> Found:
        candidates = [word.moved(lambda points: points.clip(0, image.shape[1::-1])) for word in candidates]
        detected = [word for word in candidates if word.detection >= self.settings.detection_threshold]
        detections = tuple(Word("", word.polygon, word.detection) for word in detected)
        if self.settings.detect_only:
            return Found(in_reading_order(detections), detections)
        if lexicon is None:
            read = {word: word for word in candidates if self._is_legible(word)}
        else:
            symbols = (self.reader if self.settings.looks else self.network).alphabet.symbols
            read = {word: fixed for word in candidates if (fixed := self._corrected(word, lexicon, symbols))}
        unread = (w.polygon for w in detected if w not in read and _is_text(w))
        return Found(in_reading_order(self._to_words(list(read.values()), lexicon)), detections, tuple(unread))

    def _to_words(self, candidates: list[Candidate], lexicon: Lexicon | None) -> tuple[Word, ...]:
        texts = [word.text for word in candidates]
        if lexicon is None:  # An entry is given as it was written.
            texts = settle_scripts(texts, self.reader.alphabet.symbols)
        words = (replace(word, score=self._calibrated(word.score)) for word in candidates)
        return tuple(map(Candidate.to_word, words, texts))

    def _is_legible(self, word: Candidate) -> bool:
        is_likely = self._calibrated(word.fair_score) >= self.settings.text_threshold
        return bool(word.text) and not word.foreign and is_likely

    def _calibrated(self, score: float) -> float:
        right, wrong = (max(chance, 0) ** (1 / self.settings.temperature) for chance in (score, 1 - score))
        return right / (right + wrong)

    def _corrected(self, word: Candidate, lexicon: Lexicon, symbols: str) -> Candidate | None:
        fixed = correct(word, lexicon, symbols) if word.text and not word.foreign else None
        if fixed and self.settings.allow and not set(fixed.text) <= {" ", *symbols}:
            return word if self._is_legible(word) else None
        return fixed


def _is_text(word: Candidate) -> bool:
    """Of an illegible detection. A row of dots is unsure only of its length."""
    return word.foreign or (word.detection >= _SURELY_TEXT and (not word.text or any(map(str.isalnum, word.text))))
