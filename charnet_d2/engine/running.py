"""Starting a run: its processes, its output folder and its log."""

import argparse
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import default_setup, launch
from detectron2.utils import comm
from detectron2.utils.logger import setup_logger

from ..errors import InputError
from ..files import remove_unfinished
from .checkpointer import TIMM_SCHEME
from .relabel import LABELS_FILE
from .weights import SCHEME, read_run_config

_RESULTS = ("model_*.pth", "model_*.safetensors")
_LOGS = ("last_checkpoint", "metrics.json", "events.out.*", LABELS_FILE)


def launch_ranks(main: Callable[[argparse.Namespace], Any], args: argparse.Namespace, device: str) -> None:
    """Run `main` as one of torchrun's ranks if it started us, and otherwise by detectron2's launcher."""
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise InputError(f"MODEL.DEVICE is {device}, but torch finds no GPU")
    if "TORCHELASTIC_RUN_ID" in os.environ:
        if device == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.distributed.init_process_group("nccl" if device == "cuda" else "gloo")
        main(args)
        comm.synchronize()
        torch.distributed.destroy_process_group()
    elif args.num_gpus * args.num_machines > 1 and args.num_gpus > torch.cuda.device_count():
        raise InputError(
            f"--num-gpus is {args.num_gpus}, but there are {torch.cuda.device_count()} GPUs;"
            " for several CPU processes, start with torchrun"
        )
    else:
        launch(main, max(args.num_gpus, 1), args.num_machines, args.machine_rank, args.dist_url, args=(args,))


def weights_to_evaluate(cfg: CfgNode, args: argparse.Namespace) -> str:
    """What --eval-only scores. In a run's folder, that is never by mistake the weights that it started from."""
    folder, named = Path(cfg.OUTPUT_DIR), cfg.MODEL.WEIGHTS
    last, final = folder / "last_checkpoint", folder / "model_final.safetensors"
    trained = folder / last.read_text().strip() if last.exists() else final
    if not trained.exists() and not final.exists():
        if not named or named.startswith(TIMM_SCHEME):
            raise InputError(f"{args.config_file}: --eval-only needs trained weights; set MODEL.WEIGHTS")
        return named
    saved = read_run_config(folder)
    is_start = not saved or named in ("", saved.MODEL.WEIGHTS)
    is_typed = "MODEL.WEIGHTS" in (getattr(args, "opts", None) or ())
    is_own = Path(named.removeprefix(SCHEME)).resolve().parent == folder.resolve()
    if args.resume or (is_start and not is_typed and not is_own):
        return str(trained if trained.exists() else final)
    if is_own or (is_typed and not is_start):
        return named
    raise InputError(
        f"{folder}: holds a trained model, but MODEL.WEIGHTS is {named};"
        " give --resume to score that model, or another OUTPUT_DIR to score these weights"
    )


def prepare_run(cfg: CfgNode, args: argparse.Namespace) -> None:
    """Set up logging and seeds, without harming what an earlier run left in OUTPUT_DIR."""
    folder = Path(cfg.OUTPUT_DIR)
    results, logs = ([path for pattern in patterns for path in folder.glob(pattern)] for patterns in (_RESULTS, _LOGS))
    resumes = args.resume and (folder / "last_checkpoint").exists()
    comm.synchronize()  # Every rank has looked before any writes.
    if results and args.eval_only:
        cfg.OUTPUT_DIR = str(folder / "evaluation")
    elif results and not resumes:
        if not cfg.OVERWRITE:
            raise InputError(f"{folder}: holds an earlier run; give --resume, another OUTPUT_DIR, or OVERWRITE True")
        if Path(cfg.MODEL.WEIGHTS.removeprefix(SCHEME)).resolve() in map(Path.resolve, results):
            raise InputError(f"{cfg.MODEL.WEIGHTS}: OVERWRITE would delete these weights; give another OUTPUT_DIR")
        if comm.is_main_process():
            for path in results + logs:
                path.unlink()
    if comm.is_main_process() and not args.eval_only:  # An evaluation may run beside the training.
        remove_unfinished(folder)
    cfg.OVERWRITE = False  # The saved config must not delete this run when it is used again.
    cfg.freeze()
    default_setup(cfg, args)
    setup_logger(cfg.OUTPUT_DIR, comm.get_rank(), name="charnet_d2")
    logging.getLogger("detectron2.engine.train_loop").addFilter(_is_not_a_known_failure)


def _is_not_a_known_failure(record: logging.LogRecord) -> bool:
    """The training loop logs a traceback for every exception, but these get one line of their own."""
    return not (record.exc_info and isinstance(record.exc_info[1], InputError | FloatingPointError))
