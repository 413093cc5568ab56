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
    def maps(self, images: np.ndarray, characters: bool) -> list[Maps]:
        batch = torch.from_numpy(images).to(self.model.device).permute(0, 3, 1, 2)
        features = self.model.features(batch.flip(1) if self.model.input_format == "RGB" else batch)
        dense = self.model.head(features, None if characters else 0)
        return [
            select_cells({name: output[index].float() for name, output in dense.items()}, _to_numpy)
            for index in range(len(images))
        ]


def infer(model: "CharNet", batched_inputs: Sequence[dict[str, Any]]) -> list[dict[str, Instances]]:
    """Pictures of one size share their passes, and each reads as it would alone."""
    images = [_to_bgr(inputs["image"], model.input_format) for inputs in batched_inputs]
    lexicons = [model.lexicons(inputs.get("file_name", "")) if model.lexicons else None for inputs in batched_inputs]
    results = zip(model.loop.read_batch(images, lexicons), batched_inputs, strict=True)
    return [model.output_format(found, inputs, model.device) for found, inputs in results]


def _to_bgr(image: torch.Tensor, input_format: str) -> np.ndarray:
    planes = list(_to_numpy(image.to(torch.uint8)))
    return cv2.merge(planes[::-1] if input_format == "RGB" else planes)


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.cpu().numpy()
