"""Refuses settings that would fail late, or quietly train on something else than was meant."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from detectron2.config import CfgNode, get_cfg

from ..errors import InputError
from ..geometry.crops import CROP_HEIGHT

_SHARES = (
    "INPUT.CANVAS_SHARE",
    "INPUT.READ_SCENES",
    "INPUT.TEXT_CROP.ANYWHERE",
    "INPUT.TEXT_CROP.TURNED",
    "SYNTH.LINE_SHARE",
    "SYNTH.SCENE_SHARE",
    "SYNTH.WORD_SHARE",
)
# Stock keys that the mapper has no use for, and what to do instead.
UNUSED_INPUT_KEYS = {
    **dict.fromkeys(
        ("INPUT.MIN_SIZE_TRAIN", "INPUT.MAX_SIZE_TRAIN", "INPUT.MIN_SIZE_TRAIN_SAMPLING", "INPUT.CROP"),
        "INPUT.TEXT_CROP scales and crops training pictures",
    ),
    "INPUT.MASK_FORMAT": "its targets are made from polygons",
}


def check_input_settings(cfg: CfgNode) -> None:
    require(cfg, "from 0 to 1", lambda share: 0 <= share <= 1, *_SHARES)
    require(cfg, "positive", lambda number: number > 0, "INPUT.TEXT_CROP.SIZE", "INPUT.TEXT_CROP.PER_PICTURE")
    require(cfg, "at least 1", lambda number: number >= 1, "INPUT.LINE_ROW", "SYNTH.LINE_REPEATS")
    require(cfg, f"a multiple of {CROP_HEIGHT}", lambda size: size % CROP_HEIGHT == 0, "INPUT.TEXT_CROP.SIZE")
    heights = "INPUT.TEXT_CROP.WORD_HEIGHTS", "SYNTH.HEIGHTS"
    require(cfg, "two positive heights in rising order", lambda h: len(h) == 2 and 0 < h[0] <= h[1], *heights)
    require(cfg, "none, since mirrored text is not text", lambda flip: flip == "none", "INPUT.RANDOM_FLIP")
    refuse_changed(cfg, UNUSED_INPUT_KEYS)
    model = cfg.MODEL.CHARNET
    if model.HEAD.CONTEXT_DILATIONS and model.READING.LOOKS and cfg.INPUT.READ_SCENES >= 1:
        raise InputError("INPUT.READ_SCENES must be below 1: only the other scenes train a pass without line context")


def require(cfg: CfgNode, wanted: str, holds: Callable[[Any], bool], *keys: str) -> None:
    for key in keys:
        if not holds(value := attrgetter(key)(cfg)):
            raise InputError(f"{key} is {value}, but must be {wanted}")


def refuse_changed(cfg: CfgNode, advice: Mapping[str, str]) -> None:
    """Refuse any of these stock keys, or groups of keys, that is not at detectron2's default."""
    stock = flatten(get_cfg())
    for key, value in flatten(cfg).items():
        for unused, instead in advice.items():
            if f"{key}.".startswith(f"{unused}.") and key in stock and _as_list(value) != _as_list(stock[key]):
                raise InputError(f"{key} is {value}, but CharNet does not use it: {instead}")


def flatten(node: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A config's values by their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in node.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _as_list(value: Any) -> Any:
    """A saved config has lists for the defaults' tuples."""
    return [_as_list(item) for item in value] if isinstance(value, list | tuple) else value
