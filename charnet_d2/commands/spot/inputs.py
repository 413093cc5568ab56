"""From the paths that were given to the frames that are still to be read."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from ...errors import InputError, blame, report
from ...files import find_files, read_stream
from ...images import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Frame, split_frames
from .documents import Documents, is_our_own
from .results import RESULTS, STDIN, Results

_UNREADABLE_SUFFIXES = (".jxl",)  # Photos too, so not to be passed over in silence.
_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf", *VIDEO_SUFFIXES, *_UNREADABLE_SUFFIXES)


class Inputs:
    """`files` has each file once, under the first name that it was given by. `failed` if a folder was no use."""

    def __init__(self, paths: Sequence[str], output: Path | None, every: float, regions: str | None) -> None:
        self.failed, self._output, self._every = False, output, every
        by_target: dict[str, str] = {}
        for path in paths:
            for name in self._search(path) if path != STDIN and os.path.isdir(path) else [path]:
                by_target.setdefault(name if name == STDIN else os.path.realpath(name), name)
        self.files = list(by_target.values())
        self.regions = None
        if regions:
            from .regions import Regions

            self.regions = Regions(regions, self.files)

    def frames(self, results: Results | None, documents: Documents | None) -> Generator[Frame, None, None]:
        for name in self.files:
            if not results or not results.has_any(name):
                yield from self._split(name)
            elif not documents:
                yield from self._missing(name, results)
            # A document cannot be added to, so it is made anew unless all was done.
            elif not documents.exists_for(name) or any(self._missing(name, results)):
                yield from self._split(name)

    def _missing(self, name: str, results: Results) -> Iterator[Frame]:
        if not results.has(name, 0, None):
            yield from self._split(name, lambda number, seconds: not results.has(name, number, seconds))

    def _split(self, name: str, wanted: Callable[[int, float | None], bool] = lambda *_: True) -> Iterator[Frame]:
        try:
            apply_exif = self.regions.apply_exif(name) if self.regions else True
            with blame("standard input"):
                source = read_stream(sys.stdin.buffer) if name == STDIN else name
        except InputError as error:
            return iter([Frame(name, error)])
        return split_frames(source, apply_exif, self._every, wanted, name)

    def _search(self, folder: str) -> Iterable[str]:
        @cache
        def takes_output(parent: Path) -> bool:
            is_output = self._output is not None and os.path.realpath(parent) == os.path.realpath(self._output)
            return is_output or os.path.exists(parent / RESULTS)

        found = find_files(folder, _SUFFIXES, on_error=self._fail)
        found = [file for file in found if not (takes_output(file.parent) and is_our_own(file))]
        if not found:
            self._fail(InputError(f"{folder}: no pictures, PDFs or videos in this folder"))
        targets = {os.path.realpath(file) for file in found if not file.is_symlink()}
        return [str(file) for file in found if not (file.is_symlink() and os.path.realpath(file) in targets)]

    def _fail(self, error: Exception) -> None:
        report(error)
        self.failed = True
