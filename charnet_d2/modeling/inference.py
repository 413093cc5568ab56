"""Runs the reading loop on a torch model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import torch

from ..decoding.maps import Maps, select_cells
from .lines import LineNetwork

if TYPE_CHECKING:
    from .charnet import CharNet


class TorchLines:
    """A `reading.network.LineNetwork`."""

    def __init__(self, lines: LineNetwork) -> None:
        self._lines, self.alphabet = lines, lines.alphabet

    @torch.no_grad()
    def frames(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, boxes = self._lines(torch.from_numpy(row).to(self._lines.parts.device)[None, None])
        return _to_numpy(logits[0].softmax(1)), _to_numpy(boxes[0])


class TorchNetwork:
    """A `reading.network.Network`."""

    def __init__(self, model: "CharNet") -> None:
        self.model, self.alphabet, self.size_multiple = model, model.alphabet, model.size_multiple
        self.has_finder = model.has_finder
        self.lines = TorchLines(model.lines) if model.lines and model.lines.is_trained else None

    @torch.no_grad()
    def maps(self, images: np.ndarray, characters: bool, finder: bool = False) -> list[Maps]:
        batch = torch.from_numpy(images).to(self.model.device).permute(0, 3, 1, 2)
        batch = batch.flip(1) if self.model.input_format == "RGB" else batch
        if finder and not characters and self.has_finder:
            dense = {"words": self.model.find(batch)}
        else:
            dense = self.model.head(self.model.features(batch), None if characters else 0)
        return [
            select_cells({name: output[index].float() for name, output in dense.items()}, _to_numpy)
            for index in range(len(images))
        ]


def infer(model: "CharNet", batched_inputs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Pictures of one size share their passes, and each reads as it would alone."""
    images = [_to_bgr(inputs["image"], model.input_format) for inputs in batched_inputs]
    lexicons = [model.lexicons(inputs.get("file_name", "")) if model.lexicons else None for inputs in batched_inputs]
    with _traced_outputs(model) as traced:
        found = zip(model.loop.read_batch(images, lexicons), batched_inputs, strict=True)
    results = [model.output_format(one, inputs, model.device) for one, inputs in found]
    return [{**result, "traced": traced} for result in results] if traced else results


@contextmanager
def _traced_outputs(model: "CharNet") -> Iterator[list[Any]]:
    """FLOPs are counted on a trace, which drops the layers whose outputs reach the result only through NumPy."""
    outputs: list[Any] = []
    with ExitStack() as hooks:
        for module in model.modules() if torch.jit.is_tracing() else ():
            hooks.enter_context(module.register_forward_hook(lambda _, __, output: outputs.append(output)))
        yield outputs


def _to_bgr(image: torch.Tensor, input_format: str) -> np.ndarray:
    planes = list(_to_numpy(image.to(torch.uint8)))
    return cv2.merge(planes[::-1] if input_format == "RGB" else planes)


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.cpu().numpy()
