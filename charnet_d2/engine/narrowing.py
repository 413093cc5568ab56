"""Starts a finder from a trained backbone and word branch, which saves most of its training.

It keeps the channels that matter most to the loss (Molchanov et al., 2019), and then fits each convolution by least
squares to what those channels held (He et al., 2017).
"""

import re
from collections import defaultdict
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import InputError
from ..modeling import CharNet
from ..modeling.losses import NEGATIVE_RATIO, box_losses
from .checkpointer import KERNEL_DEVIATION

# The outputs of these layers are added together, so they keep the same channels.
_SUMS = (
    r"stem|res2\.\d\.conv2",
    r"res3\.\d\.(conv2|shortcut)",
    r"res4\.\d\.(conv2|shortcut)",
    r"laterals\.[12]|context",
    r"laterals\.0|reducers\.0",
)
_RIDGE = 1e-3
_BATCH = 4


def narrow(model: CharNet, images: Tensor, word_targets: Tensor) -> None:
    """Set the weights of `model.finder`, from about a hundred normalised pictures."""
    assert model.finder
    model.eval()
    wide = _convolutions(nn.ModuleDict({"backbone": model.backbone, "words": model.head.words}))
    own = _convolutions(model.finder)
    if own.keys() != wide.keys() or any(own[name].out_channels > wide[name].out_channels for name in own):
        raise InputError("a finder can start only from a wider backbone with the layers of the embedded model's")
    importance, outputs = _observe(model, wide, images, word_targets)
    with ExitStack() as hooks, torch.no_grad():
        for name, layer in own.items():
            kept = importance[_sum_of(name)].topk(layer.out_channels).indices.sort().values
            hooks.enter_context(layer.register_forward_pre_hook(partial(_fit, outputs.pop(name)[:, kept])))
        model.finder(images)  # Each layer is fitted as it is reached, so it makes up for those before it.
    model.finder.started.fill_(1)


def _convolutions(network: nn.Module) -> dict[str, nn.Conv2d]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d)}


def _sum_of(name: str) -> str:
    return next((pattern for pattern in _SUMS if re.search(pattern, name)), name)


def _observe(
    model: CharNet, layers: dict[str, nn.Conv2d], images: Tensor, word_targets: Tensor
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The importance of each sum's channels, and each layer's output before its ReLU."""
    outputs: dict[str, list[Tensor]] = defaultdict(list)
    importance: dict[str, Tensor] = defaultdict(lambda: torch.tensor(0.0))

    def record(name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        outputs[name].append(value := output.detach())

        def weigh(gradient: Tensor) -> None:
            importance[_sum_of(name)] = importance[_sum_of(name)] + (gradient * value).sum((2, 3)).abs().sum(0)

        output.register_hook(weigh)
        return output.clone()  # The ReLU works in place.

    with ExitStack() as hooks:
        for name, layer in layers.items():
            hooks.enter_context(getattr(layer, "norm", layer).register_forward_hook(partial(record, name)))
        for batch, targets in zip(images.split(_BATCH), word_targets.split(_BATCH), strict=True):
            (features,) = model.backbone(batch := batch.detach().requires_grad_()).values()
            losses = box_losses("word", model.head.words(features), targets, NEGATIVE_RATIO)
            torch.autograd.grad(list(losses.values()), batch)
    return importance, {name: torch.cat(outputs.pop(name)) for name in layers}


def _fit(wanted: Tensor, layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
    patches = F.unfold(inputs[0], layer.kernel_size, layer.dilation, layer.padding, layer.stride).mT.flatten(0, 1)
    wanted = wanted.permute(0, 2, 3, 1).flatten(0, 2)
    centre, mean = patches.mean(0), wanted.mean(0)
    patches = patches - centre
    covariance, products = (patches.T @ other / len(patches) for other in (patches, wanted - mean))
    covariance.diagonal().add_(_RIDGE * covariance.diagonal().mean() + 1e-8)
    kernels = torch.linalg.solve(covariance.double(), products.double()).T.float()
    if layer.bias is not None:
        layer.bias.copy_(mean - kernels @ centre)
    else:
        scales = kernels.square().mean(1).sqrt().clamp(min=1e-8) / KERNEL_DEVIATION
        kernels, norm = kernels / scales[:, None], layer.norm
        norm.running_mean.copy_(kernels @ centre)
        norm.running_var.copy_((kernels @ covariance * kernels).sum(1))
        norm.weight.copy_(scales * (norm.running_var + norm.eps).sqrt())
        norm.bias.copy_(mean)
    layer.weight.copy_(kernels.view(layer.weight.shape))
