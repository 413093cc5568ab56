"""Word lists, and the entry that best explains a reading given its character probabilities."""

import errno
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ..data.formats.rows import unquote
from ..data.formats.source import LabelFile, Source
from ..errors import InputError, MissingFileError
from ..files import FilePath

MAX_ENTRY_LENGTH = 200
MAX_FILE_BYTES = 64 << 20

# Each stage of the search hands about this many entries to the next, dearer one.
_KEPT_BY_LETTER_COUNTS = 2000
_KEPT_BY_EDIT_DISTANCE = 200
_LETTER_BUCKETS = 32
_PICTURE_PREFIX = "voc_"


class Lexicon:
    """Entries are compared without regard to case or spaces, and returned as they were written."""

    def __init__(self, words: Iterable[str]) -> None:
        self._entries: dict[str, str] = {}
        for word in words:
            if len(word) > MAX_ENTRY_LENGTH:
                raise InputError(f"the entry {word[:20]!r}... has over {MAX_ENTRY_LENGTH} characters")
            if entry := unicodedata.normalize("NFC", word.strip()):
                self._entries.setdefault(_key(entry), entry)
        self._keys = np.array(list(self._entries), dtype=object)
        self._lengths = np.array([len(key) for key in self._entries], dtype=np.int16)
        self._letter_counts = np.zeros((_LETTER_BUCKETS, len(self)), np.uint8)
        buckets = _code_points("".join(self._entries)) % _LETTER_BUCKETS
        np.add.at(self._letter_counts, (buckets, np.repeat(np.arange(len(self)), self._lengths)), np.uint8(1))

    @classmethod
    def from_file(cls, path: FilePath) -> "Lexicon":
        """UTF-8 text with one entry a line. Lines at the top that start with # are a header."""
        path = Path(path).expanduser()
        if not path.is_file():
            raise MissingFileError(errno.ENOENT, "no such lexicon file", str(path))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the lexicon limit of {MAX_FILE_BYTES >> 20} MiB")
        return _read(LabelFile(path))

    def __len__(self) -> int:
        return len(self._entries)

    def match(self, text: str, probabilities: np.ndarray, symbols: str) -> tuple[str, float] | None:
        """The cheapest entry and its cost, or None if the text or the lexicon is empty.

        `probabilities` has a row per non-space character of `text` and a column per symbol. With p the
        probability of a character as read, dropping it costs p and changing it to one of probability q costs
        1 - q / p. Adding a character costs 1. So an entry equal to the text costs 0, and each edit up to 1.
        Of equally cheap entries the earliest wins.
        """
        key = _key(text)
        if probabilities.shape != (len(key), len(symbols)):
            raise ValueError(
                f"{text!r} needs probabilities of shape {len(key), len(symbols)}, not {probabilities.shape}"
            )
        if not key or not self._entries:
            return None
        if key in self._entries:
            return self._entries[key], 0.0
        candidates = self._shortlist(key)
        costs = _weighted_distances(key, probabilities, symbols, candidates)
        best = int(costs.argmin())
        return self._entries[candidates[best]], float(costs[best])

    def _shortlist(self, key: str) -> list[str]:
        """The entries nearest by plain edit distance, in the lexicon's order."""
        # Letters that two words do not share bound their distance from below, and are far quicker to count.
        shared = np.zeros(len(self), np.uint8)
        for bucket, count in Counter(ord(letter) % _LETTER_BUCKETS for letter in key).items():
            shared += np.minimum(self._letter_counts[bucket], min(count, MAX_ENTRY_LENGTH))
        bounds = np.maximum(self._lengths, min(len(key), MAX_ENTRY_LENGTH)) - shared
        keys = self._keys[_smallest(bounds, _KEPT_BY_LETTER_COUNTS)]
        distances = process.cdist([key], keys.tolist(), scorer=Levenshtein.distance)[0]
        return keys[_smallest(distances, _KEPT_BY_EDIT_DISTANCE)].tolist()


