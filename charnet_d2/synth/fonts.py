"""Fonts as caches of glyph bitmaps. Rasterising each glyph once is what makes the renderer fast."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFont

from ..errors import InputError

EM = 44
_SUFFIXES = {".ttf", ".otf", ".ttc"}
_INSTALLED = Path(sys.prefix) / "fonts"  # The machine's own are left out, so that a seed draws the same everywhere.
_UNSUITABLE = ("*emoji*", "*symbol*", "*math*", "*dingbat*", "d050000l*", "*hairline*", "*barcode*")


@dataclass(frozen=True, slots=True)
class Glyph:
    """`left` and `top` place the bitmap relative to the pen on the baseline."""

    bitmap: np.ndarray
    left: int
    top: int
    advance: float

    def varied(self, scale: float, drop: int) -> "Glyph":
        """Enlarged about the pen, and moved down."""
        bitmap = cv2.resize(self.bitmap, None, fx=scale, fy=scale)
        return Glyph(bitmap, round(self.left * scale), round(self.top * scale) + drop, self.advance * scale)


class Font:
    """A font file, or Pillow's built-in font if the path is None."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._face = path, _open_face(path)
        self._glyphs: dict[str, Glyph | None] = {}

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        return Font, (self.path,)  # An open face does not pickle.

    def glyph(self, character: str) -> Glyph | None:
        """None if the font lacks the character."""
        if character not in self._glyphs:
            self._glyphs[character] = None
            with suppress(OSError):  # FreeType gives up on a few very intricate outlines.
                glyph = self._rasterise(character)
                if glyph.bitmap.any() and not np.array_equal(glyph.bitmap, self._placeholder):
                    self._glyphs[character] = glyph
        return self._glyphs[character]

    def covers(self, text: str) -> bool:
        return all(map(self.glyph, set(text) - {" "}))

    @cached_property
    def cap_height(self) -> float:
        capital = self.glyph("H")
        return max(-capital.top, EM / 3) if capital else 0.7 * EM

    @cached_property
    def capitals_only(self) -> bool:
        """Whether lower case is drawn as capitals, large or small: then it neither rises nor descends."""
        glyphs = [glyph for letter in "adehnp" if (glyph := self.glyph(letter))]
        return len(glyphs) == 6 and np.ptp([glyph.top for glyph in glyphs]) < 0.09 * self.cap_height

    @cached_property
    def joined(self) -> bool:
        """Whether letters reach their neighbours, as in scripts, which nobody sets in capitals."""
        glyphs = [glyph for letter in "acehmnu" if (glyph := self.glyph(letter))]
        return sum(glyph.bitmap.shape[1] > glyph.advance + 1 for glyph in glyphs) > 5

    @cached_property
    def fixed_advance(self) -> float:
        """That of every character in a monospaced font, and 0 in any other."""
        narrow, wide = map(self._face.getlength, "iM")
        return wide if narrow == wide else 0.0

    @cached_property
    def space(self) -> float:
        return float(np.clip(self._face.getlength(" "), 0.2 * self.cap_height, 0.45 * self.cap_height))

    @cached_property
    def stroke_width(self) -> float:
        """As a share of the cap height."""
        glyph = self.glyph("o")
        if glyph is None:
            return 0.1
        ink = np.pad(glyph.bitmap, 1).astype(float)
        return 2 * ink.sum() / np.hypot(*np.gradient(ink)).sum() / self.cap_height

    @cached_property
    def _placeholder(self) -> np.ndarray:
        return self._rasterise("\U0010fffe").bitmap

    def _rasterise(self, character: str) -> Glyph:
        mask, (left, top) = self._face.getmask2(character, "L", anchor="ls")
        bitmap = np.asarray(Image.Image()._new(mask)) if min(mask.size) else np.zeros((0, 0), np.uint8)
        x0, y0, x1, y1 = mask.getbbox() or (0, 0, 0, 0)
        return Glyph(bitmap[y0:y1, x0:x1].copy(), left + x0, top + y0, self._face.getlength(character))


class FontSource:
    """The fonts under some folders; with none, the Python environment's fonts or else Pillow's own.

    A folder's share goes by the root of its size, so that a few everyday faces are not lost among a thousand.
    """

    def __init__(self, folders: Sequence[str], exclude: Sequence[str] = ()) -> None:
        groups = [_load_folder(folder, exclude) for folder in folders] or [_load_installed(exclude)]
        self.fonts = [font for group in groups for font in group]
        self._weights = list(accumulate(len(group) ** -0.5 for group in groups for _ in group))

    def sample(self, cap_height: float, monospaced: bool, rng: Random) -> Font:
        """Of a few fonts, the first whose strokes show at this size and that is monospaced if that is wanted."""
        choices = rng.choices(self.fonts, cum_weights=self._weights, k=40 if monospaced else 3)
        suitable = (f for f in choices if (f.fixed_advance or not monospaced) and f.stroke_width * cap_height > 1)
        return next(suitable, choices[-1])


def _load_folder(folder: str, exclude: Sequence[str]) -> list[Font]:
    paths = _font_files(Path(folder), exclude)
    if not paths:
        raise InputError(f"{folder}: no .ttf, .otf or .ttc fonts there")
    return [Font(path) for path in paths]


def _load_installed(exclude: Sequence[str]) -> list[Font]:
    fonts = []
    for path in _font_files(_INSTALLED, (*exclude, *_UNSUITABLE)):
        with suppress(InputError):  # The user did not ask for this one.
            fonts.append(Font(path))
    return fonts or [Font(None)]


def _open_face(path: Path | None) -> Any:
    try:
        return (
            ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.BASIC) if path else ImageFont.load_default(EM)
        )
    except OSError as error:
        raise InputError(f"{path}: not a readable font ({error})") from None


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    name = path.name.lower()
    return name.startswith(".") or any(fnmatch(name, pattern.lower()) for pattern in patterns)


def _font_files(root: Path, exclude: Sequence[str]) -> list[Path]:
    paths = [root] if root.is_file() else sorted(root.rglob("*"))
    return [path for path in paths if path.suffix.lower() in _SUFFIXES and not is_excluded(path, exclude)]
