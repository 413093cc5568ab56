"""Where each page goes: standard output, results.jsonl, an overlay and a document."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, note, printable, report, uninterrupted
from ...files import unused
from ...images import Frame, write_image
from ...text.results import Page
from .documents import MARK, WRITERS, Documents, output_name, printing_writer
from .results import Results
from .terminal import Terminal

FORMATS = ("text", "json", *WRITERS)


class Outputs(ExitStack):
    def __init__(
        self, terminal: Terminal, format: str, output: Path | None, results: Results | None, draw: bool
    ) -> None:
        super().__init__()
        self._terminal, self._format, self._results, self._draw = terminal, format, results, draw
        self.documents = self.enter_context(Documents(format, output)) if output and format in WRITERS else None
        self._writer = None
        if format in WRITERS and not output:
            with terminal.printing():
                self._writer = printing_writer(format)
            self.callback(terminal.printing()(self._writer.close))

    def write(self, page: Page, frame: Frame) -> bool:
        """Whether all was written. The line in results.jsonl, which tells --resume so, follows the other files."""
        drawn = True
        with uninterrupted():
            if self.documents:
                self.documents.write(page, frame)
            if self._results and not self._results.has(page.file, page.frame, page.seconds):
                drawn = not self._draw or _write_overlay(self._results.folder, page, frame)
                self._results.add(page)
            if not self.documents:
                self._print(page, frame)
        return drawn

    def _print(self, page: Page, frame: Frame) -> None:
        with self._terminal.printing():
            if self._writer:
                self._writer.write(page)
            elif self._format == "json":
                sys.stdout.write(f"{page.to_json()}\n")
            else:
                heading = _heading(frame, several_files=self._terminal.file_count > 1)
                sys.stdout.write("\n".join(filter(None, (heading, page.text))) + "\n")


def _heading(frame: Frame, several_files: bool) -> str:
    name = f"# {printable(frame.file)}"
    return f"{name}, {frame.part}" if frame.part else name * several_files


def _write_overlay(folder: Path, page: Page, frame: Frame) -> bool:
    """Whether it worked. One that does not, such as a panorama too wide for JPEG, must not stop the rest."""
    try:
        path = unused(folder / f"{replace(page, file=output_name(page.file)).stem}.jpg")
        write_image(path, page.draw(frame.pixels()), MARK)
    except (InputError, OSError) as error:
        report(error)
        return False
    note(f"wrote {path}")
    return True
