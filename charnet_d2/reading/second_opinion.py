"""Reads crops with the line network, and those of which it is unsure with the character branch too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from .. import geometry as geo
from ..decoding.candidates import Candidate
from ..text.scripts import without_accents
from .crop_reader import CropReader, Proposal, joined
from .doubts import UNSURE, doubted_parts, is_unsure

_WORTH_CHECKING = 0.6  # Checking less sure words gains nothing either.
_WITHIN_REACH = 0.3  # the least chance, for each character, that it is one which the second reader knows
_CREDIBLE, _FOREIGN = 0.2, 0.5  # the scores from which a word out of that reach is believed, and a foreign script
# Where they differ, these bring each score near the share of such words that is right on the validation sets.
_UNCONFIRMED, _CONTEST = 0.8, 0.4  # a factor, and the share of the other's score that is taken off
_LONE = 0.5  # a factor on one character that one reader alone gives: it is mostly clutter, or a piece of something
_SAME_PLACE = 0.5  # the share of the smaller outline


class SecondOpinion:
    """A `CropReader`. The two err in different ways, so what they agree on is nearly always right."""

    def __init__(self, first: CropReader, second: CropReader) -> None:
        self._first, self._second, self.alphabet = first, second, first.alphabet
        self._columns = np.array([second.alphabet.symbols.find(symbol) for symbol in first.alphabet.symbols])
        self._known = self._columns >= 0

    def __call__(self, image: np.ndarray, proposals: Sequence[Proposal], exact: bool = False) -> list[list[Candidate]]:
        found = self._first(image, proposals, exact)
        doubts = [(i, part) for i, words in enumerate(found) for part in doubted_parts(proposals[i], words, exact)]
        opinions: dict[int, list[Candidate]] = defaultdict(list)
        for (index, _), others in zip(doubts, self._second(image, [part for _, part in doubts], exact), strict=True):
            opinions[index] += others
        if exact:
            for index, others in opinions.items():
                agreed, unconfirmed = self._weigh([joined(found[index], proposals[index].polygon)], others, {})
                found[index] = [max(agreed + unconfirmed, key=lambda word: word.score)]
            return found
        # The second reader finds a word's outline and direction afresh, and from those the first may yet agree.
        disputed = [
            other
            for index, others in opinions.items()
            for other in others
            if other.score > _WORTH_CHECKING and not any(_agree(word, other) for word in found[index])
        ]
        checks = dict(zip(disputed, self._first(image, [Proposal(w.polygon, (w,)) for w in disputed]), strict=True))
        for index, others in opinions.items():
            agreed, unconfirmed = self._weigh(found[index], others, checks)
            found[index] = agreed + [self._doubted_if_lone(word) for word in unconfirmed]
        return found

    def _weigh(
        self, words: list[Candidate], others: list[Candidate], checks: dict[Candidate, list[Candidate]]
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The words that both read, and then each one's other words, for the loop to select from."""
        ours, theirs = (geo.to_shapely([word.polygon for word in side]) for side in (words, others))
        shared = shapely.area(shapely.intersection(ours[:, None], theirs))
        same = shared > _SAME_PLACE * np.minimum(shapely.area(ours)[:, None], shapely.area(theirs))
        kept, confirmed, added = {word: word for word in words}, {}, []
        for other, column in zip(others, same.T, strict=True):
            near, checked = [words[i] for i in np.flatnonzero(column)], checks.get(other, [])
            if alike := [word for word in near + checked if _agree(word, other)]:
                confirmed[alike[0]] = self._confirmed(alike[0], other)
            elif any(map(self._is_out_of_reach, checked or near)):
                added += checked
            elif other.text:
                # Where the first reader sees no text at all, it is sure of that.
                contest = _CONTEST * max((word.score for word in checked or near), default=1)
                added.append(self._rescored(other, _UNCONFIRMED * other.score * (1 - contest)))
                for word in filter(is_unsure, near + checked):
                    kept[word] = replace(word, score=word.score * (1 - _CONTEST * other.score))
        return list(confirmed.values()), [rescored for word, rescored in kept.items() if word not in confirmed] + added

    def _doubted_if_lone(self, word: Candidate) -> Candidate:
        is_suspect = len(word.text) == 1 and word.score < UNSURE and not self._is_out_of_reach(word)
        return replace(word, score=_LONE * word.score) if is_suspect else word

    def _confirmed(self, word: Candidate, other: Candidate) -> Candidate:
        # Agreement says nothing on whether a word is whole, or a lone stroke is text.
        is_whole = len(other.text) > 1 and not any(other.cut_short)
        score = 1 - (1 - word.score) * (1 - other.score) if is_whole else other.score
        accented = [character not in self._second.alphabet for character in word.text.replace(" ", "")]
        if any(accented):  # Those only the first reader can vouch for.
            return replace(word, score=max(word.score, score * float(word.char_scores[accented].prod())))
        return self._rescored(other, score)

    def _rescored(self, other: Candidate, score: float) -> Candidate:
        return replace(other, score=score, probabilities=other.probabilities[:, self._columns] * self._known)

    def _is_out_of_reach(self, word: Candidate) -> bool:
        """The second reader would take Д for A, and be sure of it."""
        if word.foreign:
            return word.score > _FOREIGN
        return word.score > _CREDIBLE and bool(word.probabilities[:, self._known].sum(1).min() < _WITHIN_REACH)


def _agree(word: Candidate, other: Candidate) -> bool:
    return bool(other.text) and other.text.lower() in (word.text.lower(), without_accents(word.text).lower())
