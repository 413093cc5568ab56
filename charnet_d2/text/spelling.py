"""Settles doubtful characters by which spellings are usual in English.

It knows how often each letter follows the four before it. It holds no list of words, and only chooses among
what the network itself finds possible.
"""

import math
import re
import string
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import count, pairwise

import numpy as np

from .alphabet import Alphabet

TABLE = files("charnet_d2") / "weights/english.npz"
CONTEXT = 4  # tokens
DIGIT, MARK, EDGE = "9", ".", " "  # Any digit; any other character; what lies before and after a word.
TOKENS = string.ascii_lowercase + DIGIT + MARK + EDGE
COST_UNIT = 1 / 16  # nats

_LEAST_PROBABILITY = 0.01  # A less likely reading of a character is never chosen.
_CHOICE_COSTS = {DIGIT: 1.5, MARK: 0.5}  # in nats, for being one of several characters
# No word costs more than a code does, at so much and so much a character. Codes are thus read as they look.
_CODE_COST, _CODE_CHARACTER_COST = 3.0, 3.5
_BEAM, _BEAM_DEPTH = 8, 5.0  # spellings kept, and how many nats they may be behind the best
_HOPELESS = 0.01  # The network's own best reading of a word must be likelier, or it is not worth a search.

# Plain tuples, for speed. An option is a token, its log probability by the network, and its place among all options.
_Option = tuple[str, float, int]
# A spelling is its merit, log probability by the network, cost by the table, last tokens, and options' places.
_Spelling = tuple[float, float, float, str, tuple[int, ...]]
_END: list[_Option] = [(EDGE, 0.0, -1)]


def tokenise(text: str) -> str:
    return re.sub("[^a-z9]", MARK, re.sub(r"\d", DIGIT, text.lower()))


@cache
def _table() -> tuple[dict[str, int], bytes]:
    """Each context's place in the costs, which have an entry for each token that may follow it."""
    with TABLE.open("rb") as file, np.load(file) as table:
        contexts, costs = table["contexts"].tobytes().decode().split("\n"), table["costs"]
    return dict(zip(contexts, range(0, costs.size, len(TOKENS)), strict=True)), costs.tobytes()


@lru_cache(maxsize=1 << 13)
def _costs_after(context: str) -> dict[str, float]:
    """Each token's cost in nats, by as much of the context as the table knows."""
    places, costs = _table()
    if context not in places:
        return _costs_after(context[1:])
    entries = zip(TOKENS, costs[places[context] : places[context] + len(TOKENS)], strict=True)
    return {token: COST_UNIT * cost + _CHOICE_COSTS.get(token, 0) for token, cost in entries}


class Speller:
    """`weight` is how much spelling counts, where the network counts 1."""

    def __init__(self, alphabet: Alphabet, weight: float) -> None:
        self._alphabet, self._weight = alphabet, weight
        self._tokens = [tokenise(symbol)[0] for symbol in alphabet.symbols]
        self._one_case = alphabet.other_case >= np.arange(len(alphabet))

    def __call__(self, probabilities: np.ndarray, bounds: Sequence[int]) -> np.ndarray:
        """Each character's probabilities in the light of its word. `bounds` has the rows where words start and end."""
        caseless = self._alphabet.merge_cases(probabilities)
        highest = caseless.max(1)
        rows, classes = np.nonzero((caseless >= np.minimum(highest[:, None], _LEAST_PROBABILITY)) & self._one_case)
        odds, firsts = caseless[rows, classes], np.searchsorted(rows, np.arange(len(caseless) + 1)).tolist()
        options = list(zip([self._tokens[label] for label in classes.tolist()], np.log(odds).tolist(), count()))
        best = highest.tolist()
        shares = odds.copy()
        for start, end in pairwise(bounds):
            if firsts[end] - firsts[start] > end - start and math.prod(best[start:end]) > _HOPELESS:
                spellings = self._search([options[slice(*span)] for span in pairwise(firsts[start : end + 1])])
                shares[firsts[start] : firsts[end]] = 0
                for merit, _, _, _, places in spellings:
                    shares[list(places[:-1])] += math.exp(merit - spellings[0][0])
        # A character's options trade probability among themselves, and the rest keep theirs.
        gains = shares / odds * (np.bincount(rows, odds) / np.bincount(rows, shares))[rows]
        factors = np.ones_like(probabilities)
        factors[rows, classes] = factors[rows, self._alphabet.other_case[classes]] = gains
        return probabilities * factors

    def _search(self, word: list[list[_Option]]) -> list[_Spelling]:
        """The best spellings, best first, given each character's options."""
        beam: list[_Spelling] = [(0, 0, 0, EDGE, ())]
        for length, options in enumerate([*word, _END], 1):
            ceiling, longer = _CODE_COST + _CODE_CHARACTER_COST * length, []
            for _, log_so_far, cost_so_far, context, places in beam:
                costs, kept = _costs_after(context), context[1 - CONTEXT :]
                for token, log_probability, place in options:
                    log, cost = log_so_far + log_probability, cost_so_far + costs[token]
                    longer.append((log - self._weight * min(cost, ceiling), log, cost, kept + token, (*places, place)))
            longer.sort(reverse=True)
            beam = [spelling for spelling in longer[:_BEAM] if spelling[0] > longer[0][0] - _BEAM_DEPTH]
        return beam
