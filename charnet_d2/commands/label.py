"""Add character boxes to word labels. A word gets them if as many are found as its text has characters.

Example: charnet label photos/Label.txt --output characters.jsonl
"""

import argparse
from pathlib import Path

from tqdm import tqdm

from ..data.formats import read_labels, write_coco, write_jsonl
from ..errors import InputError, report
from ..reading.relabelling import Tally, relabel_pages
from .options import add_model_options, require_unused

_WRITERS = {".jsonl": write_jsonl, ".json": write_coco}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="a label file or folder, in any supported format")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help=".jsonl, or .json for COCO")
    parser.add_argument("--images", metavar="DIR", help="where the pictures are, if the labels do not say")
    parser.add_argument("--format", help="the labels' format, if it is not recognised")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from ..runtime.spotter import TextSpotter

    write = _WRITERS.get(args.output.suffix.lower())
    if write is None:
        raise InputError(f"{args.output}: must end in .jsonl, or in .json for COCO")
    require_unused(args.output)
    pages = read_labels(args.labels, args.format, args.images)
    loop = TextSpotter(args.weights, device=args.device).loop
    tally, unreadable = Tally(), []

    def keep_going(error: InputError) -> None:
        """The picture's word labels are kept, and so is the work on other pictures."""
        report(error)
        unreadable.append(error)

    write(relabel_pages(loop, tqdm(pages, unit="picture", disable=None), tally, on_error=keep_going), args.output)
    print(f"accepted {tally.accepted} of {tally.tried} words ({tally.share:.1%}); wrote {args.output}")
    return int(bool(unreadable))
