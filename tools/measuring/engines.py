"""Our spotter and its peer behind one signature, and the loop that reads and times pictures with them."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from charnet_d2 import Page, Word
from charnet_d2.reading.loop import Found

from .peer import load_peer

Engine = Callable[[np.ndarray, str], Found]  # from a BGR picture and its file's name
_SETTLING_SECONDS = 0.02  # lets one engine's threads stop spinning before the next is timed


@dataclass
class Run:
    """What one engine found in each picture, and the time that it took in all."""

    found: list[Found] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def milliseconds(self) -> float:
        return 1000 * self.seconds / len(self.found)


def take_turns(
    engines: Sequence[Engine], pictures: Iterable[tuple[Page, np.ndarray]], clock: Callable[[], float]
) -> tuple[list[Page], list[Run]]:
    """The engines read each picture in turn, so that a change in the machine's load meets them all."""
    truths: list[Page] = []
    runs = [Run() for _ in engines]
    for truth, image in pictures:
        for engine, run in zip(engines, runs, strict=True):
            if not truths:
                engine(image, truth.file)  # warm-up
            time.sleep(_SETTLING_SECONDS * (len(engines) > 1))
            start = clock()
            run.found.append(engine(image, truth.file))
            run.seconds += clock() - start
        truths.append(truth)
    return truths, runs


def rapidocr(detects: bool = True) -> Engine:
    """Without `detects`, its recogniser reads the whole picture as one line."""
    peer = load_peer()

    def read(image: np.ndarray, _: str) -> Found:
        result: Any = peer(image, use_det=detects, return_word_box=detects)
        if detects:
            entries = [word for line in getattr(result, "word_results", ()) for word in line if isinstance(word, tuple)]
        else:
            frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * image.shape[1::-1]
            entries = [(text, score, frame) for text, score in zip(result.txts, result.scores, strict=True)]
        words = tuple(Word(text, np.array(box, np.float32), score) for text, score, box in entries if box is not None)
        return Found(words, words)

    return read
