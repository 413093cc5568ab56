"""Which format some labels are in, by their names and content."""

import re

from ...errors import InputError
from ...images import IMAGE_SUFFIXES
from . import adelaidet, coco, icdar2013, jsonl, labelme, mlt2017, mmocr, paddleocr, totaltext
from .rows import NUMBER, all_rows, count_numbers, find_row_files
from .source import Source

_ROW = re.compile(rf"^[^\w\n]*(x:|{NUMBER}[\s,;]+{NUMBER}[\s,;]+{NUMBER})", re.MULTILINE | re.IGNORECASE)


def recognise_format(source: Source) -> str:
    # Asked first, since SynthText's folder is too large to list.
    if source.path.name.lower() == "gt.mat" or (source.path / "gt.mat").is_file():
        return "synthtext"
    if source.path.suffix.lower() == ".mat":
        return "totaltext"
    found = {
        "jsonl": jsonl.find(source),
        "paddleocr": paddleocr.find(source),
        "labelme": labelme.find(source),
        "coco": coco.find(source),
        "mmocr": mmocr.find(source),
        "totaltext": [file for file in source.files(".mat") if file.path.suffix.lower() == ".mat"],
    }
    found = {name: files for name, files in found.items() if files}
    taken = {file for files in found.values() for file in files}
    texts = [file for file in find_row_files(source) if file not in taken and file.path.suffix.lower() != ".json"]
    if any(_ROW.search(file.head()) for file in texts) or (texts and not found):
        found[_recognise_rows(source)] = texts
    if not found:
        raise InputError(f"{source.path}: holds no labels in a known format")
    if len(found) > 1 and len({files[0] for files in found.values()}) > 1:
        kinds = " and ".join(f"{name} ({files[0].path.name})" for name, files in found.items())
        raise InputError(f"{source.path}: holds {kinds}; name one file, or the format")
    name = next(iter(found))
    return labelme.recognise_variant(source) if name == "labelme" else name


def _recognise_rows(source: Source) -> str:
    """Goes by most rows, so that a broken one is left for the reader to report with its line number."""
    rows = all_rows(source)
    if any(map(totaltext.starts_record, rows)):
        return "totaltext"
    if sum(map(adelaidet.fits, rows)) * 2 > len(rows):
        return "adelaidet"
    files = find_row_files(source)
    if any(file.path.stem.lower().endswith(IMAGE_SUFFIXES) for file in files):
        return "polygons"
    if sum(map(mlt2017.fits, rows)) * 2 >= len(rows) > 0:
        return "mlt2017"
    counts = [count_numbers(row.split(",")) for row in rows]
    if max(counts, default=8) < 8 and any(map(icdar2013.fits, rows)):
        return "icdar2013"
    if sum(count >= 12 for count in counts) * 5 >= len(rows) > 0:
        return "polygons"
    # SROIE's .csv files have four points, and addresses such as 27,29,MAIN ROAD.
    may_have_five = any(file.path.suffix.lower() != ".csv" for file in files)
    for row, count in zip(rows, counts, strict=True):
        fifth_point = count == 10 and row.count(",") == 10 and "." not in row.split(",")[8]
        if count >= 12 or (fifth_point and may_have_five):
            raise InputError(
                f"{source.path}: cannot tell where the text starts in {row[:100]!r};"
                " name the format as icdar2015 (always four points) or polygons"
            )
    return "icdar2015"
