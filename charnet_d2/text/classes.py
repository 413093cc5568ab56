"""What the line reader tells apart: an alphabet less its look-alikes, and three classes that are no character."""

import unicodedata

import numpy as np

from .alphabet import UNKNOWN, Alphabet
from .scripts import LOOK_ALIKES

BLANK, SPACE, UNREAD = range(3)
UNREAD_TEXT = "\N{REPLACEMENT CHARACTER}"  # stands for a whole run of a script that the alphabet lacks


class LineClasses:
    def __init__(self, alphabet: Alphabet) -> None:
        shapes: dict[str, str] = {}
        for symbol in alphabet.symbols:
            shape = LOOK_ALIKES.get(symbol, symbol)
            shapes[shape] = shapes.get(shape, "") + symbol
        # For each class, the alphabet's characters that it stands for.
        self.members = ["", " ", UNREAD_TEXT, *shapes.values()]
        exact = {symbol: number for number, members in enumerate(self.members) for symbol in members}
        self._numbers = {symbol.swapcase(): number for symbol, number in exact.items()} | exact

    def __len__(self) -> int:
        return len(self.members)

    def encode(self, text: str) -> list[int]:
        """Class numbers, with UNKNOWN for characters outside the alphabet."""
        return [self._numbers.get(character, UNKNOWN) for character in text]

    def composition(self) -> np.ndarray:
        """(classes, parts), 1 where a class has a part. Its parts are itself, its base letter and its accents."""
        numbers: dict[str, int] = {}
        owned = [{members[:1], *unicodedata.normalize("NFD", members[:1])} for members in self.members]
        columns = [[numbers.setdefault(part, len(numbers)) for part in sorted(parts)] for parts in owned]
        matrix = np.zeros((len(self), len(numbers)), np.float32)
        for row, chosen in zip(matrix, columns, strict=True):
            row[chosen] = 1
        return matrix
