"""One call from a picture to its words."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..decoding.lexicon import Lexicon
from ..errors import InputError, training_packages
from ..files import FilePath
from ..images import ImageSource, read_image
from ..reading.loop import ReadingLoop
from ..reading.network import Network
from ..reading.settings import ReadingSettings
from ..text.results import Page

EMBEDDED = "lite"


class TextSpotter:
    """Finds and reads the text in pictures. One instance may be called from several threads.

    Args:
        weights: an .onnx file from `charnet export`, or a .safetensors or .pth file from training, which needs
            torch and detectron2. The default is the embedded model.
        preset: "fast", "default" or "accurate".
        lexicon: a file of expected words, one a line, or a Lexicon.
        device: "cpu", or a CUDA device, which runs through torch.
        settings: to use in place of the reading settings stored with the weights; see `ReadingSettings`.
    """

    def __init__(
        self,
        weights: FilePath | None = None,
        *,
        preset: str = "default",
        lexicon: FilePath | Lexicon | None = None,
        device: str = "cpu",
        **settings: Any,
    ) -> None:
        self.lexicon = lexicon if lexicon is None or isinstance(lexicon, Lexicon) else Lexicon.from_file(lexicon)
        network, stored = _load(weights, device)
        self.loop = ReadingLoop(network, stored.with_preset(preset).changed(**settings))

    def __call__(self, image: ImageSource) -> Page:
        """The words, in reading order, of a path, a PIL image or a BGR array."""
        pixels = read_image(image)
        found = self.loop(pixels, self.lexicon)
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else ""
        return Page(name, found.words, pixels.shape[1], pixels.shape[0], unread=found.unread)


def _load(weights: FilePath | None, device: str) -> tuple[Network, ReadingSettings]:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"the device is {device!r}, but must be cpu, cuda or cuda:N")
    purpose = f"{weights}: running weights that were not exported" if weights else f"reading on {device}"
    if weights is None:
        weights = str(files("charnet_d2") / "weights" / f"{EMBEDDED}.{'onnx' if device == 'cpu' else 'safetensors'}")
    if Path(weights).suffix.lower() == ".onnx":
        if device != "cpu":
            raise InputError(f"{weights}: exported models run on the CPU; for {device}, give training weights")
        from .exported import ExportedNetwork

        network = ExportedNetwork(Path(weights).expanduser())
        return network, network.reading
    with training_packages(purpose):
        from .trained import load_model

    model = load_model(weights, device)
    return model.loop.network, model.reading
