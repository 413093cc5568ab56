import json
import os

import numpy as np
import pytest
import safetensors.torch
import torch
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.modeling import build_model
from pictures import SIGN_WORDS, bgr, draw_lines
from torchvision.models import resnet18

from charnet_d2 import InputError, TextSpotter, get_config
from charnet_d2.commands.cli import main
from charnet_d2.decoding.candidates import read_words
from charnet_d2.decoding.words import find_words
from charnet_d2.engine.checkpointer import initialise, load_weights
from charnet_d2.engine.weights import read_weights, save_weights
from charnet_d2.reading.network import run_padded
from charnet_d2.runtime.trained import load_model

LITE = "charnet://lite"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_loading_never_unpickles_objects(tmp_path):
    for name in ("trap.pth", "trap.pkl"):
        torch.save({"model": {}, "extra": Trap(str(tmp_path / "sprung"))}, tmp_path / name)
        with pytest.raises(InputError, match=name):
            read_weights(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["w.pth", "w.safetensors", "w.onnx"])
@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut short"])
def test_bad_weights_get_one_line(tmp_path, capfd, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SystemExit, match="1"):
        main(["spot", "unread.png", "--weights", str(tmp_path / name)])
    (line,) = capfd.readouterr().err.splitlines()
    assert name in line


def test_a_newer_format_is_refused(tmp_path):
    save_weights(tmp_path / "new.safetensors", {}, json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        read_weights(tmp_path / "new.safetensors")


def test_shared_classes_keep_their_weights_in_a_new_alphabet():
    cfg = get_config("finetune")
    cfg.MODEL.CHARNET.ALPHABET = "ж7aé"
    model, old = build_model(cfg), load_model(LITE)
    fresh = model.head.classifier.weight.detach().clone()
    initialise(model, LITE)
    assert torch.equal(model.head.classifier.weight[1:3], old.head.classifier.weight[old.alphabet.encode("7a")])
    assert torch.equal(model.head.classifier.weight[[0, 3]], fresh[[0, 3]])
    assert torch.equal(model.head.words.shared.weight, old.head.words.shared.weight)


def test_imagenet_weights_give_the_same_features_as_at_their_source(tmp_path):
    source, images = resnet18(), torch.randn(2, 3, 64, 64)
    source(images)  # gives batch norm statistics of its own
    safetensors.torch.save_file(source.eval().state_dict(), tmp_path / "resnet.safetensors")
    cfg = get_config("lite")
    cfg.merge_from_list(["MODEL.CHARNET.COMPACT_BLOCKS", [2, 2, 2], "MODEL.DEVICE", "cpu"])
    model = build_model(cfg).eval()
    initialise(model, str(tmp_path / "resnet.safetensors"))
    expected = torch.nn.Sequential(*list(source.children())[:7])(images)
    assert torch.allclose(model.backbone.bottom_up(images)["res4"], expected, atol=2e-3)


def test_the_embedded_files_agree_with_the_config(spotter):
    model = build_model(get_config("lite"))
    assert load_model(LITE).reading == model.reading == spotter.loop.settings
    assert spotter.loop.network.alphabet.symbols == model.alphabet.symbols


def test_onnx_matches_torch_at_sizes_it_was_not_exported_at(tmp_path):
    assert main(["export", LITE, "--output", str(tmp_path / "float.onnx")]) == 0
    onnx, trained = TextSpotter(tmp_path / "float.onnx"), TextSpotter(LITE)
    for size in ((480, 270), (333, 701)):
        image = bgr(draw_lines(size=size)[0])
        ours, theirs = onnx(image), trained(image)
        assert [word.text for word in ours] == [word.text for word in theirs] == SIGN_WORDS
        assert np.array([word.polygon for word in ours]) == pytest.approx(
            np.array([word.polygon for word in theirs]), abs=0.1
        )
        ours, theirs = (run_padded(s.loop.network, [image], True)[0] for s in (onnx, trained))
        assert ours.class_logits == pytest.approx(theirs.class_logits, abs=0.01)


def test_an_exported_batch_gives_the_words_of_its_single_pictures(spotter):
    network = spotter.loop.network
    images = np.stack([bgr(draw_lines([text], (256, 64), 24, (16, 16))[0]) for text in ("GARDEN", "HARBOUR", "2048")])

    def texts(maps):
        outlines = find_words(maps.words, maps.shape)
        return [reading.text for reading in read_words(maps, outlines.polygons, outlines.scores, network.alphabet)]

    alone = [texts(network.maps(image[None], True)[0]) for image in images]
    assert list(map(texts, network.maps(images, True))) == alone == [["GARDEN"], ["HARBOUR"], ["2048"]]


def test_int8_export_reads(tmp_path, monkeypatch):
    monkeypatch.setattr("charnet_d2.commands.export._CALIBRATION_PICTURES", 12)
    (tmp_path / "run.yaml").write_text(get_config("finetune").dump())
    assert main(["export", LITE, "--output", str(tmp_path / "int8.onnx"), "--int8", str(tmp_path / "run.yaml")]) == 0
    assert (tmp_path / "int8.onnx").stat().st_size < 8.5e6
    network = TextSpotter(tmp_path / "int8.onnx").loop.network
    for model, predictors in (
        (network.word_map._compiled(), 2),
        (network._whole._compiled(), 4),
        (network.lines._graph._compiled(), 2),
    ):
        layers = (op.get_rt_info() for op in model.get_runtime_model().get_ops())
        kinds = [(layer["layerType"].astype(str), layer["runtimePrecision"].astype(str)) for layer in layers]
        assert kinds.count(("Convolution", "f32")) == predictors
    assert [word.text for word in TextSpotter(tmp_path / "int8.onnx")(draw_lines()[0])] == SIGN_WORDS


@pytest.mark.parametrize("loader", ["ours", "stock"])
def test_weights_without_a_line_network_or_a_finder_read_under_a_config_that_has_them(tmp_path, loader):
    state = {key: tensor for key, tensor in read_weights(LITE).state.items() if key.startswith(("backbone.", "head."))}
    torch.save({"model": state}, path := tmp_path / "old.pth")
    cfg = get_config("lite")
    cfg.MODEL.DEVICE = "cpu"
    model = build_model(cfg).eval()
    if loader == "ours":
        load_weights(model, read_weights(path))
    else:
        DetectionCheckpointer(model).load(str(path))
    assert model.loop.network.lines is None and not model.has_finder
    assert [word.text for word in model.loop(bgr(draw_lines()[0])).words] == SIGN_WORDS
