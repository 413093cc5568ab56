"""Pictures in and out. In memory, a picture is a contiguous uint8 array of shape (height, width, 3), BGR."""

import os
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image

from ..errors import InputError
from ..files import FilePath, find_files

MAX_PIXELS = 250_000_000  # Phones take 200 megapixels.
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif")
UNREADABLE_SUFFIXES = (".heic", ".heif", ".avif", ".jxl")  # Photos too, so not to be passed over in silence.

ImageSource = FilePath | Image.Image | np.ndarray

_PIL_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")
_DECODING_ERRORS = (OSError, SyntaxError, ValueError, TypeError, EOFError, IndexError, KeyError, struct.error)
_JPEG_DAMAGE = re.compile(r"[Pp]remature end|bad \w+ code|instead of RST|\d{3} extraneous .* 0x(c4|d[0-9a])")
_JPEG_PADDING = bytes(100) + b"\xff\xd9"
_PIL_LIMIT_LOCK = threading.Lock()
# For each EXIF orientation: whether to swap the axes, and then the code for cv2.flip.
_TURNS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def read_image(source: ImageSource, apply_exif: bool = True, frame: int = 0) -> np.ndarray:
    """A file, a PIL image or a uint8 array (grey, BGR or BGRA) as BGR. An animation gives its first frame.

    `frame` chooses a page of a TIFF file, from 1. A file of several pages is refused without it.
    """
    if isinstance(source, np.ndarray):
        return _array_to_bgr(source)
    if isinstance(source, Image.Image):
        with _blame(getattr(source, "filename", "") or "PIL image"):
            return _decode(source, apply_exif)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a picture must be a path, a PIL image or an array, not {type(source).__name__}")
    with _open(source) as image:
        pages = _page_count(image)
        if pages > 1 and not frame:
            raise InputError(f"this TIFF has {pages} pages; get each from charnet_d2.images.read_frames()")
        if not 0 <= frame <= pages:
            raise InputError(f"has no page {frame}")
        if frame:
            image.seek(frame - 1)
        return _decode(image, apply_exif, source)


def page_count(path: FilePath) -> int:
    with _open(path) as image:
        return _page_count(image)


def read_frames(path: FilePath) -> Iterator[np.ndarray]:
    """Each page of a TIFF, or the one picture of any other file."""
    with _open(path) as image:
        for page in range(_page_count(image)):
            image.seek(page)
            yield _decode(image, apply_exif=True, path=path)


def image_size(path: FilePath, apply_exif: bool = True) -> tuple[int, int]:
    """The (width, height) that `read_image` would give, from the header."""
    with _open(path) as image:
        width, height = image.size
        return (height, width) if apply_exif and _orientation(image) >= 5 else (width, height)


def write_image(path: FilePath, bgr: np.ndarray) -> None:
    """Save in the format that the extension names, making the folder if need be."""
    path = Path(path)
    if not cv2.haveImageWriter(f"picture{path.suffix}"):
        raise InputError(f"{path}: cannot write this kind of picture; use .png or .jpg")
    written, encoded = cv2.imencode(path.suffix, bgr)
    if not written:
        raise InputError(f"{path}: this format cannot hold {bgr.shape[1]} x {bgr.shape[0]} pixels")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded.tobytes())


def find_images(folder: FilePath) -> list[Path]:
    """The pictures in a folder and below it, with img_2 before img_10."""
    return find_files(folder, IMAGE_SUFFIXES)


@contextmanager
def _blame(name: FilePath) -> Iterator[None]:
    try:
        yield
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(f"{name}: {error}") from None
    except _DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"corrupt or truncated picture ({error})"
        raise InputError(f"{name}: {cause}") from None


