"""Time the embedded model beside RapidOCR, through each interface. It needs an idle machine.

Example: pip install rapidocr==3.10.0 && python tools/benchmark.py --dataset icdar2015_test suite/*/labels.jsonl
docs/speed.md says how each row is measured.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from measuring import peer
from measuring.engines import Engine, Run, rapidocr, take_turns
from measuring.pages import printed_line, printed_page
from measuring.processes import predictor_milliseconds, run_script
from measuring.validation import find_set, spread
from tabulate import tabulate

from charnet_d2 import Page, TextSpotter
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.evaluation.protocols import score_pairs
from charnet_d2.reading.loop import Found

Row = list[object]
Picture = tuple[Page, np.ndarray]
PARTS = ("pictures", "interfaces", "growth")
_CHECKOUT = Path(__file__).parents[1]
# The peer gets the best of these filters on the very pictures that it is scored on. We get our defaults.
_PEER_FILTERS = [(score, length) for score in (0.5, 0.7, 0.8, 0.9, 0.95) for length in (1, 3)]


def engine_of(spotter: TextSpotter) -> Engine:
    return lambda image, _: Found(spotter(image).words, ())


def f_score(truths: Sequence[Page], run: Run, least_score: float = 0, least_length: int = 1) -> float:
    kept = (
        tuple(w for w in found.words if w.score >= least_score and len(w.text) >= least_length) for found in run.found
    )
    return 100 * score_pairs("e2e", zip(truths, map(partial(Page, ""), kept), strict=True)).f


def enlarged(page: Page) -> Picture:
    image = read_labelled_image(page)
    factor = (12e6 / (image.shape[0] * image.shape[1])) ** 0.5
    words = tuple(replace(word, polygon=word.polygon * factor) for word in page)
    return Page("", words), cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)


def pictures(sets: dict[str, list[Page]], presets: Sequence[str], few: int) -> Iterator[Row]:
    kinds: dict[str, Iterable[Picture]] = {
        **{name: ((page, read_labelled_image(page)) for page in pages) for name, pages in sets.items()},
        "pages of 400 words": (printed_page(10, 40, seed) for seed in range(few)),
        "12 megapixels": map(enlarged, spread(next(iter(sets.values())), 2 * few)),
        "crops of one line": map(printed_line, range(10 * few)),
    }
    engines = [*(engine_of(TextSpotter(preset=preset)) for preset in presets), rapidocr()]
    for kind, images in kinds.items():
        truths, (*runs, theirs) = take_turns(engines, images, time.perf_counter)
        their_f = max(f_score(truths, theirs, *peer_filter) for peer_filter in _PEER_FILTERS)
        for preset, run in zip(presets, runs, strict=True):
            times = run.milliseconds, theirs.milliseconds, theirs.seconds / run.seconds
            yield [kind, len(truths), preset, *times, f_score(truths, run), their_f]


def interfaces(pages: Sequence[Page], baseline: Path | None, few: int) -> Iterator[Row]:
    def row(work: str, ours: float, theirs: float | None, other: str, megabytes: float | None = None) -> Row:
        return [work, ours, theirs, theirs and theirs / ours, other if theirs else "", megabytes]

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        photos = [Path(shutil.copy(page.file, folder)) for page in pages]
        spot = partial(run_script, Path(sys.executable).with_name("charnet"), "spot", XDG_CACHE_HOME=cache)
        peer_spot = partial(run_script, Path(peer.__file__))
        first, starts = spot(photos[0]), [(spot(photos[0]), peer_spot(photos[0])) for _ in range(few)]
        ours, theirs = (median(cost.milliseconds for cost in side) for side in zip(*starts, strict=True))
        yield row("charnet spot, a photo, the first time", first.milliseconds, theirs, "RapidOCR", first.megabytes)
        yield row("charnet spot, a photo", ours, theirs, "RapidOCR", starts[0][0].megabytes)
        (ours, megabytes), (theirs, _) = spot(folder), peer_spot(*photos)
        yield row(f"charnet spot, {len(photos)} photos", ours, theirs, "RapidOCR", megabytes)

        spotter, times = TextSpotter(), []
        for read in (spotter.read_many, partial(map, spotter)):
            list(read(photos[:4]))  # warm-up
            start = time.perf_counter()
            list(read(photos))
            times.append(1000 * (time.perf_counter() - start) / len(photos))
        yield row("read_many, a photo", times[0], times[1], "calls one by one")

        some = photos[: 4 * few]
        before = predictor_milliseconds(baseline, some) if baseline else None
        yield row("DefaultPredictor, a photo", predictor_milliseconds(_CHECKOUT, some), before, "baseline")


def growth(few: int) -> Iterator[Row]:
    engine, before = engine_of(TextSpotter()), None
    for columns, lines in ((5, 8), (10, 40), (32, 125)):
        pages = (printed_page(columns, lines, seed) for seed in range(few))
        truths, (run,) = take_turns([engine], pages, time.perf_counter)
        each = run.milliseconds / (columns * lines)
        yield [columns * lines, run.milliseconds, each, before and each / before, f_score(truths, run)]
        before = each


def show(rows: Iterable[Row], *headers: str) -> None:
    print(tabulate(list(rows), headers, tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)


def main(args: argparse.Namespace) -> None:
    few, limit = (1, 6) if args.quick else (5, None)
    sets = {name: spread(find_set(name).load(Path()), limit) for name in args.dataset}
    if "pictures" in args.parts:
        headers = ["pictures", "count", "preset", "ms", "RapidOCR's ms", "ratio", "end-to-end F", "RapidOCR's F"]
        show(pictures(sets, args.presets, few), *headers)
    if "interfaces" in args.parts:
        headers = ["work", "ms", "the other's ms", "ratio", "the other", "peak MB"]
        show(interfaces(sets[args.dataset[0]], args.baseline, few), *headers)
    if "growth" in args.parts:
        show(growth(few), "words on a page", "ms", "ms a word", "over the row above", "end-to-end F")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", nargs="+", default=["icdar2015_val"], help="names or label files; photos first")
    parser.add_argument("--presets", nargs="+", default=["default"], help="for the first table")
    parser.add_argument("--baseline", type=Path, help="another checkout, to time its DefaultPredictor too")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--quick", action="store_true", help="a few pictures of each kind")
    main(parser.parse_args())
