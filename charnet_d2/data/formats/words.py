"""Checked words from raw values. Every reader builds its words here, inside `blame`."""

import math
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...text.results import Character, Page, Word

MAX_COORDINATE = 1e7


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
    return array.reshape(-1, 2).astype(np.float32)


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
    return Page(picture, tuple(words), *make_size(entry), bool(apply_exif), int(entry.get("page") or 0))


def make_size(entry: Mapping[str, Any], width: str = "width", height: str = "height") -> tuple[int, int]:
    """Width and height under these keys, or 0 where unknown."""
    return int(entry.get(width) or 0), int(entry.get(height) or 0)


def _make_character(glyph: str, char: Mapping[str, Any]) -> Character:
    return Character(glyph, make_polygon(char["polygon"]), _make_score(char.get("score", 1.0)))


def _make_score(score: Any) -> float:
    if not math.isfinite(float(score)):
        raise ValueError(f"a score must be finite, not {score}")
    return float(score)
