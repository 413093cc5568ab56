"""What a line network would give for a text, with no trained weights."""

import numpy as np

from charnet_d2.decoding.sequences import BOX_UNIT, FRAME
from charnet_d2.text.alphabet import Alphabet
from charnet_d2.text.classes import BLANK, LineClasses
from charnet_d2.text.scripts import EUROPEAN

ALPHABET = Alphabet(EUROPEAN)
CLASSES = LineClasses(ALPHABET)
PITCH = 4  # frames


def frames_of(text, length=None, start=0):
    """An item of `text` is a character, or a dict of characters and their probabilities."""
    frames = np.zeros((length or PITCH * len(text), len(CLASSES)), np.float32)
    frames[:, BLANK] = 1
    for place, item in enumerate(text):
        options, frame = item if isinstance(item, dict) else {item: 1}, frames[start + PITCH * place + 1]
        frame[BLANK], frame[CLASSES.encode("".join(options))] = 1 - sum(options.values()), list(options.values())
    return frames


class ScriptedLines:
    """A `LineNetwork` that sees the same text in every row, from the frame `start` on."""

    alphabet = ALPHABET

    def __init__(self, text, start=8):
        self.text, self.start = text, start

    def frames(self, row):
        length = row.shape[1] // FRAME
        return frames_of(self.text, length, self.start), np.tile([-4, 4, -12, 12], (length, 1)) / BOX_UNIT
