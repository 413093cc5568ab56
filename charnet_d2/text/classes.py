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

    def taken_from(self, wider: "LineClasses") -> np.ndarray:
        """For each of their classes, the one of ours that it counts as, or UNKNOWN."""
        own, numbers = "".join(self.members), [BLANK]
        for members in wider.members[BLANK + 1 :]:
            exact_first = "".join(sorted(members, key=own.__contains__, reverse=True))
            numbers.append(next((number for number in self.encode(exact_first) if number != UNKNOWN), UNKNOWN))
        return np.array(numbers)

    def composition(self) -> tuple[list[str], np.ndarray]:
        """The parts, and (classes, parts) with 1 where a class has one: itself, its base letter and its accents."""
        shapes = (LOOK_ALIKES.get(members[:1], members)[:1] for members in self.members)
        owned = [{shape, *unicodedata.normalize("NFD", shape)} for shape in shapes]
        numbers = {part: number for number, part in enumerate(sorted(set().union(*owned)))}
        matrix = np.zeros((len(self), len(numbers)), np.float32)
        for row, parts in zip(matrix, owned, strict=True):
            row[[numbers[part] for part in parts]] = 1
        return list(numbers), matrix
