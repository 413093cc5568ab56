"""Renders single level lines for the line reader, many times faster than whole scenes."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ..images import photometry
from ..images.grey import most_contrast
from ..text.classes import UNREAD_TEXT
from . import layout, paint
from .backgrounds import Backgrounds
from .fonts import Font, FontSource
from .phrases import PhraseSource, with_ligatures

TEXT_HEIGHT, PICTURE_HEIGHT, MARGIN = 28, 52, 28  # a little larger than a crop, which is cut from it anew each time
_FONT_TRIES = 60
_LONGEST = 20  # characters
_SCENE_KINDS = ("prose", "amount", "code", "plate", "source", "address", "leader", "display", "foreign")
_ARABIC_LETTERS = [0xFE8F, 0xFE95, *range(0xFE99, 0xFEA9, 4), *range(0xFEB1, 0xFEED, 4), 0xFEF1]  # with four forms each


def _everyday(encoding: str, last_row: int) -> list[int]:
    """A national standard's first rows of ideographs or syllables. The others are rare, and many fonts lack them."""
    pairs = bytes(byte for row in range(0xB0, last_row + 1) for cell in range(0xA1, 0xFF) for byte in (row, cell))
    return list(map(ord, pairs.decode(encoding)))


_SYLLABLES = {  # code points of a letter, and of the marks that may follow it
    "chinese": (_everyday("gb2312", 0xD6), ()),
    "japanese": ([*range(0x3041, 0x3094), *range(0x30A1, 0x30F4)], ()),
    "korean": (_everyday("euc_kr", 0xC8), ()),
    "devanagari": (range(0x915, 0x93A), [0x902, *range(0x93E, 0x943), 0x947, 0x948, 0x94B]),
    "thai": (range(0xE01, 0xE2F), [*range(0xE30, 0xE3A), *range(0xE40, 0xE45), 0xE48, 0xE49]),
    "hebrew": (range(0x5D0, 0x5EB), ()),
    "bengali": (range(0x995, 0x9A9), [0x9BE, 0x9BF, 0x9C0, 0x9C1, 0x9C7]),
}


@dataclass(frozen=True, slots=True)
class LinePicture:
    """A grey picture of one level line, whose text is TEXT_HEIGHT high and starts MARGIN from the left.

    `boxes` has (left, top, right, bottom) for each character of the text, spaces too, or is None where they are
    unknown. Then the text ends MARGIN from the right, and what shows in the margins is not part of it.
    """

    image: np.ndarray
    text: str
    boxes: np.ndarray | None = None
    any_case: bool = False
    any_spaces: bool = False
    printed: bool = False  # seldom slanted or blurred


class _Kind(NamedTuple):
    share: float
    text: Callable[[Random], str]
    printed: float  # the share that is plain print
    monospaced: float = 0.0  # the share of that


