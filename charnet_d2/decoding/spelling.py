"""Settles doubtful characters by which spellings are usual in English.

It knows how often each letter follows the four before it. It holds no list of words, and only chooses among
what the network itself finds possible.
"""

import math
import re
import string
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..alphabet import Alphabet

TABLE = files("charnet_d2") / "weights/english.npz"
CONTEXT = 4  # tokens
DIGIT, MARK, EDGE = "9", ".", " "  # Any digit; any other character; what lies before and after a word.
TOKENS = string.ascii_lowercase + DIGIT + MARK + EDGE
COST_UNIT = 1 / 16  # nats

_LEAST_PROBABILITY = 0.01  # A less likely reading of a character is never chosen.
_CHOICE_COSTS = {DIGIT: 1.5, MARK: 0.5}  # in nats, for being one of several characters
# No word costs more than a code does, at so much and so much a character. Codes are thus read as they look.
_CODE_COST, _CODE_CHARACTER_COST = 3.0, 3.5
_BEAM = 8


class _Spelling(NamedTuple):
    merit: float
    log_probability: float  # by the network
    cost: float  # by the table
    text: str  # as tokens
    options: tuple[int, ...]


def tokenise(text: str) -> str:
    return re.sub("[^a-z9]", MARK, re.sub(r"\d", DIGIT, text.lower()))


@cache
def _table() -> tuple[dict[str, int], bytes]:
    """Each context's place in the costs, which have an entry for each token that may follow it."""
    with TABLE.open("rb") as file, np.load(file) as table:
        contexts, costs = table["contexts"].tobytes().decode().split("\n"), table["costs"]
    return dict(zip(contexts, range(0, costs.size, len(TOKENS)), strict=True)), costs.tobytes()


class Speller:
    """`weight` is how much spelling counts, where the network counts 1."""

    def __init__(self, alphabet: Alphabet, weight: float) -> None:
        self._alphabet, self._weight = alphabet, weight
        self._tokens = [tokenise(symbol)[0] for symbol in alphabet.symbols]
        self._one_case = alphabet.other_case >= np.arange(len(alphabet))
        self._places, self._costs = _table()

    def __call__(self, probabilities: np.ndarray, bounds: Sequence[int]) -> np.ndarray:
        """Each character's probabilities in the light of its word. `bounds` has the rows where words start and end."""
        caseless = self._alphabet.merge_cases(probabilities)
        rows, classes = np.nonzero(
            (caseless >= np.minimum(caseless.max(1, keepdims=True), _LEAST_PROBABILITY)) & self._one_case
        )
        odds, firsts = caseless[rows, classes], np.searchsorted(rows, np.arange(len(caseless) + 1)).tolist()
        tokens, logs = [self._tokens[label] for label in classes.tolist()], np.log(odds).tolist()
        shares = odds.copy()
        for start, end in pairwise(bounds):
            if firsts[end] - firsts[start] > end - start:
                spellings = self._search([range(*span) for span in pairwise(firsts[start : end + 1])], tokens, logs)
                shares[firsts[start] : firsts[end]] = 0
                for spelling in spellings:
                    shares[list(spelling.options)] += math.exp(spelling.merit - spellings[0].merit)
        # A character's options trade probability among themselves, and the rest keep theirs.
        gains = shares / odds * (np.bincount(rows, odds) / np.bincount(rows, shares))[rows]
        factors = np.ones_like(probabilities)
        factors[rows, classes] = factors[rows, self._alphabet.other_case[classes]] = gains
        return probabilities * factors

    def _search(self, word: list[range], tokens: list[str], logs: list[float]) -> list[_Spelling]:
        """The best spellings, best first. For each character, `word` has its options' places in the other two."""
        beam = [_Spelling(0, 0, 0, EDGE, ())]
        for options in word:
            longer = (self._extend(old, tokens[option], logs[option], option) for old in beam for option in options)
            beam = sorted(longer, reverse=True)[:_BEAM]
        return sorted((self._extend(old, EDGE, 0) for old in beam), reverse=True)

    def _extend(self, old: _Spelling, token: str, log_probability: float, *options: int) -> _Spelling:
        context = old.text[-CONTEXT:]
        while context not in self._places:
            context = context[1:]
        cost = old.cost + COST_UNIT * self._costs[self._places[context] + TOKENS.index(token)]
        cost += _CHOICE_COSTS.get(token, 0)
        log_probability += old.log_probability
        merit = log_probability - self._weight * min(cost, _CODE_COST + _CODE_CHARACTER_COST * len(old.text))
        return _Spelling(merit, log_probability, cost, old.text + token, old.options + options)
