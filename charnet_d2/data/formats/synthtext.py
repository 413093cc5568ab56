"""SynthText's gt.mat. SciPy can only read it whole, so it is turned once into flat arrays on disk.

These are memory-mapped: all processes share one copy, and a page is made only when it is asked for.
"""

import hashlib
import logging
import os
import shutil
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...errors import InputError, blame
from ...files import cache_folder
from ...text.results import IGNORED_TEXT, Page
from .lazy import LazySequence
from .matlab import load_mat
from .source import LabelFile, Source
from .words import MAX_COORDINATE, make_word

INDEX_VERSION = 1
MIN_CHAR_AREA = 1.0

_VARIABLES = ("imnames", "txt", "wordBB", "charBB")
# The index's files, with the type and shape of an item. For each picture, `texts` has its name, a line feed
# and its words, and `ends` says where its items end in the other three.
_ARRAYS = {
    "texts": (np.uint8, ()),
    "words": (np.float32, (4, 2)),
    "chars": (np.float32, (4, 2)),
    "ends": (np.int64, (3,)),
}

logger = logging.getLogger(__name__)


def read(source: Source) -> LazySequence[Page]:
    from iopath.common.file_io import file_lock  # Comes with detectron2; only training reads this format.

    path = source.path / "gt.mat" if source.path.is_dir() else source.path
    with blame(str(path)):
        index = _index_folder(path)
    with blame(f"{index.parent} (set XDG_CACHE_HOME to keep the index of {path} elsewhere)"):
        if not index.is_dir():
            with file_lock(str(index)):  # One rank builds it while the others wait.
                if not index.is_dir():
                    _build_index(path, index)
        count = len(_open_index(index)["ends"]) - 1
    return LazySequence(partial(_make_page, index, (source.images or path.parent).resolve()), range(count))


def _index_folder(path: Path) -> Path:
    stat = path.stat()
    key = hashlib.sha256(os.fsencode(f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns}")).hexdigest()[:16]
    return cache_folder() / f"synthtext-v{INDEX_VERSION}-{key}"


def _build_index(path: Path, index: Path) -> None:
    logger.info("Indexing %s into %s; this is done once", path, index)
    variables = load_mat(LabelFile(path), *_VARIABLES)
    with blame(str(path)):
        samples = list(zip(*(variables[name].ravel() for name in _VARIABLES), strict=True))
    unfinished = index.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    ends: list[tuple[int, ...]] = [(0, 0, 0)]
    with ExitStack() as stack:
        files = {name: stack.enter_context((unfinished / name).open("wb")) for name in _ARRAYS}
        for number, sample in enumerate(samples, 1):
            with blame(f"{path}: picture {number}"):
                arrays = _flatten_sample(*sample)
            if arrays:
                for name, array in arrays.items():
                    files[name].write(array.tobytes())
                ends.append(tuple(end + len(array) for end, array in zip(ends[-1], arrays.values(), strict=True)))
        files["ends"].write(np.array(ends, np.int64).tobytes())
    if len(ends) == 1:
        raise InputError(f"{path}: in no picture do the boxes agree with the text")
    if faulty := len(samples) - len(ends) + 1:
        logger.warning("%s: left out %d of %d pictures, whose boxes are faulty", path, faulty, len(samples))
    unfinished.rename(index)


def _flatten_sample(
    name: np.ndarray, blocks: np.ndarray, word_boxes: np.ndarray, char_boxes: np.ndarray
) -> dict[str, np.ndarray] | None:
    """One picture's part of the index, or None if its boxes do not agree with its text."""
    words = " ".join(blocks.ravel().tolist()).split()
    arrays = {"texts": np.frombuffer(f"{name.item()}\n{' '.join(words)}".encode(), np.uint8)}
    for key, boxes, count in ("words", word_boxes, len(words)), ("chars", char_boxes, sum(map(len, words))):
        if not count or boxes.size != 8 * count or not np.abs(boxes).max() <= MAX_COORDINATE:
            return None
        arrays[key] = boxes.reshape(2, 4, count).T.astype(np.float32)
    return arrays


@cache
def _open_index(index: Path) -> dict[str, np.ndarray]:
    return {
        name: np.asarray(np.memmap(index / name, dtype, mode="r")).reshape(-1, *shape)
        for name, (dtype, shape) in _ARRAYS.items()
    }


def _make_page(index: Path, pictures: Path, number: int) -> Page:
    arrays = _open_index(index)
    spans = zip(("texts", "words", "chars"), *arrays["ends"][number : number + 2], strict=True)
    texts, word_boxes, char_boxes = (arrays[name][start:end] for name, start, end in spans)
    name, _, transcript = texts.tobytes().decode().partition("\n")
    diagonals = char_boxes[:, 2:] - char_boxes[:, :2]
    collapsed = np.abs(np.linalg.det(diagonals)) / 2 < MIN_CHAR_AREA
    words, start = [], 0
    for text, box in zip(transcript.split(), word_boxes, strict=True):
        span = slice(start, start + len(text))
        # A collapsed character skews its word's box too. The word is still in the picture, so it is ignored.
        chars = [{"polygon": char_box} for char_box in char_boxes[span]]
        words.append(make_word(IGNORED_TEXT if collapsed[span].any() else text, box, chars=chars))
        start = span.stop
    picture = pictures / name
    return Page(str(picture) if picture.is_file() else name, tuple(words), apply_exif=False)
