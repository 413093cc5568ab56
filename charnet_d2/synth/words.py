"""What the renderer writes: listed words, numbers, codes and punctuation, all within an alphabet."""

import re
import string
import sys
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

from ..errors import InputError
from ..text.alphabet import Alphabet, read_text

MAX_WORD_LENGTH = 40
_NARROW = "IJijl1"  # the hardest to count side by side, which words seldom show
_INSTALLED_DICTIONARY = Path(sys.prefix) / "share/hunspell_dictionaries/en_US.dic"
_COUNTED_WITHOUT_TAB = re.compile(r"[^\s,;]*[^\W\d][^\s,;]*[,; ]+\d+\s*")
# "9" stands for a digit, "A" for a letter and "w" for a word.
_NUMBER_PATTERNS = """
    9 9 9 9 A A A 99 99 999 9999 99999 9.99 99.99 999.99 9.9 $9 $99 $9.99 $99.99 $9,999.99 9,999 99,99 99% 90% -99%
    99:99 9:99 99:99:99 99/99/9999 99/99/99 99.99.9999 2099-99-99 999-9999 (999) +99 #99-99 #999 9x 9/9
    99A A9 A99 AA999 999AA A9-99 AAA-9999 9999999999999 99999999 -9.99 *9999 @9.99 1999 2099
    9.99 99.99 0.00 9.00 99.90 AA9.99 99.99A (9%) (999999-A) AA99999999 99-9999999 9/99 99, 9st 99th 99am 9:99pm 999g
""".split()  # noqa: SIM905
_PUNCTUATED_PATTERNS = r"""
    w. w. w, w, w: w: w! w! w? w; w's w's w-w w-w w/w w&w (w) (w w) [w] {w} <w> "w" 'w' "w w" #w @w w*
    w_w w.com W.w.com w@w.com w=9 w+ w... w|w w\w ~w `w` w^9 A.A. A&A & & - w9 https://w.org/w
    w. w, w, w: w's w!! w): (w): w.: A. A/A A'w : : = / * + @ ww www
    w/w/w.w A_w_w 99999999999999999 w-w-w w_w_w_w_w_w W.ww.com.AA w.w@ww.com
    w_w w_w w_9 w_w.w w_w@w.com w_w(w) w.w_w
""".split()  # noqa: SIM905


class WordSource:
    """Each list gets an equal share. A list is a text file of words, or of `word<TAB>count` rows."""

    def __init__(self, alphabet: Alphabet, lists: Sequence[str] = ()) -> None:
        self._alphabet = alphabet
        self._symbols = {c for c in alphabet.symbols + alphabet.symbols.swapcase() if c in alphabet}
        self._lists = [load_word_list(Path(path), self.can_spell) for path in lists or _installed_lists()]
        for path, (words, _) in zip(lists, self._lists, strict=False):
            if not words:
                raise InputError(f"{path}: has no word that the alphabet can spell")
        self._lists = [entry for entry in self._lists if entry[0]]
        self._letters = [symbol for symbol in alphabet.symbols if symbol.isalpha()] or list(alphabet.symbols)
        self._narrow = [symbol for symbol in _NARROW if symbol in self._symbols]
        listed = set("".join(word for words, _ in self._lists for word in words).lower())
        self._unlisted = [letter for letter in self._letters if letter.lower() not in listed]
        # Letters that no list has must be seen too, but must not crowd out a user's list, such as one of prices.
        self._unlisted_share = min(len(self._unlisted) / len(self._letters), 0.5 if lists else 1)

    def sample(self, rng: Random) -> str:
        kind = rng.random()
        if kind < 0.05:  # Lone characters are the easiest to miss.
            text = self._fill(rng.choice("999AAAaII"), rng)
        elif kind < 0.67:
            text = self.word(rng)
        elif kind < 0.7:  # The space after a mark is the easiest to miss.
            text = self.word(rng) + rng.choice(",,,.;")
        elif kind < 0.83:
            text = self._fill(rng.choice(_NUMBER_PATTERNS), rng)
        elif kind < 0.94:
            text = self._fill(rng.choice(_PUNCTUATED_PATTERNS), rng)
        elif kind < 0.98:
            text = self._random(self._letters + self._narrow * rng.choice((0, 4)), rng)
        else:
            text = self._random(self._alphabet.symbols, rng)
        return self._spellable(text, rng)

    def column(self, length: int, rng: Random) -> list[str]:
        """Entries of one kind for a table, a few of them empty. Lone characters, the easiest to miss, come often."""
        pattern = rng.choice(rng.choice(("9991A", _NUMBER_PATTERNS, "9w")))
        empty = rng.choice((0, 0, 0.4))
        return [
            "" if row and rng.random() < empty else self._spellable(self._fill(pattern, rng), rng)
            for row in range(length)
        ]

    def can_spell(self, text: str) -> bool:
        return self._symbols.issuperset(text)

    def _spellable(self, text: str, rng: Random) -> str:
        return text[:MAX_WORD_LENGTH] if self.can_spell(text) else self._random(self._alphabet.symbols, rng)

    def word(self, rng: Random) -> str:
        if not self._lists or rng.random() < self._unlisted_share:
            return self._random(self._letters + self._unlisted, rng)
        words, weights = rng.choice(self._lists)
        return rng.choices(words, cum_weights=weights)[0]

    def _random(self, symbols: Sequence[str], rng: Random) -> str:
        return "".join(rng.choices(symbols, k=rng.randint(1, 8)))

    def _fill(self, pattern: str, rng: Random) -> str:
        makers = {
            "9": lambda: rng.choice(string.digits + "001"),
            "A": lambda: rng.choice(self._letters),
            "w": lambda: self.word(rng),
            "W": lambda: "www",
        }
        return "".join(makers[slot]() if slot in makers else slot for slot in pattern)


def load_word_list(path: Path, can_spell: Callable[[str], bool]) -> tuple[list[str], list[float]]:
    """The words, and their cumulative weights."""
    weights: dict[str, float] = {}
    rows = list(filter(str.strip, read_text(path).splitlines()))
    if rows[1:] and all(map(_COUNTED_WITHOUT_TAB.fullmatch, rows[1:])):  # The first may be a title.
        raise InputError(f"{path}: rows such as {rows[1]!r} seem to hold counts; part word and count by a tab")
    for row in rows:
        counted = re.fullmatch(r"(.*)\t(\d+)\s*", row)
        text = row.partition("/")[0] if path.suffix == ".dic" else counted[1] if counted else row
        for word in filter(can_spell, text.split()):
            # Damped counts keep rare words in play; dictionaries run longer than words on signs.
            weights[word] = int(counted[2]) ** 0.5 if counted else 1 / max(len(word) - 4, 1)
    return list(weights), list(accumulate(weights.values()))


def _installed_lists() -> list[str]:
    return [str(_INSTALLED_DICTIONARY)] if _INSTALLED_DICTIONARY.is_file() else []
