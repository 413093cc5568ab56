"""What the formats with one label file a picture, and one row a word, have in common."""

import re
from collections.abc import Callable, Iterable, Iterator

from ...errors import InputError, blame
from ...text.results import Page, Word
from .source import LabelFile, Source
from .words import make_word

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"

# Parts a row into its coordinates and the rest, which is None if the row ends with them.
SplitRow = Callable[[str], tuple[list[str], str | None]]

_TITLE_ROW = re.compile(r'"?(x_?[01]?|x_?min|left)"?[\s,]+"?(y_?[01]?|y_?min|top)\b', re.IGNORECASE)
_IS_NUMBER = re.compile(rf"\s*{NUMBER}\s*").fullmatch


def rows(file: LabelFile) -> Iterator[tuple[str, str]]:
    return ((place, row) for place, row in file.lines() if not _TITLE_ROW.match(row))


def all_rows(source: Source) -> list[str]:
    return [row for file in source.files_per_picture(".txt") for _, row in rows(file)]


def count_numbers(fields: list[str]) -> int:
    """How many fields at the start are numbers."""
    return next((index for index, field in enumerate(fields) if not _IS_NUMBER(field)), len(fields))


def unquote(text: str) -> str:
    """Undo the competition's optional quoting, in which a backslash escapes a quote or a backslash."""
    quoted = re.fullmatch(r'\s*"(.*)"\s*', text)
    return re.sub(r'\\(["\\])', r"\1", quoted[1]) if quoted else text


def make_pages(source: Source, labels: Iterable[tuple[LabelFile, Iterable[Word]]]) -> list[Page]:
    """These benchmarks were labelled on the stored pixels, whatever the EXIF tag says."""
    pages = []
    seen: dict[str, LabelFile] = {}
    for file, words in labels:
        picture = source.picture_for(file)
        if seen.setdefault(picture, file) is not file:
            raise InputError(f"{file.path}: labels the same picture as {seen[picture].path}")
        pages.append(Page(picture, tuple(words), apply_exif=False))
    return pages


def read_rows(source: Source, split: SplitRow) -> list[Page]:
    """Read rows of coordinates and text. Results may lack the text, and have a confidence before it."""
    files = source.files_per_picture(".txt")
    tables = [[_split_row(place, row, split) for place, row in rows(file)] for file in files]
    rests = [rest for table in tables for _, _, rest in table]
    names = [file.path.name.lower() for file in files]
    scored = not any(name.startswith(("gt_", "poly_gt_")) for name in names) and _start_with_confidence(rests)
    needs_text = not any(name.startswith("res_") for name in names) and any(rests)
    # Spreadsheets pad rows with commas. A text may end with one too, but not most texts.
    padded = sum(bool(rest and rest.endswith(",")) for rest in rests) > max(2, len(rests) / 2) and not scored

    def word(place: str, coordinates: list[str], rest: str | None) -> Word:
        with blame(place):
            if rest is None and needs_text:
                raise ValueError("a coordinate or the text is missing")
            if padded and rest and rest.endswith(","):
                raise ValueError("most rows end with a comma; remove it, or put the text in double quotes")
            score, _, text = (rest or "").partition(",") if scored else ("1", "", rest or "")
            return make_word(unquote(text), coordinates, score)

    return make_pages(source, zip(files, ([word(*row) for row in table] for table in tables), strict=True))


def _split_row(place: str, row: str, split: SplitRow) -> tuple[str, list[str], str | None]:
    with blame(place):
        return place, *split(row)


def _start_with_confidence(rests: list[str | None]) -> bool:
    """One row cannot tell a confidence from a text such as 0.5, so nine in ten of a set's rows must agree."""
    parts = [(rest or "").partition(",") for rest in rests]
    fractions = [first for first, _, _ in parts if _IS_NUMBER(first) and 0 <= float(first) <= 1]
    # Whole numbers alone are texts, unless several have another field after them.
    telling = any("." in first for first in fractions) or sum(bool(comma) for _, comma, _ in parts) > 2
    return telling and len(fractions) >= 0.9 * len(parts)
