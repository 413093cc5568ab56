"""Label and result files of any format, as `Page`s. Nothing here imports torch or opens a picture."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...errors import InputError
from ...images import FilePath
from ...results import Page
from . import icdar2015, jsonl
from .jsonl import write_jsonl
from .source import Source

__all__ = ["FORMATS", "read_labels", "write_jsonl"]

FORMATS: dict[str, Callable[[Source], Sequence[Page]]] = {
    "jsonl": jsonl.read,
    "icdar2015": icdar2015.read,
}


def read_labels(path: FilePath, format: str | None = None, images: FilePath | None = None) -> Sequence[Page]:
    """Read a label file, or a folder or zip of them. `format` is a key of FORMATS, or None to recognise it.

    `Page.file` is the picture's absolute path if it is found, and otherwise the name that the labels give.
    """
    if format is not None and format.lower() not in FORMATS:
        raise InputError(f"{path}: unknown format {format!r}; choose from {', '.join(FORMATS)}")
    source = Source(Path(path).expanduser(), Path(images).expanduser() if images else None)
    guess = "jsonl" if any(f.path.suffix == ".jsonl" for f in source.files(".jsonl")) else "icdar2015"
    return FORMATS[format.lower() if format else guess](source)
