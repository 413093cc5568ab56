#!/usr/bin/env python
"""Train or evaluate CharNet, with detectron2's usual arguments.

Example: python train_net.py --config-file configs/quick.yaml
Example: python train_net.py --config-file configs/lite.yaml --eval-only DATASETS.TEST "['icdar2015_test']"
"""

import argparse
from functools import partial
from pathlib import Path

from charnet_d2.errors import InputError, exit_on_bad_input, training_packages

with exit_on_bad_input(), training_packages("train_net.py"):
    from detectron2.config import CfgNode
    from detectron2.engine import default_argument_parser

    from charnet_d2.config import load_config
    from charnet_d2.engine.checkpointer import TIMM_SCHEME, load_weights
    from charnet_d2.engine.running import launch_ranks, prepare_run
    from charnet_d2.engine.trainer import CharNetTrainer
    from charnet_d2.engine.weights import read_weights


def main(cfg: CfgNode, args: argparse.Namespace) -> None:
    last = Path(cfg.OUTPUT_DIR, "last_checkpoint")
    prepare_run(cfg, args)
    if not args.eval_only:
        trainer = CharNetTrainer(cfg)
        trainer.resume_or_load(args.resume)
        trainer.train()
        return
    source = str(last.with_name(last.read_text().strip())) if args.resume and last.exists() else cfg.MODEL.WEIGHTS
    if not source or source.startswith(TIMM_SCHEME):
        raise InputError(f"{args.config_file}: --eval-only needs trained weights; set MODEL.WEIGHTS")
    if not cfg.DATASETS.TEST:
        raise InputError(f"{args.config_file}: --eval-only needs a data set; set DATASETS.TEST")
    model = CharNetTrainer.build_model(cfg)
    load_weights(model, read_weights(source))
    CharNetTrainer.test(cfg, model)


if __name__ == "__main__":
    with exit_on_bad_input():
        arguments = default_argument_parser(epilog=__doc__).parse_args()
        config = load_config(arguments.config_file, arguments.opts or ())
        launch_ranks(partial(main, config), arguments, config.MODEL.DEVICE)