class LineRenderer:
    """
    Args:
        displays: seven-segment fonts.
        foreign: fonts of scripts outside the alphabet, which the reader learns to report as unread.
    """

    def __init__(
        self,
        phrases: PhraseSource,
        fonts: FontSource,
        backgrounds: Backgrounds,
        displays: Sequence[Font] = (),
        foreign: Sequence[Font] = (),
    ) -> None:
        self._phrases, self._fonts, self._backgrounds = phrases, fonts, backgrounds
        self._displays, self._foreign = displays, foreign
        self._kinds = {
            "sign": _Kind(36, phrases.sign, 0.14, 0.4),
            "prose": _Kind(38, phrases.prose, 0.65, 0.2),
            "amount": _Kind(5, phrases.amount, 0.65, 0.45),
            "code": _Kind(4, phrases.code, 0.8, 0.6),
            "plate": _Kind(2, phrases.plate, 0.3, 0.2),
            "source": _Kind(2, phrases.source, 1, 0.85),
            "address": _Kind(2.5, phrases.address, 0.9, 0.4),
            "jumble": _Kind(2, phrases.jumble, 0.8, 0.1),
            "leader": _Kind(1, phrases.leader, 1, 0.5),
            "display": _Kind(1.2 * bool(displays), phrases.display, 0.5),
            "foreign": _Kind(4 * bool(foreign), phrases.sign, 0.4),
            "stacked": _Kind(1.5, phrases.sign, 0),
            "empty": _Kind(3, phrases.sign, 0.2),
        }
        self._shares = list(accumulate(kind.share for kind in self._kinds.values()))

    def render(self, rng: Random) -> LinePicture:
        (name,) = rng.choices(list(self._kinds), cum_weights=self._shares)
        kind = self._kinds[name]
        printed = rng.random() < kind.printed
        if name == "empty":
            image = self._backgrounds.sample(2 * MARGIN + rng.randint(15, 70), PICTURE_HEIGHT, printed, rng)
            return LinePicture(most_contrast(image), "", np.zeros((0, 4), np.float32))
        name, drawn, font = self._choose(name, printed, rng)
        if name == "stacked":
            mask, boxes = _set_stacked(drawn, font, rng)
        else:
            # Of the foreign scripts only the square ones bear tracking, and they are often set wide.
            is_square = unicodedata.east_asian_width(max(drawn)) == "W"
            mask, boxes = _set_level(drawn, font, name in ("foreign", "display") and not is_square, printed, rng)
        if name == "display" and rng.random() < 0.5:
            mask = _with_unlit_segments(mask, boxes, drawn, font, rng)
        ink, boxes = _to_size(paint.vary_strokes(mask, printed, rng), boxes, printed, rng)
        text, boxes = _spell_out(drawn, boxes)
        text, boxes = _mark_unread(text, boxes) if name == "foreign" else (text, boxes)
        return LinePicture(self._paint(ink, printed, rng), text, boxes, printed=printed)

    def paragraph(self, length: float, count: int, printed: bool, rng: Random) -> tuple[list[list[str]], Font]:
        """For a scene: the words of up to `count` lines of one kind, which end near `length`, and their font."""
        (name,) = rng.choices(_SCENE_KINDS, [self._kinds[name].share ** 0.5 for name in _SCENE_KINDS])
        name, first, font = self._choose(name, printed, rng)
        lines, gap = [first], "" if name == "address" else " "
        for text in (self._text(name, rng) for _ in range(3 * count)):
            if font.covers(text) and len(lines[-1] + text) < length:
                lines[-1] += gap + text
            elif font.covers(text):
                lines.append(text)
        return [line.split() for line in lines[:count]], font

    def _choose(self, name: str, printed: bool, rng: Random) -> tuple[str, str, Font]:
        """The kind, a text and a font that has it."""
        while not (chosen := self._try(name, printed and rng.random() < self._kinds[name].monospaced, rng)):
            name = "jumble" if rng.random() < 0.1 else name  # Few fonts or none may have this kind's characters.
        return name, *chosen

    def _text(self, name: str, rng: Random) -> str:
        text = self._kinds[name].text(rng)[:_LONGEST].strip()
        if name == "foreign":  # often beside text that can be read
            parts = [_foreign_text(rng), text.split()[0][:6] if text.isascii() and rng.random() < 0.3 else ""]
            text = rng.choice(("", " ")).join(rng.sample(parts, 2)).strip()
        return text.upper().split()[0][:7] if name == "stacked" else text

    def _try(self, name: str, monospaced: bool, rng: Random) -> tuple[str, Font] | None:
        text = self._text(name, rng)
        for _ in range(_FONT_TRIES):
            special = {"display": self._displays, "foreign": self._foreign}.get(name)
            font = rng.choice(special) if special else self._fonts.sample(18, monospaced, rng)
            if not special and ((font.capitals_only and text != text.upper()) or (font.joined and text.isupper())):
                continue
            if font.covers(text) and (name == "foreign" or self._phrases.can_spell(text)):
                tied = with_ligatures(text)
                return tied if rng.random() < 0.5 and not font.fixed_advance and font.covers(tied) else text, font
        return None

    def _paint(self, ink: np.ndarray, printed: bool, rng: Random) -> np.ndarray:
        height, width = ink.shape
        image = self._backgrounds.sample(width, height, printed, rng, clutter=0.15)
        if rng.random() < (0.75 if image[::4, ::4, 1].std() > 30 else 0.05 if printed else 0.35):
            across, down = rng.uniform(-10, MARGIN - 2), rng.uniform(-10, (height - TEXT_HEIGHT) / 2)
            paint.paint_panel(image, layout.box_quads([(across, down, width - across, height - down)])[0], rng)
        if printed:
            paint.paint_print(image, ink, rng)
        else:
            paint.paint_sign(image, ink, 0.8 * TEXT_HEIGHT, lambda: self._backgrounds.texture(width, height, rng), rng)
        grey = most_contrast(image)
        if rng.random() < 0.3:
            light = photometry.smooth_field(rng, (width, height), rng.choice((2, 4, 7)), 100, 200)
            grey = cv2.multiply(grey, light, scale=1 / 170)
        return grey


def _foreign_text(rng: Random) -> str:
    script = rng.choice([*_SYLLABLES, "chinese", "chinese", "chinese", "arabic", "arabic", "thai", "devanagari"])
    if script == "arabic":  # From the left: a final form, medial ones, an initial one, or an alef.
        forms = [[1, *[3] * rng.randint(0, 3), 2] for _ in range(rng.randint(1, 3))]
        pieces = ("".join(chr(rng.choice(_ARABIC_LETTERS) + form) for form in piece) for piece in forms)
        return "".join(piece + rng.choice(("", " ", "ا", "ا ", "ر", "و", "د")) for piece in pieces).strip()
    letters, marks = _SYLLABLES[script]
    syllables = (
        chr(rng.choice(letters)) + (chr(rng.choice(marks)) if marks and rng.random() < 0.5 else "")
        for _ in range(rng.randint(2, 7) if marks or script == "hebrew" else rng.randint(1, 4))
    )
    return "".join(syllables)


