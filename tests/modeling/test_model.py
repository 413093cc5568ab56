from pathlib import Path

import numpy as np
import pytest
import torch
from detectron2.engine import DefaultPredictor
from detectron2.evaluation import RotatedCOCOEvaluator, inference_on_dataset
from detectron2.modeling import build_model
from detectron2.structures import Instances, RotatedBoxes
from detectron2.utils.env import seed_all_rng
from detectron2.utils.visualizer import Visualizer
from overfit import overfit
from pictures import SIGN, SIGN_WORDS, bgr, draw_lines, with_characters, write_labelled_set

from charnet_d2 import InputError, Page, TextVisualizer, Word, get_config
from charnet_d2.data import targets
from charnet_d2.data.catalog import page_to_record
from charnet_d2.data.instances import words_to_instances
from charnet_d2.data.mapper import TextDatasetMapper
from charnet_d2.data.regions import build_regions
from charnet_d2.data.scenes import Scene
from charnet_d2.engine.solver import build_lr_scheduler, build_optimizer
from charnet_d2.engine.trainer import CharNetTrainer
from charnet_d2.evaluation.evaluator import TextEvaluator
from charnet_d2.modeling.context import LineContext
from charnet_d2.modeling.losses import iou_loss, mined_score_loss, recognition_loss
from charnet_d2.text.alphabet import Alphabet

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = sorted(
    path.relative_to(CONFIGS).with_suffix("").as_posix() for path in CONFIGS.rglob("*.yaml") if "Base" not in path.name
)


@pytest.fixture(autouse=True)
def seeded():
    seed_all_rng(0)


@pytest.fixture(scope="module")
def predictor():
    return DefaultPredictor(get_config("lite"))


def mapped(cfg, folder, words=None):
    image, drawn = draw_lines()
    image.save(folder / "sign.png")
    cfg.INPUT.TEXT_CROP.SIZE = 64
    page = Page(str(folder / "sign.png"), drawn if words is None else words)
    cfg.SYNTH.SCENE_SHARE = cfg.SYNTH.WORD_SHARE = 0.0
    for material in ("FONTS", "DISPLAY_FONTS", "FOREIGN_FONTS", "BACKGROUNDS", "WORDS", "LANGUAGES"):
        cfg.SYNTH[material] = []
    return TextDatasetMapper(cfg, True, mix=None)(page_to_record(page, 0))


def test_the_stock_predictor_and_visualizer(predictor):
    image = bgr(draw_lines()[0])
    outputs = predictor(image)
    words, chars = outputs["instances"].to("cpu"), outputs["characters"].to("cpu")
    assert words.pred_texts == SIGN_WORDS
    assert isinstance(words.pred_boxes, RotatedBoxes)
    assert "".join(chars[chars.word_index == 1].pred_texts) == "Coffee"
    assert [Alphabet().symbols[index] for index in chars.pred_classes] == list("".join(SIGN_WORDS))
    for drawn in (
        Visualizer(image).draw_instance_predictions(words),
        TextVisualizer(image).draw_text_predictions(outputs),
    ):
        assert (drawn.get_image() != image).any(2).mean() > 0.01


def test_instances_filter_and_join(predictor):
    words = predictor(bgr(draw_lines()[0]))["instances"]
    lower = words[words.pred_boxes.tensor[:, 1] > 150]
    both = Instances.cat([lower, words[0], words[words.scores > 2]])
    assert both.pred_texts == ["Table", "42", "Fresh"]
    assert both[torch.tensor([2, 0])].pred_texts == ["Fresh", "Table"]
    assert np.array_equal(both.pred_polygons[2], words.pred_polygons[0])


def test_angles_are_anticlockwise_and_boxes_follow_the_output_size(predictor):
    image = bgr(draw_lines(["Harbour"], (300, 300), origin=(80, 125))[0].rotate(30, fillcolor="white", resample=3))
    inputs = {"image": torch.from_numpy(image).permute(2, 0, 1), "height": 600, "width": 600}
    ((x, y, *_, angle),) = predictor.model([inputs])[0]["instances"].pred_boxes.tensor.tolist()
    assert angle == pytest.approx(30, abs=4)
    assert (x, y) == pytest.approx((304, 298), abs=14)


