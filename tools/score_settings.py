"""Score variants of the reading settings on the validation sets, with how well their scores are calibrated.

Example: python tools/score_settings.py icdar2015_val funsd --limit 50 --variants default preset=fast without=unslanted
A variant is NAME=VALUE pairs with spaces between: settings, and preset, weights, lexicon (as for TEST.LEXICON) or
without (proposers, with commas between). docs/architecture.md says what each set's figure is, and where it must lie.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from measuring.engines import Engine, rapidocr, take_turns
from measuring.validation import CROPS, SETS, Verdict, find_set, spread
from tabulate import tabulate

from charnet_d2 import InputError, Page, TextSpotter
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.decoding.lexicon import lexicons_by_file
from charnet_d2.evaluation.protocols import score_pairs
from charnet_d2.reading.proposers import rounds
from charnet_d2.reading.settings import ReadingSettings, parse_settings

PROPOSERS = list(dict.fromkeys(p.__name__ for batch in rounds(ReadingSettings(looks=2, vote=True)) for p in batch))


def ours(variant: str, weights: str | None) -> Engine:
    given = dict(pair.partition("=")[::2] for pair in variant.split() if pair != "default")
    weights, preset = given.pop("weights", weights), given.pop("preset", "default")
    lexicons = lexicons_by_file(given.pop("lexicon")) if "lexicon" in given else None
    without = set(given.pop("without").split(",")) if "without" in given else set()
    if not without <= set(PROPOSERS):
        raise InputError(f"{variant}: the proposers are {', '.join(PROPOSERS)}")
    loop = TextSpotter(weights, preset=preset, **parse_settings(map("=".join, given.items()))).loop
    loop.rounds = [[propose for propose in batch if propose.__name__ not in without] for batch in loop.rounds]
    return lambda image, file: loop(image, lexicons(file) if lexicons else None)


def calibration(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """For each tenth of the scores: the share that is right, their mean score, and their number."""
    scores, credits = np.array([result for verdict in verdicts for result in verdict.results]).reshape(-1, 2).T
    for tenth in range(10):
        chosen = (10 * scores).astype(int).clip(max=9) == tenth
        yield f"{credits[chosen].mean():.2f}/{scores[chosen].mean():.2f} ({chosen.sum()})" if chosen.any() else ""


def main(args: argparse.Namespace) -> None:
    variants = args.variants + [f"{args.variants[0]} without={name}" for name in PROPOSERS * args.each_proposer]
    engines = {variant: ours(variant, args.weights) for variant in variants}
    figures, tenths = [], []
    for name in args.sets:
        chosen = find_set(name)
        engines |= {"RapidOCR": rapidocr(detects=name not in CROPS)} if args.peer else {}
        pictures = ((page, read_labelled_image(page)) for page in spread(chosen.load(args.data), args.limit))
        truths, runs = take_turns(list(engines.values()), pictures, time.process_time)
        for variant, run in zip(engines, runs, strict=True):
            pairs = list(zip(truths, run.found, strict=True))
            verdicts = [chosen.judge(truth, found.words) for truth, found in pairs]
            detections = ((truth, Page("", found.detections)) for truth, found in pairs)
            detection = None if name in SETS else 100 * score_pairs("det", detections).f
            percent = chosen.percent(verdicts)
            figures.append([name, len(truths), variant, chosen.figure, percent, detection, run.milliseconds])
            if chosen.figure != "invented":
                tenths.append([name, variant, *calibration(verdicts)])
    headers = ["set", "pictures", "variant", "figure", "%", "detection F", "CPU ms"]
    print(tabulate(figures, headers, tablefmt="github", floatfmt=".1f"))
    if args.calibration:
        print("\nRight/scored (words), by the tenth that the score is in\n")
        print(tabulate(tenths, ["set", "variant", *(f"0.{tenth}" for tenth in range(10))], tablefmt="github"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=["icdar2015_val", *SETS], help="or label files; %(default)s")
    parser.add_argument("--data", type=Path, default=Path("datasets/validation"), help="holds the sets but ICDAR's")
    parser.add_argument("--weights", help="default: the embedded model")
    parser.add_argument("--variants", nargs="+", default=["default"])
    parser.add_argument("--each-proposer", action="store_true", help="add the first variant without each proposer")
    parser.add_argument("--limit", type=int, help="pictures of each set, from all over it")
    parser.add_argument("--calibration", action="store_true")
    parser.add_argument("--peer", action="store_true", help="add RapidOCR, which must be installed")
    main(parser.parse_args())