def read_picture_lexicons(path: FilePath) -> dict[str, Lexicon]:
    """ICDAR's strong lexicons from their zip or folder, by picture stem: `img_1` for voc_img_1.txt."""
    lexicons = {}
    for file in Source(Path(path).expanduser()).files(".txt"):
        if file.path.name.lower().startswith(_PICTURE_PREFIX):
            stem = file.path.stem[len(_PICTURE_PREFIX) :]
            if stem in lexicons:
                raise InputError(f"{file.path}: a second lexicon for {stem}")
            lexicons[stem] = _read(file)
    if not lexicons:
        raise InputError(f"{path}: has no lexicons named like {_PICTURE_PREFIX}img_1.txt")
    return lexicons


def lexicons_by_file(source: str) -> Callable[[str], Lexicon]:
    """Gives the lexicon for a picture's file name, from one list for all or a zip or folder of one each."""
    path = Path(os.path.expandvars(source)).expanduser()
    if not path.is_dir() and path.suffix.lower() != ".zip":
        common = Lexicon.from_file(path)
        return lambda _: common
    lexicons = read_picture_lexicons(path)

    def choose(file_name: str) -> Lexicon:
        if Path(file_name).stem not in lexicons:
            raise InputError(f"{path}: has no lexicon for the picture {file_name!r}")
        return lexicons[Path(file_name).stem]

    return choose


def _read(file: LabelFile) -> Lexicon:
    entries = list(dropwhile(lambda line: line.startswith("#"), (line for _, line in file.lines())))
    if not entries:
        raise InputError(f"{file.path}: the lexicon has no entries")
    for separator in "\t,;":
        if all(separator in entry for entry in entries):
            raise InputError(f"{file.path}: has columns parted by {separator!r}; give one entry a line")
    try:
        return Lexicon(map(unquote, entries))  # Spreadsheets quote an entry that has a comma.
    except InputError as error:
        raise InputError(f"{file.path}: {error}; give one entry a line") from None


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """In order, the indices of the `count` smallest whole numbers. Ties at the smallest are all kept."""
    limit = lowest = values.min()
    while np.count_nonzero(values <= limit) < min(count, len(values)):
        limit += 1
    kept = values < limit
    ties = np.flatnonzero(values == limit)
    kept[ties if limit == lowest else ties[: count - np.count_nonzero(kept)]] = True
    return np.flatnonzero(kept)


def _weighted_distances(key: str, probabilities: np.ndarray, symbols: str, candidates: Sequence[str]) -> np.ndarray:
    """The edit table of all candidates at once, a row per character of the reading."""
    columns = _columns(symbols)
    case_blind = np.zeros((len(symbols) + 1, len(key)))
    np.add.at(case_blind, columns[_code_points(_fold(symbols))], probabilities.T)
    as_read = case_blind[columns.take(_code_points(key), mode="clip"), np.arange(len(key))]
    change_costs = (1 - case_blind / np.maximum(as_read, 1e-12)).clip(min=0).T

    letters = np.array(candidates).view(np.uint32).reshape(len(candidates), -1).T
    letter_columns = columns.take(letters, mode="clip")
    added = np.arange(len(letters) + 1.0)[:, None]
    row = np.tile(added, len(candidates))
    for letter, drop_cost, change_cost in zip(key, as_read, change_costs, strict=True):
        changed = row[:-1] + np.where(letters == ord(letter), 0, change_cost[letter_columns])
        row = row + drop_cost
        np.minimum(row[1:], changed, out=row[1:])
        row = np.minimum.accumulate(row - added) + added
    # Rounded, so that float error does not decide a tie.
    return row[[len(candidate) for candidate in candidates], np.arange(len(candidates))].round(9)


@lru_cache(maxsize=8)
def _columns(symbols: str) -> np.ndarray:
    """By code point, the one column that both cases share. Other code points get a spare last column."""
    codes = _code_points(_fold(symbols))
    columns = np.full(codes.max() + 2, len(symbols))
    columns[codes] = np.arange(len(symbols))
    return columns


def _key(text: str) -> str:
    return _fold("".join(text.split()))


def _fold(text: str) -> str:
    """Lower case, letter for letter: `str.lower` makes two of the dotted I, and has two sigmas."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)
