"""Score results against true labels, under a benchmark's protocol.

Example: charnet eval --protocol e2e --truth gt.zip --results results.jsonl
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from ..data.formats import FORMATS, read_labels
from ..errors import InputError
from ..evaluation import PROTOCOLS, score
from ..text.results import Page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summaries = "; ".join(f"{name}: {protocol.summary}" for name, protocol in PROTOCOLS.items())
    parser.add_argument("--protocol", required=True, choices=PROTOCOLS, metavar="NAME", help=summaries)
    for side in ("truth", "results"):
        parser.add_argument(f"--{side}", required=True, metavar="PATH", help="a folder, zip or label file")
        parser.add_argument(
            f"--{side}-format",
            choices=FORMATS,
            metavar="NAME",
            help=f"{', '.join(FORMATS)} (default: recognised from the files)",
        )
    parser.add_argument(
        "--results-yx", action="store_true", help="the results put y before x, as Total-Text's script wants"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON, in fractions")


def run(args: argparse.Namespace) -> int:
    truth = read_labels(args.truth, args.truth_format, verbatim=True)
    if not truth:
        raise InputError(f"{args.truth}: has no labelled pictures")
    results = read_labels(args.results, args.results_format, verbatim=True)
    if args.results_yx:
        results = [_swap_axes(page) for page in results]
    try:
        scores = score(args.protocol, truth, results)
    except InputError as error:
        raise InputError(f"{args.results} against {args.truth}: {error}") from None
    _warn_of_likely_mistakes(args, truth, results)
    if args.json:
        print(json.dumps(scores.to_dict()))
    else:
        counts = f"pictures {len(truth)}, true words {scores.truth_count}, results {scores.result_count}"
        print(f"{PROTOCOLS[args.protocol].summary} ({counts})")
        for name, value in scores.to_dict().items():
            print(f"{name:<10}{100 * value:6.2f}")
    return 0


def _swap_axes(page: Page) -> Page:
    return replace(page, words=tuple(replace(word, polygon=word.polygon[:, ::-1]) for word in page))


def _warn_of_likely_mistakes(args: argparse.Namespace, truth: Sequence[Page], results: Sequence[Page]) -> None:
    """The protocols allow all of these, but each more often means that the wrong files were named."""
    protocol = PROTOCOLS[args.protocol]
    words = [word for page in results for word in page]
    warnings = []
    if missing := len(truth) - len(results):
        warnings.append(f"nothing for {missing} of {len(truth)} pictures, so their words count as missed")
    if all(word.ignored for page in truth for word in page):
        warnings.append(f"{args.truth} has no word that is not ignored (###), so nothing can be right")
    if protocol.reads_text and words and not any(word.text for word in words):
        warnings.append("no word has a text; --protocol det scores outlines alone")
    if protocol.ranks_by_score and len(words) > 1 and len({word.score for word in words}) == 1:
        warnings.append("all words have the same confidence, so AP follows their order")
    for warning in warnings:
        print(f"warning: {args.results}: {warning}", file=sys.stderr)
