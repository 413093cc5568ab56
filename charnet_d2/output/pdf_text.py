"""A PDF page's invisible text: each word stretched over its place in the picture."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from .. import geometry as geo
from ..text.outlines import line_outlines
from ..text.results import Line, Page
from .pdf_font import ADVANCE, DESCENT
from .writer import one_line

# In heights of the text:
_SLIGHT_DRIFT = 0.3  # Text that leaves the page's axes by less is laid along them, which viewers take best.
_LOW_WORD = 0.55  # A word that fills less of its line's height is not stretched to it.


def text_layer(page: Page, height: int, scale: float, codes: dict[str, int]) -> Iterator[str]:
    """Operators for a picture of this height at `scale` points a pixel. New characters are added to `codes`."""
    yield "BT 3 Tr"
    boxes = geo.quads_to_rects(line_outlines([word.polygon for word in page], [[i] for i in range(len(page))]))
    for line in page.lines:
        for word, rect in zip(line.words, _on_one_baseline(line, boxes[list(line.indexes)]), strict=True):
            if not (text := one_line(word.text)) or word.ignored:
                continue
            if unicodedata.bidirectional(text[0]) in ("R", "AL"):  # Viewers turn Arabic and Hebrew round again.
                text = text[::-1]
            x, y, length, size, cos, sin = rect.tolist()
            length, size = max(length, 1), max(size, 1)
            drop = size * (0.5 + DESCENT / 1000)
            x, y = x - cos * length / 2 - sin * drop, y - sin * length / 2 + cos * drop
            stretch = 100 * length / (len(text) * size * ADVANCE / 1000)
            yield f"/Text {size * scale:.3f} Tf {stretch:.3f} Tz"
            yield f"{cos:.5f} {-sin:.5f} {sin:.5f} {cos:.5f} {x * scale:.3f} {(height - y) * scale:.3f} Tm"
            shown = _show(text, codes)
            # Poppler breaks a sloping word into letters, unless it is also given whole; PDFium takes 16 bits there.
            whole = f"/Span << /ActualText <feff{text.encode('utf-16-be').hex()}> >> BDC {shown} EMC"
            yield whole if cos and sin and max(text) <= "\uffff" else shown
            yield f"{stretch / 4:.3f} Tz {_show(' ', codes)}"
    yield "ET"


def _on_one_baseline(line: Line, rects: np.ndarray) -> np.ndarray:
    """The words' rects, at the line's own slope and height where they fit it, so that phrases are found too."""
    whole = _levelled(geo.quads_to_rects(line.polygon[None]))[0]
    centre, forward = whole[:2], whole[4:]
    shared = np.tile(whole, (len(rects), 1))
    shared[:, :2] = centre + geo.dot(rects[:, :2] - centre, forward)[:, None] * forward
    shared[:, 2] = rects[:, 2]
    fits = (rects[:, 3] > _LOW_WORD * whole[3]) & (geo.dot(rects[:, 4:], forward) > 0.97)
    return np.where(fits[:, None], shared, _levelled(rects))


def _levelled(rects: np.ndarray) -> np.ndarray:
    axes = rects[:, 4:].round()
    drifts = geo.norm(rects[:, 4:] - axes) * np.maximum(rects[:, 2], rects[:, 3])
    slight = (drifts < _SLIGHT_DRIFT * rects[:, 3]) & (np.abs(axes).sum(1) == 1)
    return np.hstack([rects[:, :4], np.where(slight[:, None], axes, rects[:, 4:])])


def _show(text: str, codes: dict[str, int]) -> str:
    return f"<{b''.join(codes.setdefault(char, len(codes) + 1).to_bytes(2, 'big') for char in text).hex()}> Tj"
