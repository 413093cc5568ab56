from detectron2.layers import Conv2d, get_norm
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.modules.utils import _pair

Size = int | tuple[int, int]


def conv_block(
    in_channels: int, out_channels: int, norm: str, kernel: Size = 3, stride: Size = 1, dilation: int = 1
) -> Conv2d:
    """Convolution, normalisation and ReLU. The output is `stride` times smaller than the input."""
    sizes = zip(_pair(kernel), _pair(stride), strict=True)
    return Conv2d(
        in_channels,
        out_channels,
        kernel,
        stride=stride,
        padding=tuple((dilation * (side - 1) + 2 - step) // 2 for side, step in sizes),
        dilation=dilation,
        bias=not norm,
        norm=get_norm(norm, out_channels),
        activation=F.relu_,
    )


class Residual(nn.Module):
    """It starts as the identity, so that a trained network can be made deeper."""

    def __init__(self, width: int, kernel: tuple[int, int], norm: str, dilation: int = 1) -> None:
        super().__init__()
        self.first = conv_block(width, width, norm, kernel, dilation=dilation)
        padding = tuple(side // 2 for side in kernel)
        self.second = Conv2d(width, width, kernel, padding=padding, bias=False, norm=get_norm(norm, width))
        nn.init.zeros_(self.second.norm.weight)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu_(features + self.second(self.first(features)))