def test_formulas_are_drawn_as_text():
    box = np.array([[5, 30], [90, 30], [90, 50], [5, 50]], np.float32)
    words, _ = words_to_instances([Word("$a_$", box), Word("$$", box)], (64, 128), Alphabet())
    assert TextVisualizer(np.zeros((64, 128, 3), np.uint8)).draw_instance_predictions(words).get_image()[:28].any()


def test_a_tiny_model_learns_to_read_one_picture():
    image, drawn = draw_lines(["Big 42", "EXIT"], (96, 64), 20, (10, 4))
    words, polygons = tuple(map(with_characters, drawn)), [word.polygon for word in drawn]
    scene = Scene(bgr(image), words, polygons, build_regions(words, polygons, Alphabet(), any_case=False))
    assert overfit(get_config("quick"), 150, [scene]) == (100, 3)


@pytest.mark.parametrize("name", NAMES)
def test_every_config_takes_a_step_and_reads_any_size(name, tmp_path):
    cfg = get_config(name)
    cfg.MODEL.DEVICE = "cpu"
    model = build_model(cfg)
    optimizer = build_optimizer(cfg, model)
    build_lr_scheduler(cfg, optimizer)
    bias = model.lines.box.bias if model.lines_alone else model.head.words.score.bias
    before = bias[0].item()
    loss = sum(model([mapped(cfg, tmp_path)]).values())
    loss.backward()
    assert loss.isfinite()
    # DistributedDataParallel fails on a parameter that the loss does not reach.
    assert all(weight.grad is not None for weight in model.parameters() if weight.requires_grad)
    optimizer.step()
    assert bias[0].item() != before
    assert model.eval()([{"image": torch.zeros(3, 13, 21)}])[0]["instances"].image_size == (13, 21)


@pytest.mark.parametrize(("name", "millions"), [("R50", 26.48), ("H57", 34.96), ("H88", 89.21)])
def test_the_papers_model_sizes(name, millions):
    model = build_model(get_config(f"icdar2015/{name}"))
    assert sum(weight.numel() for weight in model.parameters()) / 1e6 == pytest.approx(millions, rel=0.05)
    assert len(model.alphabet) == 68


@pytest.mark.parametrize("levels", [["res2", "res3", "res4", "res5"], ["res3", "res4", "res5"]])
def test_an_fpn_works_by_config_alone(levels):
    cfg = get_config("icdar2015/R50")
    cfg.merge_from_list(["MODEL.BACKBONE.NAME", "build_resnet_fpn_backbone", "MODEL.FPN.IN_FEATURES", levels])
    model = build_model(cfg).eval()
    side = model.size_multiple
    words = model.head(model.features(torch.zeros(1, 3, side, 3 * side)))["words"]
    assert words.shape == (1, side // 4, 3 * side // 4, 7)


@pytest.mark.parametrize(
    "words",
    [
        (),
        (Word("###", np.array([[-900, -900], [900, -900], [900, 900], [-900, 900]], np.float32)),),
        (
            Word("tie", np.array([[0, 0], [90, 30], [90, 0], [0, 30]], np.float32)),
            Word("dot", np.full((4, 2), 9, np.float32)),
        ),
    ],
    ids=["no text", "all ignored", "broken boxes"],
)
def test_losses_are_finite_at_batch_size_one(words, tmp_path):
    cfg = get_config("curved/compact")
    model = build_model(cfg)
    for _ in range(5):
        sum(model([mapped(cfg, tmp_path, words)]).values()).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.requires_grad)


def test_pictures_without_character_targets_train_the_word_branch_alone(tmp_path):
    cfg = get_config("finetune")
    cfg.MODEL.CHARNET.NORM = cfg.MODEL.RESNETS.NORM = "GN"  # so that pictures do not affect each other
    model, read, unread = build_model(cfg), mapped(cfg, tmp_path), mapped(cfg, tmp_path)
    del unread["char_targets"]
    both, alone = model([unread, read]), model([read])
    assert both["loss_char_score"].item() == pytest.approx(alone["loss_char_score"].item(), rel=0.01)
    losses = model([unread])
    sum(losses.values()).backward()
    assert losses["loss_char_score"] == 0 < losses["loss_word_score"]
    assert all(weight.grad is not None for weight in model.parameters() if weight.requires_grad)


