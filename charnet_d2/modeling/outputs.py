"""What the reading loop found, as the model's output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.structures import Instances

from ..data.instances import words_to_instances
from ..data.scenes import widest_alphabet
from ..reading.loop import Found
from ..text.alphabet import Alphabet
from ..text.results import Word


@dataclass(frozen=True)
class OutputFormat:
    """Gives `instances`, `characters`, `detections` and `unread`, at the input's `height` and `width`."""

    alphabet: Alphabet
    upright_boxes: bool = False
    masks: bool = False

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "OutputFormat":
        return cls(widest_alphabet(cfg.MODEL.CHARNET), cfg.MODEL.CHARNET.UPRIGHT_BOXES, cfg.MODEL.MASK_ON)

    def __call__(self, found: Found, inputs: dict[str, Any], device: torch.device) -> dict[str, Instances]:
        seen = tuple(map(int, inputs["image"].shape[1:]))  # A trace makes tensors of them.
        size = inputs.get("height", seen[0]), inputs.get("width", seen[1])
        factor = np.divide(size, seen)[::-1].astype(np.float32)

        def convert(words: Sequence[Word]) -> tuple[Instances, Instances]:
            words = words if size == seen else [_scale(word, factor) for word in words]
            return words_to_instances(words, size, self.alphabet, self.upright_boxes, self.masks)

        instances, characters = convert(found.words)
        outputs = {
            "instances": instances,
            "characters": characters,
            "detections": convert(found.detections)[0],
            "unread": convert([Word("", polygon) for polygon in found.unread])[0],
        }
        return {name: output.to(device) for name, output in outputs.items()}


def _scale(word: Word, factor: np.ndarray) -> Word:
    chars = tuple(replace(char, polygon=char.polygon * factor) for char in word.chars)
    return replace(word, polygon=word.polygon * factor, chars=chars)
