"""MMOCR 1.x: one JSON file, whose `data_list` has each picture's `instances`."""

import re
from typing import Any

from ...errors import blame
from ...text.results import IGNORED_TEXT, Page, Word
from .source import LabelFile, Source
from .words import box_corners, make_size, make_word


def read(source: Source) -> list[Page]:
    file = source.only_file(find(source))
    document, folder = file.json(), file.path.absolute().parent
    with blame(str(file.path)):
        entries = document["data_list"]
        has_texts = any(item.get("text") is not None for entry in entries for item in entry["instances"])
    pages = []
    for number, entry in enumerate(entries, 1):
        with blame(f"{file.path}: picture {number}"):
            picture = source.picture_named(entry["img_path"], folder, folder / "imgs", folder.parent)
            words = tuple(_make_word(item, has_texts) for item in entry["instances"])
            pages.append(Page(picture, words, *make_size(entry), apply_exif=False))  # MMOCR ignores the tag.
    return pages


def find(source: Source) -> list[LabelFile]:
    return source.files_like(re.compile(r'"data_list"\s*:\s*\['), ".json")


def _make_word(item: dict[str, Any], has_text: bool) -> Word:
    text = IGNORED_TEXT if item.get("ignore") else item["text"] if has_text else ""
    return make_word(text, item.get("polygon") or box_corners(*item["bbox"]))
