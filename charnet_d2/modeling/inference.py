"""Runs the reading loop on a torch model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import torch
from detectron2.structures import Instances

from ..decoding.maps import Maps, select_cells

if TYPE_CHECKING:
    from .charnet import CharNet


class TorchNetwork:
    """A `reading.network.Network`."""

    def __init__(self, model: "CharNet") -> None:
        self.model, self.alphabet, self.size_multiple = model, model.alphabet, model.size_multiple

    @torch.no_grad()
    def maps(self, image: np.ndarray, characters: bool) -> Maps:
        batch = torch.from_numpy(_swap_channels(self.model, image)).to(self.model.device)[None].permute(0, 3, 1, 2)
        dense = self.model.head(self.model.features(batch), None if characters else 0)
        outputs = {name: output[0].float() for name, output in dense.items()}
        return select_cells(outputs, lambda tensor: tensor.cpu().numpy())


def infer(model: "CharNet", batched_inputs: Sequence[dict[str, Any]]) -> list[dict[str, Instances]]:
    results = []
    for inputs in batched_inputs:
        pixels = inputs["image"].permute(1, 2, 0).to("cpu", torch.uint8).contiguous().numpy()
        lexicon = model.lexicons(inputs.get("file_name", "")) if model.lexicons else None
        found = model.loop(_swap_channels(model, pixels), lexicon)
        results.append(model.output_format(found, inputs, model.device))
    return results


def _swap_channels(model: "CharNet", image: np.ndarray) -> np.ndarray:
    """From BGR to the model's `input_format`, or back."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if model.input_format == "RGB" else image
