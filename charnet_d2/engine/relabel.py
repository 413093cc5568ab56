"""Iterative character detection: the model finds the character boxes that it then trains on."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.engine import HookBase, TrainerBase
from detectron2.evaluation import inference_context
from detectron2.utils import comm
from torch import nn

from ..data.catalog import Record, load_dataset, page_to_record, record_to_page
from ..data.formats.words import make_word
from ..errors import InputError
from ..files import write_atomically
from ..reading.labelling import needs_characters
from ..reading.relabelling import Tally, relabel_pages
from ..text.results import Page
from .hooks import unwrap

LABELS_FILE = "character_labels.jsonl"
_PICTURES_DRAWN = 4

logger = logging.getLogger(__name__)


class RelabelHook(HookBase):
    """Before each of RELABEL.STEPS, relabels DATASETS.TRAIN and gives the trainer a new loader over the result.

    Logs `relabel/ratio`, and draws accepted words in green and rejected ones in red to TensorBoard.
    The labels go into every checkpoint, and into character_labels.jsonl.

    Args:
        get_model: gives the model to label with; by default the trainer's.
        build_loader: from a config to a loader over its DATASETS.TRAIN; by default the trainer's `build_train_loader`.
    """

    def __init__(
        self,
        cfg: CfgNode,
        get_model: Callable[[], nn.Module] | None = None,
        build_loader: Callable[[CfgNode], Iterable[Any]] | None = None,
    ) -> None:
        self._cfg, self._get_model, self._build_loader = cfg, get_model, build_loader
        self._last_step, self._stored = -1, "{}"

    def before_step(self) -> None:
        if self.trainer.iter in self._cfg.RELABEL.STEPS and self.trainer.iter > self._last_step:
            self._relabel()

    def state_dict(self) -> dict[str, Any]:
        return {"step": self._last_step, "pages": self._stored}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._last_step, self._stored = state["step"], state["pages"]
        if pages := json.loads(self._stored):
            self._train_on(_with_labels(self._datasets(), {int(index): page for index, page in pages.items()}))

    def _datasets(self) -> list[Sequence[Record]]:
        return [load_dataset(name) for name in self._cfg.DATASETS.TRAIN]

    def _relabel(self) -> None:
        model = self._get_model() if self._get_model else unwrap(self.trainer.model)
        records = (record for records in self._datasets() for record in records)
        pages, tally = relabel_records(model, records, self._cfg.RELABEL.STRAIGHTEN, self._cfg.RELABEL.COUNT_RULE)
        if not pages:
            logger.info("No word of the training set lacks character boxes, so there is nothing to relabel.")
            return
        stored = json.dumps({index: page.to_dict() for index, page in pages.items()})
        # Going through the stored form gives a resumed run the very same labels.
        self.load_state_dict({"step": self.trainer.iter, "pages": stored})
        if comm.is_main_process():
            logger.info(f"Relabelled before iteration {self.trainer.iter}: accepted {tally.share:.1%} of the words.")
            _write_labels(pages.values(), Path(self._cfg.OUTPUT_DIR, LABELS_FILE))
            self.trainer.storage.put_scalar("relabel/ratio", tally.share, smoothing_hint=False)
            for number, page in zip(range(_PICTURES_DRAWN), pages.values(), strict=False):
                self.trainer.storage.put_image(f"relabel/{number}", page.draw()[..., ::-1].transpose(2, 0, 1))

    def _train_on(self, relabelled: Mapping[int, list[Record]]) -> None:
        """Any loader finds data sets in the catalog, so these stand there while it is built."""
        cfg, names = self._cfg.clone(), list(self._cfg.DATASETS.TRAIN)
        unread = {}
        with ExitStack() as stack:
            for position, records in relabelled.items():
                name = names[position] = f"{names[position]} (relabelled {position})"
                unread[name] = records
                DatasetCatalog.register(name, lambda name=name, records=records: unread.pop(name, records))
                stack.callback(DatasetCatalog.remove, name)
            cfg.defrost()
            cfg.DATASETS.TRAIN = tuple(names)
            loader = (self._build_loader or self.trainer.build_train_loader)(cfg)
        if unread:
            raise InputError("RELABEL.STEPS needs a training loader that reads the data sets of DATASETS.TRAIN")
        replace_loader(self.trainer, loader)


def relabel_records(
    model: nn.Module, records: Iterable[Record], straighten: bool, count_rule: bool = True
) -> tuple[dict[int, Page], Tally]:
    """Pages with new character boxes, by record index. Records that need no boxes are left out.

    Ranks share the work, and each gets the whole result.
    """
    rank, ranks, tally = comm.get_rank(), comm.get_world_size(), Tally()
    own = ((index, record_to_page(record)) for index, record in enumerate(records) if index % ranks == rank)
    wanted = {index: page for index, page in own if any(map(needs_characters, page))}
    with inference_context(model), model.autocast():
        relabelled = relabel_pages(model.loop, wanted.values(), tally, straighten, count_rule)
        labelled = list(zip(wanted, relabelled, strict=True))
    shards, tallies = zip(*comm.all_gather((labelled, tally)), strict=True)
    pages = dict(sorted(item for shard in shards for item in shard))
    return pages, Tally(sum(tally.tried for tally in tallies), sum(tally.accepted for tally in tallies))


def replace_loader(trainer: TrainerBase, loader: Iterable[Any]) -> None:
    """Every later batch comes from `loader`. The old one's workers stop."""
    loop = getattr(trainer, "_trainer", trainer)
    if hasattr(loop, "reset_data_loader"):
        loop.reset_data_loader(lambda: loader)
    else:  # detectron2 0.6
        loop.data_loader, loop._data_loader_iter = loader, iter(loader)


def _with_labels(datasets: Sequence[Sequence[Record]], pages: Mapping[int, Any]) -> dict[int, list[Record]]:
    """The data sets that stored pages belong to, by position, with those pages' words. Indexes run over all sets."""
    places = [(position, index) for position, records in enumerate(datasets) for index in range(len(records))]
    relabelled: dict[int, list[Record]] = {}
    for number, page in pages.items():
        name = Path(page["file"]).name
        position, index = places[number] if number < len(places) else (0, None)
        if index is None or Path(datasets[position][index]["file_name"]).name != name:
            raise InputError(f"DATASETS.TRAIN has changed since the checkpoint: {name} is no longer in its place")
        if position not in relabelled:
            relabelled[position] = list(datasets[position])
        words = tuple(make_word(word["text"], word["polygon"], chars=word["chars"]) for word in page["words"])
        annotations = page_to_record(Page(name, words), index)["annotations"]
        relabelled[position][index] = datasets[position][index] | {"annotations": annotations}
    return relabelled


def _write_labels(pages: Iterable[Page], path: Path) -> None:
    """Pictures lie outside the run's folder. Named relative to it, they can move together with it."""
    with write_atomically(path) as output:
        for page in pages:
            picture = os.path.relpath(Path(page.file).parent.resolve() / Path(page.file).name, path.parent.resolve())
            output.write(replace(page, file=Path(picture).as_posix()).to_json() + "\n")
