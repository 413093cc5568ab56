from detectron2.layers import Conv2d, get_norm
from torch.nn import functional as F


def conv_block(
    in_channels: int, out_channels: int, norm: str, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> Conv2d:
    """Convolution, normalisation and ReLU."""
    return Conv2d(
        in_channels,
        out_channels,
        kernel,
        stride=stride,
        padding=dilation * (kernel // 2),
        dilation=dilation,
        bias=not norm,
        norm=get_norm(norm, out_channels),
        activation=F.relu_,
    )
