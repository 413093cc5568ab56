import os
import pickle
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from detectron2.data import transforms as T
from pictures import draw_lines, write_labelled_set
from runs import CONFIG, ROOT, labelled_cells, make_trainer, metrics, options, train_here
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import train_net
from charnet_d2 import InputError, TextDatasetMapper, TextSpotter
from charnet_d2.commands.cli import main
from charnet_d2.config import load_config
from charnet_d2.data.formats import read_labels
from charnet_d2.data.stream import TrainingBatches, build_stream
from charnet_d2.engine.checkpointer import AtomicCheckpointer
from charnet_d2.engine.trainer import CharNetTrainer
from charnet_d2.engine.weights import read_weights


def run(*command, **environment):
    return subprocess.run(
        [sys.executable, *command],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        start_new_session=True,
    )


def test_a_run_leaves_labels_pictures_and_weights_and_is_not_overwritten(labels, tmp_path):
    train_here(options(labels, tmp_path))
    assert metrics(tmp_path)["relabel/ratio"] > 0.9
    assert "relabel/0" in EventAccumulator(str(tmp_path)).Reload().Tags()["images"]
    first = read_labels(tmp_path / "character_labels.jsonl")[0][0]
    assert [char.text for char in first.chars] == list("Garden")
    for name in ("model_best.safetensors", "model_final.safetensors", "model_final.pth"):
        assert "EXIT" in TextSpotter(tmp_path / name)(labels.with_name("1.png")).text

    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != "log.txt"}
    with pytest.raises(InputError, match="holds an earlier run"):
        train_here(options(labels, tmp_path))
    with pytest.raises(InputError, match="would delete these weights"):
        train_here(options(labels, tmp_path, OVERWRITE=True, MODEL__WEIGHTS=tmp_path / "model_best.safetensors"))
    train_here(options(labels, tmp_path), resume=True, eval_only=True)
    assert all(path.read_bytes() == content for path, content in before.items())
    (tmp_path / "last_checkpoint").write_text("model_0000003.pth\n")  # as an editor saves it
    train_here(options(labels, tmp_path), resume=True, eval_only=True)
    train_here(options(labels, tmp_path, OVERWRITE=True, SOLVER__MAX_ITER=2))
    assert read_weights(tmp_path / "model_final.pth").extras["iteration"] == 1


@pytest.mark.parametrize(("count_rule", "label"), [(True, ("Gard", 0)), (False, ("Garden", 6))])
def test_a_miscounted_word_is_accepted_only_without_the_count_rule(tmp_path, count_rule, label):
    labels = write_labelled_set(tmp_path / "set", count=1)
    labels.write_text(labels.read_text().replace("Garden", "Gard").replace("Road", "Toad"))
    train_here(options(labels, tmp_path, SOLVER__MAX_ITER=1, DATASETS__TEST=[], RELABEL__COUNT_RULE=count_rule))
    (page,) = read_labels(tmp_path / "character_labels.jsonl")
    assert [(word.text, len(word.chars)) for word in page][:2] == [label, ("Toad", 4)]


def test_a_run_keeps_its_pictures_when_both_move(tmp_path):
    labels = write_labelled_set(tmp_path / "old/set", count=1)
    train_here(options(labels, tmp_path / "old/output/run", SOLVER__MAX_ITER=1, DATASETS__TEST=[]))
    (tmp_path / "old").rename(tmp_path / "new")
    (page,) = read_labels(tmp_path / "new/output/run/character_labels.jsonl")
    assert Path(page.file) == tmp_path / "new/set/0.png"


def test_the_stream_can_be_sent_to_spawned_workers(labels, tmp_path):
    stream = build_stream(load_config(CONFIG, options(labels, tmp_path, SYNTH__SCENE_SHARE=0.5)))
    assert next(iter(pickle.loads(pickle.dumps(stream))))["image"].shape == (3, 96, 96)


def test_a_subclass_brings_its_own_augmentation(labels, tmp_path):
    class Trainer(CharNetTrainer):
        @classmethod
        def build_train_loader(cls, cfg):
            mapper = TextDatasetMapper(cfg, True, augmentations=[T.Resize((64, 160))])
            return TrainingBatches(build_stream(cfg, mapper), cfg.SOLVER.IMS_PER_BATCH, 0)

    trainer = Trainer(load_config(CONFIG, options(labels, tmp_path, INPUT__CANVAS_SHARE=0.0)))
    trainer.resume_or_load()
    assert [inputs["image"].shape for inputs in next(iter(trainer.data_loader))] == [(3, 64, 160)] * 2


