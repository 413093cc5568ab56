"""TSV, hOCR and PDF: one document on standard output, or one for each input file in a folder."""

import io
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from ...errors import note
from ...files import unused, write_atomically
from ...images import Frame
from ...output.hocr import HocrWriter
from ...output.pdf import PdfWriter
from ...output.tsv import TsvWriter
from ...text.results import Page
from .results import STDIN

WRITERS: dict[str, type[TsvWriter | HocrWriter | PdfWriter]] = {"tsv": TsvWriter, "hocr": HocrWriter, "pdf": PdfWriter}
MARK = b"charnet_d2"  # A comment at the start of our overlays and PDFs.


class Documents(ExitStack):
    """A document appears when its input's last page is written. One that an error cuts short is dropped."""

    def __init__(self, format: str, folder: Path) -> None:
        super().__init__()
        self._format, self._folder = format, folder
        self._input: str | None = None

    def exists_for(self, name: str) -> bool:
        return self._path(name).exists()

    def write(self, page: Page, frame: Frame) -> None:
        if page.file != self._input:
            self.close()
            self._input, path = page.file, unused(self._path(page.file))
            self.push(lambda failure, *_: None if failure else note(f"wrote {path}"))
            stream = self.enter_context(write_atomically(path, binary=self._format == "pdf"))
            self._writer = WRITERS[self._format](stream)
            self.callback(self._writer.close)
        if isinstance(self._writer, PdfWriter):
            self._writer.write(page, frame.pixels(), frame.dpi)
        else:
            self._writer.write(page)
        if frame.share == 1:
            self.close()

    def _path(self, name: str) -> Path:
        return self._folder / f"{Path(output_name(name)).stem}.{self._format}"


def printing_writer(format: str) -> TsvWriter | HocrWriter:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    return (TsvWriter if format == "tsv" else HocrWriter)(sys.stdout)


def output_name(name: str) -> str:
    return "stdin" if name == STDIN else name


def is_our_own(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return MARK in file.read(48)
