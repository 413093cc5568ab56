"""How usual a word is in Europe's languages, and which spelling and script that favours.

It only chooses among what the network itself finds possible, and what it adds is capped: a code is read as it looks.
"""

import math
import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from .scripts import SCRIPTS, in_scripts, mostly_in_one_script, without_accents

TABLE = files("charnet_d2") / "weights/words.npz"
COST_UNIT = 1 / 8  # nats

# In nats. A word counts for as much as it is likelier than a code, which costs so much, and so much a character.
_CODE_COST, _CODE_CHARACTER_COST = 5.0, 2.5
_MOST_GAIN = 9.0
_NUMBER_GAIN = 4.0
_MIXED_SCRIPTS = 8.0
_MIXED_CASE_CODE, _MIXED_CASE_WORD = 2.0, 4.5  # Codes mix their cases more often than words do.
_LATIN_PULL = 1.0  # A page's script is taken to be Latin, unless more words than this say otherwise.
_OTHER_SCRIPTS_PULL = 0.002
_NUMBER = re.compile(r"\d+([-.,:/]\d+)*")
_CORE = re.compile(r"[^\W_](.*[^\W_])?")


def key_of(word: str) -> int:
    """The table holds checksums, which are smaller than the words and quicker to load."""
    return zlib.crc32(word.replace("İ", "i").replace("’", "'").casefold().encode())


@cache
def _table() -> tuple[memoryview, bytes]:
    with TABLE.open("rb") as file, np.load(file) as table:
        return table["keys"].data, table["costs"].tobytes()


def _word_gain(word: str) -> float:
    (keys, costs), key = _table(), key_of(word)
    place = bisect_left(keys, key)
    if place == len(keys) or keys[place] != key:
        return 0.0
    return max(_CODE_COST + _CODE_CHARACTER_COST * len(word) - COST_UNIT * costs[place], 0)


def gain(text: str) -> float:
    """In nats, how much likelier the text is than a code of its length. Marks at its ends do not count."""
    if not (core := _CORE.search(text)):
        return 0.0
    if _NUMBER.fullmatch(word := core[0]):
        return _NUMBER_GAIN
    if word.isascii():
        return _word_gain(word)
    # It gains at least as much as without its accents, so that knowing words never removes one.
    return max(_word_gain(word), _word_gain(without_accents(word)))


def choose(spellings: Sequence[tuple[str, float]], symbols: str, weight: float) -> tuple[int, str, float]:
    """The best of some texts with their probabilities: its index, itself in one script, and its chance in any case.

    `weight` is how much knowing words counts, where the network counts 1.
    """
    groups: dict[str, list[tuple[float, float, int, str]]] = defaultdict(list)
    for index, (text, probability) in enumerate(spellings):
        written, factor, case_factor = _appraise(text, symbols, weight)
        groups[written.lower()].append((probability * case_factor, probability * factor, index, written))
    shares = {key: sum(member[1] for member in members) for key, members in groups.items()}
    unexplored = max(1 - sum(probability for _, probability in spellings), 0)
    best = max(shares, key=shares.__getitem__)
    return *max(groups[best])[2:], shares[best] / (sum(shares.values()) + unexplored + 1e-30)


@lru_cache(maxsize=1 << 14)
def _appraise(text: str, symbols: str, weight: float) -> tuple[str, float, float]:
    """The text in the first script that it fits, and the factors on its probability for its spelling and its case."""
    gains = {written: gain(written) if weight else 0 for written in in_scripts(text, symbols).values()}
    written = next(iter(gains)) if gains else mostly_in_one_script(text, symbols)
    nats = weight * min(max(gains.values()), _MOST_GAIN) if gains else -_MIXED_SCRIPTS
    usual_case = text in (text.lower(), text.upper(), text.capitalize(), text.title())
    mixed_case = _MIXED_CASE_WORD if nats > 0 else _MIXED_CASE_CODE
    return written, math.exp(nats), 1 if usual_case else math.exp(-mixed_case)


def settle_scripts(texts: Iterable[str], symbols: str) -> list[str]:
    """Words such as TAXI and РЕСТОРАН look the same in several scripts. The page's other words help to choose."""
    choices = [in_scripts(text, symbols) or {"": text} for text in texts]
    votes = Counter(script for options in choices if len(options) == 1 for script in options)
    pulls = {script: votes[script] + (_LATIN_PULL if script == "LATIN" else _OTHER_SCRIPTS_PULL) for script in SCRIPTS}

    def settle(options: dict[str, str]) -> str:
        if len(set(options.values())) == 1:
            return next(iter(options.values()))
        return options[max(options, key=lambda script: math.log(pulls[script]) + gain(options[script]))]

    return list(map(settle, choices))
