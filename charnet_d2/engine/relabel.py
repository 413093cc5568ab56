"""Iterative character detection: the model finds the character boxes that it then trains on."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from detectron2.engine import HookBase
from detectron2.utils import comm
from torch import nn

from ..data.catalog import Record, record_to_page
from ..data.formats import read_labelled_image, write_jsonl
from ..data.formats.words import make_word
from ..data.stream import TrainingBatches
from ..errors import InputError
from ..modeling.precision import mixed_precision
from ..reading.labelling import label_characters, needs_characters
from ..text.results import Page

LABELS_FILE = "character_labels.jsonl"
_PICTURES_DRAWN = 4

logger = logging.getLogger(__name__)


def relabel_records(model: nn.Module, records: Sequence[Record], straighten: bool) -> tuple[dict[int, Page], float]:
    """Pages with new character boxes by record index, and the share of words accepted.

    Ranks share the work, and each gets the whole result. Records that need no boxes are left out.
    """
    pages, tried = {}, 0
    with mixed_precision(model.device):
        for index in range(comm.get_rank(), len(records), comm.get_world_size()):
            page = record_to_page(records[index])
            if wanted := sum(map(needs_characters, page)):
                tried += wanted
                pages[index] = replace(
                    page,
                    words=label_characters(model.loop, read_labelled_image(page), page.words, straighten),
                )
    shards = comm.all_gather((pages, tried))
    pages, tried = (
        dict(sorted(item for shard, _ in shards for item in shard.items())),
        sum(n for _, n in shards),
    )
    rejected = sum(needs_characters(word) for page in pages.values() for word in page)
    return pages, 1 - rejected / max(tried, 1)


class RelabelHook(HookBase):
    """Before each of `steps`, relabels the training set and restarts the loader on the result.

    Logs `relabel/ratio`, and draws accepted words in green and rejected ones in red to TensorBoard.
    The labels go into every checkpoint, and into character_labels.jsonl.

    Args:
        get_model: gives the model to label with, in evaluation mode and the same on every rank.
    """

    def __init__(
        self,
        get_model: Callable[[], nn.Module],
        batches: TrainingBatches,
        steps: Sequence[int],
        straighten: bool,
        output_dir: str,
    ) -> None:
        self._get_model, self._batches, self._steps = get_model, batches, set(steps)
        self._straighten, self._labels_file = straighten, Path(output_dir, LABELS_FILE)
        self._last_step = -1
        self._stored = "{}"

    def before_step(self) -> None:
        if self.trainer.iter in self._steps and self.trainer.iter > self._last_step:
            self._relabel()

    def state_dict(self) -> dict[str, Any]:
        return {"step": self._last_step, "pages": self._stored}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._last_step, self._stored = state["step"], state["pages"]
        records, relabelled = self._batches.stream.records, {}
        for key, page in json.loads(self._stored).items():
            index, name = int(key), Path(page["file"]).name
            if index >= len(records) or Path(records[index]["file_name"]).name != name:
                raise InputError(f"DATASETS.TRAIN has changed since the checkpoint: {name} is no longer in its place")
            relabelled[index] = tuple(make_word(w["text"], w["polygon"], chars=w["chars"]) for w in page["words"])
        self._batches.relabel(relabelled)

    def _relabel(self) -> None:
        pages, ratio = relabel_records(self._get_model(), self._batches.stream.records, self._straighten)
        if not pages:
            logger.info("No word of the training set lacks character boxes, so there is nothing to relabel.")
            return
        stored = json.dumps({index: page.to_dict() for index, page in pages.items()})
        # Going through the stored form gives a resumed run the very same labels.
        self.load_state_dict({"step": self.trainer.iter, "pages": stored})
        if comm.is_main_process():
            logger.info(f"Relabelled before iteration {self.trainer.iter}: accepted {ratio:.1%} of the words.")
            write_jsonl(pages.values(), self._labels_file)
            self.trainer.storage.put_scalar("relabel/ratio", ratio, smoothing_hint=False)
            for number, page in zip(range(_PICTURES_DRAWN), pages.values(), strict=False):
                picture = page.draw()
                self.trainer.storage.put_image(f"relabel/{number}", picture[..., ::-1].transpose(2, 0, 1))
