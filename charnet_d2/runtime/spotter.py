"""One call from a picture to its words."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..data.formats.words import make_polygon
from ..decoding.lexicon import Lexicon
from ..errors import InputError, blame, training_packages
from ..files import FilePath
from ..images import DEFAULT_EVERY, FileContent, Frame, ImageSource, only_frame, split_frames
from ..reading.loop import ReadingLoop
from ..reading.network import Network
from ..reading.settings import ReadingSettings
from ..text.results import Page
from .overlap import overlap

EMBEDDED = "lite"
_MOST_AT_ONCE = 4  # Each picture in the works has its own copy of the network's buffers. More cores share these.

Polygons = Sequence[np.ndarray]


class Outcome(NamedTuple):
    """A frame with its pixels, and its words or why it has none."""

    frame: Frame
    page: Page | InputError


class TextSpotter:
    """Finds and reads the text in pictures. One instance may be shared by threads, pickled, and used after a fork.

    Args:
        weights: an .onnx file from `charnet export`, or a .safetensors or .pth file from training, which needs
            torch and detectron2. The default is the embedded model.
        preset: "fast", "default", "accurate" or "one-pass".
        lexicon: a file of expected words, one a line, or a Lexicon.
        device: "cpu", or a CUDA device, which runs through torch.
        threads: the most cores to use; by default all. It is also set for OpenCV and torch, in the whole process.
        settings: to use in place of the reading settings stored with the weights; see `ReadingSettings`.
    """

    def __init__(
        self,
        weights: FilePath | None = None,
        *,
        preset: str = "default",
        lexicon: FilePath | Lexicon | None = None,
        device: str = "cpu",
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        if not re.fullmatch(r"cpu|cuda(:\d+)?", device := str(device)):
            raise InputError(f"the device is {device!r}, but must be cpu, cuda or cuda:N")
        if threads is not None and (isinstance(threads, bool) or not isinstance(threads, Integral) or threads < 1):
            raise InputError(f"threads is {threads!r}, but must be a whole number from 1")
        if not isinstance(lexicon, str | os.PathLike | Lexicon | None):
            raise InputError(f"lexicon must be a path or a Lexicon(words), not {type(lexicon).__name__}")
        self.lexicon = lexicon if lexicon is None or isinstance(lexicon, Lexicon) else Lexicon.from_file(lexicon)
        self._weights, self._device, self._threads = _anchored(weights), device, threads and min(threads, _cores())
        network, stored = self._load(streams=1)
        self._settings = stored.with_preset(preset, network.has_finder).changed(**settings)
        # By process, since a forked child lacks the threads of its parent's network, and by pictures at once.
        self._loops = {(os.getpid(), 1): ReadingLoop(network, self._settings)}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loops": {}}

    @property
    def loop(self) -> ReadingLoop:
        return self._loop(streams=1)

    def __call__(self, image: ImageSource, regions: Polygons | None = None) -> Page:
        """The words, in reading order, of a path, a file or its bytes, a PIL image or a BGR array.

        With `regions`, nothing is searched for: there is one word for each of these polygons, in their order.
        """
        frame = only_frame(image)
        return self._read(self.loop, frame, frame.pixels(), regions)

    def read_many(self, pictures: Iterable[ImageSource], every: float = DEFAULT_EVERY) -> Generator[Page, None, None]:
        """A page for each picture, each page of a PDF or TIFF, and each `every` seconds of a video, in order.

        Only a few are taken ahead, and read at once. A bad one raises in its turn, after the pages before it.
        """
        sources: Iterable[Any] = [pictures] if _is_one_source(pictures) else pictures
        # A camera loop may refill its array while that is still being read.
        owned = (source.copy() if isinstance(source, np.ndarray) else source for source in sources)
        frames = chain.from_iterable(split_frames(source, every=every) for source in owned)
        with closing(self.read_each(frames)) as outcomes:
            for _, page in outcomes:
                if isinstance(page, InputError):
                    raise page
                yield page

    def read_each(
        self, frames: Iterator[Frame], regions: Callable[[Frame, np.ndarray], Polygons] | None = None
    ) -> Generator[Outcome, None, None]:
        """As `read_many`, but it goes on after a bad frame. `regions` gives the polygons for a frame's pixels."""

        def read(loop: ReadingLoop, frame: Frame) -> Outcome:
            try:
                pixels = frame.pixels()
                page = self._read(loop, frame, pixels, regions(frame, pixels) if regions else None)
            except InputError as error:
                return Outcome(frame, error)
            return Outcome(replace(frame, content=pixels), page)

        workers = min(self._threads or _cores(), _MOST_AT_ONCE)
        return overlap(lambda streams: partial(read, self._loop(streams)), frames, workers)

    def _read(self, loop: ReadingLoop, frame: Frame, pixels: np.ndarray, regions: Polygons | None) -> Page:
        height, width = pixels.shape[:2]
        page = Page(frame.file, (), width, height, frame.apply_exif, frame.number, seconds=frame.seconds)
        if regions is not None:
            with blame("regions"):
                polygons = [make_polygon(points) for points in regions]
            return replace(page, words=loop.read_regions(pixels, polygons, self.lexicon))
        found = loop(pixels, self.lexicon)
        return replace(page, words=found.words, unread=found.unread)

    def _loop(self, streams: int) -> ReadingLoop:
        key = os.getpid(), streams if self._is_exported() else 1
        if key not in self._loops:
            self._loops[key] = ReadingLoop(self._load(streams)[0], self._settings)
        return self._loops[key]

    def _is_exported(self) -> bool:
        return Path(self._weights).suffix.lower() == ".onnx" if self._weights else self._device == "cpu"

    def _load(self, streams: int) -> tuple[Network, ReadingSettings]:
        embedded = Path(__file__).parents[1] / "weights" / EMBEDDED
        weights, device = self._weights, self._device
        if self._threads:
            cv2.setNumThreads(self._threads)
        if self._is_exported():
            if device != "cpu":
                raise InputError(f"{weights}: exported models run on the CPU; for {device}, give training weights")
            from .exported import ExportedNetwork

            network = ExportedNetwork(Path(weights or f"{embedded}.onnx"), self._threads, streams)
            return network, network.reading
        purpose = f"{weights}: running weights that were not exported" if weights else f"reading on {device}"
        with training_packages(purpose):
            import torch

            from .trained import load_model

        if self._threads:
            torch.set_num_threads(self._threads)
        model = load_model(weights or f"{embedded}.safetensors", device)
        return model.loop.network, model.reading


def _anchored(weights: FilePath | None) -> str | None:
    """They are loaded again in another process, whose working folder may differ."""
    if weights is None:
        return None
    return str(weights if "://" in str(weights) else Path(weights).expanduser().absolute())


def _is_one_source(pictures: object) -> bool:
    if isinstance(pictures, np.ndarray):  # A stack of pictures has an axis more, or no channels as its last.
        return pictures.dtype != object and pictures.shape[2:] in ((), (1,), (3,), (4,)) and pictures.ndim > 1
    return isinstance(pictures, str | FileContent) or not isinstance(pictures, Iterable)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
