"""Brings a result into its truth's coordinates, or refuses it where the two describe different pixels."""

import os
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import ExifTags, Image

from ..data.formats.pictures import with_size
from ..errors import InputError
from ..text.results import Page, Word
from .icdar import mark_detection

_TURNED = "only one side applies the EXIF turn; state apply_exif, and put the picture where either side names it"
# For each EXIF orientation: whether it swaps the axes, and then whether it mirrors x and y.
_TURNS = {
    2: (False, (True, False)),
    3: (False, (True, True)),
    4: (False, (False, True)),
    5: (True, (False, False)),
    6: (True, (True, False)),
    7: (True, (True, True)),
    8: (True, (False, True)),
}


def align(truth: Page, result: Page) -> Page:
    """The result, turned if only one side applies its picture's EXIF tag and the picture is at hand."""
    if truth.apply_exif != result.apply_exif:
        orientation, stored_size = _read_header(truth.file) or _read_header(result.file) or (0, (0, 0))
        if not orientation:
            _refuse_unseen_turn(truth, result)
        elif turned := _turn(result, orientation, stored_size):
            # Rows of coordinates state no size and no turn, and some tools write them for the turned picture.
            if not (truth.width and result.width) and _hits(truth, result) > _hits(truth, turned):
                return result
            result = turned
    if result.width and result.height:
        _check_size(truth if truth.frame else with_size(truth), result)
    return result


def _turn(page: Page, orientation: int, stored_size: tuple[int, int]) -> Page | None:
    """From stored to turned pixels, or back. None if there is no turn, or the page is of another size."""
    if orientation not in _TURNS:
        return None
    swaps, mirrors = _TURNS[orientation]
    axes = [1, 0] if swaps else [0, 1]
    turned_size = stored_size[::-1] if swaps else stored_size
    old_size, size = (turned_size, stored_size) if page.apply_exif else (stored_size, turned_size)
    if page.width and (page.width, page.height) != old_size:
        return None

    def mirror(points: np.ndarray) -> np.ndarray:
        return np.where(mirrors, turned_size - points, points).astype(np.float32)

    def move(points: np.ndarray) -> np.ndarray:
        return mirror(points)[:, axes] if page.apply_exif else mirror(points[:, axes])

    def move_word(word: Word) -> Word:
        chars = tuple(replace(char, polygon=move(char.polygon)) for char in word.chars)
        return replace(word, polygon=move(word.polygon), chars=chars)

    words, unread = tuple(map(move_word, page)), tuple(map(move, page.unread))
    return replace(page, words=words, unread=unread, width=size[0], height=size[1], apply_exif=not page.apply_exif)


def _read_header(picture: str) -> tuple[int, tuple[int, int]] | None:
    """The orientation and the stored size. Pictures of other formats are always turned."""
    if os.path.isfile(picture):
        formats = "JPEG", "PNG", "WEBP"
        with suppress(OSError, SyntaxError, Image.DecompressionBombError), Image.open(picture, "r", formats) as image:
            return image.getexif().get(ExifTags.Base.Orientation) or 1, image.size
    return None


def _hits(truth: Page, result: Page) -> int:
    return int((mark_detection(truth.words, result.words).truth > 0).sum())


def _refuse_unseen_turn(truth: Page, result: Page) -> None:
    """Without the picture, a turn shows in that no word fits as it is, and most fit once turned."""
    sized = result if result.width else truth
    if sized.width and result.words and not _hits(truth, result):
        for orientation, (swaps, _) in _TURNS.items():
            stored_size = (sized.height, sized.width) if swaps and sized.apply_exif else (sized.width, sized.height)
            turned = _turn(result, orientation, stored_size)
            if turned and _hits(truth, turned) > max(1, len(result) / 2):
                raise InputError(f"{result.file}: the results fit the truth only when turned: {_TURNED}")


def _check_size(truth: Page, result: Page) -> None:
    size, true_size = (result.width, result.height), (truth.width, truth.height)
    if all(true_size):
        # A pixel more or less, from another tool's rounding, moves no word.
        differs, turned = np.abs(np.subtract(size, true_size)).max() > 1, size[::-1] == true_size
        claim = f"the truth for {truth.width} x {truth.height}"
    else:
        corners = np.array([word.polygon.min(axis=0) for word in truth]).reshape(-1, 2)
        outside = (corners >= size).any(axis=1)
        turned = bool(outside.any() and truth.apply_exif != result.apply_exif and (corners < size[::-1]).all())
        differs = turned or outside.sum() > len(corners) / 2
        claim = "true words lie outside it"
    if differs:
        cause = _TURNED if turned else "scale the results to the labelled picture"
        raise InputError(f"{result.file}: the results are for a size of {size[0]} x {size[1]}, and {claim}: {cause}")
