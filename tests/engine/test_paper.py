"""The commands of docs/paper.md, for a few steps on made-up data. The paper's models keep their layers, but narrow."""

import json
import shutil
from pathlib import Path

import numpy as np
import paper_tables
import pytest
import torch
from label_files import commas, save, save_synthtext, totaltext_row
from pictures import draw_lines, with_characters, write_labelled_set
from runs import ROOT, as_options, metrics, train_here

from charnet_d2 import InputError, TextSpotter
from charnet_d2.commands.cli import main
from charnet_d2.config import load_config
from charnet_d2.data.formats import read_labels
from charnet_d2.engine.trainer import CharNetTrainer
from charnet_d2.engine.weights import read_weights
from charnet_d2.runtime import exported
from charnet_d2.runtime.trained import load_model

BRIEF = {
    "SEED": 1,
    "MODEL.DEVICE": "cpu",
    "DATALOADER.NUM_WORKERS": 0,
    "INPUT.TEXT_CROP.SIZE": 64,
    "SOLVER.IMS_PER_BATCH": 2,
    "SOLVER.MAX_ITER": 3,
}
NARROW = {
    "MODEL.RESNETS.STEM_OUT_CHANNELS": 8,
    "MODEL.RESNETS.RES2_OUT_CHANNELS": 8,
    "MODEL.RESNETS.WIDTH_PER_GROUP": 2,
    "MODEL.CHARNET.HOURGLASS.WIDTHS": [8, 8, 8, 16],
    "MODEL.CHARNET.NECK.WIDTHS": [8],
    "MODEL.CHARNET.HEAD.BOX_WIDTH": 8,
    "MODEL.CHARNET.HEAD.READER_WIDTH": 8,
}
# For each part of a benchmark: its pictures, its label file, and a word's row in that.
BENCHMARKS = {
    "icdar2015": (
        lambda text, box: f"{commas(box)},{text}",
        ("ch4_training_images/img_1.jpg", "ch4_training_localization_transcription_gt/gt_img_1.txt"),
        ("ch4_test_images/img_1.jpg", "Challenge4_Test_Task4_GT/gt_img_1.txt"),
    ),
    "totaltext": (
        totaltext_row,
        ("Images/Train/img1.jpg", "Groundtruth/Polygon/Train/poly_gt_img1.txt"),
        ("Images/Test/img1.jpg", "Groundtruth/Polygon/Test/poly_gt_img1.txt"),
    ),
    "mlt2017": (
        lambda text, box: f"{commas(box)},Latin,{text}",
        ("ch8_training_images/img_1.png", "ch8_training_localization_transcription_gt_v2/gt_img_1.txt"),
        ("ch8_validation_images/img_1.jpg", "ch8_validation_localization_transcription_gt_v2/gt_img_1.txt"),
    ),
}


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    """A working folder with one picture in each part of each benchmark."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DETECTRON2_DATASETS", raising=False)
    image, words = draw_lines(["EXIT 42"], (128, 64), 24, (12, 12))
    pictures = [Path("datasets/SynthText/8/ballet_1_0.jpg")]
    for name, (row, *parts) in BENCHMARKS.items():
        rows = "".join(row(word.text, word.polygon.round().astype(int).ravel().tolist()) + "\n" for word in words)
        save(Path("datasets", name), {labels: rows for _, labels in parts})
        pictures += [Path("datasets", name, picture) for picture, _ in parts]
    for path in pictures:
        path.parent.mkdir(parents=True)
        image.save(path)
    chars = [char.polygon for word in words for char in with_characters(word).chars]
    sample = "8/ballet_1_0.jpg", ["EXIT\n42"], [word.polygon for word in words], chars
    save_synthtext("datasets/SynthText/gt.mat", [sample])
    Path("lexicon.txt").write_text("EXIT\nOPEN\n")


@pytest.mark.parametrize("backbone", ["R50", "H57", "H88"])
def test_the_chain_from_pretraining_to_export(backbone, datasets, monkeypatch):
    def run(name, eval_only=False, **changes):
        train_here(as_options(BRIEF | NARROW | changes), eval_only=eval_only, config=ROOT / f"configs/{name}.yaml")

    def test(cfg, model):
        evaluated.append((model, stock_test(cfg, model)))
        return evaluated[-1][1]

    evaluated, stock_test = [], CharNetTrainer.test
    monkeypatch.setattr(CharNetTrainer, "test", staticmethod(test))
    run(f"synthtext/{backbone}", MODEL__WEIGHTS="")  # in place of a download
    assert metrics(Path("output/synthtext", backbone))["loss_char_class"] > 0

    for benchmark in (name for name in BENCHMARKS if (ROOT / "configs" / name / f"{backbone}.yaml").exists()):
        name = f"{benchmark}/{backbone}"
        run(name, RELABEL__STEPS=[0, 1, 2])
        folder = Path("output", name)
        assert "relabel/ratio" in metrics(folder)
        assert read_labels(folder / "character_labels.jsonl")[0].text == "EXIT 42"
        trained = read_weights(folder / "model_final.safetensors").state
        saved = load_config(folder / "config.yaml")
        assert Path(saved.MODEL.WEIGHTS).parent == Path("output/synthtext", backbone)
        evaluated.clear()
        run(name, eval_only=True)
        if benchmark != "mlt2017":
            run(f"{name}_multiscale", eval_only=True, TEST__LEXICON="lexicon.txt")
            assert len(evaluated[-1][0].reading.megapixels) == 4 and evaluated[-1][0].lexicons
        for model, results in evaluated:
            assert torch.equal(model.head.words.score.bias, trained["head.words.score.bias"])
            assert list(results) == saved.TEST.PROTOCOLS

    weights = f"output/{'icdar2015' if backbone == 'R50' else 'totaltext'}/{backbone}/model_final.safetensors"
    assert main(["export", weights, "--output", "model.onnx"]) == 0
    model, grey = load_model(weights), torch.randint(256, (1, 1, 64, 96), dtype=torch.uint8).expand(1, 3, 64, 96)
    compiled = exported.openvino.Core().compile_model("model.onnx", "CPU", exported.OPTIONS)
    maps = compiled(grey.permute(0, 2, 3, 1).contiguous().numpy())
    for name, expected in model.head(model.features(grey)).items():
        np.testing.assert_allclose(maps[name], expected.detach(), rtol=1e-3, atol=1e-3)
    assert TextSpotter("model.onnx").loop.settings == model.reading


def test_the_tables_run_resume_and_refuse_other_settings(tmp_path, monkeypatch):
    def table(number, seeds=1, **changes):
        sets = {"DATASETS.TRAIN": [labels], "DATASETS.TEST": [labels], "MODEL.WEIGHTS": "", "OUTPUT_DIR": tmp_path}
        short = {"SOLVER.MAX_ITER": 7, "SOLVER.CHECKPOINT_PERIOD": 4}
        material = {f"SYNTH.{kind}": [] for kind in ("FONTS", "BACKGROUNDS", "WORDS")}
        cfg = load_config(paper_tables.CONFIG, as_options(BRIEF | NARROW | sets | short | material | changes))
        lines = paper_tables.run_table(cfg, number, seeds).splitlines()[4:]
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    def saved(arm):
        return load_config(tmp_path / arm / "config.yaml")

    labels = str(write_labelled_set(tmp_path / "set", count=1))
    rows = table(2)
    assert [row[6] for row in rows] == ["39.3", "", "62.9", "66.1", ""]
    assert saved("rendered_text_alone_0").DATASETS.TRAIN == ()
    assert saved("three_labellings_1").RELABEL.STEPS == [0, 1, 3]
    assert not saved("three_labellings_without_the_count_rule_1").RELABEL.COUNT_RULE
    assert "relabel/ratio" not in metrics(tmp_path / "real_words_for_the_word_branch_only_1")

    # One arm was stopped after its fourth step. The others are done, and their figures are only read.
    stopped, done = tmp_path / "one_labelling_1", tmp_path / "three_labellings_1"
    (stopped / "scores.json").unlink()
    (stopped / "last_checkpoint").write_text("model_0000003.pth")
    shutil.copytree(done, tmp_path / "three_labellings_2")
    (tmp_path / "three_labellings_2/config.yaml").unlink()
    for folder, f in ((done, 60), (tmp_path / "three_labellings_2", 63)):
        (folder / "scores.json").write_text(json.dumps({"det": f, "e2e": 1, "accepted": 2}))
    steps, run_step = [], CharNetTrainer.run_step
    monkeypatch.setattr(CharNetTrainer, "run_step", lambda trainer: (steps.append(trainer.iter), run_step(trainer)))
    assert table(2)[3][1::2] == ["2.0", "60.0", "1.0"]
    assert steps == [4, 5, 6]

    assert table(3, seeds=2)[1] == ["three labellings", "61.5 (60.0 to 63.0)", "89.7"]
    first, second = (read_weights(tmp_path / f"no_character_branch_{seed}/model_final.pth").state for seed in (1, 2))
    assert "head.classifier.weight" not in first
    assert not torch.equal(first["head.words.score.weight"], second["head.words.score.weight"])
    with pytest.raises(InputError, match=r"has SOLVER\.MAX_ITER 7, not 9"):
        table(2, **{"SOLVER.MAX_ITER": 9})
