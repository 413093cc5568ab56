"""Times the detectron2 interfaces, and the parts of a training step."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from random import Random

import cv2
from detectron2.engine import DefaultPredictor, SimpleTrainer
from detectron2.modeling import build_model
from detectron2.utils.events import EventStorage

from charnet_d2.config import get_config, load_config
from charnet_d2.data.catalog import load_dataset, page_to_record, record_to_page
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.data.mapper import TextDatasetMapper
from charnet_d2.engine.relabel import relabel_records
from charnet_d2.engine.solver import build_optimizer
from charnet_d2.evaluation.evaluator import TextEvaluator

from .reading import Row, milliseconds


def measure(dataset: str, config_file: str) -> Iterator[Row]:
    records, predictor = load_dataset(dataset), DefaultPredictor(get_config("lite"))
    photos, outputs = [read_labelled_image(record_to_page(record)) for record in records[:20]], []
    yield "DefaultPredictor, a photo", milliseconds(lambda photo: outputs.append(predictor(photo)), photos), ""
    yield "DefaultPredictor, 12 megapixels", milliseconds(predictor, [cv2.resize(photos[0], (4000, 3000))]), ""

    def evaluate(evaluator: TextEvaluator) -> None:
        evaluator.reset()
        evaluator.process(records, (outputs * len(records))[: len(records)])
        evaluator.evaluate()

    yield "TextEvaluator, a photo", milliseconds(evaluate, [TextEvaluator(dataset)]) / len(records), ""
    relabelling = milliseconds(lambda some: relabel_records(predictor.model, some, True), [records])
    yield "Relabelling, a photo", relabelling / len(records), "with loading"

    cfg = load_config(config_file)
    mapper, model = TextDatasetMapper(cfg, True), build_model(cfg)
    # Character boxes make loading slower, and a run has them from its first relabelling.
    labelled, _ = relabel_records(predictor.model, load_dataset(cfg.DATASETS.TRAIN[0]), True)
    inputs, batches = map(mapper, cycle(page_to_record(page, index) for index, page in labelled.items())), []
    cv2.setNumThreads(0)  # as in a loader worker
    yield "Mapper, a photo", milliseconds(TextDatasetMapper(cfg, True, mix=None), records), "with loading"
    for _ in islice(inputs, 6000):  # fills the glyph cache
        pass
    if renderer := mapper.mix.renderer:
        for side in (256, 1024):
            rendering = milliseconds(partial(renderer.render, side, side), [Random(seed) for seed in range(50)])
            yield f"Renderer, {side} x {side}", rendering, ""
    loading = milliseconds(lambda _: batches.append(list(islice(inputs, cfg.SOLVER.IMS_PER_BATCH))), range(30))
    trainer = SimpleTrainer(model, batches, build_optimizer(cfg, model))
    with EventStorage():
        step = milliseconds(lambda _: trainer.run_step(), range(30))
    yield "Training step", step, "without loading"
    yield "Loading its batch", loading, f"on one core; {loading / step:.1%} of the step's time"
