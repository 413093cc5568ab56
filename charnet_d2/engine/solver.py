"""Optimisers and the learning-rate schedule."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import torch
from detectron2 import solver
from detectron2.config import CfgNode
from torch import Tensor, nn

from ..errors import InputError
from ..modeling.precision import has_fast_bfloat16

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM = 0.95
_FEWEST_ROWS = 16


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al., 2024) for groups marked "muon", AdamW for the others.

    torch's own Muon takes neither convolution kernels nor other parameters beside them.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float) -> None:
        super().__init__(groups, lr, betas=(0.9, 0.99), fused=True)
        # Has a float16 loss scaler unscale and check the gradients, which it would leave to fused AdamW.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in group["params"] if group.get("muon") else ():
                if weight.grad is None:
                    continue
                if not self.state[weight]:  # AdamW cannot load a state without a step.
                    self.state[weight].update(step=torch.tensor(0.0), momentum=torch.zeros_like(weight))
                momentum = self.state[weight]["momentum"]
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                update = weight.grad.lerp_(momentum, _MOMENTUM).permute(0, 2, 3, 1)
                matrix = _orthogonalise(update.reshape(len(weight), -1))
                # This scale gives updates the size of AdamW's, so both share one rate.
                rate = group["lr"] * 0.2 * max(matrix.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(matrix.reshape(update.shape).permute(0, 3, 1, 2), alpha=rate)
                weight.grad = None  # hides it from AdamW
        super().step()


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    matrix = matrix.bfloat16() if has_fast_bfloat16(matrix.device) else matrix
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def build_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    name = cfg.SOLVER.OPTIMIZER
    if name == "SGD":
        return solver.build_optimizer(cfg, model)
    if name not in ("AdamW", "Muon"):
        raise InputError(f"SOLVER.OPTIMIZER is {name!r}, but must be SGD, AdamW or Muon")
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    hidden = {weight for weight in trained if weight.ndim == 4 and min(weight.shape[:2]) >= _FEWEST_ROWS}
    decay = cfg.SOLVER.WEIGHT_DECAY
    groups = [
        {"params": [w for w in trained if w in hidden], "weight_decay": decay, "muon": name == "Muon"},
        {"params": [w for w in trained if w not in hidden], "weight_decay": 0.0},
    ]
    return solver.build.maybe_add_gradient_clipping(cfg, Muon)(groups, cfg.SOLVER.BASE_LR)


def build_lr_scheduler(cfg: CfgNode, optimizer: torch.optim.Optimizer) -> torch.optim.lr_scheduler.LambdaLR:
    """Linear warm-up, a hold, then polynomial decay. It follows MAX_ITER, even if that changes on resuming."""
    settings = cfg.SOLVER
    restarts = [step for step in cfg.RELABEL.STEPS if settings.RESTART_ON_RELABEL and step < settings.MAX_ITER]
    bounds = sorted({0, *restarts, settings.MAX_ITER})

    def factor(step: int) -> float:
        cycle = bisect_right(bounds[:-1], step)
        done, length = step - bounds[cycle - 1], bounds[cycle] - bounds[cycle - 1]
        warmup = (done + 1) / (min(settings.WARMUP_ITERS, length // 2) + 1)
        remaining = max(1 - done / length, 0) / max(1 - settings.HOLD, 1e-9)
        return min(warmup, 1) * min(remaining, 1) ** settings.POLY_POWER

    return torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