def test_a_killed_run_resumes_whole(labels, tmp_path):
    opts = options(labels, tmp_path, RELABEL__STEPS=[3], DATASETS__TEST=[])
    # Before the relabelling, during it, after it, and while a checkpoint is being written.
    for moment, steps_kept in (("step=3", 2), ("picture=2", 2), ("step=3", 4), ("save=2", 6)):
        killed = run("tests/engine/killed_run.py", moment, "--config-file", CONFIG, "--resume", *opts)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        trainer = make_trainer(opts, resume=True)
        assert trainer.start_iter == trainer.scheduler.last_epoch == steps_kept
        assert trainer.optimizer.state[trainer.live.head.classifier.bias]["step"] == steps_kept
        assert trainer.optimizer.state[trainer.live.head.words.shared.weight]["momentum"].any()
        assert (labelled_cells(trainer.data_loader) > 0) == (steps_kept > 3)
    assert list(tmp_path.glob(".model_*"))
    train_here(opts, resume=True)
    trainer = make_trainer(opts, resume=True)
    assert trainer.optimizer.state[trainer.live.head.classifier.bias]["step"] == 8
    assert not list(tmp_path.glob(".*"))
    assert sorted(path.stem[6:] for path in tmp_path.glob("*.pth")) == ["0000003", "0000005", "0000007", "final"]


@pytest.mark.parametrize(("keep", "left"), [(0, "123459"), (1, "59"), (2, "459")])
def test_only_earlier_periodic_checkpoints_are_deleted(tmp_path, keep, left):
    own = ["model_0000001_good.pth", "model_final.pth"]
    for name in [*own, *(f"model_000000{step}.pth" for step in "12349")]:
        (tmp_path / name).touch()
    AtomicCheckpointer(torch.nn.Linear(1, 1), str(tmp_path), "", keep).save("model_0000005")
    assert {path.name for path in tmp_path.glob("*.pth")} == {*own, *(f"model_000000{step}.pth" for step in left)}


def test_a_failed_write_leaves_the_last_checkpoint_whole(labels, tmp_path, monkeypatch):
    trainer = make_trainer(options(labels, tmp_path))
    trainer.checkpointer.save("model")
    whole = (tmp_path / "model.pth").read_bytes()

    def fill_disk(_, output):
        output.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(torch, "save", fill_disk)
    with pytest.raises(OSError, match="No space"):
        trainer.checkpointer.save("model")
    assert (tmp_path / "model.pth").read_bytes() == whole
    assert not list(tmp_path.glob(".*"))


def test_two_ranks_match_one(labels, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    two, one = tmp_path / "two", tmp_path / "one"
    opts = options(
        labels, two, RELABEL__STEPS=[4], SOLVER__KEEP_CHECKPOINTS=9, SOLVER__BASE_LR=0.001, DATALOADER__NUM_WORKERS=1
    )
    done = run(*torchrun, "train_net.py", "--config-file", CONFIG, *opts, **loopback)
    assert done.returncode == 0, done.stderr

    # One rank relabels with the weights that the two had then, and evaluates their final ones.
    opts = options(labels, one, MODEL__WEIGHTS=two / "model_0000003.pth", SOLVER__MAX_ITER=1, DATASETS__TEST=[])
    assert run("train_net.py", "--config-file", CONFIG, *opts, **loopback).returncode == 0
    assert (one / "character_labels.jsonl").read_text() == (two / "character_labels.jsonl").read_text()
    assert metrics(two)["relabel/ratio"] == metrics(one)["relabel/ratio"] > 0.5
    opts = options(labels, one / "scored", MODEL__WEIGHTS=two / "model_final.safetensors")
    evaluated = run("train_net.py", "--config-file", CONFIG, "--eval-only", *opts, **loopback)
    assert f",{metrics(two)['e2e/f']:.4f}" in evaluated.stdout
    assert next(one.rglob("results.jsonl")).read_text() == next(two.rglob("results.jsonl")).read_text()


def test_a_non_finite_loss_stops_the_run_and_names_the_loss(labels, tmp_path):
    trainer = make_trainer(options(labels, tmp_path))
    trainer.live.head.words.score.bias.data.fill_(np.nan)
    with pytest.raises(FloatingPointError, match=r"'loss_word_score': .*nan"):
        trainer.train()
    assert not list(tmp_path.glob("model_*"))


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("INPUT.CANVAS_SHARE", 30.0, "is 30.0, but must be from 0 to 1"),
        ("SOLVER.CHECKPOINT_PERIOD", 0, "must be positive"),
        ("INPUT.TEXT_CROP.WORD_HEIGHTS", [20], "two positive heights"),
        ("INPUT.FORMAT", "rgb", "must be BGR or RGB"),
        ("DATASETS.TRAIN", "labels.jsonl", "write a list as"),
    ],
)
def test_a_wrong_setting_is_named_before_training(labels, tmp_path, key, value, cause):
    with pytest.raises(InputError, match=f"{key}.*{cause}"):
        make_trainer(options(labels, tmp_path, **{key: value}))


