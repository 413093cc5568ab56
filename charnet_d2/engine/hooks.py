"""Hooks that average and export weights."""

from pathlib import Path
from typing import Any

import torch
from detectron2.engine import HookBase
from torch import nn

from .weights import save_weights


class AverageWeights(HookBase):
    """Keeps `average` an exponential moving average of `model`, over about `steps` steps; 0 makes it a copy."""

    def __init__(self, model: nn.Module, average: nn.Module, steps: int) -> None:
        self._model, self._average, self._steps = model, average, steps

    @torch.no_grad()
    def after_step(self) -> None:
        # Early on the window is short, or the average would lag far behind.
        share = 1 / max(min(self._steps, self.trainer.iter / 10), 1)
        old, new = ([t for t in m.state_dict().values() if t.is_floating_point()] for m in (self._average, self._model))
        torch._foreach_lerp_(old, new, share)


class ExportWeights(HookBase):
    """Writes model_best.safetensors whenever `metric` reaches a new high, and model_final.safetensors."""

    def __init__(self, model: nn.Module, folder: str, metadata: str, metric: str) -> None:
        self._model, self._folder, self._metadata, self._metric = model, Path(folder), metadata, metric
        self._best = -1.0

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
        save_weights(self._folder / f"{name}.safetensors", self._model.state_dict(), self._metadata)
