"""Optimisers and the learning-rate schedule."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import torch
from detectron2 import solver
from detectron2.config import CfgNode
from fvcore.common.param_scheduler import CompositeParamScheduler, ParamScheduler
from torch import Tensor, nn

from ..data.checks import refuse_changed
from ..errors import InputError
from ..modeling.precision import has_fast_bfloat16
from .checks import SGD_KEYS

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM = 0.95
_FEWEST_ROWS = 16


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al., 2024) for groups marked "muon", AdamW for the others.

    torch's own Muon takes neither convolution kernels nor other parameters beside them.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, mixed_precision: bool = False) -> None:
        super().__init__(groups, lr, betas=(0.9, 0.99), fused=True)
        self._mixed_precision = mixed_precision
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
                matrix = _orthogonalise(update.reshape(len(weight), -1), self._mixed_precision)
                # This scale gives updates the size of AdamW's, so both share one rate.
                rate = group["lr"] * 0.2 * max(matrix.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(matrix.reshape(update.shape).permute(0, 3, 1, 2), alpha=rate)
                weight.grad = None  # hides it from AdamW
        super().step()


def _orthogonalise(matrix: Tensor, mixed_precision: bool) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T, mixed_precision).T
    matrix = matrix / (matrix.norm() + 1e-12)
    matrix = matrix.bfloat16() if mixed_precision and has_fast_bfloat16(matrix.device) else matrix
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
    refuse_changed(cfg, SGD_KEYS)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    hidden = {weight for weight in trained if weight.ndim == 4 and min(weight.shape[:2]) >= _FEWEST_ROWS}
    decay = cfg.SOLVER.WEIGHT_DECAY
    groups = [
        {"params": [w for w in trained if w in hidden], "weight_decay": decay, "muon": name == "Muon"},
        {"params": [w for w in trained if w not in hidden], "weight_decay": 0.0},
    ]
    return solver.build.maybe_add_gradient_clipping(cfg, Muon)(groups, cfg.SOLVER.BASE_LR, cfg.SOLVER.AMP.ENABLED)


class HeldPolynomial(ParamScheduler):
    """1 for the share `hold` of the way, and then down to 0."""

    def __init__(self, hold: float, power: float) -> None:
        self._hold, self._power = hold, power

    def __call__(self, where: float) -> float:
        return min(max(1 - where, 0) / max(1 - self._hold, 1e-9), 1) ** self._power


def build_lr_scheduler(cfg: CfgNode, optimizer: torch.optim.Optimizer) -> solver.LRMultiplier:
    """detectron2's schedule, except that WarmupMultiStepLR with no STEPS decays polynomially.

    A name of our own for that would make the stock trainer refuse our configs.
    """
    settings = cfg.SOLVER
    try:
        if settings.LR_SCHEDULER_NAME != "WarmupMultiStepLR" or settings.STEPS:
            return solver.build_lr_scheduler(cfg, optimizer)
        return solver.LRMultiplier(optimizer, _polynomial_cycles(cfg), settings.MAX_ITER)
    except ValueError as error:
        raise InputError(f"SOLVER.LR_SCHEDULER_NAME, STEPS or WARMUP_METHOD: {error}") from None


def _polynomial_cycles(cfg: CfgNode) -> ParamScheduler:
    settings = cfg.SOLVER
    restarts = [step for step in cfg.RELABEL.STEPS if settings.RESTART_ON_RELABEL and step < settings.MAX_ITER]
    lengths = [end - start for start, end in pairwise(sorted({0, *restarts, settings.MAX_ITER}))]
    decay = HeldPolynomial(settings.HOLD, settings.POLY_POWER)
    cycles = [
        solver.WarmupParamScheduler(
            decay, settings.WARMUP_FACTOR, min(settings.WARMUP_ITERS, length // 2) / length, settings.WARMUP_METHOD
        )
        for length in lengths
    ]
    shares = [length / settings.MAX_ITER for length in lengths]
    return CompositeParamScheduler(cycles, shares, ["rescaled"] * len(cycles))
