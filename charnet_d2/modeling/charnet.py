"""The CharNet meta-architecture."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone
from detectron2.structures import ImageList
from torch import Tensor, nn

from ..data.line_crops import join_rows
from ..data.targets import stack_targets
from ..decoding.lexicon import Lexicon, lexicons_by_file
from ..errors import InputError
from ..geometry import STRIDE
from ..reading.loop import ReadingLoop
from ..reading.settings import ReadingSettings
from ..text.alphabet import Alphabet
from .backbones.neck import add_neck
from .finder import Finder, build_finder
from .head import CHARNET_HEAD_REGISTRY
from .inference import TorchNetwork, infer
from .lines import LineNetwork, build_line_network
from .losses import finder_loss
from .outputs import OutputFormat
from .precision import has_fast_bfloat16


@META_ARCH_REGISTRY.register()
class CharNet(nn.Module):
    """Finds and reads text.

    An input is a dict with "image", a (3, H, W) tensor of 0 to 255 in `input_format`. In training it also has
    the mapper's targets, and the result is a dict of losses. In inference "height" and "width" may give the
    size to report coordinates in, and the result has a dict of Instances for each picture:

        "instances"   the words that were read
        "characters"  their characters, with `word_index`
        "detections"  the word branch's boxes, before any filter on their text
        "unread"      text that was found but could not be read

    Each has `pred_boxes` (RotatedBoxes), `scores`, `pred_classes`, `pred_texts` and `pred_polygons`.
    `output_format` can make the boxes upright, and add masks.
    """

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        head: nn.Module,
        alphabet: Alphabet,
        reading: ReadingSettings,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        input_format: str,
        lexicons: Callable[[str], Lexicon] | None = None,
        output_format: OutputFormat | None = None,
        mixed_precision: bool = False,
        finder: Finder | None = None,
        lines: LineNetwork | None = None,
        lines_alone: bool = False,
    ) -> None:
        super().__init__()
        if input_format not in ("BGR", "RGB"):
            raise InputError(f"INPUT.FORMAT is {input_format!r}, but must be BGR or RGB")
        self.backbone, self.head, self.lexicons = backbone, head, lexicons
        self.alphabet, self.reading, self.input_format = alphabet, reading, input_format
        self.output_format = output_format or OutputFormat(lines.alphabet if lines else alphabet)
        self.mixed_precision = mixed_precision
        self.finder, self.lines, self.lines_alone = finder, lines, lines_alone
        if lines_alone:
            nn.ModuleList(filter(None, [backbone, head, finder])).requires_grad_(False)
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(-1, 1, 1), persistent=False)
        self.to(memory_format=torch.channels_last)
        if lines and not (torch.cuda.is_available() or has_fast_bfloat16(self.device)):
            lines.to(memory_format=torch.contiguous_format)  # Such a CPU then trains it half as fast again.

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        backbone = build_backbone(cfg)
        if [shape.stride for shape in backbone.output_shape().values()] != [STRIDE]:
            backbone = add_neck(cfg, backbone)
        (shape,) = backbone.output_shape().values()
        settings = cfg.MODEL.CHARNET
        return {
            "backbone": backbone,
            "head": CHARNET_HEAD_REGISTRY.get(settings.HEAD.NAME)(cfg, shape),
            "alphabet": Alphabet.parse(settings.ALPHABET),
            "reading": ReadingSettings(**{key.lower(): value for key, value in settings.READING.items()}),
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
            "input_format": cfg.INPUT.FORMAT,
            "output_format": OutputFormat.from_config(cfg),
            "finder": build_finder(cfg),
            "lines": build_line_network(cfg),
            "lines_alone": settings.LINES.ALONE,
            "mixed_precision": cfg.SOLVER.AMP.ENABLED,
            "lexicons": lexicons_by_file(cfg.TEST.LEXICON) if cfg.TEST.LEXICON else None,
        }

    @property
    def device(self) -> torch.device:
        return self.pixel_mean.device

    @property
    def size_multiple(self) -> int:
        return max(self.backbone.size_divisibility, self.finder.backbone.size_divisibility if self.finder else STRIDE)

    @property
    def has_finder(self) -> bool:
        """False after loading weights that have none."""
        return bool(self.finder and self.finder.started)

    @property
    def loop(self) -> ReadingLoop:
        return ReadingLoop(TorchNetwork(self), self.reading)

    def forward(self, batched_inputs: Sequence[dict[str, Any]]) -> Any:
        if self.training:
            return self._losses(batched_inputs)
        return infer(self, batched_inputs)

    def autocast(self) -> AbstractContextManager[object]:
        """bfloat16, if mixed precision is on and the hardware has it natively."""
        pays = self.mixed_precision and has_fast_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16) if pays else nullcontext()

    def features(self, images: Tensor) -> Tensor:
        """What the head takes, for a batch in `input_format` whose sides are multiples of `size_multiple`."""
        (features,) = self.backbone(self.normalised(images)).values()
        return features

    def find(self, images: Tensor) -> Tensor:
        """The finder's map of the words, in the form of the head's."""
        assert self.finder
        return self.finder(self.normalised(images))

    def normalised(self, images: Tensor) -> Tensor:
        return (images.contiguous(memory_format=torch.channels_last) - self.pixel_mean) / self.pixel_std

    def _losses(self, batched_inputs: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
        if any(("lines" if self.lines else "word_targets") not in inputs for inputs in batched_inputs):
            raise InputError(
                "CharNet trains on the targets of charnet_d2.TextDatasetMapper, which these inputs lack;"
                " pass mapper=TextDatasetMapper(cfg, True) to build_detection_train_loader"
            )
        losses = {} if self.lines_alone else self._picture_losses(batched_inputs)
        if self.lines:
            with self.autocast():
                losses |= self.lines.losses(join_rows([inputs["lines"] for inputs in batched_inputs], self.device))
        return losses

    def _picture_losses(self, batched_inputs: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
        # Pictures without character targets go last, and skip that branch.
        ordered = sorted(batched_inputs, key=lambda inputs: "char_targets" not in inputs)
        words = [inputs["word_targets"] for inputs in ordered]
        chars = [inputs["char_targets"] for inputs in ordered if "char_targets" in inputs]
        images = [inputs["image"].to(self.device) for inputs in ordered]
        batch = ImageList.from_tensors(images, self.size_multiple, pad_value=128)
        # With none, one runs that branch with all ignored, so that every weight gets a gradient, as ranks need.
        chars, char_sizes = (chars, batch.image_sizes[: len(chars)]) if chars else ([words[0][:0]], [(0, 0)])
        with self.autocast():
            outputs = self.head(self.features(batch.tensor), len(chars))
            found = self.find(batch.tensor) if self.has_finder else None
        shape = outputs["words"].shape[1:3]
        word_targets = stack_targets(words, batch.image_sizes, shape, self.device)
        losses = self.head.losses(outputs, word_targets, stack_targets(chars, char_sizes, shape, self.device))
        if found is not None:
            losses["loss_finder"] = finder_loss(found, word_targets, outputs["words"].detach())
        elif self.finder:  # Ranks need a gradient for every weight.
            losses["loss_finder"] = 0 * torch.stack([weight.sum() for weight in self.finder.parameters()]).sum()
        return losses
