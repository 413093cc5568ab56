"""Standard output and the progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from ...errors import abandon_stdout, file_error
from ...images import Frame

_SECONDS_BEFORE_BAR = 1
_BAR = "{l_bar}{bar}| {n:.0f}/{total} files [{elapsed}<{remaining}{postfix}]"


class Terminal:
    """Shows a bar once the work proves long, if standard error is a terminal. A page counts as a share of its file."""

    def __init__(self, files: list[str]) -> None:
        self.file_count, self._places = len(files), {name: place for place, name in enumerate(files)}
        self._start = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._bar is not None:
            self._bar.n = self._bar.n if failure else self.file_count
            self._bar.close()

    def advance(self, frame: Frame) -> None:
        done = self._places[frame.file] + frame.share
        if self._bar is not None:
            self._bar.set_postfix_str(frame.part, refresh=False)
            self._bar.update(done - self._bar.n)
        elif done < self.file_count and time.monotonic() - self._start >= _SECONDS_BEFORE_BAR and sys.stderr.isatty():
            from tqdm import tqdm  # It takes a tenth of a cold start.

            self._bar = tqdm(total=self.file_count, initial=done, bar_format=_BAR, miniters=0, postfix=frame.part)

    @contextmanager
    def printing(self) -> Iterator[None]:
        """Keep what is printed clear of the bar, send it at once, and say so if it cannot be written."""
        try:
            with nullcontext() if self._bar is None else self._bar.external_write_mode():
                yield
                sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            abandon_stdout()
            raise file_error("standard output", error) from None
