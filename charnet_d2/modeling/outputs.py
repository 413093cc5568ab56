"""What the reading loop found, as the model's output."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.structures import Instances

from ..data.instances import words_to_instances
from ..reading.loop import Found
from ..text.alphabet import Alphabet
from ..text.results import Word


@dataclass(frozen=True)
class OutputFormat:
    alphabet: Alphabet

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "OutputFormat":
        return cls(Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET))

    def __call__(self, found: Found, inputs: dict[str, Any], device: torch.device) -> dict[str, Instances]:
        seen = tuple(inputs["image"].shape[1:])
        size = inputs.get("height", seen[0]), inputs.get("width", seen[1])
        words, detections = found.words, found.detections
        if size != seen:
            factor = np.divide(size, seen)[::-1].astype(np.float32)
            words, detections = (tuple(_scale(word, factor) for word in part) for part in (words, detections))
        instances, characters = words_to_instances(words, size, self.alphabet)
        outputs = {"instances": instances, "characters": characters}
        outputs["detections"] = words_to_instances(detections, size, self.alphabet)[0]
        return {name: output.to(device) for name, output in outputs.items()}


def _scale(word: Word, factor: np.ndarray) -> Word:
    chars = tuple(replace(char, polygon=char.polygon * factor) for char in word.chars)
    return replace(word, polygon=word.polygon * factor, chars=chars)
