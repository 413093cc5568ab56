"""What a run of the first release left: a tiny model, 500 steps into 502 on two pictures of `write_labelled_set`."""

import shutil
from pathlib import Path

import pytest
import torch
from pictures import write_labelled_set
from runs import ROOT, labelled_cells, make_trainer, metrics, train_here

from charnet_d2 import TextSpotter
from charnet_d2.config import load_config
from charnet_d2.engine.weights import read_weights

RUN = ROOT / "tests/version1/run"
CHECKPOINT = "model_0000499.pth"


@pytest.mark.parametrize("name", ["model_final.safetensors", CHECKPOINT, "model.onnx"])
def test_its_weights_read(labels, name):
    assert {"Road", "EXIT", "070"} <= {word.text for word in TextSpotter(RUN / name)(labels.with_name("0.png"))}


def test_its_checkpoint_resumes_whole_with_its_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_labelled_set(Path("set").resolve(), count=2)
    shutil.copytree(RUN, "run")
    Path("run/last_checkpoint").write_text(CHECKPOINT)
    stored = read_weights(RUN / CHECKPOINT).extras["trainer"]

    trainer = make_trainer([], resume=True, config="run/config.yaml")
    assert trainer.start_iter == trainer.scheduler.last_epoch == 500
    optimizer = stored["_trainer"]["optimizer"]
    torch.testing.assert_close(trainer.optimizer.state_dict()["state"], optimizer["state"], rtol=0, atol=0)
    torch.testing.assert_close(trainer.live.state_dict(), stored["live_model"], rtol=0, atol=0)
    assert trainer.scheduler.get_lr()[0] == pytest.approx(optimizer["param_groups"][0]["lr"])
    assert labelled_cells(trainer.data_loader) > 0  # These pictures have no character boxes but the checkpoint's.

    train_here([], resume=True, config="run/config.yaml")
    assert read_weights("run/model_final.pth").extras["iteration"] == 501
    assert metrics(Path("run"))["e2e/f"] >= 50


def test_its_config_keeps_its_meaning():
    cfg = load_config(RUN / "config.yaml")
    assert cfg.SOLVER.AMP.ENABLED and not cfg.SOLVER.STEPS and not cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS
    assert cfg.MODEL.CHARNET.HEAD.CONTEXT_DILATIONS == [1]
