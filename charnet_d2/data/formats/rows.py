"""What the formats with one label file a picture, and one row a word, have in common."""

import re
from collections.abc import Callable, Iterable, Iterator

from ...errors import InputError, blame
from ...text.results import IGNORED_TEXT, Page, Word
from .confidence import find_confidences
from .source import LabelFile, Source
from .words import make_word

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"

# Parts a row into its coordinates and the rest, which is None if the row ends with them.
SplitRow = Callable[[str], tuple[list[str], str | None]]

# Tells a file of labels from a readme or a table of figures.
_LABEL_ROW = re.compile(
    rf'^\W{{0,3}}(?:x:\s*\[|(?:{NUMBER}[ ,]+){{4}}"|(?:{NUMBER} *[,;\t] *){{7}}\d)', re.MULTILINE | re.IGNORECASE
)
_TITLE_ROW = re.compile(r'"?(x_?[01]?|x_?min|left)"?[\s,]+"?(y_?[01]?|y_?min|top)\b', re.IGNORECASE)
_DOUBLED_QUOTES = re.compile(r'[^"\\]*(?:""[^"\\]*)+')
_IS_NUMBER = re.compile(rf"\s*{NUMBER}\s*").fullmatch


def find_row_files(source: Source, *suffixes: str) -> list[LabelFile]:
    """The label files, one a picture. Where some are named like gt_img_1.txt, others count only if they hold rows."""
    files = source.files(*suffixes or (".txt", ".csv"))
    tables = [file for file in files if file.path.suffix.lower() == ".csv"]
    others = [file for file in files if file.path.suffix.lower() != ".csv"]
    in_tables = any(file.path == source.path or file.has_label_prefix or _holds_rows(file) for file in tables)
    usual = tables if in_tables and not any(map(_holds_rows, others)) else others
    named = {file for file in usual if file.has_label_prefix} or set(usual)
    stems = {file.picture_stem for file in named}
    return [
        file
        for file in files
        if file in named or (file.picture_stem not in stems and (file.has_label_prefix or _holds_rows(file)))
    ]


def rows(file: LabelFile) -> Iterator[tuple[str, str]]:
    return ((place, row) for place, row in file.lines() if not _TITLE_ROW.match(row))


def all_rows(source: Source) -> list[str]:
    return [row for file in find_row_files(source) for _, row in rows(file)]


def count_numbers(fields: list[str]) -> int:
    """How many fields at the start are numbers."""
    return next((index for index, field in enumerate(fields) if not _IS_NUMBER(field)), len(fields))


def unquote(text: str, doubled: bool = False) -> str:
    """Undo optional quoting. The competition escapes a quote or backslash with a backslash; CSV doubles a quote."""
    if not (quoted := re.fullmatch(r'\s*"(.*)"\s*', text)):
        return text
    doubled = doubled or bool(_DOUBLED_QUOTES.fullmatch(quoted[1]))  # A CSV writer may have made a .txt file.
    return quoted[1].replace('""', '"') if doubled else re.sub(r'\\(["\\])', r"\1", quoted[1])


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
    """Read rows of coordinates and text. Results may lack the text, and have a confidence before or after it."""
    files = find_row_files(source)
    tables = [[_split_row(place, row, split) for place, row in rows(file)] for file in files]
    rests = [rest or "" for table in tables for _, _, rest in table]
    names = [file.path.name.lower() for file in files]
    are_results = any(name.startswith("res_") for name in names)
    are_truth = any(name.startswith(("gt_", "poly_gt_")) for name in names)
    with blame(str(source.path)):
        strict = are_results or source.verbatim
        scored_texts = iter([(1.0, rest) for rest in rests] if are_truth else find_confidences(rests, strict))
    needs_text = not are_results and any(rest.strip() not in ("", IGNORED_TEXT) for rest in rests)
    # Spreadsheets pad rows with commas. A text may end with one too, but not most texts.
    padded = sum(rest.endswith(",") for rest in rests) > max(2, len(rests) / 2)

    def word(file: LabelFile, place: str, coordinates: list[str], rest: str | None) -> Word:
        with blame(place):
            if rest is None and needs_text:
                raise ValueError("a coordinate or the text is missing")
            if (scored := next(scored_texts)) is None:
                raise ValueError("lacks the confidence that other rows have")
            score, text = scored
            if padded and text.endswith(","):
                raise ValueError("most rows end with a comma; remove it, or put the text in double quotes")
            return make_word(unquote(text, doubled=file.path.suffix.lower() == ".csv"), coordinates, score)

    return make_pages(
        source, ((file, [word(file, *row) for row in table]) for file, table in zip(files, tables, strict=True))
    )


def _holds_rows(file: LabelFile) -> bool:
    return bool(_LABEL_ROW.search(file.head()))


def _split_row(place: str, row: str, split: SplitRow) -> tuple[str, list[str], str | None]:
    with blame(place):
        return place, *split(row)
