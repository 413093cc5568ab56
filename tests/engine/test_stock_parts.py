"""detectron2's own trainer, loader, samplers and schedulers, and its config keys in our trainer."""

import pickle
import re
from collections import Counter
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pytest
import torch
from detectron2 import solver
from detectron2.data import build_detection_train_loader
from detectron2.engine import AMPTrainer, DefaultTrainer, SimpleTrainer
from detectron2.modeling import build_model
from detectron2.utils.env import seed_all_rng
from pictures import write_labelled_set
from runs import CONFIG, ROOT, labelled_cells, make_trainer, metrics, options
from torch.utils._pytree import tree_map_only

import train_net
from charnet_d2 import InputError, Page, TextDatasetMapper, TextSpotter, get_config
from charnet_d2.config import load_config
from charnet_d2.data import mapper
from charnet_d2.data.catalog import catalog_name, load_dataset
from charnet_d2.data.formats import read_labels, write_jsonl
from charnet_d2.engine.checkpointer import initialise
from charnet_d2.engine.hooks import AverageWeights
from charnet_d2.engine.relabel import RelabelHook
from charnet_d2.engine.trainer import CharNetTrainer


def config(labels, output, **changes):
    seed_all_rng(1)
    load_dataset(str(labels))  # registers it
    return load_config(CONFIG, options(labels, output, **changes))


def stock_loader(cfg):
    return build_detection_train_loader(cfg, mapper=TextDatasetMapper(cfg, True))


class StockTrainer(DefaultTrainer):
    build_train_loader = staticmethod(stock_loader)


def drawn_files(cfg, batches):
    inputs = chain.from_iterable(islice(CharNetTrainer.build_train_loader(cfg), batches))
    return [Path(x["file_name"]) for x in inputs]


class OnDevice(torch.Tensor):
    """Like a CUDA tensor, it becomes no array until it is moved."""

    def numpy(self, *_, **__):
        raise TypeError("can't convert a device tensor to numpy")

    __array__ = numpy

    def to(self, *args, **kwargs):
        return self.as_subclass(torch.Tensor).to(*args, **kwargs)

    def cpu(self):
        return self.to("cpu")


def test_inputs_may_have_been_moved_to_the_device(labels, tmp_path):
    cfg = config(labels, tmp_path)
    model, batch = build_model(cfg), next(iter(stock_loader(cfg)))
    initialise(model, cfg.MODEL.WEIGHTS)
    picture = [TextDatasetMapper(cfg, False)(load_dataset(str(labels))[0])]
    move = partial(tree_map_only, torch.Tensor, lambda tensor: tensor.as_subclass(OnDevice))
    assert "Garden" in model.eval()(move(picture))[0]["instances"].pred_texts
    assert model.train()(move(batch)) == model(batch)


def test_what_launch_sends_to_its_ranks_pickles(labels, tmp_path):
    cfg = config(labels, tmp_path)
    assert pickle.loads(pickle.dumps(partial(train_net.main, cfg))).args == (cfg,)


def test_the_stock_trainer_keeps_the_model_reading_and_its_checkpoint_reads(labels, tmp_path):
    cfg = load_config(CONFIG, ["MODEL.DEVICE", "cpu", "OUTPUT_DIR", str(tmp_path), "DATALOADER.NUM_WORKERS", "0"])
    cfg.merge_from_list(["INPUT.TEXT_CROP.SIZE", 128, "SOLVER.IMS_PER_BATCH", 4, "SOLVER.MAX_ITER", 30])
    cfg.DATALOADER.ASPECT_RATIO_GROUPING = True  # detectron2's default
    cfg.DATASETS.TRAIN = config(labels, tmp_path).DATASETS.TRAIN
    trainer = StockTrainer(cfg)
    trainer.resume_or_load()
    trainer.train()
    with pytest.raises(InputError, match=r"no config\.yaml beside it"):
        TextSpotter(tmp_path / "model_final.pth")
    (tmp_path / "config.yaml").write_text(cfg.dump())
    spotter = TextSpotter(tmp_path / "model_final.pth")
    read = [word.text in spotter(page.file).text for page in read_labels(labels) for word in page]
    assert sum(read) >= 0.75 * len(read)


