"""The line network: reads straightened crops, laid end to end in one row, as a sequence.

A row of W pixels gives T = W / FRAME frames, each with C classes (`text.classes.LineClasses`):
    classes  (N, T, C)  logits
    boxes    (N, T, 4)  the box of the character there: left and right of the frame's centre, then top and bottom
                        of the crop's middle, signed, in units of BOX_UNIT pixels
"""

from collections.abc import Sequence
from itertools import chain

import torch
from detectron2.config import CfgNode
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem
from torch import Tensor, nn
from torch.nn import functional as F

from ..data.scenes import widest_alphabet
from ..errors import InputError
from ..text.alphabet import Alphabet
from ..text.classes import BLANK, UNREAD, LineClasses
from .layers import Residual, conv_block

_STAGE_WIDTHS = (64, 128)
_GREY_MEAN, _GREY_DEVIATION = 116, 58  # ImageNet's
_FRAMES_PER_COLUMN = 2  # "ll" in a narrow face needs three frames within ten pixels
_FRAME_WIDTH = 128
_BOX_WEIGHT = 0.25
_MISPLACED = 6  # nats; not endless, since a narrow character may own no frame
_PAUSE = 0.5  # nats for a blank within unread text, so that it is marked from end to end


class LineNetwork(nn.Module):
    """A ResNet's first stages, which keep their resolution along the line, and then convolutions along it alone.

    Args:
        blocks: residual blocks in each of the two stages.
        width: channels along the line.
        dilations: a residual block along the line for each.
        freeze_at: how many of the stem and the two stages are not trained, as in detectron2's ResNet.
    """

    def __init__(
        self, alphabet: Alphabet, blocks: Sequence[int], width: int, dilations: Sequence[int], norm: str, freeze_at: int
    ) -> None:
        super().__init__()
        self.alphabet = alphabet
        fine, coarse = _STAGE_WIDTHS
        self.stem = BasicStem(1, fine, norm)
        self.res2 = nn.Sequential(*(BasicBlock(fine, fine, norm=norm) for _ in range(blocks[0])))
        rest = [BasicBlock(coarse, coarse, norm=norm) for _ in range(blocks[1] - 1)]
        self.res3 = nn.Sequential(BasicBlock(fine, coarse, stride=(2, 1), norm=norm), *rest)
        # Dilated where a ResNet has its stride, so that a ResNet's weights mean the same here.
        self.res3[0].conv2.dilation = self.res3[0].conv2.padding = (1, 2)
        for block in chain(*([self.stem], self.res2, self.res3)[:freeze_at]):
            block.freeze()
        self.collapse = conv_block(coarse, width, norm, (4, 1), (4, 1))
        self.along = nn.Sequential(*(Residual(width, (1, 3), norm, dilation) for dilation in dilations))
        self.frames = conv_block(width, _FRAMES_PER_COLUMN * _FRAME_WIDTH, norm, 1)
        # A class's weights are the sum of its parts', so that a rare accented letter borrows from common ones.
        self._part_names, composition = LineClasses(alphabet).composition()
        self.register_buffer("composition", torch.from_numpy(composition), persistent=False)
        self.parts = nn.Parameter(0.02 * torch.randn(self.composition.shape[1], _FRAME_WIDTH + 1))
        self.parts.data[0, -1] = 7  # Most frames are blank.
        self.box = nn.Conv2d(_FRAME_WIDTH, 4, 1)
        self.box.bias = nn.Parameter(torch.zeros(4))

    @property
    def is_trained(self) -> bool:
        """False after loading weights that have no line network. The character branch then reads the crops."""
        return any(weight.any() for weight in self.box.parameters() if weight.ndim == 1)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """`rows` is (N, 1, 32, W), of 0 to 255."""
        frames = self.features(rows)
        return by_frame(F.conv2d(frames, *self.classifier())), by_frame(self.box(frames))

    def features(self, rows: Tensor) -> Tensor:
        """(N, channels, 1, T)"""
        features = self.res3(self.res2(self.stem((rows.float() - _GREY_MEAN) / _GREY_DEVIATION)))
        columns = self.frames(self.along(self.collapse(features)))
        return columns.permute(0, 2, 3, 1).reshape(rows.shape[0], 1, -1, _FRAME_WIDTH).permute(0, 3, 1, 2)

    def classifier(self) -> tuple[Tensor, Tensor]:
        """The kernel and the bias of the convolution that gives the classes."""
        weights = self.composition @ self.parts
        return weights[:, :-1, None, None], weights[:, -1]

    def parts_from(self, parts: Tensor, alphabet: Alphabet) -> Tensor:
        """Our `parts`, with those that a network for another alphabet has too taken from it."""
        known = dict(zip(LineClasses(alphabet).composition()[0], parts.float(), strict=False))
        return torch.stack([known.get(*pair) for pair in zip(self._part_names, self.parts.data.cpu(), strict=True)])

    def losses(self, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        """For a row of `data.line_crops`."""
        logits, boxes = (output[0] for output in self(targets["row"][None]))
        known = targets["boxes"][:, 0].isfinite()
        box_loss = F.smooth_l1_loss(boxes[known], targets["boxes"][known], beta=0.1, reduction="sum")
        return {
            "loss_line_text": sequence_loss(logits, targets["spans"], targets["labels"], targets["owners"]),
            "loss_line_box": _BOX_WEIGHT * box_loss / known.sum().clamp(min=1),
        }


def by_frame(outputs: Tensor) -> Tensor:
    return outputs[:, :, 0].transpose(1, 2).float()


def build_line_network(cfg: CfgNode) -> LineNetwork | None:
    model = cfg.MODEL.CHARNET
    if not model.LINES.DILATIONS:
        if model.LINES.ALONE:
            raise InputError("MODEL.CHARNET.LINES.ALONE needs a line network, but LINES.DILATIONS is empty")
        return None
    return LineNetwork(
        widest_alphabet(model),
        model.LINES.BLOCKS,
        model.LINES.WIDTH,
        model.LINES.DILATIONS,
        model.NORM,
        model.LINES.FREEZE_AT,
    )


def sequence_loss(logits: Tensor, spans: Tensor, labels: Tensor, owners: Tensor) -> Tensor:
    """CTC for each character, in which a character must be given within its own box, where that is known."""
    starts, frame_counts, lengths = spans.T
    frames = torch.arange(len(logits), device=logits.device)
    crops = torch.bucketize(frames, starts[1:].contiguous(), right=True)
    # Only the classes of each frame's own text are taken, since CTC is slow over hundreds.
    own = labels[crops]
    chosen = logits.log_softmax(1).gather(1, own.flatten(1)).view(own.shape)
    numbers, owner = own[..., 0], owners[:, None]
    scores = torch.where(numbers == own[..., 1], chosen[..., 0], torch.logaddexp(*chosen.unbind(2)))
    costs = torch.where(numbers == BLANK, _PAUSE * (owner == UNREAD), _MISPLACED)
    scores = scores - costs * ((owner >= 0) & (owner != numbers))
    first_alike = (labels[:, 1:, None, 0] == labels[:, None, :, 0]).int().argmax(2)
    steps = (starts + frames[: max(int(frame_counts.max()), 1), None]).clamp(max=len(logits) - 1)
    by_crop = scores.index_select(0, steps.flatten()).view(*steps.shape, -1)
    losses = F.ctc_loss(by_crop, first_alike, frame_counts, lengths, reduction="none", zero_infinity=True)
    # torch's gradient takes the scores for a whole softmax, and adds their exponentials. This takes them off again.
    counted = (frames >= starts[crops]) & (frames < (starts + frame_counts)[crops]) & (losses > 0)[crops]
    surplus = (scores.exp().sum(1) * counted).sum()
    return (losses.sum() - surplus + surplus.detach()) / lengths.sum().clamp(min=1)
