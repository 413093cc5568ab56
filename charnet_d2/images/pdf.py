"""PDF pages as a viewer shows them: turned, cropped, with annotations and filled-in forms."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import InputError

DPI = 200
# A larger page, such as a poster or a photo stored at a pixel a point, is drawn at fewer dots an inch.
_MAX_PIXELS, _MAX_SIDE = 25_000_000, 30_000
_POINTS_AN_INCH = 72
_PAGES_AN_OPENING = 16  # PDFium keeps the data of every page that it has drawn, until the document is closed.
# PDFium allows one call at a time in a process. The garbage collector may close a document during another call.
_LOCK = threading.RLock()


def is_pdf(head: bytes) -> bool:
    return b"%PDF-" in head  # Viewers allow a kilobyte of anything before it.


class Pdf:
    """Draws one page at a time. Close it after use."""

    def __init__(self, file: IO[bytes]) -> None:
        self._source = file.getvalue() if isinstance(file, io.BytesIO) else Path(file.name).absolute()
        self._drawn = 0
        with _pdfium() as pdfium:
            self._document = self._open(pdfium)
            self.page_count = len(self._document)

    def draw(self, number: int) -> tuple[np.ndarray, float]:
        """A page, counted from 1, and its dots an inch."""
        with _pdfium() as pdfium:
            self._drawn += 1
            if self._drawn % _PAGES_AN_OPENING == 0:
                self._document.close()
                self._document = self._open(pdfium)
            page = self._document[number - 1]
            try:
                width, height = page.get_size()
                largest = min(math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
                scale = min(DPI / _POINTS_AN_INCH, largest)
                bitmap = page.render(scale, force_bitmap_format=pdfium.raw.FPDFBitmap_BGR)
                pixels = bitmap.to_numpy().copy()
                bitmap.close()
            finally:
                page.close()
        return pixels, scale * _POINTS_AN_INCH

    def close(self) -> None:
        with _pdfium():
            self._document.close()

    def _open(self, pdfium: Any) -> Any:
        document = pdfium.PdfDocument(self._source)
        document.init_forms()
        return document


@contextmanager
def _pdfium() -> Iterator[Any]:
    import pypdfium2

    try:
        with _LOCK:
            yield pypdfium2
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is locked with a password or a certificate; save a copy without") from None
        raise InputError(f"damaged or empty PDF: {error}") from None
