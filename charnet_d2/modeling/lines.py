"""The line reader: reads straightened crops, laid end to end in one row, as a sequence.

A row of W pixels gives T = W / FRAME frames, each with C classes (`text.classes.LineClasses`):
    classes  (N, T, C)  logits
    boxes    (N, T, 4)  the box of the character there: left and right of the frame's centre, then top and bottom
                        of the crop's middle, signed, in units of BOX_UNIT pixels
"""

from collections.abc import Sequence

import torch
from detectron2.layers import Conv2d, get_norm
from torch import Tensor, nn
from torch.nn import functional as F

from ..text.classes import BLANK, LineClasses
from .layers import Size, conv_block

_FRAMES_PER_COLUMN = 2  # "ll" in a narrow face needs three frames within ten pixels
_FRAME_WIDTH = 128
_BOX_WEIGHT = 0.25
_MISPLACED = 6  # nats; not endless, since a narrow character may own no frame


class Residual(nn.Module):
    """It starts as the identity, so that a trained reader can be made deeper."""

    def __init__(self, width: int, kernel: Size, norm: str, dilation: int = 1) -> None:
        super().__init__()
        self.first = first = conv_block(width, width, norm, kernel, dilation=dilation)
        padding = tuple(side // 2 for side in first.kernel_size)
        self.second = Conv2d(width, width, kernel, padding=padding, bias=False, norm=get_norm(norm, width))
        nn.init.zeros_(self.second.norm.weight)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu_(features + self.second(self.first(features)))


class LineReader(nn.Module):
    """
    Args:
        widths: channels where the crop is 8 cells high, 4 high, and 1 high.
        blocks: residual blocks at the first two of those heights.
        dilations: a residual block along the line for each.
    """

    def __init__(
        self, classes: LineClasses, widths: Sequence[int], blocks: Sequence[int], dilations: Sequence[int], norm: str
    ) -> None:
        super().__init__()
        fine, coarse, line = widths
        self.stem = nn.Sequential(conv_block(1, fine // 2, norm, 4, 2), conv_block(fine // 2, fine, norm, 3, 2))
        self.fine = nn.Sequential(*(Residual(fine, 3, norm) for _ in range(blocks[0])))
        self.halve = conv_block(fine, coarse, norm, 3, (2, 1))
        self.coarse = nn.Sequential(*(Residual(coarse, 3, norm) for _ in range(blocks[1])))
        self.collapse = conv_block(coarse, line, norm, (4, 1), (4, 1))
        self.along = nn.Sequential(*(Residual(line, (1, 3), norm, dilation) for dilation in dilations))
        self.frames = conv_block(line, _FRAMES_PER_COLUMN * _FRAME_WIDTH, norm, 1)
        # A class's weights are the sum of its parts', so that a rare accented letter borrows from common ones.
        self.register_buffer("composition", torch.from_numpy(classes.composition()), persistent=False)
        self.parts = nn.Parameter(0.02 * torch.randn(self.composition.shape[1], _FRAME_WIDTH + 1))
        self.parts.data[0, -1] = 7  # Most frames are blank.
        self.box = nn.Conv2d(_FRAME_WIDTH, 4, 1)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """`rows` is (N, 1, 32, W), of 0 to 255."""
        features = self.fine(self.stem((rows.float() - 128) / 64))
        columns = self.frames(self.along(self.collapse(self.coarse(self.halve(features)))))
        frames = columns.permute(0, 2, 3, 1).reshape(len(rows), 1, -1, _FRAME_WIDTH).permute(0, 3, 1, 2)
        weights = self.composition @ self.parts
        logits = F.conv2d(frames, weights[:, :-1, None, None], weights[:, -1])
        return logits[:, :, 0].transpose(1, 2).float(), self.box(frames)[:, :, 0].transpose(1, 2).float()

    def losses(self, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        """For one row of `data.line_crops.lay_out`."""
        logits, boxes = (output[0] for output in self(targets["row"][None]))
        known = targets["boxes"][:, 0].isfinite()
        box_loss = F.smooth_l1_loss(boxes[known], targets["boxes"][known], beta=0.1, reduction="sum")
        return {
            "loss_line_text": sequence_loss(logits, targets["spans"], targets["labels"], targets["owners"]),
            "loss_line_box": _BOX_WEIGHT * box_loss / known.sum().clamp(min=1),
        }


def sequence_loss(logits: Tensor, spans: Tensor, labels: Tensor, owners: Tensor) -> Tensor:
    """CTC for each character, in which a character must be given within its own box, where that is known."""
    starts, frame_counts, lengths = spans.T
    steps = torch.arange(max(int(frame_counts.max()), 1), device=logits.device)
    frames = (starts + steps[:, None]).clamp(max=len(logits) - 1)
    # Only the classes of each text are taken, since CTC is slow over hundreds.
    chosen = logits.log_softmax(1).flatten()[frames[..., None, None] * logits.shape[1] + labels]
    scores = torch.where(labels[..., 0] == labels[..., 1], chosen[..., 0], chosen.logsumexp(3))
    owner, numbers = owners[frames][..., None], labels[..., 0]
    scores = scores - _MISPLACED * ((owner >= 0) & (owner != numbers) & (numbers != BLANK))
    first_alike = (numbers[:, 1:, None] == numbers[:, None]).int().argmax(2)
    losses = F.ctc_loss(scores, first_alike, frame_counts, lengths, reduction="none", zero_infinity=True)
    # torch's gradient takes the scores for a whole softmax, and adds their exponentials. This takes them off again.
    counted = (steps[:, None] < frame_counts) & (losses > 0)
    surplus = (scores.exp().sum(2) * counted).sum()
    return (losses.sum() - surplus + surplus.detach()) / lengths.sum().clamp(min=1)
