"""Lets each character see its neighbours along a level line of text."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from .layers import conv_block

_SHRINK = (4, 2)  # cells down and across


class LineContext(nn.Module):
    """Gives a correction to add to the features. It starts at zero, so it can join a trained model.

    Rows are merged first, which makes a wide and deep stack of horizontal convolutions cheap.
    """

    def __init__(self, channels: int, width: int, dilations: Sequence[int], norm: str) -> None:
        super().__init__()
        self.down = conv_block(channels, width, norm, 4, _SHRINK)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                conv_block(width, width, norm, (1, 3), dilation=dilation),
                conv_block(width, width, norm, (1, 3)),
            )
            for dilation in dilations
        )
        # Two cells across for each, since narrow characters need the resolution.
        self.up = nn.Conv2d(width, _SHRINK[1] * channels, 1)
        for parameter in self.up.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        lines = self.down(features)
        for block in self.blocks:
            lines = lines + block(lines)
        cells = self.up(lines).permute(0, 2, 3, 1)
        cells = cells.reshape(cells.shape[0], cells.shape[1], -1, self.down.in_channels).permute(0, 3, 1, 2)
        return F.interpolate(cells, scale_factor=(float(_SHRINK[0]), 1.0))
