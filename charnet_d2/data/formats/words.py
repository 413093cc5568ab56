"""Checked words from raw values. Every reader builds its words here, inside `blame`."""

import math
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely

from ... import geometry as geo
from ...text.results import Character, Page, Word

MAX_COORDINATE = 1e7
MAX_POINTS = 10_000
MAX_CROSSINGS = 500  # Touching counts too. Mending an outline for scoring takes time with their square.
# So it does with edges that lie side by side. Past this many points, an outline must not be a dense zigzag.
MAX_ZIGZAG_POINTS = 1000
ZIGZAG_LENGTH = 100  # times the longer side of its box


def make_polygon(points: Any) -> np.ndarray:
    """[[x, y], ...] or [x, y, ...] as an array, in the order given."""
    try:
        array = np.asarray(points, dtype=np.float64)
    except (ValueError, TypeError):
        array = np.empty(0)
    if array.size == 0 or array.size % 2 or array.shape[1:] not in ((), (2,)):
        raise ValueError(f"a polygon must be x, y pairs of numbers, not {reprlib.repr(points)}")
    if not np.abs(array).max() <= MAX_COORDINATE:  # Also true of NaN.
        raise ValueError(f"coordinates must be finite and within {MAX_COORDINATE:,.0f} pixels")
    polygon = array.reshape(-1, 2).astype(np.float32)
    if len(polygon) > MAX_POINTS:
        raise ValueError(f"a polygon has {len(polygon):,} points; the limit is {MAX_POINTS:,}")
    if len(polygon) > MAX_ZIGZAG_POINTS and _is_zigzag(polygon):
        raise ValueError(f"a polygon zigzags through {len(polygon):,} points; the limit is {MAX_ZIGZAG_POINTS:,}")
    if _is_scribble(polygon):
        raise ValueError(f"a polygon crosses or touches itself more often than the limit of {MAX_CROSSINGS} times")
    return polygon


def box_corners(left: Any, top: Any, right: Any, bottom: Any) -> list[Any]:
    return [left, top, right, top, right, bottom, left, bottom]


def make_word(text: Any, points: Any, score: Any = 1.0, chars: Any = None) -> Word:
    """`chars` are dicts with a polygon. Their text comes from the word's, which a user may have corrected.

    If there is not one for each non-space character, they are dropped.
    """
    if not isinstance(text, str):
        raise ValueError(f"a text must be a string in quotes, not {reprlib.repr(text)}")
    word = Word(unicodedata.normalize("NFC", text).strip(), make_polygon(points), _make_score(score))
    if not chars or word.ignored or len(chars) != len(word.glyphs):
        return word
    characters = tuple(map(_make_character, word.glyphs, chars))
    return Word(word.text, word.polygon, word.score, characters)


def make_page(picture: str, words: Iterable[Word], entry: Mapping[str, Any]) -> Page:
    """`entry` may have the keys that our JSON Lines, our COCO and our records share."""
    if (apply_exif := entry.get("apply_exif", True)) not in (True, False):
        raise ValueError(f"apply_exif must be true or false, without quotes, not {reprlib.repr(apply_exif)}")
    frame, seconds = int(entry.get("page") or 0), None if entry.get("seconds") is None else float(entry["seconds"])
    return Page(picture, tuple(words), *make_size(entry), bool(apply_exif), frame, seconds=seconds)


def make_size(entry: Mapping[str, Any], width: str = "width", height: str = "height") -> tuple[int, int]:
    """Width and height under these keys, or 0 where unknown."""
    return int(entry.get(width) or 0), int(entry.get(height) or 0)


def _is_zigzag(polygon: np.ndarray) -> bool:
    return bool(shapely.LinearRing(polygon).length > ZIGZAG_LENGTH * np.ptp(polygon, axis=0).max())


def _is_scribble(polygon: np.ndarray) -> bool:
    if len(polygon) * (len(polygon) - 3) / 2 <= MAX_CROSSINGS or shapely.LinearRing(polygon).is_simple:
        return False
    starts = polygon[(polygon != np.roll(polygon, 1, axis=0)).any(axis=1)].astype(float)
    ends = np.roll(starts, -1, axis=0)
    normals, low, high = geo.downward(ends - starts), np.minimum(starts, ends), np.maximum(starts, ends)
    crossings = 0
    for edge in range(2, len(starts)):
        # Two edges meet if their boxes do, and neither lies wholly to one side of the other. Neighbours always do.
        others = slice(int(edge == len(starts) - 1), edge - 1)
        start, end, normal = starts[edge], ends[edge], normals[edge]
        near = (low[others] <= high[edge]) & (high[others] >= low[edge])
        theirs = ((starts[others] - start) @ normal) * ((ends[others] - start) @ normal)
        meeting = others.start + np.flatnonzero(near[:, 0] & near[:, 1] & (theirs <= 0))
        ours = geo.dot(start - starts[meeting], normals[meeting]) * geo.dot(end - starts[meeting], normals[meeting])
        crossings += int((ours <= 0).sum())
        if crossings > MAX_CROSSINGS:
            return True
    return False


def _make_character(glyph: str, char: Mapping[str, Any]) -> Character:
    return Character(glyph, make_polygon(char["polygon"]), _make_score(char.get("score", 1.0)))


def _make_score(score: Any) -> float:
    if not math.isfinite(float(score)):
        raise ValueError(f"a score must be finite, not {score}")
    return float(score)
