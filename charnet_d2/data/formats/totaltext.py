"""Total-Text as distributed: poly_gt_img1.txt, which is printed NumPy output, or poly_gt_img1.mat."""

import re
from collections.abc import Iterator

import numpy as np

from ...errors import blame
from ...text.results import IGNORED_TEXT, Page, Word
from .matlab import load_mat
from .rows import find_row_files, make_pages
from .source import LabelFile, Source
from .words import make_word

# Some records of the real set end with their text's closing quote, without the bracket.
_RECORD = re.compile(
    r"x:\s*\[\[([^]]*)\]\]\s*,\s*y:\s*\[\[([^]]*)\]\]\s*,\s*ornt:\s*\[([^]]*)\]\s*,"
    r"""\s*transcriptions:\s*\[(.*)(?:\]|(?<=['"]))""",
    re.IGNORECASE,
)


def read(source: Source) -> list[Page]:
    files = find_row_files(source, ".txt", ".mat")
    readers = (_read_mat if file.path.suffix.lower() == ".mat" else _read_txt for file in files)
    return make_pages(source, ((file, words(file)) for file, words in zip(files, readers, strict=True)))


def starts_record(row: str) -> bool:
    return row.lower().startswith("x:")


def _read_txt(file: LabelFile) -> Iterator[Word]:
    records: dict[str, list[str]] = {}
    for place, line in file.lines():
        if starts_record(line) or not records:
            lines = records[place] = []
        lines.append(line)  # Long records are wrapped.
    for place, lines in records.items():
        with blame(place):
            if not (match := _RECORD.fullmatch(" ".join(lines))):
                raise ValueError("expected x: [[...]], y: [[...]], ornt: [...], transcriptions: [...]")
            xs, ys = (np.array(numbers.replace(",", " ").split(), float) for numbers in match.group(1, 2))
            yield _make_word(xs, ys, _parse_string(match[4]), _parse_string(match[3]))


def _read_mat(file: LabelFile) -> Iterator[Word]:
    variables = load_mat(file, "polygt", "gt")
    with blame(str(file.path)):
        table = variables["gt"] if "gt" in variables else variables["polygt"]
    for number, row in enumerate(table if table.size else (), 1):
        with blame(f"{file.path}: row {number}"):
            _, xs, _, ys, text, orientation = row
            yield _make_word(xs.ravel(), ys.ravel(), "".join(text.ravel()), "".join(orientation.ravel()))


def _parse_string(printed: str) -> str:
    """u'caf\\xe9' as café."""
    quoted = re.fullmatch(r"""\s*(?:[uU]?(['"])(.*)\1)?\s*""", printed)
    if not quoted:
        raise ValueError(f"expected a text in quotes, found {printed[:80]}")
    return (quoted[2] or "").encode("latin-1", "backslashreplace").decode("unicode_escape")


def _make_word(xs: np.ndarray, ys: np.ndarray, text: str, orientation: str) -> Word:
    if len(xs) != len(ys):
        raise ValueError(f"has {len(xs)} x but {len(ys)} y coordinates")
    ignored = orientation == "#" or text.strip() in ("", "#")
    return make_word(IGNORED_TEXT if ignored else text, np.stack([xs, ys], axis=1))
