#!/usr/bin/env python
"""Train or evaluate CharNet, with detectron2's usual arguments.

Example: python train_net.py --config-file configs/quick.yaml
Example: python train_net.py --config-file configs/lite.yaml --eval-only DATASETS.TEST "['icdar2015_test']"
"""

import argparse
import logging
from functools import partial

from charnet_d2.errors import InputError, exit_on_bad_input, training_packages

with exit_on_bad_input(), training_packages("train_net.py"):
    from detectron2.config import CfgNode
    from detectron2.engine import default_argument_parser
    from detectron2.evaluation import verify_results
    from detectron2.utils import comm

    from charnet_d2.config import load_config
    from charnet_d2.engine.checkpointer import load_weights
    from charnet_d2.engine.checks import check_run_settings
    from charnet_d2.engine.running import launch_ranks, prepare_run, weights_to_evaluate
    from charnet_d2.engine.trainer import CharNetTrainer
    from charnet_d2.engine.weights import read_weights


def main(cfg: CfgNode, args: argparse.Namespace) -> None:
    check_run_settings(cfg)
    (evaluate if args.eval_only else train)(cfg, args)


def train(cfg: CfgNode, args: argparse.Namespace) -> None:
    prepare_run(cfg, args)
    trainer = CharNetTrainer(cfg)
    trainer.resume_or_load(args.resume)
    trainer.train()


def evaluate(cfg: CfgNode, args: argparse.Namespace) -> None:
    cfg.MODEL.WEIGHTS = weights_to_evaluate(cfg, args)
    if not cfg.DATASETS.TEST:
        raise InputError(f"{args.config_file}: --eval-only needs a data set; set DATASETS.TEST")
    prepare_run(cfg, args)
    logging.getLogger("charnet_d2").info(f"Scoring {cfg.MODEL.WEIGHTS}.")
    model = CharNetTrainer.build_model(cfg)
    load_weights(model, read_weights(cfg.MODEL.WEIGHTS))
    results = CharNetTrainer.test(cfg, model)
    if comm.is_main_process():
        verify_results(cfg, results)


if __name__ == "__main__":
    with exit_on_bad_input():
        arguments = default_argument_parser(epilog=__doc__).parse_args()
        config = load_config(arguments.config_file, arguments.opts or ())
        launch_ranks(partial(main, config), arguments, config.MODEL.DEVICE)
