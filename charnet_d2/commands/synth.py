"""Render a data set with exact word and character boxes: pictures, and labels.jsonl.

Example: charnet synth --output rendered/ --count 500 --fonts my_fonts/ --words my_words.txt
"""

import argparse
from pathlib import Path

from ..errors import InputError
from ..synth import Renderer, Style
from ..synth.dataset import write_dataset
from ..text.alphabet import Alphabet
from .options import positive, require_unused

_SIDES = range(32, 8193)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--count", type=positive, default=100, help="pictures (default: 100)")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same pictures")
    parser.add_argument("--alphabet", default="", help="characters, or a .txt file of them (default: ASCII)")
    parser.add_argument("--fonts", nargs="+", default=(), metavar="DIR", help="default: installed fonts")
    parser.add_argument("--backgrounds", nargs="+", default=(), metavar="DIR", help="photos without text")
    parser.add_argument("--words", nargs="+", default=(), metavar="FILE", help="default: English, if installed")
    parser.add_argument("--curved", type=float, default=Style.curved, help="share of curved text")
    parser.add_argument("--turned", type=float, default=Style.turned, help="share of text at any angle")
    parser.add_argument("--degraded", type=float, default=Style.degraded, help="share of blurred, noisy pictures")
    parser.add_argument(
        "--heights",
        type=positive,
        nargs=2,
        default=Style.heights,
        metavar=("LOW", "HIGH"),
        help="of capitals, in pixels",
    )
    parser.add_argument("--words-only", action="store_true", help="leave character boxes out of the labels")


def run(args: argparse.Namespace) -> int:
    width, height = args.size
    if width not in _SIDES or height not in _SIDES:
        raise InputError(f"--size {width} {height}: each side must be from {_SIDES[0]} to {_SIDES[-1]}")
    require_unused(args.output)
    style = Style(tuple(args.heights), args.turned, args.curved, degraded=args.degraded)
    renderer = Renderer(Alphabet.parse(args.alphabet), args.fonts, args.backgrounds, args.words, style=style)
    labels = write_dataset(args.output, renderer, args.count, (width, height), args.seed, not args.words_only)
    print(f"wrote {args.count} pictures and {labels}")
    return 0
