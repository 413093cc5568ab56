"""Draw a data set as training will see it: augmented crops and canvases of straightened words.

Example: charnet browse photos/labels.jsonl --output seen/
"""

import argparse
from itertools import islice
from pathlib import Path
from random import Random

from ..errors import training_packages
from ..images import write_image
from ..output.overlay import draw_words
from ..text.alphabet import Alphabet
from .options import positive, require_unused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset",
        nargs="?",
        help="a registered name, or LABELS[,images=DIR][,format=NAME] (default: the config's whole mix)",
    )
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--config-file", metavar="FILE", help="default: the fine-tuning config")
    parser.add_argument("--count", type=positive, default=24, help="pictures (default: 24)")


def run(args: argparse.Namespace) -> int:
    with training_packages("charnet browse"):
        from ..config import get_config, load_config
        from ..data.regions import regions_to_words
        from ..data.stream import training_samples

    require_unused(args.output)
    cfg = load_config(args.config_file) if args.config_file else get_config("finetune")
    if args.dataset:
        cfg.DATASETS.TRAIN, cfg.DATASETS.TRAIN_WEIGHTS = (args.dataset,), []
        cfg.SYNTH.SCENE_SHARE = cfg.SYNTH.WORD_SHARE = 0.0
    samples, alphabet = training_samples(cfg, Random(0)), Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET)
    args.output.mkdir(parents=True, exist_ok=True)
    for number, (image, regions, _) in enumerate(islice(samples, args.count)):
        # Doubled, so that captions and boxes leave the text visible.
        doubled = image.repeat(2, axis=0).repeat(2, axis=1)
        regions["quad"] *= 2
        write_image(args.output / f"{number:04}.jpg", draw_words(doubled, regions_to_words(regions, alphabet)))
    print(f"wrote {args.count} pictures to {args.output}")
    return 0
