"""Pictures with their mistakes marked."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..images import read_image, write_image
from ..output.overlay import IGNORED, draw_words
from ..text.results import Page, Word
from .marks import Marks
from .protocols import get_protocol

# Blue, green, red, as the pictures are. Every mistake is also named, so colour is never the only sign.
COLOURS = {
    "ignored": IGNORED,
    "right": (80, 200, 0),
    "missed": (60, 60, 255),
    "false": (255, 160, 60),
    "misread": (0, 210, 255),
}


def draw_worst(protocol: str, pairs: Sequence[tuple[Page, Page]], count: int, folder: Path) -> None:
    """Write the `count` pictures with the most mistakes, worst first, in place of an earlier call's."""
    mark = get_protocol(protocol).mark
    marked = [(truth, result, mark(truth.words, result.words)) for truth, result in pairs]
    worst = sorted((item for item in marked if item[2].errors), key=lambda item: -item[2].errors)[:count]
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("worst_*.jpg"):
        stale.unlink()
    for rank, (truth, result, marks) in enumerate(worst, 1):
        drawn = draw_marks(read_image(truth.file, truth.apply_exif, truth.frame), truth, result, marks)
        write_image(folder / f"worst_{rank:03}_{truth.stem}.jpg", drawn)


def draw_marks(image: np.ndarray, truth: Page, result: Page, marks: Marks) -> np.ndarray:
    """A copy of a BGR picture with each word outlined in the colour of its verdict."""
    verdicts = list(_verdicts(truth, result, marks))
    words = [Word("" if note is None else f"{verdict} {note}", word.polygon) for word, verdict, note in verdicts]
    return draw_words(image, words, [COLOURS[verdict] for _, verdict, _ in verdicts])


def _verdicts(truth: Page, result: Page, marks: Marks) -> Iterator[tuple[Word, str, str | None]]:
    found = set(marks.misread.values())
    for index, (word, credit) in enumerate(zip(truth, marks.truth, strict=True)):
        if np.isnan(credit):
            yield word, "ignored", None
        elif credit == 0 and index not in found:
            yield word, "missed", word.text
    for index, (word, credit) in enumerate(zip(result, marks.results, strict=True)):
        if credit > 0:
            yield word, "right", None
        elif index in marks.misread:
            yield word, "misread", f"{truth[marks.misread[index]].text} as {word.text}"
        elif credit == 0:
            yield word, "false", word.text
