"""Whatever a user has (a file, its bytes, a PIL image or an array) as one picture after another."""

import io
import math
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import IO

import numpy as np
from PIL import Image

from ..errors import InputError, file_error
from ..files import FilePath, open_seekable, read_stream
from . import pdf, pictures, video
from .pixels import to_bgr

FileContent = bytes | bytearray | memoryview | io.IOBase
ImageSource = FilePath | FileContent | Image.Image | np.ndarray
Wanted = Callable[[int, float | None], bool]

_HEAD = 1024
_EACH_FRAME = 1e-3
_KINDS = f"{', '.join(pictures.PLUGINS)}, PDF or video"


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture, a page or a moment of a video. It holds no open file, so any thread may ask for its pixels."""

    file: str
    # The pixels; or a picture file that is yet to be decoded, so that several can be at once; or what went wrong.
    content: np.ndarray | bytes | InputError = field(repr=False)
    area: int = 0  # in pixels
    number: int = 0  # from 1 in a PDF, or in a TIFF of several pages
    pages: int = 1
    seconds: float | None = None
    apply_exif: bool = True
    dpi: float | None = None  # of a PDF's page

    @property
    def part(self) -> str:
        """Its place in a file of several frames, for people."""
        if self.seconds is not None:
            return f"{self.seconds} s"
        return f"page {self.number}" if self.pages > 1 else ""

    @property
    def share(self) -> float:
        """How much of its file is done with it. A video's end is not known beforehand."""
        return 0 if self.seconds is not None else max(self.number, 1) / self.pages

    def pixels(self) -> np.ndarray:
        if isinstance(self.content, InputError):
            raise self.content
        if isinstance(self.content, np.ndarray):
            return self.content
        with _blame(self.file):
            file = io.BytesIO(self.content)
            return pictures.decode(_open_picture(file), self.apply_exif, file)


def split_frames(
    source: ImageSource,
    apply_exif: bool = True,
    every: float = video.DEFAULT_EVERY,
    wanted: Wanted = lambda number, seconds: True,
    name: str = "",
) -> Generator[Frame, None, None]:
    """Each page, a frame of a video for each `every` seconds, or the one picture. Files are known by their content.

    A bad file or page gives a Frame that raises when asked for its pixels, so the rest can still be read.
    Pages and moments that are not `wanted` are not decoded. `name` stands for a source that is not a path.
    """
    if not isinstance(every, Real) or not 0 < every < math.inf:
        raise InputError(f"every is {every!r}, but must be a number of seconds above 0")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else name
    blank = Frame(name, b"", apply_exif=apply_exif)
    try:
        if isinstance(source, np.ndarray | Image.Image):
            yield _filled(blank, _in_memory(source, apply_exif))
        else:
            with _open(source, name) as file:
                yield from _split_file(file, blank, max(every, _EACH_FRAME), wanted)
    except InputError as error:
        yield replace(blank, content=error)


def read_image(
    source: ImageSource, apply_exif: bool = True, frame: int = 0, seconds: float | None = None
) -> np.ndarray:
    """A file, its bytes, a PIL image or a uint8 array (grey, BGR or BGRA) as BGR. An animation gives its first frame.

    `frame` chooses a page, from 1, and `seconds` a moment of a video. Such files are refused without them.
    """
    return only_frame(source, apply_exif, frame, seconds).pixels()


def only_frame(source: ImageSource, apply_exif: bool = True, number: int = 0, seconds: float | None = None) -> Frame:
    """The frame of `read_image`."""

    def wanted(page: int, time: float | None) -> bool:
        return page >= number and (time or 0) >= (seconds or 0)

    with closing(split_frames(source, apply_exif, _EACH_FRAME, wanted)) as frames:
        found = next(frames, None)
    if found and isinstance(found.content, InputError):
        raise found.content
    if found is None or not (0 <= number <= found.pages or isinstance(source, np.ndarray | Image.Image)):
        problem = f"has no page {number}" if number else f"has no frame at {seconds} seconds"
    elif (found.pages > 1 and not number) or (found.seconds is not None and seconds is None):
        kind = f"has {found.pages} pages" if found.pages > 1 else "is a video"
        problem = f"{kind}; give it to TextSpotter.read_many() or charnet_d2.images.read_frames()"
    else:
        return found
    raise InputError(f"{os.fspath(source) if isinstance(source, str | os.PathLike) else 'the picture'}: {problem}")


