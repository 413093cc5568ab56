"""Add character boxes to word labels or, for pictures without labels, keep what is surely read as their labels.

Example: charnet label photos/Label.txt --output characters.jsonl
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..data.formats import read_labels, write_coco, write_jsonl
from ..errors import InputError, report
from ..files import find_files
from ..images import IMAGE_SUFFIXES, split_frames
from ..reading.relabelling import Tally, relabel_pages
from ..reading.self_labelling import sure_labels
from ..runtime.spotter import TextSpotter
from ..text.results import Page
from .options import add_model_options, require_unused

_WRITERS = {".jsonl": write_jsonl, ".json": write_coco}
_PICTURES = (*IMAGE_SUFFIXES, ".pdf")
_LABELS = (".txt", ".json", ".jsonl", ".csv", ".tsv", ".mat", ".xml", ".zip")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="PATH", help="labels in any supported format, or pictures that have none")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help=".jsonl, or .json for COCO")
    parser.add_argument("--images", metavar="DIR", help="where the pictures are, if the labels do not say")
    parser.add_argument("--format", help="the labels' format, if it is not recognised")
    parser.add_argument("--unlabelled", action="store_true", help="PATH is pictures, whatever else lies among them")
    parser.add_argument("--second", metavar="RESULTS", help="another reader's results; keep what both agree on")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    write = _WRITERS.get(args.output.suffix.lower())
    if write is None:
        raise InputError(f"{args.output}: must end in .jsonl, or in .json for COCO")
    require_unused(args.output)
    failures: list[InputError] = []

    def fail(error: InputError) -> None:  # The work on the other pictures is kept.
        report(error)
        failures.append(error)

    label = _label_words if args.unlabelled or args.second or _lacks_labels(Path(args.labels)) else _label_characters
    print(f"{label(args, partial(write, path=args.output), fail)}; wrote {args.output}")
    return int(bool(failures))


def _lacks_labels(path: Path) -> bool:
    return not find_files(path, _LABELS) if path.is_dir() else path.suffix.lower() in _PICTURES


def _label_characters(
    args: argparse.Namespace, write: Callable[[Iterable[Page]], None], fail: Callable[[InputError], None]
) -> str:
    pages, tally = read_labels(args.labels, args.format, args.images), Tally()
    loop = TextSpotter(args.weights, device=args.device).loop
    write(relabel_pages(loop, tqdm(pages, unit="picture", disable=None), tally, on_error=fail))
    return f"accepted {tally.accepted} of {tally.tried} words ({tally.share:.1%})"


def _label_words(
    args: argparse.Namespace, write: Callable[[Iterable[Page]], None], fail: Callable[[InputError], None]
) -> str:
    path = Path(args.labels)
    files = find_files(path, _PICTURES) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no labels, pictures or PDFs in this folder")
    second = None
    if args.second:
        results = read_labels(args.second, args.format, args.images)
        second = {(os.path.realpath(page.file), page.frame): page.words for page in results}
        if not {name for name, _ in second} & set(map(os.path.realpath, files)):
            raise InputError(
                f"{args.second}: has results for none of the pictures in {path}; --images says where its are"
            )
    # Text that is missed would be taught as background, so the backbone looks for it.
    spotter, counts = TextSpotter(args.weights, device=args.device, finder=False, text_threshold=0), Counter[bool]()

    def labelled() -> Iterator[Page]:
        frames = (frame for file in tqdm(files, unit="file", disable=None) for frame in split_frames(file))
        for _, page in spotter.read_each(frames):
            if isinstance(page, InputError):
                fail(page)
                continue
            theirs = None if second is None else second.get((os.path.realpath(page.file), page.frame), ())
            words = sure_labels(page, theirs)
            counts.update(word.ignored for word in words)
            yield replace(page, words=words, unread=())

    write(labelled())
    return f"model-labelled {counts[False]} words, and marked {counts[True]} regions ###"
