"""The polygons of --regions that belong to each frame."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...data.formats import read_labels
from ...errors import InputError
from ...evaluation.pairing import _Index
from ...images import Frame
from ...text.results import Page
from .results import STDIN


class Regions:
    """Files are matched to labels as results are to the truth in scoring."""

    def __init__(self, labels: str, files: Sequence[str]) -> None:
        self._labels = labels
        by_file = defaultdict(list)
        for page in read_labels(labels):
            by_file[page.file].append(page)
        self._pages, self._index = list(by_file.values()), _Index([Page(name, ()) for name in by_file])
        # Rows in boxes.txt name no picture, and standard input has no name.
        self._only_pair = len(files) == len(by_file) == 1 and (STDIN in files or not Path(*by_file).suffix)

    def apply_exif(self, name: str) -> bool:
        return self._pages_of(name)[0].apply_exif

    def polygons(self, frame: Frame, pixels: np.ndarray) -> list[np.ndarray]:
        """Labels that name no page or moment hold for all of a file's."""
        pages = self._pages_of(frame.file)
        own = [page for page in pages if (page.frame, page.seconds) == (frame.number, frame.seconds)]
        pages = own or [page for page in pages if not page.frame and page.seconds is None]
        height, width = pixels.shape[:2]
        for page in pages:
            if page.width and (page.width, page.height) != (width, height):
                sizes = f"is {width} x {height}, but {self._labels} says {page.width} x {page.height}"
                raise InputError(f"{frame.file}: {sizes}")
        return [word.polygon for page in pages for word in page]

    def _pages_of(self, name: str) -> list[Page]:
        path = os.path.join(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
        found = [0] if self._only_pair else self._index.find(Page(path, ()))
        if len(found) != 1:
            raise InputError(f"{name}: {self._labels} has {'several pictures' if found else 'no picture'} of this name")
        return self._pages[found[0]]
