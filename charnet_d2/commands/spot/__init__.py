"""Find and read the text in pictures, PDFs and videos, or in folders of them.

Example: charnet spot photos/ --draw --output read/
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from ...errors import InputError, report, uninterrupted
from ...images import DEFAULT_EVERY
from ...reading.settings import PRESETS, parse_settings
from ..options import add_model_options, positive, seconds
from .inputs import Inputs
from .outputs import FORMATS, Outputs
from .results import Results
from .terminal import Terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders to search, or - for standard input")
    parser.add_argument(
        "--every", type=seconds, default=DEFAULT_EVERY, metavar="SECONDS", help="between a video's frames (default: 1)"
    )
    output = parser.add_argument_group("output")
    kind = output.add_mutually_exclusive_group()
    kind.add_argument("--format", choices=FORMATS, default="text", help="tsv, hocr and pdf go to DIR, if it is given")
    kind.add_argument("--json", action="store_const", dest="format", const="json", help="the same as --format json")
    output.add_argument("--output", type=Path, metavar="DIR", help="also write results.jsonl there")
    output.add_argument("--draw", action="store_true", help="write overlays to DIR (default: output)")
    output.add_argument("--resume", action="store_true", help="skip what DIR/results.jsonl has, and add to it")
    reading = parser.add_argument_group("reading")
    reading.add_argument("--preset", choices=PRESETS, default="default", help="trade accuracy against speed")
    reading.add_argument("--lexicon", metavar="FILE", help="expected words, one a line")
    reading.add_argument("--allow", metavar="CHARS", help="read only these characters, such as 0123456789")
    half = reading.add_mutually_exclusive_group()
    half.add_argument("--regions", metavar="LABELS", help="read one word in each polygon of these labels")
    half.add_argument("--detect-only", action="store_true", help="find the words, and leave their text empty")
    reading.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a reading setting")
    reading.add_argument("--threads", type=positive, metavar="N", help="the most cores to use (default: all)")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    folder = args.output or (Path("output") if args.draw else None)
    if not folder and (args.resume or args.format == "pdf"):
        raise InputError(f"{'--resume' if args.resume else '--format pdf'} needs --output DIR")
    shorthands = [f"allow={args.allow}"] * (args.allow is not None) + ["detect_only=true"] * args.detect_only
    settings = parse_settings(args.set + shorthands)
    inputs = Inputs(args.paths, folder, args.every, args.regions)
    options = {name: getattr(args, name) for name in ("preset", "lexicon", "device", "threads")}
    # OpenVINO imports its model converter if it can, which takes a seventh of a cold start.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    with uninterrupted():
        from ...runtime.spotter import TextSpotter

        spotter = TextSpotter(args.weights, **options, **settings)
    if not inputs.files:
        return 1
    results = Results(folder, args.resume) if folder else None
    failed = inputs.failed
    with (
        Terminal(inputs.files) as terminal,
        Outputs(terminal, args.format, args.output, results, args.draw) as outputs,
        closing(inputs.frames(results, outputs.documents)) as frames,
        closing(spotter.read_each(frames, inputs.regions.polygons if inputs.regions else None)) as outcomes,
    ):
        for frame, page in outcomes:
            if isinstance(page, InputError):
                report(page)
                failed = True
            else:
                failed |= not outputs.write(page, frame)
            terminal.advance(frame)
    return int(failed)
