"""Label and result files of any format, as `Page`s. Nothing here imports torch."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ...errors import InputError
from ...files import FilePath
from ...text.results import Page
from . import (
    adelaidet,
    coco,
    icdar2013,
    icdar2015,
    jsonl,
    labelme,
    mlt2017,
    mmocr,
    paddleocr,
    polygons,
    synthtext,
    totaltext,
)
from .coco import write_coco
from .jsonl import write_jsonl
from .pictures import read_labelled_image
from .recognition import recognise_format
from .source import Source

__all__ = ["FORMATS", "read_labelled_image", "read_labels", "write_coco", "write_jsonl"]

FORMATS: dict[str, Callable[[Source], Sequence[Page]]] = {
    "jsonl": jsonl.read,
    "icdar2015": icdar2015.read,
    "icdar2013": icdar2013.read,
    "mlt2017": mlt2017.read,
    "adelaidet": adelaidet.read,
    "totaltext": totaltext.read,
    "polygons": polygons.read,
    "synthtext": synthtext.read,
    "coco": coco.read,
    "mmocr": mmocr.read,
    "paddleocr": paddleocr.read,
    "labelme": labelme.read,
    "labelme-description": partial(labelme.read, text_field="description"),
}


def read_labels(
    path: FilePath, format: str | None = None, images: FilePath | None = None, verbatim: bool = False
) -> Sequence[Page]:
    """Read a label file, or a folder or zip of them. `format` is a key of FORMATS, or None to recognise it.

    `Page.file` is the picture's absolute path if it is found, and otherwise the name that the labels give.
    Texts are trimmed and composed (NFC), but with `verbatim`, which is for scoring, those of JSON Lines stay as
    written, and a field that may be either text or a confidence is refused.
    """
    if format is not None and format.lower() not in FORMATS:
        raise InputError(f"{path}: unknown format {format!r}; choose from {', '.join(FORMATS)}")
    source = Source(Path(path).expanduser(), Path(images).expanduser() if images else None, verbatim)
    pages = FORMATS[format.lower() if format else recognise_format(source)](source)
    if not pages and source.path.is_dir():
        raise InputError(f"{path}: holds no {format or 'known'} labels")
    return pages
