"""A picture's labels as one table of quads, so that augmentation and targets need no loops over words."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np
import shapely

from .. import geometry as geo
from ..text.alphabet import UNKNOWN, Alphabet
from ..text.orientation import character_quads
from ..text.results import IGNORED_TEXT, Character, Word


class Kind(IntEnum):
    IGNORED = 0
    WORD = 1
    WORD_WITHOUT_CHARACTERS = 2
    CHARACTER = 3


# A curved word takes a row for each of its segments.
REGION = np.dtype(
    [
        ("quad", np.float32, (4, 2)),
        ("window", np.float32, 4),  # left, top, right, bottom of the part of the picture that may show it
        ("beyond", np.float32, 2),  # the word's length before and after this segment, in segment lengths
        ("kind", np.int8),
        ("label", np.int32),
        ("any_case", bool),
    ]
)


def build_regions(
    words: Sequence[Word], polygons: Sequence[np.ndarray], alphabet: Alphabet, any_case: bool
) -> np.ndarray:
    quads, owners, beyond = geo.polygons_to_segments(polygons)
    chars = [char for word in words if not word.ignored for char in word.chars]
    kinds = [Kind.IGNORED if w.ignored else Kind.WORD if w.chars else Kind.WORD_WITHOUT_CHARACTERS for w in words]
    regions = np.zeros(len(quads) + len(chars), REGION)
    regions["window"] = -np.inf, -np.inf, np.inf, np.inf
    regions["label"], regions["any_case"] = UNKNOWN, any_case
    segments, characters = regions[: len(quads)], regions[len(quads) :]
    segments["quad"], segments["kind"] = quads, np.array(kinds, int)[owners]
    segments["beyond"] = beyond / geo.quads_to_rects(quads)[:, 2:3].clip(1)
    if chars:
        read = [polygon for word, polygon in zip(words, polygons, strict=True) if not word.ignored for _ in word.chars]
        characters["quad"] = character_quads([char.polygon for char in chars], read)
        characters["kind"] = Kind.CHARACTER
        characters["label"] = alphabet.encode("".join(char.text for char in chars))
    return regions


def move_regions(regions: np.ndarray, move: Callable[[np.ndarray], np.ndarray], size: tuple[int, int]) -> np.ndarray:
    """Map the points by `move`, and keep the regions that touch the new picture of (width, height)."""
    quads = move(regions["quad"].reshape(-1, 2).copy()).reshape(-1, 4, 2)
    visible = ((quads.max(1) > 0) & (quads.min(1) < size)).all(1)
    moved = regions[visible]
    moved["quad"], moved["window"] = quads[visible], (0, 0, *size)
    return moved


def shift_regions(regions: np.ndarray, x: float, y: float) -> np.ndarray:
    shifted = regions.copy()
    shifted["quad"] += (x, y)
    shifted["window"] += (x, y, x, y)
    return shifted


def regions_to_words(regions: np.ndarray, alphabet: Alphabet) -> list[Word]:
    """For drawing: a word per segment, spelled from the characters that lie in it."""
    chars = regions[regions["kind"] == Kind.CHARACTER]
    symbols = ["?" if label == UNKNOWN else alphabet.symbols[label] for label in chars["label"]]
    centres = chars["quad"].mean(1).T
    words = []
    for quad, kind in regions[regions["kind"] != Kind.CHARACTER][["quad", "kind"]]:
        inside = np.flatnonzero(shapely.contains_xy(shapely.polygons(quad), *centres) & (kind == Kind.WORD))
        found = tuple(Character(symbols[index], chars["quad"][index]) for index in inside)
        text = IGNORED_TEXT if kind == Kind.IGNORED else "".join(char.text for char in found)
        words.append(Word(text, quad, chars=found))
    return words
