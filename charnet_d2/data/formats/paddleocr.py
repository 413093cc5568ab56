"""PaddleOCR's Label.txt: on each line a picture's path, a tab, and a JSON list of its words."""

import re
from typing import Any

from ...errors import blame
from ...text.results import IGNORED_TEXT, Page, Word
from .jsonl import parse_line
from .source import LabelFile, Source
from .words import make_word

# PaddleOCR's other mark for illegible text, and what PPOCRLabel leaves in boxes that nobody has read.
_NOT_TRANSCRIPTS = ("*", "TEMPORARY", "待识别", "NULL", "无法识别")


def read(source: Source) -> list[Page]:
    file = source.only_file(find(source))
    folder = file.path.absolute().parent
    pages = []
    for place, line in file.lines():
        with blame(place):
            name, tab, items = line.partition("\t")
            if not tab:
                raise ValueError("expected a picture's path, a tab and a JSON list")
            # PPOCRLabel starts each path with the name of the folder that it saves Label.txt in.
            picture = source.picture_named(name.strip(), folder, folder.parent, moved_to=folder)
            pages.append(Page(picture, tuple(map(_make_word, parse_line(items)))))
    return pages


def find(source: Source) -> list[LabelFile]:
    return source.files_like(re.compile(r"\t *\[ *[{\]]"), ".txt")


def _make_word(item: dict[str, Any]) -> Word:
    ignored = item.get("difficult") or item["transcription"] in _NOT_TRANSCRIPTS
    return make_word(IGNORED_TEXT if ignored else item["transcription"], item["points"], item.get("score", 1.0))
