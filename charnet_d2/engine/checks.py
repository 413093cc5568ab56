"""Refuses training settings that would fail late, or quietly train something else than was meant."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from detectron2.config import CfgNode

from ..errors import InputError

_RULES: list[tuple[str, Callable[[Any], bool], list[str]]] = [
    (
        "from 0 to 1",
        lambda share: 0 <= share <= 1,
        [
            "INPUT.CANVAS_SHARE",
            "INPUT.READ_SCENES",
            "INPUT.TEXT_CROP.ANYWHERE",
            "INPUT.TEXT_CROP.TURNED",
            "SOLVER.HOLD",
            "SYNTH.SCENE_SHARE",
            "SYNTH.WORD_SHARE",
        ],
    ),
    (
        "positive",
        lambda number: number > 0,
        ["INPUT.TEXT_CROP.SIZE", "SOLVER.CHECKPOINT_PERIOD", "SOLVER.IMS_PER_BATCH", "SOLVER.MAX_ITER"],
    ),
    (
        "two positive heights in rising order",
        lambda pair: len(pair) == 2 and 0 < pair[0] <= pair[1],
        ["INPUT.TEXT_CROP.WORD_HEIGHTS", "SYNTH.HEIGHTS"],
    ),
]


def check_training_settings(cfg: CfgNode) -> None:
    for wanted, holds, keys in _RULES:
        for key in keys:
            if not holds(value := attrgetter(key)(cfg)):
                raise InputError(f"{key} is {value}, but must be {wanted}")