def test_a_fresh_line_context_changes_nothing_and_a_trained_one_reaches_along_the_line():
    context, features = LineContext(8, 16, [1, 2, 4], "").eval(), torch.rand(1, 8, 8, 64, requires_grad=True)
    assert not context(features).any()
    torch.nn.init.ones_(context.up.weight)
    context(features)[0, :, 1, 32].sum().backward()
    rows, columns = features.grad[0].abs().sum(0).nonzero().T
    assert set(rows.tolist()) == {0, 1, 2, 3}
    assert columns.min() < 16 and columns.max() > 48


def test_a_batch_gives_the_words_of_its_single_pictures(predictor):
    images = [bgr(draw_lines(lines, size)[0]) for lines, size in ((SIGN, (480, 270)), (["Harbour 12"], (333, 150)))]
    batch = predictor.model([{"image": torch.from_numpy(image[..., ::-1].copy()).permute(2, 0, 1)} for image in images])
    texts = [list(output["instances"].pred_texts) for output in batch]
    assert texts == [list(predictor(image)["instances"].pred_texts) for image in images]
    assert texts[1] == ["Harbour", "12"]


def test_iou_loss():
    assert iou_loss(torch.tensor([[50.0, 50, 50, 150]]), torch.full((1, 4), 50.0)).item() == pytest.approx(
        np.log(2), abs=1e-3
    )


def test_mining_keeps_the_hardest_negatives_and_skips_ignored_cells():
    target = torch.zeros(1, 40, 40, targets.CHANNELS)
    target[:, 1:, :, targets.SCORE_WEIGHT] = 1
    logits = torch.linspace(3, -3, 1600).view(1, 40, 40).requires_grad_()
    mined_score_loss(logits, target, 3).backward()
    assert logits.grad.flatten().nonzero()[:, 0].tolist() == list(range(40, 40 + 256))


def test_any_case_accepts_the_other_case():
    target = torch.zeros(1, 1, 1, targets.CHANNELS)
    target[..., targets.BOX_WEIGHT] = 1
    logits, other_case = torch.tensor([[[[-9.0, 9, -9]]]]), torch.tensor([1, 0, 2])
    assert recognition_loss(logits, target, other_case) > 10
    target[..., targets.ANY_CASE] = 1
    assert recognition_loss(logits, target, other_case) < 1e-3


def test_the_papers_schedule_restarts_at_each_relabelling():
    cfg = get_config("icdar2015/R50")
    schedule = build_lr_scheduler(cfg, torch.optim.SGD([torch.zeros(1)], lr=1))

    def factor(step):
        schedule.last_epoch = step
        return schedule.get_lr()[0]

    assert factor(3124) < 0.001
    assert factor(3125 + 6250) == pytest.approx(0.5**0.9)
    assert factor(cfg.SOLVER.MAX_ITER) == pytest.approx(0, abs=1e-9)


def test_the_one_pass_config_is_the_preset(predictor):
    cfg = get_config("lite_one_pass")
    single, passes = DefaultPredictor(cfg), []
    assert single.model.reading == predictor.model.reading.with_preset("one-pass")
    single.model.backbone.register_forward_hook(lambda _, inputs, __: passes.append(len(inputs[0])))
    assert single(bgr(draw_lines(["OPEN DAILY"], (200, 60), 20, (20, 15))[0]))["instances"].pred_texts == [
        "OPEN",
        "DAILY",
    ]
    assert passes == [1]


def test_an_unknown_config_lists_the_known():
    with pytest.raises(InputError, match="icdar2015/H88"):
        get_config("huge")


def test_detectron2s_own_evaluator_runs_beside_ours(predictor, tmp_path):
    name = str(write_labelled_set(tmp_path))  # It has no ignored words, on which the stock evaluator fails.
    loader = CharNetTrainer.build_test_loader(predictor.cfg, name)
    stock = RotatedCOCOEvaluator(name, output_dir=str(tmp_path))
    metrics = inference_on_dataset(predictor.model, loader, [TextEvaluator(name), stock])
    assert metrics["e2e"]["f"] > 70
    assert metrics["bbox"]["AP50"] > 30
