"""Searchable PDF: each page is a picture, with its words over it as invisible text."""

import zlib
from typing import IO

import cv2
import numpy as np
import simplejpeg

from ..errors import InputError
from ..images import ImageSource, read_image
from ..text.results import Page
from .pdf_font import ADVANCE, ASCENT, DESCENT, font_program, unicode_map
from .pdf_text import text_layer
from .writer import Writer

_CATALOG, _PAGES, _FONT = 1, 2, 3  # objects that pages refer to, and that are written last
_A4_HEIGHT, _LONGEST_SIDE = 842, 14_400  # points
_JPEG_QUALITY, _LONGEST_JPEG = 90, 65_500
_FLAT_SHARE = 0.8  # In screenshots and clean scans, more of the pixels than this repeat their neighbour.


class PdfWriter(Writer):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._size = stream, 0
        self._offsets = [0] * _FONT
        self._pages: list[int] = []
        self._codes: dict[str, int] = {}
        self._emit(b"%PDF-1.5\n%\xff\xff\xff\xff charnet_d2\n")

    def write(self, page: Page, image: ImageSource, dpi: float | None = None) -> None:
        """Add a page. Without `dpi`, its longer side is that of A4 paper."""
        pixels = read_image(image, page.apply_exif, page.frame, page.seconds)
        height, width = pixels.shape[:2]
        if (page.width or width, page.height or height) != (width, height):
            sizes = f"{page.width} x {page.height} pixels, and this one has {width} x {height}"
            raise InputError(f"{page.file or 'page'}: its words are from a picture of {sizes}")
        side = max(width, height)
        scale = min(72 / dpi, _LONGEST_SIDE / side) if dpi else _A4_HEIGHT / side
        across, up = f"{width * scale:.5f}", f"{height * scale:.5f}"
        coding, data = _encode(pixels)
        picture = self._add(f"/Subtype /Image /Width {width} /Height {height} /BitsPerComponent 8 {coding}", data)
        operators = [f"q {across} 0 0 {up} 0 0 cm /Picture Do Q", *text_layer(page, height, scale, self._codes)]
        contents = self._add_compressed("\n".join(operators).encode())
        resources = f"<< /XObject << /Picture {picture} 0 R >> /Font << /Text {_FONT} 0 R >> >>"
        entries = f"/MediaBox [0 0 {across} {up}] /Resources {resources} /Contents {contents} 0 R"
        self._pages.append(self._add(f"/Type /Page /Parent {_PAGES} 0 R {entries}"))

    def close(self) -> None:
        self._add_font()
        kids = "\n".join(f"{page} 0 R" for page in self._pages)
        self._add(f"/Type /Pages /Count {len(self._pages)} /Kids [{kids}]", number=_PAGES)
        self._add(f"/Type /Catalog /Pages {_PAGES} 0 R", number=_CATALOG)
        count, table = len(self._offsets) + 1, "".join(f"{offset:010} 00000 n \n" for offset in self._offsets)
        trailer = f"trailer\n<< /Size {count} /Root {_CATALOG} 0 R >>\nstartxref\n{self._size}\n%%EOF\n"
        self._emit(f"xref\n0 {count}\n0000000000 65535 f \n{table}{trailer}".encode())
        self._stream.flush()

    def _add_font(self) -> None:
        program = font_program()
        descriptor = self._add(
            f"/Type /FontDescriptor /FontName /Boxes /Flags 5 /FontBBox [0 {DESCENT} {ADVANCE} {ASCENT}] /StemV 80"
            f" /ItalicAngle 0 /Ascent {ASCENT} /Descent {DESCENT} /CapHeight {ASCENT}"
            f" /FontFile2 {self._add(f'/Length1 {len(program)}', program)} 0 R"
        )
        glyphs = self._add_compressed(b"\0\0" + b"\0\1" * len(self._codes))
        face = self._add(
            f"/Type /Font /Subtype /CIDFontType2 /BaseFont /Boxes /DW {ADVANCE} /FontDescriptor {descriptor} 0 R"
            f" /CIDToGIDMap {glyphs} 0 R /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>"
        )
        meanings = self._add_compressed(unicode_map(self._codes))
        entries = f"/Encoding /Identity-H /DescendantFonts [{face} 0 R] /ToUnicode {meanings} 0 R"
        self._add(f"/Type /Font /Subtype /Type0 /BaseFont /Boxes {entries}", number=_FONT)

    def _add_compressed(self, data: bytes) -> int:
        return self._add("/Filter /FlateDecode", zlib.compress(data))

    def _add(self, entries: str, data: bytes | None = None, number: int = 0) -> int:
        """Write a dictionary, or a stream with one, as an object. Returns its number."""
        if not number:
            self._offsets.append(0)
            number = len(self._offsets)
        self._offsets[number - 1] = self._size
        if data is None:
            self._emit(f"{number} 0 obj\n<< {entries} >>\nendobj\n".encode())
        else:
            head = f"{number} 0 obj\n<< {entries} /Length {len(data)} >>\nstream\n"
            self._emit(head.encode() + data + b"\nendstream\nendobj\n")
        return number

    def _emit(self, data: bytes) -> None:
        self._stream.write(data)
        self._size += len(data)


def _encode(bgr: np.ndarray) -> tuple[str, bytes]:
    """A picture's PDF entries and data: a photo as JPEG, and flat colours without loss, which suits them better."""
    blue, green, red = bgr.transpose(2, 0, 1)
    grey = np.array_equal(blue, green) and np.array_equal(blue, red)
    pixels = np.ascontiguousarray(bgr[..., :1]) if grey else cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    space = "/ColorSpace /DeviceGray" if grey else "/ColorSpace /DeviceRGB"
    repeats = green[::8, 1:] == green[::8, :-1]
    if repeats.sum() >= _FLAT_SHARE * repeats.size or max(bgr.shape) > _LONGEST_JPEG:
        return f"{space} /Filter /FlateDecode", zlib.compress(pixels.data)
    return f"{space} /Filter /DCTDecode", simplejpeg.encode_jpeg(pixels, _JPEG_QUALITY, "GRAY" if grey else "RGB")
