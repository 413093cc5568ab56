"""What a rendered line says: words of many languages, numbers, codes, addresses, source code and leaders."""

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

from ..text.alphabet import Alphabet
from ..text.scripts import script_of
from .words import WordSource, load_word_list

# "9" stands for a digit, "A" for a capital, "w" for a word and "¤" for a currency sign. "␣" is a space.
_AMOUNTS = """
    ¤9.99 ¤99.99 ¤99 ¤999 ¤9 9,99¤ 99,99␣¤ 99␣¤ 9.99¤ ¤␣9,99 ¤9,999 -¤9.99 99°C 99° 9°C §99 §␣9 ©␣2099 ©w w® w™ w®␣w
    9½ ½ ¼ ¾ 99×99 9␣×␣9 9x9.99 ±9 99m² 9m³ №99 9–99 9÷9 99␣kg 9,999␣kg 9␣x␣9,99 9.99␣A 99,99␣% 99.99.99␣99:99
    9␣9 99␣99 9␣99␣9 9999␣9999 999␣999 1 1␣w 9␣w w␣9 w␣99 w␣9.99 w:␣9999 ****9999 XXXX9999 11 111 1,00 0,00
""".split()  # noqa: SIM905
_PUNCTUATED = """
    w, w, w, w, w. w. w. w: w; w! w? (w) (w w) “w” “w w,” w.” ‘w’ w’s w’w w'w w-w w—w – — «w» «␣w␣» „w“ ¿w? ¡w! •␣w
    "w" w... [w] w/w 9 99 9999 w␣: w␣!
""".split()  # noqa: SIM905
_PLATES = """
    AA99␣AAA AA-999-AA A␣999␣AAA AA␣99␣AAA AAA␣9999 AAA-999 9AAA999 999␣AAA AA␣A␣9999 9999␣AAA AA␣999AA 99-AAA-9
    9A9␣9999 AA999AA AAA9999 9-AAA-999 AA␣99999 A99␣AAA
""".split()  # noqa: SIM905
_SOURCE = r"""
    w(w) w(w,␣w) w.w() w[9] w[w] w["w"] {w} {w:␣9} w␣=␣9 w=w w_w == != >= <= => -> += |= && || ** ++ w++) w; w);
    }; ({ }) [] {} () #␣w //␣w /*␣w "w", 'w' `w` ${w} \n \w <w> </w> !w *w &w w: w?.w ?? [9:] [::-9] ^[a-z]+$ ~w | % @w
    __w__ w) w):
""".split()  # noqa: SIM905
_ADDRESSES = r"""
    https://w.w Ww.w.com w.org/w/ /w/w/ /w_w_9 w-w/9999 ?w=99&w= w.html#w w.w@w.w A:\w\w \w_99\w .w/w-w w_w.pdf
    A<AAAAA<<AAA<< 999999A9<<<<<99 <<<<<<A
""".split()  # noqa: SIM905
_CODE_SYMBOLS = (
    string.ascii_uppercase + string.digits * 2 + "OI10" * 3,
    string.ascii_uppercase + string.digits * 2,
    string.ascii_letters + string.digits * 2 + "OIl10o" * 3,
    "0123456789abcdef01",
    "0123456789ABCDEF01",
    string.digits,
)
_SIGN_CASES: list[Callable[[str], str]] = [*[str.upper] * 5, *[string.capwords] * 3, str.lower, str]
_AMOUNT_CASES: list[Callable[[str], str]] = [str, str.upper, string.capwords]
_LIGATURES = {"ffi": "ﬃ", "fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ"}
# Shares of the lists that are not alike in size or in how much they have to teach; the others have 1.
_LIST_SHARES = {
    "en": 8,
    "ro": 2,
    "vi": 9,
    "el": 8,
    "ru": 8,
    "uk": 3,
    "fr": 6,
    "de": 3,
    "es": 2,
    "pl": 2,
    "cs": 2,
    "tr": 2,
}


class PhraseSource:
    """
    Args:
        words: the source of the everyday words, as on signs.
        languages: word lists, each named for its language, as in fr.tsv.
    """

    def __init__(self, alphabet: Alphabet, words: WordSource, languages: Sequence[Path]) -> None:
        self._alphabet, self._words = alphabet, words
        lists = {path.stem: load_word_list(path, self.can_spell) for path in languages}
        self._lists = {language: entry for language, entry in lists.items() if entry[0]}
        self._shares = list(accumulate(_LIST_SHARES.get(language, 1) for language in self._lists))
        self._by_script: dict[str | None, list[str]] = {}
        for symbol in alphabet.symbols:
            self._by_script.setdefault(script_of(symbol), []).append(symbol)

    def can_spell(self, text: str) -> bool:
        return all(character in self._alphabet for character in text.replace(" ", ""))

    def sign(self, rng: Random) -> str:
        words = [self._words.word(rng) if rng.random() < 0.7 else self._words.sample(rng)]
        words += [self._words.sample(rng) for _ in range(rng.choice((0, 0, 0, 1, 1, 2)))]
        return rng.choice(_SIGN_CASES)(" ".join(words))

    def prose(self, rng: Random) -> str:
        if not self._lists:
            return self.sign(rng)
        (language,) = rng.choices(list(self._lists), cum_weights=self._shares)
        words, weights = self._lists[language]
        # The accents are what there is to learn, so words that have them are preferred.
        tries = rng.choice((1, 3))

        def word() -> str:
            return min(rng.choices(words, cum_weights=weights, k=tries), key=str.isascii)

        patterns = [rng.choice(_PUNCTUATED) if rng.random() < 0.25 else "w" for _ in range(rng.choice((1, 2, 2, 3)))]
        text, case = _fill(" ".join(patterns), word, rng), rng.random()
        if case < 0.27:
            return _in_capitals(text, language)
        return string.capwords(text) if case < 0.37 else text.capitalize() if case < 0.55 else text

    def amount(self, rng: Random) -> str:
        return rng.choice(_AMOUNT_CASES)(self._pattern(_AMOUNTS, 1, rng))

    def plate(self, rng: Random) -> str:
        return self._pattern(_PLATES, 1, rng)

    def source(self, rng: Random) -> str:
        return self._pattern(_SOURCE, rng.randint(2, 3), rng)

    def address(self, rng: Random) -> str:
        return self._pattern(_ADDRESSES, 1, rng)

    def code(self, rng: Random) -> str:
        symbols = rng.choice(_CODE_SYMBOLS)
        groups = ("".join(rng.choices(symbols, k=rng.randint(2, 7))) for _ in range(rng.randint(1, 3)))
        return rng.choice(("-", "-", " ", "", "/")).join(groups)

    def leader(self, rng: Random) -> str:
        gap, dots = rng.choice(("", " ")), rng.choice("....--*_=") * rng.randint(4, 10)
        parts = [self._words.word(rng).capitalize(), dots, self._pattern(["9", "99", "9.99", "99.99", "w"], 1, rng)]
        return gap.join(rng.choice((parts[:2], parts[1:], parts)))

    def jumble(self, rng: Random) -> str:
        """So that every character of the alphabet is seen."""
        symbols = self._by_script[script_of(rng.choice(self._alphabet.symbols))]
        return "".join(rng.choices(symbols, k=rng.randint(2, 7)))

    def display(self, rng: Random) -> str:
        return self._pattern(["99:99", "9:99", "99.9", "999", "-999", "9.999", "99.99", "9999", "99", "-9.9"], 1, rng)

    def _pattern(self, patterns: Sequence[str], count: int, rng: Random) -> str:
        return _fill(" ".join(rng.choices(patterns, k=count)), lambda: self._words.word(rng).lower(), rng)


def with_ligatures(text: str) -> str:
    return re.sub("|".join(_LIGATURES), lambda match: _LIGATURES[match[0]], text)


def _fill(pattern: str, word: Callable[[], str], rng: Random) -> str:
    makers = {
        "9": lambda: rng.choice(string.digits + "01"),
        "A": lambda: rng.choice(string.ascii_uppercase),
        "w": word,
        "W": lambda: "www.",
        "¤": lambda: rng.choice("€€€€££££$$¥¥¢₽₺₴₫₹"),
        "␣": lambda: " ",
    }
    return "".join(makers[slot]() if slot in makers else slot for slot in pattern)


def _in_capitals(text: str, language: str) -> str:
    if language == "el":  # Greek capitals drop their stress marks.
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.upper()).replace("\u0301", ""))
    return (text.replace("i", "İ") if language == "tr" else text).upper()
