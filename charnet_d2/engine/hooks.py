"""Hooks that average and export weights, for any of detectron2's trainers."""

import copy
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import HookBase
from detectron2.utils import comm
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from .weights import describe, save_weights


def unwrap(model: nn.Module) -> nn.Module:
    return model.module if isinstance(model, DistributedDataParallel) else model


class AverageWeights(HookBase):
    """Keeps `self.model` an exponential moving average of `live`, over about `steps` steps; 0 makes it a copy."""

    def __init__(self, live: nn.Module, steps: int) -> None:
        self._live, self._steps, self._resumed = unwrap(live), steps, False
        self.model = copy.deepcopy(self._live).eval().requires_grad_(False)

    def before_train(self) -> None:
        if not self._resumed:
            self.model.load_state_dict(self._live.state_dict())

    @torch.no_grad()
    def after_step(self) -> None:
        # Early on the window is short, or the average would lag far behind.
        share = 1 / max(min(self._steps, self.trainer.iter / 10), 1)
        old, new = ([t for t in m.state_dict().values() if t.is_floating_point()] for m in (self.model, self._live))
        torch._foreach_lerp_(old, new, share)

    def state_dict(self) -> dict[str, Any]:
        return self.model.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state)
        self._resumed = True


class ExportWeights(HookBase):
    """Writes model_final.safetensors, and model_best.safetensors whenever evaluation reaches a new high.

    That is the F on the first of DATASETS.TEST, under the last of TEST.PROTOCOLS.
    """

    def __init__(self, cfg: CfgNode, model: nn.Module) -> None:
        self._model, self._folder, self._metadata = unwrap(model), Path(cfg.OUTPUT_DIR), describe(cfg)
        dataset = f"{cfg.DATASETS.TEST[0]}/" if len(cfg.DATASETS.TEST) > 1 else ""
        protocol = next((name for name in reversed(cfg.TEST.PROTOCOLS) if name != "coco"), "")
        self._metric, self._best = f"{dataset}{protocol}/f", -1.0

    def after_step(self) -> None:
        value, _ = self.trainer.storage.latest().get(self._metric, (self._best, 0))
        if value > self._best:
            self._best = float(value)
            self._save("model_best")

    def after_train(self) -> None:
        if self.trainer.iter >= self.trainer.max_iter:
            self.after_step()
            self._save("model_final")

    def state_dict(self) -> dict[str, Any]:
        return {"best": self._best}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._best = state["best"]

    def _save(self, name: str) -> None:
        if comm.is_main_process():
            save_weights(self._folder / f"{name}.safetensors", self._model.state_dict(), self._metadata)
