"""Brings the config.yaml that a run of version 1 saved up to today's meaning of its keys."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode

from ..data.checks import UNUSED_INPUT_KEYS
from .checks import SGD_KEYS, UNUSED_RUN_KEYS

CONFIG_VERSION = 2
# Version 1 trained as if these stock keys were set so, whatever they said.
_IMPLIED_BY_VERSION_1 = {
    "DATALOADER.ASPECT_RATIO_GROUPING": False,
    "DATALOADER.FILTER_EMPTY_ANNOTATIONS": False,
    "DATALOADER.SAMPLER_TRAIN": "TrainingSampler",
    "INPUT.MIN_SIZE_TEST": 0,
    "INPUT.RANDOM_FLIP": "none",
    "SOLVER.AMP.ENABLED": True,
    "SOLVER.LR_SCHEDULER_NAME": "WarmupMultiStepLR",
    "SOLVER.STEPS": (),
    "SOLVER.WARMUP_FACTOR": 0.001,
    "SOLVER.WARMUP_METHOD": "linear",
}


def merge_config_file(cfg: CfgNode, path: str | Path) -> None:
    content = CfgNode.load_yaml_with_base(str(path))
    # Only a saved config has every key, detectron2's GLOBAL among them.
    if not ("GLOBAL" in content and "RELABEL" in content and "CHARNET_VERSION" not in content):
        cfg.merge_from_file(str(path))
        return
    ignored = [*UNUSED_INPUT_KEYS, *UNUSED_RUN_KEYS, *(SGD_KEYS if content["SOLVER"]["OPTIMIZER"] != "SGD" else ())]
    for key in ignored:
        _drop(content, key)
    cfg.merge_from_other_cfg(CfgNode(content))
    cfg.merge_from_list([item for pair in _IMPLIED_BY_VERSION_1.items() for item in pair])


def _drop(content: dict[str, Any], key: str) -> None:
    *parents, name = key.split(".")
    reduce(getitem, parents, content).pop(name, None)
