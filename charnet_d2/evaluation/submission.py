"""Zips of results in the form that the Robust Reading Competition's scripts accept."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..geometry import signed_area
from ..text.results import Page, Word
from .protocols import get_protocol

SUBMITTED_PROTOCOLS = ("det", "e2e", "word-spotting", "mlt")


def write_submission(protocol: str, pages: Sequence[Page], path: Path) -> None:
    """Write `res_img_1.txt` for `img_1.jpg`. The zip is flat if the pictures are all in one folder."""
    rules = get_protocol(protocol)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in zip(_entry_names(pages), pages, strict=True):
            lines = []
            for word in page:
                fields = [str(value) for value in _corners(word, page).ravel()]
                if rules.ranks_by_score:
                    fields.append(f"{word.score:.6f}")
                if rules.reads_text:
                    fields.append(_quoted(word.text))
                lines.append(",".join(fields) + "\r\n")
            archive.writestr(name, "".join(lines))


def _entry_names(pages: Sequence[Page]) -> list[str]:
    files = [Path(os.path.abspath(page.file)) for page in pages]
    root = os.path.commonpath([file.parent for file in files]) if files else ""
    names = [
        file.relative_to(root).with_name(f"res_{page.stem}.txt").as_posix()
        for file, page in zip(files, pages, strict=True)
    ]
    if len(set(names)) < len(names):  # Such as a.jpg beside a.png.
        names = [f"{name[:-4]}{file.suffix}.txt" for name, file in zip(names, files, strict=True)]
    return names


def _corners(word: Word, page: Page) -> np.ndarray:
    """Four whole-pixel corners in the picture, clockwise: one line wound the other way voids a submission."""
    corners = word.polygon if len(word.polygon) == 4 else cv2.boxPoints(cv2.minAreaRect(word.polygon))
    if page.width and page.height:
        corners = corners.clip(0, (page.width - 1, page.height - 1))
    corners = corners.round().astype(np.int32)
    return corners if signed_area(corners) >= 0 else corners[[0, 3, 2, 1]]


def _quoted(text: str) -> str:
    """The scripts strip enclosing quotes, so text that has its own is wrapped in another pair."""
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"')) if '"' in text else text
