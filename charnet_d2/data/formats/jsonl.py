"""Our own JSON Lines: one `Page.to_dict()` a line, as `charnet spot --json` prints it."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import blame
from ...files import FilePath, check_version, stored_path, write_atomically
from ...text.results import JSON_FORMAT_VERSION, Page
from .source import LabelFile, Source
from .words import make_page, make_polygon, make_word


def read(source: Source) -> list[Page]:
    file = source.only_file(find(source))
    pages = []
    for place, line in file.lines():
        with blame(place):
            pages.append(_parse_page(parse_line(line), source, file.path.parent))
    return pages


def find(source: Source) -> list[LabelFile]:
    named = [file for file in source.files(".jsonl") if file.path.suffix.lower() == ".jsonl"]
    return named or source.files_like(re.compile(r'\A\s*\{ *"(file|words)" *:'), ".json")


def write_jsonl(pages: Iterable[Page], path: FilePath) -> None:
    """Write one line a page. The file appears whole or not at all."""
    with write_atomically(path) as output:
        for page in pages:
            output.write(replace(page, file=stored_path(page.file, path)).to_json() + "\n")


def parse_line(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:  # Its own message would say "line 1".
        raise ValueError(f"broken JSON at character {error.pos + 1}: {error.msg}") from None


def _parse_page(entry: dict[str, Any], source: Source, folder: Path) -> Page:
    check_version(entry.get("version", 1), JSON_FORMAT_VERSION)
    # We write paths relative to the label file, and `spot` prints them relative to the working directory.
    picture = source.picture_named(entry["file"], folder, Path())
    words = tuple(
        make_word(word["text"], word["polygon"], word.get("score", 1.0), word.get("chars")) for word in entry["words"]
    )
    if source.verbatim:
        words = tuple(replace(word, text=raw["text"]) for word, raw in zip(words, entry["words"], strict=True))
    return replace(make_page(picture, words, entry), unread=tuple(map(make_polygon, entry.get("unread") or ())))