def read_frames(source: ImageSource, every: float = video.DEFAULT_EVERY) -> Iterator[np.ndarray]:
    """Each page of a TIFF or PDF, a frame of a video for each `every` seconds, or the one picture."""
    return (frame.pixels() for frame in split_frames(source, every=every))


def image_size(path: FilePath, apply_exif: bool = True) -> tuple[int, int]:
    """The (width, height) that `read_image` would give, from a picture's header."""
    with _open(path, os.fspath(path)) as file:
        image = _open_picture(file)
        return pictures.upright_size(image) if apply_exif else image.size


def _split_file(file: IO[bytes], blank: Frame, every: float, wanted: Wanted) -> Iterator[Frame]:
    head = file.read(_HEAD)
    if (image := pictures.open_picture(file)) is not None:
        if (count := pictures.page_count(image)) > 1:
            yield from _pages(replace(blank, pages=count), partial(_tiff_page, image), wanted)
        else:
            file.seek(0)
            yield replace(blank, content=file.read(), area=image.width * image.height)
    elif video.is_video(head):
        for seconds, retrieve in video.sample(file, every):
            if wanted(0, seconds):
                yield _filled(replace(blank, seconds=seconds), retrieve())
    elif pdf.is_pdf(head):
        with closing(pdf.Pdf(file)) as document:
            yield from _pages(replace(blank, pages=document.page_count), document.draw, wanted)
    else:
        raise InputError(f"not a kind of file that can be read ({_KINDS})" if head else "the file is empty")


def _pages(blank: Frame, draw: Callable[[int], tuple[np.ndarray, float | None]], wanted: Wanted) -> Iterator[Frame]:
    for number in range(1, blank.pages + 1):
        if wanted(number, None):
            try:
                with _blame(f"page {number}", within=blank.file):
                    pixels, dpi = draw(number)
            except InputError as error:
                yield replace(blank, content=error, number=number)
            else:
                yield _filled(replace(blank, number=number, dpi=dpi), pixels)


def _tiff_page(image: Image.Image, number: int) -> tuple[np.ndarray, None]:
    image.seek(number - 1)
    return pictures.decode(image, apply_exif=True), None


def _in_memory(source: np.ndarray | Image.Image, apply_exif: bool) -> np.ndarray:
    if isinstance(source, np.ndarray):
        return to_bgr(source)
    with _blame(getattr(source, "filename", "") or "PIL image"):
        return pictures.decode(source, apply_exif)


def _filled(blank: Frame, pixels: np.ndarray) -> Frame:
    return replace(blank, content=pixels, area=pixels.shape[0] * pixels.shape[1])


def _open_picture(file: IO[bytes]) -> Image.Image:
    if (image := pictures.open_picture(file)) is None:
        raise InputError(f"not a kind of picture that can be read ({', '.join(pictures.PLUGINS)})")
    return image


@contextmanager
def _open(source: FilePath | FileContent, name: str) -> Iterator[IO[bytes]]:
    if not isinstance(source, str | os.PathLike | FileContent):
        kinds = "a path, bytes, an open file, a PIL image or an array"
        raise InputError(f"a picture must be {kinds}, not {type(source).__name__}")
    with _blame(name):
        source = read_stream(source) if isinstance(source, io.IOBase) else source
        with open_seekable(source) if isinstance(source, str | os.PathLike) else io.BytesIO(source) as file:
            yield file


@contextmanager
def _blame(place: str, within: str = "") -> Iterator[None]:
    place = ", ".join(filter(None, (within, place))) or "the picture"
    try:
        yield
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(f"{place}: {error}") from None
    except pictures.DECODING_ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise file_error(place, error) from None
        raise InputError(f"{place}: corrupt or truncated picture ({' '.join(str(error).split())})") from None