def test_characters_outside_the_alphabet_are_counted(labels, tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr("charnet_d2.engine.trainer.logger.warning", warnings.append)
    make_trainer(options(labels, tmp_path, MODEL__CHARNET__ALPHABET="gardenoxit0123"))
    assert warnings == [
        "4 characters in 4 training pictures are outside the alphabet, and recognition ignores them: 7 (4)"
    ]


def test_bad_input_is_one_line(labels, tmp_path):
    failed = run("train_net.py", "--config-file", CONFIG, *options("icdar2015_trian", tmp_path))
    assert failed.returncode == 1
    assert failed.stderr.startswith("error: icdar2015_trian: neither a registered data set")
    assert failed.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"MODEL__WEIGHTS": ""}, "needs trained weights"),
        ({"MODEL__CHARNET__HEAD__BOX_WIDTH": 16}, "does not fit the model"),
        ({"MODEL__CHARNET__ALPHABET": "abc"}, "another alphabet"),
        ({"MODEL__TYPO": 1}, "MODEL.TYPO"),
    ],
)
def test_evaluation_never_runs_on_the_wrong_weights(labels, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        train_here(options(labels, tmp_path, **changes), eval_only=True)


def test_evaluating_a_run_scores_what_it_trained(labels, tmp_path, monkeypatch):
    scored = []
    monkeypatch.setattr(train_net, "load_weights", lambda _, weights: scored.append(Path(weights.source).name))
    monkeypatch.setattr(CharNetTrainer, "test", lambda *_: {})
    train_here(options(labels, tmp_path), eval_only=True)
    train_here(options(labels, tmp_path, SOLVER__MAX_ITER=1, RELABEL__STEPS=[]))
    train_here(options(labels, tmp_path), eval_only=True)
    train_here(options(labels, tmp_path, MODEL__WEIGHTS=tmp_path / "model_final.safetensors"), eval_only=True)
    assert scored == ["lite.safetensors", "model_final.pth", "model_final.safetensors"]
    with pytest.raises(InputError, match=r"holds a trained model, but MODEL\.WEIGHTS is charnet://lite"):
        train_here(options(labels, tmp_path, MODEL__WEIGHTS="charnet://lite"), eval_only=True)


def test_a_broken_picture_is_named_from_inside_a_worker(tmp_path):
    broken = write_labelled_set(tmp_path / "set", count=1)
    broken.with_name("0.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"\A\S*0\.png: [^\n]*\Z"):
        next(iter(make_trainer(options(broken, tmp_path, DATALOADER__NUM_WORKERS=1)).data_loader))


def test_the_pages_of_a_tiff_stay_apart_from_reading_to_training(tmp_path):
    first, second = (draw_lines([text], (256 + 32 * n, 128))[0] for n, text in enumerate(["First", "Second"]))
    first.save(tmp_path / "scan.tif", save_all=True, append_images=[second])
    assert main(["spot", str(tmp_path / "scan.tif"), "--output", str(tmp_path)]) == 0
    assert main(["label", str(tmp_path / "results.jsonl"), "--output", str(tmp_path / "coco.json")]) == 0
    train_here(options(tmp_path / "coco.json", tmp_path / "run", SOLVER__MAX_ITER=2))
    (results,) = tmp_path.glob("run/inference/*/results.jsonl")
    assert [(page.frame, page.text) for page in read_labels(results)] == [(1, "First"), (2, "Second")]
    with zipfile.ZipFile(results.with_name("e2e.zip")) as archive:
        assert archive.namelist() == ["res_scan_page1.txt", "res_scan_page2.txt"]


def test_a_line_context_may_not_leave_the_first_pass_untrained(labels, tmp_path):
    with pytest.raises(InputError, match="READ_SCENES must be below 1"):
        make_trainer(options(labels, tmp_path, INPUT__READ_SCENES=1.0))


def test_browse_draws_what_training_sees(labels, tmp_path):
    assert main(["browse", str(labels), "--output", str(tmp_path), "--count", "4"]) == 0
    assert len({path.read_bytes() for path in tmp_path.glob("*.jpg")}) == 4