def test_the_manuals_own_trainer(labels, tmp_path, monkeypatch):
    manual = (ROOT / "docs/detectron2.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python title=\S+\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    write_labelled_set(tmp_path / "train")
    brief = {"SOLVER__MAX_ITER": 3, "DATASETS__TRAIN": ["my_signs"], "DATASETS__TEST": []}
    monkeypatch.setattr("sys.argv", ["my_trainer.py", *options(labels, "output/mine", **brief)])
    exec(example, {})
    assert metrics(Path("output/mine"))["relabel/ratio"] > 0.5
    for name in ("model_final.pth", "model_final.safetensors"):
        assert "EXIT" in TextSpotter(f"output/mine/{name}")("train/1.png").text


def test_hooks_on_the_stock_trainer_reach_its_workers_and_resume(labels, tmp_path):
    def start():
        trainer = StockTrainer(cfg)
        average = AverageWeights(trainer.model, 10)
        trainer.register_hooks([RelabelHook(cfg), average])
        trainer.resume_or_load()
        return trainer, average.model.head.classifier.weight

    cfg = config(labels, tmp_path, DATALOADER__NUM_WORKERS=2, SOLVER__MAX_ITER=2, DATASETS__TEST=[])
    trainer, _ = start()
    assert labelled_cells(trainer._trainer._data_loader_iter) == 0
    trainer.train()
    assert labelled_cells(trainer._trainer._data_loader_iter) > 0
    resumed, averaged = start()
    assert labelled_cells(resumed._trainer._data_loader_iter) > 0
    assert torch.allclose(averaged, trainer.model.head.classifier.weight, atol=1e-3)


def test_relabelling_refuses_a_loader_that_would_not_see_the_labels(labels, tmp_path):
    cfg = config(labels, tmp_path)
    model = build_model(cfg)
    trainer = SimpleTrainer(model, stock_loader(cfg), solver.build_optimizer(cfg, model))
    trainer.register_hooks([RelabelHook(cfg, build_loader=lambda _: stock_loader(cfg))])
    with pytest.raises(InputError, match=r"reads the data sets of DATASETS\.TRAIN"):
        trainer.train(0, 1)


def test_the_stock_mapper_is_told_of_ours(labels, tmp_path):
    with pytest.raises(InputError, match="TextDatasetMapper"):
        DefaultTrainer(config(labels, tmp_path, DATASETS__TEST=[])).train()


@pytest.mark.parametrize(
    "changes", [{"SOLVER__LR_SCHEDULER_NAME": "WarmupCosineLR"}, {"SOLVER__STEPS": (4, 6), "SOLVER__GAMMA": 0.5}]
)
def test_stock_schedules_are_detectron2s(labels, tmp_path, changes):
    def rates(build):
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
        scheduler = build(config(labels, tmp_path, SOLVER__WARMUP_ITERS=2, **changes), optimizer)
        return [(optimizer.step(), scheduler.step(), optimizer.param_groups[0]["lr"])[-1] for _ in range(7)]

    assert rates(CharNetTrainer.build_lr_scheduler) == rates(solver.build_lr_scheduler)


@pytest.mark.parametrize(("enabled", "dtype"), [(False, torch.float32), (True, torch.bfloat16)])
def test_mixed_precision_follows_the_stock_key(labels, tmp_path, monkeypatch, enabled, dtype):
    monkeypatch.setattr("charnet_d2.modeling.charnet.has_fast_bfloat16", lambda _: True)
    cfg, seen = config(labels, tmp_path, SOLVER__AMP__ENABLED=enabled), []
    model = build_model(cfg)
    model.head.words.score.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    model(next(iter(stock_loader(cfg))))
    assert seen == [dtype]


def test_the_stock_samplers_and_the_filter_choose_the_pictures(tmp_path):
    labels = write_labelled_set(tmp_path)
    pages = read_labels(labels)
    write_jsonl([*pages[:3], Page(pages[3].file, ())], labels)
    plain = partial(config, labels, tmp_path, INPUT__CANVAS_SHARE=0.0)
    assert set(Counter(drawn_files(plain(), 6)).values()) == {3}
    assert len(set(drawn_files(plain(DATALOADER__FILTER_EMPTY_ANNOTATIONS=True), 6))) == 3
    # Text is in three quarters of the pictures, so each of those comes sqrt(12 / 0.75) = 4 times an epoch.
    repeating = plain(DATALOADER__SAMPLER_TRAIN="RepeatFactorTrainingSampler", DATALOADER__REPEAT_THRESHOLD=12.0)
    assert sorted(Counter(drawn_files(repeating, 13)).values()) == [2, 8, 8, 8]


def test_the_papers_loader_decodes_one_picture_for_four_crops(labels, monkeypatch):
    loaded, load = [], mapper.load_scene
    monkeypatch.setattr(mapper, "load_scene", lambda *arguments: loaded.append(1) or load(*arguments))
    cfg = get_config("icdar2015/R50")
    cfg.merge_from_list(["DATASETS.TRAIN", [catalog_name(str(labels))], "DATALOADER.NUM_WORKERS", 0])
    batch = next(iter(stock_loader(cfg)))
    assert (len(batch), len(loaded)) == (32, 8)
    assert len({inputs["image"].sum().item() for inputs in batch}) == 32


def test_a_run_goes_on_under_a_loss_scaler_that_it_lacked(labels, tmp_path):
    opts = options(labels, tmp_path, SOLVER__MAX_ITER=1, RELABEL__STEPS=[], DATASETS__TEST=[])
    make_trainer(opts).train()
    trainer = make_trainer(opts)
    trainer._trainer = AMPTrainer(trainer.live, [], trainer.optimizer, grad_scaler=torch.amp.GradScaler("cpu"))
    trainer.resume_or_load()
    assert trainer.optimizer.state[trainer.live.head.classifier.bias]["step"] == 1


def test_data_sets_are_drawn_by_their_weights(labels, tmp_path):
    small = write_labelled_set(tmp_path / "small", count=1)
    sets = {"DATASETS__TRAIN": [str(labels), str(small)], "DATASETS__TRAIN_WEIGHTS": [1, 3]}
    files = drawn_files(config(labels, tmp_path, INPUT__CANVAS_SHARE=0.0, **sets), 100)
    assert sum(file.parent == small.parent for file in files) / len(files) == pytest.approx(0.75, abs=0.12)


def test_a_test_size_scales_the_picture_as_the_stock_predictor_does(labels, tmp_path):
    scaling = TextDatasetMapper(config(labels, tmp_path, INPUT__MIN_SIZE_TEST=64), False)
    inputs = scaling(load_dataset(str(labels))[0])
    assert (inputs["image"].shape, inputs["height"], inputs["width"]) == ((3, 64, 128), 128, 256)


def test_relabelling_steps_scale_with_the_number_of_ranks(labels, tmp_path):
    cfg = config(labels, tmp_path, SOLVER__REFERENCE_WORLD_SIZE=2, RELABEL__STEPS=[3])
    cfg.freeze()
    scaled = CharNetTrainer.auto_scale_workers(cfg, 1)
    assert (scaled.SOLVER.MAX_ITER, scaled.RELABEL.STEPS, cfg.RELABEL.STEPS) == (16, [6], [3])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("DATALOADER.SAMPLER_TRAIN", "Nonesuch"),
        ("DATASETS.TRAIN_WEIGHTS", [1, 2]),
        ("DATASETS.TRAIN_WEIGHTS", [0]),
        ("DATASETS.PRECOMPUTED_PROPOSAL_TOPK_TRAIN", 5),
        ("INPUT.CROP.ENABLED", True),
        ("INPUT.MIN_SIZE_TRAIN", (640,)),
        ("INPUT.RANDOM_FLIP", "horizontal"),
        ("MODEL.KEYPOINT_ON", True),
        ("MODEL.ROI_HEADS.SCORE_THRESH_TEST", 0.5),
        ("SOLVER.LR_SCHEDULER_NAME", "Nonesuch"),
        ("SOLVER.MOMENTUM", 0.5),
        ("TEST.AUG.ENABLED", True),
        ("TEST.DETECTIONS_PER_IMAGE", 5),
        ("TEST.PRECISE_BN.ENABLED", True),
        ("VIS_PERIOD", 10),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(labels, tmp_path, key, value):
    with pytest.raises(InputError, match=key):
        make_trainer(options(labels, tmp_path, **{key: value}))


def test_an_hourglass_refuses_to_freeze(labels, tmp_path):
    with pytest.raises(InputError, match="FREEZE_AT is 2, but must be 0"):
        make_trainer(
            options(labels, tmp_path, MODEL__BACKBONE__FREEZE_AT=2), config=ROOT / "configs/synthtext/H57.yaml"
        )
