"""Spells out each word from its characters' probabilities, and says how sure that spelling is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .. import geometry as geo
from ..text.alphabet import Alphabet
from ..text.results import Character, Word
from ..text.spelling import Speller
from .characters import Characters, find_characters
from .maps import Maps

_SPACE = 0.3  # a gap wider than the word's others by this many heights is a space
_SPACE_AFTER_PAUSE, _PAUSES = 0.15, ",;:!?"  # A letter seldom follows these within a word.
_LONG_WORD = 12  # characters
_MIXED_CASE_COST = 3.0  # in nats, against lower, UPPER and Title case


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A word on its way to being a result. `detection` is the word branch's score and `score` the text's.

    `cut_short` says whether it ran into the start, and the end, of the crop that it was read from.
    """

    polygon: np.ndarray
    detection: float
    text: str
    score: float
    quads: np.ndarray
    char_scores: np.ndarray
    probabilities: np.ndarray
    cut_short: tuple[bool, bool] = (False, False)

    @classmethod
    def unread(cls, polygon: np.ndarray, detection: float) -> "Candidate":
        return cls(polygon, detection, "", 0.0, np.zeros((0, 4, 2), np.float32), np.zeros(0), np.zeros((0, 0)))

    @property
    def fair_score(self) -> float:
        """A score is a product over characters, so a long word is held to the same standard per character."""
        return self.score ** (_LONG_WORD / max(len(self.text), _LONG_WORD))

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Candidate":
        points = move(np.concatenate([self.polygon, self.quads.reshape(-1, 2)])).astype(np.float32)
        count = len(self.polygon)
        return replace(self, polygon=points[:count], quads=points[count:].reshape(-1, 4, 2))

    def split(self) -> list["Candidate"]:
        """A reading for each part between spaces."""
        parts = self.text.split()
        if len(parts) < 2:
            return [self]
        ends = np.cumsum([len(part) for part in parts]).tolist()
        spans = map(slice, [0, *ends], ends)
        return [
            replace(
                self,
                polygon=self.quads[span][[0, -1, -1, 0], [0, 1, 2, 3]],
                text=part,
                score=float(self.score / self.char_scores.prod() * self.char_scores[span].prod()),
                quads=self.quads[span],
                char_scores=self.char_scores[span],
                probabilities=self.probabilities[span],
                cut_short=(self.cut_short[0] and span.start == 0, self.cut_short[1] and span.stop == ends[-1]),
            )
            for part, span in zip(parts, spans, strict=True)
        ]

    def to_word(self) -> Word:
        chars = map(Character, self.text.replace(" ", ""), self.quads, self.char_scores.tolist())
        return Word(self.text, self.polygon, self.score, tuple(chars))


def read_words(
    maps: Maps,
    polygons: Sequence[np.ndarray],
    detections: Sequence[float],
    alphabet: Alphabet,
    windows: np.ndarray | None = None,
    speller: Speller | None = None,
) -> list[Candidate]:
    """One reading for each polygon; its text is empty if it holds no character."""
    if maps.chars is None or not len(polygons):
        return list(map(Candidate.unread, polygons, detections))
    chars = find_characters(maps, polygons, windows)
    counts = np.bincount(chars.words, minlength=len(polygons))
    bounds = np.concatenate([[0], np.cumsum(counts)])
    if speller:
        chars = replace(chars, probabilities=speller(chars.probabilities, bounds.tolist()))
    classes, confidences = _choose_classes(chars, bounds, alphabet)
    char_scores = confidences * np.minimum(chars.presence / 0.8, 1)
    scores = np.exp(np.bincount(chars.words, np.log(char_scores), len(polygons))) * (1 - chars.doubt) * (counts > 0)
    symbols = [alphabet.symbols[c] for c in classes]
    pieces = [" " * space + symbol for space, symbol in zip(_spaces(chars, counts, symbols), symbols, strict=True)]
    quads = geo.rects_to_quads(chars.rects).astype(np.float32)
    spans = map(slice, bounds[:-1].tolist(), bounds[1:].tolist())
    return [
        Candidate(
            polygon,
            float(detection),
            "".join(pieces[s]),
            score,
            quads[s],
            char_scores[s],
            chars.probabilities[s],
        )
        for polygon, detection, score, s in zip(polygons, detections, scores.tolist(), spans, strict=True)
    ]


def _choose_classes(chars: Characters, bounds: np.ndarray, alphabet: Alphabet) -> tuple[np.ndarray, np.ndarray]:
    """Letters are chosen whatever their case. Case is then chosen by word, as many letters do not show it."""
    probabilities, other = chars.probabilities, alphabet.other_case
    caseless = alphabet.merge_cases(probabilities)
    rows, best = np.arange(len(caseless)), caseless.argmax(1)
    is_upper = np.array([symbol.isupper() for symbol in alphabet.symbols])[best]
    upper, lower = np.where(is_upper, best, other[best]), np.where(is_upper, other[best], best)
    odds = np.log((probabilities[rows, upper] + 1e-4) / (probabilities[rows, lower] + 1e-4))
    styles = np.stack([rows < 0, rows >= 0, rows == bounds[chars.words], odds > 0])
    fits = np.stack([np.bincount(chars.words, odds * style, len(bounds) - 1) for style in styles]).astype(float)
    fits[-1] -= _MIXED_CASE_COST
    return np.where(styles[fits.argmax(0)[chars.words], rows], upper, lower), caseless[rows, best].clip(max=1)


def _spaces(chars: Characters, counts: np.ndarray, symbols: list[str]) -> list[bool]:
    """Whether a space comes before each character."""
    previous = np.roll(chars.rects, 1, axis=0)
    follows = np.diff(chars.words, prepend=-1) == 0
    gaps = (geo.norm(chars.rects[:, :2] - previous[:, :2]) - (chars.rects[:, 2] + previous[:, 2]) / 2) * follows
    # The mean of the word's other gaps, which wide spacing raises.
    usual = (np.bincount(chars.words, gaps, len(counts))[chars.words] - gaps) / np.maximum(counts - 2, 1)[chars.words]
    least = [_SPACE_AFTER_PAUSE if a in _PAUSES and b.isalpha() else _SPACE for a, b in pairwise([" ", *symbols])]
    return (follows & (gaps - usual > least * chars.rects[:, 3])).tolist()
