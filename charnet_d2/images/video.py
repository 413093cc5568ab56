"""Frames of a video, through OpenCV's FFmpeg."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import cv2
import numpy as np

from ..errors import InputError
from .pixels import check_size

DEFAULT_EVERY = 1.0  # Text that is meant to be read stays in view for a second.
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".flv", ".m2ts")

# Containers only: FFmpeg would also take a playlist, and open the files and addresses in it.
_SIGNATURES = re.compile(
    rb"....(ftyp|moov|mdat|wide|free)|\x1aE\xdf\xa3|RIFF....AVI |\0\0\x01[\xba\xb3]|0&\xb2u|FLV\x01"
    rb"|(G.{187}){4}|(....G.{187}){4}",
    re.DOTALL,
)
_ROUNDING = 1e-6
_MISSING_SECONDS = 1.0  # The stated length is an estimate, and may be the sound's.


def is_video(head: bytes) -> bool:
    return bool(_SIGNATURES.match(head))


def sample(file: IO[bytes], every: float) -> Iterator[tuple[float, Callable[[], np.ndarray]]]:
    """The first frame in each span of `every` seconds: its time, and a call for its pixels, good until the next."""
    with _open(file) as capture:

        def retrieve() -> np.ndarray:
            found, pixels = capture.retrieve()
            if not found:
                raise InputError("damaged frame")
            return pixels

        rate, stated = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        count, seconds, last_span = 0, 0.0, -1
        while capture.grab():
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            seconds = stamp if stamp > seconds or not count else seconds + 1 / rate  # Some frames have no stamp.
            count += 1
            if (span := math.floor((max(seconds, 0) + _ROUNDING) / every)) > last_span:
                last_span = span
                yield round(max(seconds, 0.0), 3), retrieve
        if not count:
            raise InputError("no frame of this video can be decoded")
        if count < stated and seconds + _MISSING_SECONDS < (stated - 1) / rate:
            raise InputError(f"damaged or truncated video: it ends at {seconds:.1f} of {stated / rate:.1f} seconds")


@contextmanager
def _open(file: IO[bytes]) -> Iterator[cv2.VideoCapture]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Its complaints name no file.
    with _plain_path(file) as path:
        capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, cv2.getNumThreads()])
        try:
            if not capture.isOpened():
                raise InputError("damaged video, or one of a kind that cannot be decoded")
            check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()


@contextmanager
def _plain_path(file: IO[bytes]) -> Iterator[str]:
    """OpenCV needs a path in UTF-8, and takes a relative one with a colon for an address."""
    if hasattr(file, "name") and (path := os.path.abspath(file.name)).isprintable():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "video"), "wb") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
        yield copy.name