@contextmanager
def _open(path: FilePath) -> Iterator[Image.Image]:
    """`Image.open` with our pixel limit in place of PIL's, which is lower and belongs to the host program."""
    with _blame(path), open(path, "rb") as file:
        signature = file.peek(16)[:16]
        Image.preinit()
        for name in _PIL_FORMATS:
            if name not in Image.OPEN:
                Image.init()  # Slow, so left until the common formats have been tried.
            open_as, accepts = Image.OPEN[name]
            if accepts and accepts(signature) is True:
                image = open_as(file, "")
                _check_size(*image.size)
                yield image
                return
        cause = f"not a kind of picture that can be read ({', '.join(_PIL_FORMATS)})"
        raise InputError(cause if signature else "the file is empty")


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        limit = f"from 1 pixel to {MAX_PIXELS // 10**6} megapixels"
        raise InputError(f"the picture is {width} x {height} pixels; the limit is {limit}")


def _page_count(image: Image.Image) -> int:
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # PIL has turned it already.
        return 1
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in _TURNS else 1


def _load(image: Image.Image) -> None:
    """PIL checks its own limit again while loading a TIFF, so that is lifted for the time of a large one."""
    limit = Image.MAX_IMAGE_PIXELS
    if image.format != "TIFF" or (limit is not None and image.width * image.height <= limit):
        image.load()
        return
    with _PIL_LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            image.load()
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _decode(image: Image.Image, apply_exif: bool, path: FilePath | None = None) -> np.ndarray:
    _check_size(*image.size)
    bgr = _decode_jpeg(image, path) if path and image.format in ("JPEG", "MPO") else _pil_to_bgr(image)
    swap, flip = _TURNS.get(_orientation(image) if apply_exif else 1, (False, None))
    bgr = cv2.transpose(bgr) if swap else bgr
    return bgr if flip is None else cv2.flip(bgr, flip)


def _decode_jpeg(image: Image.Image, path: FilePath) -> np.ndarray:
    """PIL and OpenCV turn damaged data into garbled pixels, where simplejpeg raises."""
    data = Path(path).read_bytes()
    try:
        return simplejpeg.decode_jpeg(data, "BGR")
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)) and not ("extraneous" in str(error) and _JPEG_PADDING in data):
            raise
    return _pil_to_bgr(image)  # simplejpeg also refuses the padding and odd headers that some cameras write.


def _pil_to_bgr(image: Image.Image) -> np.ndarray:
    _load(image)
    if image.mode.startswith(("I", "F")):
        return _array_to_bgr(_to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        return _flatten(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)


def _to_eight_bits(grey: np.ndarray) -> np.ndarray:
    if grey.dtype.kind == "f" or grey.min() < 0:
        return cv2.normalize(np.nan_to_num(grey), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    # Scanners and cameras often fill only 10 or 12 of the 16 bits.
    return (grey >> max(int(grey.max()).bit_length() - 8, 0)).astype(np.uint8)


def _array_to_bgr(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8:
        raise InputError(f"a picture array must be uint8, from 0 to 255, not {array.dtype}")
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"a picture array's shape must be (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    array = np.ascontiguousarray(array)
    if array.shape[2:] == (3,):
        return array
    return _flatten(array) if array.shape[2:] == (4,) else cv2.cvtColor(array, cv2.COLOR_GRAY2BGR)


def _flatten(bgra: np.ndarray) -> np.ndarray:
    """Lay the content on white, black or grey: whichever shows the most of its outline.

    By outline, thin letters count for more than a solid emblem beside them.
    """
    alpha = cv2.extractChannel(bgra, 3)
    outline = cv2.compare(alpha, cv2.erode(alpha, None), cv2.CMP_GT)
    counts = cv2.calcHist([cv2.cvtColor(bgra, cv2.COLOR_BGRA2GRAY)], [0], outline, [256], [0, 256]).ravel()
    backdrop = min((255, 0, 128), key=lambda level: counts @ (1 / (1 + np.abs(np.arange(256) - level))))
    on_black = cv2.cvtColor(cv2.cvtColor(bgra, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_BGRA2BGR)
    return cv2.addWeighted(on_black, 1, cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), backdrop / 255, 0)
