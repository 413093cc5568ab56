import sys
from importlib import import_module
from types import ModuleType

import pytest
import torch
from pictures import bgr, draw_lines
from torch.utils.flop_counter import FlopCounterMode

from charnet_d2.runtime.trained import load_model


@pytest.fixture(scope="module")
def model():
    return load_model("charnet://lite")


@pytest.fixture
def analysis(monkeypatch):
    """detectron2.utils.analysis, past the Caffe2 exporter that detectron2 0.6 imports and today's torch lacks."""
    monkeypatch.setitem(sys.modules, "detectron2.export.api", ModuleType("api"))
    return import_module("detectron2.utils.analysis")


def inputs_of(lines, size=(192, 64)):
    return {"image": torch.from_numpy(bgr(draw_lines(lines, size, 24, (16, 16))[0])).permute(2, 0, 1)}


def test_pictures_share_a_batch_and_read_as_they_do_alone(model):
    batch = [inputs_of(["GARDEN"]), inputs_of(["Gate 42"], (256, 96)), inputs_of([]), inputs_of(["HARBOUR"])]
    sizes = []
    with model.finder.register_forward_pre_hook(lambda _, images: sizes.append(len(images[0]))):
        together = [outputs["instances"] for outputs in model(batch)]
    assert sizes[0] == 3
    assert [list(words.pred_texts) for words in together] == [["GARDEN"], ["Gate", "42"], [], ["HARBOUR"]]
    for words, inputs in zip(together, batch, strict=True):
        alone = model([inputs])[0]["instances"]
        assert torch.allclose(words.pred_boxes.tensor, alone.pred_boxes.tensor, atol=0.01)
        assert torch.allclose(words.scores, alone.scores, atol=1e-3)


@pytest.mark.parametrize("lines", [["GARDEN"], []], ids=["text", "blank"])
def test_the_stock_flop_count_covers_every_pass(model, analysis, lines):
    inputs = [inputs_of(lines, (192, 160))]  # A lower one would be read as a line, even if blank.
    with FlopCounterMode(display=False) as counter:
        model(inputs)
    flops = analysis.FlopCountAnalysis(model, inputs)
    counted = flops.by_operator()["conv"] + flops.by_operator()["matmul"]
    assert counted == counter.get_total_flops() // 2  # fvcore counts a multiply-add as one
    assert (flops.by_module()["model.lines"] > 0) == bool(lines)
