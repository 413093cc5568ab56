"""detectron2's DefaultTrainer, made to run on CPUs too, to resume whole, and to relabel."""

import logging
import re
import weakref
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.data import build_detection_test_loader
from detectron2.engine import AMPTrainer, DefaultTrainer, HookBase, SimpleTrainer, TrainerBase, hooks
from detectron2.evaluation import DatasetEvaluator, DatasetEvaluators
from detectron2.modeling import build_model
from detectron2.utils import comm
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from ..data.catalog import load_dataset, record_to_page
from ..data.mapper import TextDatasetMapper
from ..data.stream import TrainingBatches, build_stream
from ..errors import InputError
from ..evaluation.coco import COCOTextEvaluator
from ..evaluation.evaluator import TextEvaluator
from ..modeling.precision import has_fast_bfloat16
from . import solver
from .checkpointer import AtomicCheckpointer, initialise, load_weights
from .checks import check_run_settings
from .hooks import AverageWeights, ExportWeights
from .relabel import RelabelHook, replace_loader
from .weights import describe, read_weights

_RECORDS_SURVEYED = 20_000

logger = logging.getLogger(__name__)


class CharNetTrainer(DefaultTrainer):
    """`average` is the model that is evaluated, relabels and is saved as a checkpoint's "model"."""

    def __init__(self, cfg: CfgNode) -> None:
        # DefaultTrainer's constructor assumes CUDA wherever there are several ranks.
        TrainerBase.__init__(self)
        check_run_settings(cfg)
        self.cfg = cfg = self.auto_scale_workers(cfg, comm.get_world_size())
        for name in cfg.DATASETS.TEST:  # Fail now, not after hours of training.
            load_dataset(name)
            self.build_evaluator(cfg, name)
        loader = self.build_train_loader(cfg)
        self.live = model = self.build_model(cfg)
        self._averaging = AverageWeights(model, cfg.SOLVER.AVERAGE_STEPS)
        self.average = self._averaging.model
        optimizer = self.build_optimizer(cfg, model)
        on_cuda = model.device.type == "cuda"
        # The model uses bfloat16 by itself where it can. Older GPUs get float16, which needs a scaled loss.
        needs_scaling = cfg.SOLVER.AMP.ENABLED and on_cuda and not has_fast_bfloat16(model.device)
        if comm.get_world_size() > 1:
            device_ids = [torch.cuda.current_device()] if on_cuda else None
            model = DistributedDataParallel(model, device_ids, broadcast_buffers=False)
        self._trainer = (AMPTrainer if needs_scaling else SimpleTrainer)(model, loader, optimizer)
        self.scheduler = self.build_lr_scheduler(cfg, optimizer)
        self.checkpointer = AtomicCheckpointer(
            self.average, cfg.OUTPUT_DIR, describe(cfg), cfg.SOLVER.KEEP_CHECKPOINTS, trainer=weakref.proxy(self)
        )
        self.max_iter = cfg.SOLVER.MAX_ITER
        self.register_hooks(self.build_hooks())
        self._report_unknown_characters()

    def resume_or_load(self, resume: bool = True) -> None:
        if resume and self.checkpointer.has_checkpoint():
            checkpoint = read_weights(self.checkpointer.get_checkpoint_file())
            if "live_model" not in checkpoint.extras.get("trainer", ()):
                raise InputError(f"{checkpoint.source}: another trainer wrote it; start from it as MODEL.WEIGHTS")
            load_weights(self.average, checkpoint)
            self._averaging.load_state_dict(checkpoint.state)
            self.load_state_dict(checkpoint.extras["trainer"])
            self.start_iter = self.iter + 1
            logger.info(f"Resumed from {checkpoint.source} at iteration {self.start_iter}.")
            return
        if self.cfg.MODEL.WEIGHTS:
            initialise(self.live, self.cfg.MODEL.WEIGHTS)
        self.average.load_state_dict(self.live.state_dict())

    def after_train(self) -> None:
        replace_loader(self, [])
        super().after_train()

    def state_dict(self) -> dict[str, Any]:
        # detectron2 0.6 leaves out the optimiser, and the schedulers that torch 2 provides.
        return TrainerBase.state_dict(self) | {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        TrainerBase.load_state_dict(self, state)
        # A run may go on under float16, whose loss scaler it has not had.
        state = state | {"_trainer": self._trainer.state_dict() | state["_trainer"]}
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"_trainer": self._trainer, "scheduler": self.scheduler, "live_model": self.live}

    def agreed_model(self) -> nn.Module:
        """The averaged model, with the main rank's batch statistics on every rank."""
        if comm.get_world_size() > 1:
            for buffer in self.average.buffers():
                torch.distributed.broadcast(buffer, src=0)
        return self.average

    def build_hooks(self) -> list[HookBase]:
        cfg = self.cfg

        def evaluate() -> dict[str, Any]:
            self._last_eval_results = self.test(cfg, self.agreed_model())
            return self._last_eval_results

        everywhere = [
            # It comes before the timer, which would otherwise count it into the time left.
            RelabelHook(cfg, self.agreed_model),
            hooks.IterationTimer(),
            hooks.LRScheduler(),
            self._averaging,
            hooks.EvalHook(cfg.TEST.EVAL_PERIOD, evaluate),
        ]
        if not comm.is_main_process():
            return everywhere
        return [
            *everywhere,
            ExportWeights(cfg, self.average),
            hooks.PeriodicCheckpointer(self.checkpointer, cfg.SOLVER.CHECKPOINT_PERIOD),
            hooks.PeriodicWriter(self.build_writers(), period=20),
        ]

    @staticmethod
    def auto_scale_workers(cfg: CfgNode, num_workers: int) -> CfgNode:
        scaled = DefaultTrainer.auto_scale_workers(cfg, num_workers)
        if scaled is not cfg:
            factor = cfg.SOLVER.REFERENCE_WORLD_SIZE / num_workers
            steps = [round(step * factor) for step in cfg.RELABEL.STEPS]
            scaled.merge_from_list(["RELABEL.STEPS", steps])
            scaled.merge_from_list(["SOLVER.AVERAGE_STEPS", round(cfg.SOLVER.AVERAGE_STEPS * factor)])
        return scaled

    @classmethod
    def build_model(cls, cfg: CfgNode) -> nn.Module:
        return build_model(cfg)

    @classmethod
    def build_optimizer(cls, cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
        return solver.build_optimizer(cfg, model)

    @classmethod
    def build_lr_scheduler(cls, cfg: CfgNode, optimizer: torch.optim.Optimizer) -> Any:
        return solver.build_lr_scheduler(cfg, optimizer)

    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> Iterable[Any]:
        workers, grouped = cfg.DATALOADER.NUM_WORKERS, cfg.DATALOADER.ASPECT_RATIO_GROUPING
        return TrainingBatches(build_stream(cfg), cfg.SOLVER.IMS_PER_BATCH, workers, grouped)

    @classmethod
    def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> Any:
        # Without workers, an unreadable picture is reported as itself.
        return build_detection_test_loader(load_dataset(dataset_name), mapper=TextDatasetMapper(cfg, False))

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> DatasetEvaluator:
        folder = Path(cfg.OUTPUT_DIR, "inference", re.sub(r"[^\w-]+", "_", dataset_name).strip("_"))
        protocols = [name for name in cfg.TEST.PROTOCOLS if name != "coco"]
        evaluators = [TextEvaluator(dataset_name, protocols, folder, cfg.TEST.WORST_PICTURES)]
        if "coco" in cfg.TEST.PROTOCOLS:
            evaluators.append(COCOTextEvaluator(dataset_name, output_dir=folder))
        return DatasetEvaluators(evaluators)

    def _report_unknown_characters(self) -> None:
        datasets, alphabet = map(load_dataset, self.cfg.DATASETS.TRAIN), (self.live.lines or self.live).alphabet
        surveyed = [records[:: len(records) // _RECORDS_SURVEYED + 1] for records in datasets]
        words = (word for records in surveyed for record in records for word in record_to_page(record))
        unknown = Counter(glyph for word in words if not word.ignored for glyph in word.glyphs if glyph not in alphabet)
        if unknown:
            commonest = " ".join(f"{glyph} ({count})" for glyph, count in unknown.most_common(20))
            logger.warning(
                f"{unknown.total()} characters in {sum(map(len, surveyed))} training pictures are outside the"
                f" alphabet, and recognition ignores them: {commonest}"
            )