def _set_level(text: str, font: Font, as_designed: bool, printed: bool, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """The ink, and a box for each character but the spaces."""
    tracking = 0 if as_designed else layout.choose_tracking(font, rng) * (0.3 if printed else 1)
    row = layout.set_row(text.split(), font, tracking, rng)
    pens = np.column_stack([row.pens, np.zeros(len(row.pens))])
    mask, shift = layout.stamp(row.glyphs, pens, layout.box_quads(row.boxes), font)
    boxes = np.array(row.boxes) + np.tile(shift, 2)
    if rng.random() < 0.04:  # underlined
        mask[round(shift[1] + font.cap_height * rng.uniform(0.05, 0.2)) :][:2] = 255
    return mask, boxes


def _set_stacked(word: str, font: Font, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """As it looks once the word is straightened: each letter lies on its side."""
    block = layout.set_stacked(word, font, rng)
    corners = block.char_quads[..., ::-1] * (1, -1) + (0, block.mask.shape[1])
    return np.rot90(block.mask).copy(), np.hstack([corners.min(1), corners.max(1)])


def _with_unlit_segments(mask: np.ndarray, boxes: np.ndarray, text: str, font: Font, rng: Random) -> np.ndarray:
    eight = font.glyph("8")
    if eight is None:
        return mask
    top, faint = round((boxes[0, 1] + boxes[0, 3] - len(eight.bitmap)) / 2), eight.bitmap // rng.randint(5, 12)
    for character, left in zip(text, boxes[:, 0].astype(int) + eight.left, strict=True):
        target = mask[top : top + faint.shape[0], left : left + faint.shape[1]]
        if character.isdigit() and target.shape == faint.shape:
            np.maximum(target, faint, out=target)
    return mask


def _to_size(mask: np.ndarray, boxes: np.ndarray, printed: bool, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """The ink at the picture's size, at times between pieces of other lines."""
    left, (top, bottom) = boxes[:, 0].min(), boxes[:, 1::2].mean(0)  # A phrase is cropped at its words' mean height.
    scale = TEXT_HEIGHT / max(bottom - top, 1)
    squeeze = math.exp(rng.triangular(-0.4, 0.2, 0) if printed else rng.triangular(-0.6, 0.25, -0.05))
    size = max(round(mask.shape[1] * scale * squeeze), 1), max(round(mask.shape[0] * scale), 1)
    small = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
    small = cv2.convertScaleAbs(small, alpha=255 / max(int(small.max()), 1))
    factor = np.divide(size, mask.shape[::-1])
    shift = np.rint((MARGIN - left * factor[0], (PICTURE_HEIGHT - TEXT_HEIGHT) / 2 - top * factor[1]))
    boxes = boxes * np.tile(factor, 2) + np.tile(shift, 2)
    shape = (round(boxes[:, 2].max()) + MARGIN, PICTURE_HEIGHT)

    def shifted(picture: np.ndarray, across: float, down: float, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        matrix = np.array([[1, 0, across], [0, 1, down]], float)
        return cv2.warpAffine(picture, matrix, shape, flags=cv2.INTER_NEAREST, borderMode=border)

    ink = line = shifted(small, *shift)
    for side in (-1, 1):
        if rng.random() < 0.3:
            other = np.roll(line, rng.randrange(shape[0]), 1)
            ink = cv2.max(ink, shifted(other, 0, side * round(TEXT_HEIGHT * rng.uniform(0.95, 1.3))))
    return ink, boxes


def _spell_out(drawn: str, boxes: np.ndarray) -> tuple[str, np.ndarray]:
    """The label: ligatures as their letters, and a box for each space too."""
    text, remaining = "", boxes.tolist()[::-1]
    spelt: list[list[float]] = []
    for word in drawn.split():
        if text:
            text += " "
            spelt.append([spelt[-1][2], spelt[-1][1], remaining[-1][0], spelt[-1][3]])
        for glyph in word:
            letters = unicodedata.normalize("NFKC", glyph) if "ﬀ" <= glyph <= "ﬄ" else glyph
            left, top, right, bottom = remaining.pop()
            step = (right - left) / len(letters)
            spelt += [[left + i * step, top, left + (i + 1) * step, bottom] for i in range(len(letters))]
            text += letters
    return text, np.array(spelt, np.float32)


def _mark_unread(text: str, boxes: np.ndarray) -> tuple[str, np.ndarray]:
    """The run of foreign characters as one."""
    run = re.search("[^ -~](.*[^ -~])?", text)
    assert run
    start, end = run.span()
    whole = np.hstack([boxes[start:end, :2].min(0), boxes[start:end, 2:].max(0)])
    return text[:start] + UNREAD_TEXT + text[end:], np.vstack([boxes[:start], whole, boxes[end:]])
