"""The characters that a model can tell apart."""

import os
import re
import string
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from ..errors import InputError, blame

PRINTABLE_ASCII = string.ascii_lowercase + string.ascii_uppercase + string.digits + string.punctuation
UNKNOWN = -1
# A missing file must be an error, and not be taken for its own letters. No alphabet is typed in this form.
_FILE_NAME = re.compile(r"(?i).*\.txt|(?:.*[/\\])?[\w -]*[^\W\d][\w -]*\.[a-z]{2,8}|[~.]*(?:/[\w .-]+){2,}")


class Alphabet:
    """Maps characters to class numbers. A letter that is present in one case only stands for both."""

    def __init__(self, symbols: str = PRINTABLE_ASCII) -> None:
        self.symbols = "".join(unicodedata.normalize("NFC", symbols).split())
        if not self.symbols:
            raise InputError("the alphabet is empty")
        repeated = "".join(symbol for symbol, count in Counter(self.symbols).items() if count > 1)
        if repeated:
            raise InputError(f"the alphabet repeats these characters: {repeated}")
        exact = {symbol: index for index, symbol in enumerate(self.symbols)}
        self._classes = {symbol.swapcase(): index for symbol, index in exact.items()} | exact
        # For each class, that of the same letter in the other case, or itself.
        self.other_case = np.array([exact.get(symbol.swapcase(), index) for symbol, index in exact.items()])

    @classmethod
    def parse(cls, setting: str) -> "Alphabet":
        """From a config or command line: the characters, a file of them, or "" for printable ASCII."""
        if not _FILE_NAME.fullmatch(setting) and not os.path.isfile(os.path.expanduser(setting)):
            return cls(setting or PRINTABLE_ASCII)
        symbols = read_text(setting)
        try:
            return cls(symbols)
        except InputError as error:
            raise InputError(f"{setting}: {error}") from None

    def __len__(self) -> int:
        return len(self.symbols)

    def __contains__(self, character: str) -> bool:
        return character in self._classes

    def merge_cases(self, probabilities: np.ndarray) -> np.ndarray:
        """In each row, both cases of a letter get the sum of the two."""
        return probabilities + probabilities[:, self.other_case] * (self.other_case != np.arange(len(self)))

    def encode(self, text: str) -> list[int]:
        """Class numbers, with UNKNOWN for characters outside the alphabet."""
        return [self._classes.get(character, UNKNOWN) for character in text]


def read_text(path: str | Path) -> str:
    with blame(str(path)):
        return unicodedata.normalize("NFC", Path(path).expanduser().read_text(encoding="utf-8-sig"))
