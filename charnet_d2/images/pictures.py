"""Picture files, through Pillow."""

import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image

from ..errors import InputError
from ..files import FilePath, find_files, write_atomically
from .pixels import check_size, to_bgr, to_eight_bits

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"),
    *(".heic", ".heif", ".hif", ".avif"),
)
# Pillow's name for each format, and the module that adds it, which is imported once those before it have declined.
PLUGINS = {
    "JPEG": "PIL.JpegImagePlugin",
    "PNG": "PIL.PngImagePlugin",
    "BMP": "PIL.BmpImagePlugin",
    "GIF": "PIL.GifImagePlugin",
    "TIFF": "PIL.TiffImagePlugin",
    "WEBP": "PIL.WebPImagePlugin",
    "AVIF": "pillow_avif",
    "HEIF": "pillow_heif.HeifImagePlugin",
}
DECODING_ERRORS = (OSError, SyntaxError, ValueError, TypeError, EOFError, LookupError, RuntimeError, struct.error)

_JPEG_DAMAGE = re.compile(r"[Pp]remature end|bad \w+ code|instead of RST|\d{3} extraneous .* 0x(c4|d[0-9a])")
_JPEG_PADDING = bytes(100) + b"\xff\xd9"
_PIL_LIMIT_LOCK = threading.Lock()
# For each EXIF orientation: whether to swap the axes, and then the code for cv2.flip.
# ImageOps.exif_transpose, with the copies to Pillow and back, would take longer than decoding a JPEG.
_TURNS = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


def open_picture(file: IO[bytes]) -> Image.Image | None:
    """The header, or None for another kind of file.

    `Image.open` would apply Pillow's pixel limit, which is lower than ours and belongs to the host program.
    """
    signature = _read(file, 16)
    for name, module in PLUGINS.items():
        import_module(module)
        open_as, accepts = Image.OPEN[name]
        if accepts and accepts(signature) is True and (name != "AVIF" or re.search(b"avi[fs]", _read(file, 64))):
            file.seek(0)
            image = open_as(file, "")
            check_size(*image.size)
            return image
    return None


def page_count(image: Image.Image) -> int:
    """The further frames of other formats are an animation, a burst or previews."""
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size[::-1] if _orientation(image) >= 5 else image.size


def decode(image: Image.Image, apply_exif: bool, file: IO[bytes] | None = None) -> np.ndarray:
    """The current frame. `file`, which it was opened from, allows better decoders than Pillow's."""
    check_size(*image.size)
    if file and image.format in ("JPEG", "MPO"):
        bgr = _decode_jpeg(image, _read(file))
    elif file and _has_deep_colour(image):
        bgr = _decode_deep_colour(image, _read(file))
    else:
        bgr = _pil_to_bgr(image)
    swap, flip = _TURNS.get(_orientation(image) if apply_exif else 1, (False, None))
    bgr = cv2.transpose(bgr) if swap else bgr
    return bgr if flip is None else cv2.flip(bgr, flip)


def write_image(path: FilePath, bgr: np.ndarray, comment: bytes = b"") -> None:
    """Save in the format that the extension names, whole or not at all. Only a JPEG keeps the comment."""
    path = Path(path)
    if not cv2.haveImageWriter(f"picture{path.suffix}"):
        raise InputError(f"{path}: cannot write this kind of picture; use .png or .jpg")
    written, encoded = cv2.imencode(path.suffix, bgr)
    if not written:
        raise InputError(f"{path}: this format cannot hold {bgr.shape[1]} x {bgr.shape[0]} pixels")
    data = encoded.tobytes()
    if comment and data[6:10] == b"JFIF":  # That segment, of 20 bytes, must stay first.
        data = data[:20] + struct.pack(">HH", 0xFFFE, len(comment) + 2) + comment + data[20:]
    with write_atomically(path, binary=True) as file:
        file.write(data)


def find_images(folder: FilePath) -> list[Path]:
    """The pictures in a folder and below it, with img_2 before img_10."""
    return find_files(folder, IMAGE_SUFFIXES)


def _read(file: IO[bytes], size: int = -1) -> bytes:
    file.seek(0)
    return file.read(size)


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow has turned it already.
        return 1
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in _TURNS else 1


def _decode_jpeg(image: Image.Image, data: bytes) -> np.ndarray:
    """Pillow and OpenCV turn damaged data into garbled pixels, where simplejpeg raises."""
    try:
        return simplejpeg.decode_jpeg(data, "BGR")
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)) and not ("extraneous" in str(error) and _JPEG_PADDING in data):
            raise
    return _pil_to_bgr(image)  # simplejpeg also refuses the padding and odd headers that some cameras write.


def _has_deep_colour(image: Image.Image) -> bool:
    return "RGB;16" in str(getattr(image, "tile", [])[:1]) and page_count(image) == 1


def _decode_deep_colour(image: Image.Image, data: bytes) -> np.ndarray:
    """Pillow keeps only the high byte, which leaves nothing of a dark picture. It does notice damage."""
    shallow = _pil_to_bgr(image)
    deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    return to_eight_bits(deep) if deep is not None and deep.shape == shallow.shape else shallow


def _pil_to_bgr(image: Image.Image) -> np.ndarray:
    with _without_tiff_limit(image):
        image.load()
    if image.mode.startswith(("I", "F")):
        return to_bgr(to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        return to_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    if image.mode in ("1", "L"):
        return to_bgr(np.asarray(image.convert("L")))
    return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)


@contextmanager
def _without_tiff_limit(image: Image.Image) -> Iterator[None]:
    """Pillow checks its own limit again while loading a TIFF, so that is lifted for the time of a large one."""
    limit = Image.MAX_IMAGE_PIXELS
    if image.format != "TIFF" or (limit is not None and image.width * image.height <= limit):
        yield
        return
    with _PIL_LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit
