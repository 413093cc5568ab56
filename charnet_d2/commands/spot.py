"""Find and read the text in pictures, or in folders of them.

Example: charnet spot photos/ --draw --output read/
"""

import argparse
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..errors import InputError, report
from ..files import find_files, stored_path
from ..images import IMAGE_SUFFIXES, UNREADABLE_SUFFIXES, page_count, read_frames, write_image
from ..output.overlay import draw_words
from ..reading.settings import PRESETS
from ..text.results import Page
from .options import add_model_options

# A picture's name, its page number (0 if it is the file's only one), and its pixels or what went wrong.
Frame = tuple[str, int, np.ndarray | Exception]

_SECONDS_BEFORE_BAR = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="pictures, or folders to search for them")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each picture")
    parser.add_argument("--output", type=Path, metavar="DIR", help="also write results.jsonl there")
    parser.add_argument("--draw", action="store_true", help="write overlays to DIR (default: output)")
    parser.add_argument("--lexicon", metavar="FILE", help="expected words, one a line")
    parser.add_argument("--preset", choices=PRESETS, default="default", help="trade accuracy against speed")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from ..runtime.spotter import TextSpotter

    files, failed = _find_files(args.paths)
    spotter = TextSpotter(args.weights, preset=args.preset, lexicon=args.lexicon, device=args.device)
    folder = args.output or (Path("output") if args.draw else None)
    with ExitStack() as stack:
        results = None
        if folder and files:
            folder.mkdir(parents=True, exist_ok=True)
            results = stack.enter_context(_unused(folder / "results.jsonl").open("x", encoding="utf-8"))
        progress = tqdm(files, unit="picture", disable=None, delay=_SECONDS_BEFORE_BAR)  # On a terminal only.
        for name, number, pixels in _read_ahead(_frames(progress)):
            if isinstance(pixels, Exception):
                report(pixels)
                failed = True
                continue
            page = replace(spotter(pixels), file=name, frame=number)
            tqdm.write(page.to_json() if args.json else _describe(page, len(files) > 1))
            sys.stdout.flush()
            if results:
                print(replace(page, file=stored_path(name, results.name)).to_json(), file=results, flush=True)
            if folder and args.draw:
                failed |= not _write_overlay(folder, page, pixels)
    return int(failed)


def _write_overlay(folder: Path, page: Page, pixels: np.ndarray) -> bool:
    """Whether it worked. One that does not, such as a panorama too wide for JPEG, must not stop the rest."""
    try:
        path = _unused(folder / f"{page.stem}.jpg")
        write_image(path, draw_words(pixels, page))
    except (InputError, OSError) as error:
        report(error)
        return False
    tqdm.write(f"wrote {path}", sys.stderr)
    return True


def _find_files(paths: Sequence[str]) -> tuple[list[str], bool]:
    """The files to read, and whether any folder had none."""
    files, failed, suffixes = [], False, IMAGE_SUFFIXES + UNREADABLE_SUFFIXES
    for path in paths:
        found = [str(file) for file in find_files(path, suffixes)] if Path(path).is_dir() else [path]
        if not found:
            report(InputError(f"{path}: no pictures in this folder"))
            failed = True
        files += found
    return files, failed


def _frames(files: Iterable[str]) -> Iterator[Frame]:
    for name in files:
        try:
            for number, pixels in enumerate(read_frames(name), page_count(name) > 1):
                yield name, number, pixels
        except (InputError, OSError) as error:
            yield name, 0, error


def _read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Decode the next picture while this one is read."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, frames, None)
        while frame := coming.result():
            coming = pool.submit(next, frames, None)
            yield frame


def _describe(page: Page, with_name: bool) -> str:
    heading = f"# {page.file}, page {page.frame}" if page.frame else f"# {page.file}" * with_name
    return "\n".join(filter(None, (heading, page.text)))


def _unused(path: Path) -> Path:
    """The path, numbered if it is taken: no input, other picture's output or earlier result is replaced."""
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], numbered) if not candidate.exists())
