"""Spells out each word from its characters' probabilities, and says how sure that spelling is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from .. import geometry as geo
from ..text.alphabet import Alphabet
from ..text.results import Character, Word
from .characters import Characters, find_characters
from .maps import Maps

_LONG_WORD = 12  # characters, which few ordinary words pass
_MIXED_CASE_COST = 3.0  # in nats, against lower, UPPER and Title case
_PRESENT = 0.8  # A segmentation score from here up casts no doubt on a character.


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A word on its way to being a result. Its last three arrays have a row for each non-space of `text`."""

    polygon: np.ndarray
    detection: float  # how surely it is text
    text: str = ""
    score: float = 0.0  # how surely `text` is right
    quads: np.ndarray = field(default_factory=partial(np.zeros, (0, 4, 2), np.float32))
    char_scores: np.ndarray = field(default_factory=partial(np.zeros, 0))
    probabilities: np.ndarray = field(default_factory=partial(np.zeros, (0, 0)))  # over the reader's alphabet
    cut_short: tuple[bool, bool] = (False, False)  # whether it ran into the start, and the end, of its crop
    foreign: bool = False  # in a script that the reader lacks: it competes by its text and score, but is no word

    @property
    def fair_score(self) -> float:
        """A score is a product over characters, so a long word is held to the same standard per character."""
        return self.score ** (_LONG_WORD / max(len(self.text), _LONG_WORD))

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Candidate":
        points = move(np.concatenate([self.polygon, self.quads.reshape(-1, 2)])).astype(np.float32)
        count = len(self.polygon)
        return replace(self, polygon=points[:count], quads=points[count:].reshape(-1, 4, 2))

    def to_word(self, text: str | None = None) -> Word:
        """`text` is its own text in other, look-alike letters."""
        text = text or self.text
        chars = map(Character, text.replace(" ", ""), self.quads, self.char_scores.tolist())
        return Word(text, self.polygon, self.score, tuple(chars))


def read_words(
    maps: Maps, polygons: Sequence[np.ndarray], detections: Sequence[float], alphabet: Alphabet
) -> list[Candidate]:
    """The paper's reading: a word is the characters inside its outline. Its text is empty if there are none."""
    if maps.chars is None or not len(polygons):
        return list(map(Candidate, polygons, detections))
    chars = find_characters(maps, polygons, alphabet)
    return spell_out(chars, polygons, detections, word_scores(chars, alphabet), alphabet)


def word_scores(chars: Characters, alphabet: Alphabet) -> np.ndarray:
    """The chance that every character is right, and that none was missed."""
    logs = np.bincount(chars.words, np.log(_character_scores(chars, alphabet)), len(chars.doubt))
    return np.exp(logs) * (1 - chars.doubt) * (np.diff(chars.bounds) > 0)


def spell_out(
    chars: Characters,
    polygons: Sequence[np.ndarray],
    detections: Sequence[float],
    scores: np.ndarray,
    alphabet: Alphabet,
) -> list[Candidate]:
    classes, bounds = _choose_classes(chars, alphabet).tolist(), chars.bounds.tolist()
    pieces = [" " * space + alphabet.symbols[c] for space, c in zip(chars.spaces.tolist(), classes, strict=True)]
    quads, char_scores = geo.rects_to_quads(chars.rects).astype(np.float32), _character_scores(chars, alphabet)
    words = zip(polygons, detections, scores.tolist(), map(slice, bounds, bounds[1:]), strict=True)
    return [
        Candidate(polygon, detection, "".join(pieces[s]), score, quads[s], char_scores[s], chars.probabilities[s])
        for polygon, detection, score, s in words
    ]


def _character_scores(chars: Characters, alphabet: Alphabet) -> np.ndarray:
    return alphabet.merge_cases(chars.probabilities).max(1).clip(max=1) * np.minimum(chars.presence / _PRESENT, 1)


def _choose_classes(chars: Characters, alphabet: Alphabet) -> np.ndarray:
    """Letters are chosen whatever their case. Case is then chosen by word, as many letters do not show it."""
    probabilities, other = chars.probabilities, alphabet.other_case
    rows, best = np.arange(len(probabilities)), alphabet.merge_cases(probabilities).argmax(1)
    is_upper = np.array([alphabet.symbols[label].isupper() for label in best.tolist()], bool)
    upper, lower = np.where(is_upper, best, other[best]), np.where(is_upper, other[best], best)
    odds = np.log((probabilities[rows, upper] + 1e-4) / (probabilities[rows, lower] + 1e-4))
    styles = np.stack([rows < 0, rows >= 0, rows == chars.bounds[chars.words], odds > 0])
    fits = np.stack([np.bincount(chars.words, odds * style, len(chars.doubt)) for style in styles]).astype(float)
    fits[-1] -= _MIXED_CASE_COST
    return np.where(styles[fits.argmax(0)[chars.words], rows], upper, lower)
