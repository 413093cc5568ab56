import pytest
import torch
from detectron2.modeling import build_model
from pictures import SIGN_WORDS, bgr, draw_lines, write_labelled_set
from runs import CONFIG, ROOT, make_trainer, options
from train_finder import train_finder

from charnet_d2 import InputError, TextSpotter, get_config
from charnet_d2.config import load_config
from charnet_d2.engine.checkpointer import load_weights
from charnet_d2.engine.narrowing import narrow
from charnet_d2.engine.weights import describe, read_weights, save_weights
from charnet_d2.runtime.export import export_model
from charnet_d2.runtime.trained import load_model

BRIEF = {"SOLVER__MAX_ITER": 2, "RELABEL__STEPS": [], "SOLVER__BASE_LR": 1e-3}


@pytest.fixture
def without_finder(tmp_path):
    cfg = get_config("lite")
    cfg.MODEL.CHARNET.FINDER_WIDTHS = []
    state = {key: value for key, value in read_weights("charnet://lite").state.items() if "finder" not in key}
    save_weights(path := tmp_path / "plain.safetensors", state, describe(cfg))
    return path


def lite_with(*changes):
    return build_model(load_config(ROOT / "configs/lite.yaml", ["MODEL.DEVICE", "cpu", *changes])).eval()


def boxes(spotter):
    return [word.polygon.round(1).tolist() for word in spotter(draw_lines()[0])]


def test_fine_tuning_trains_the_finder_and_the_export_runs_it(tmp_path):
    trainer = make_trainer(options(write_labelled_set(tmp_path, 1), tmp_path / "run", **BRIEF))
    before = trainer.live.finder.words.score.weight.clone()
    trainer.train()
    assert not torch.equal(trainer.live.finder.words.score.weight, before)
    export_model(model := trainer.average, tmp_path / "a.onnx")
    image = bgr(draw_lines(size=(256, 128))[0])[None]
    exported, trained = TextSpotter(tmp_path / "a.onnx").loop.network, model.loop.network
    scores = {}
    for finder in (False, True):
        (ours,), (theirs,) = (network.maps(image, False, finder) for network in (exported, trained))
        assert ours.words.scores == pytest.approx(theirs.words.scores, abs=1e-3)
        scores[finder] = ours.words.scores.tolist()
    assert scores[True] and scores[True] != scores[False]


def test_a_finder_that_the_starting_weights_lack_is_never_used(tmp_path, without_finder):
    opts = options(write_labelled_set(tmp_path, 1), tmp_path / "run", MODEL__WEIGHTS=without_finder, **BRIEF)
    make_trainer(opts).train()
    weights = tmp_path / "run/model_final.safetensors"
    export_model(load_model(weights), tmp_path / "a.onnx")
    for source in (weights, tmp_path / "a.onnx"):
        assert boxes(TextSpotter(source, finder=True)) == boxes(TextSpotter(source, finder=False)) != []


def test_the_tool_narrows_a_finder_that_finds_words_and_changes_nothing_else(tmp_path, without_finder):
    changes = {"MODEL__WEIGHTS": without_finder, "INPUT__TEXT_CROP__SIZE": 192, "INPUT__CANVAS_SHARE": 0.0}
    cfg = load_config(CONFIG, options(write_labelled_set(tmp_path, 4), tmp_path / "run", **changes))
    weights = train_finder(cfg, minutes=1e-9, first_pictures=32)
    state = read_weights(weights).state
    for key, tensor in read_weights(without_finder).state.items():
        assert "num_batches" in key or torch.equal(state[key], tensor.to(state[key].dtype))
    assert load_model(weights).has_finder
    assert [word.text for word in TextSpotter(weights, finder=True)(draw_lines()[0])] == SIGN_WORDS


def test_the_tool_refuses_a_config_that_would_change_the_alphabet(tmp_path):
    (letters := tmp_path / "letters.txt").write_text("0123456789")
    cfg = load_config(CONFIG, options(write_labelled_set(tmp_path, 1), tmp_path, MODEL__CHARNET__ALPHABET=letters))
    with pytest.raises(InputError, match="another alphabet"):
        train_finder(cfg, minutes=1e-9)


def test_the_fast_preset_uses_a_finder_where_there_is_one_and_else_fewer_pixels(without_finder):
    default, fast, plain = TextSpotter(), TextSpotter(preset="fast"), TextSpotter(without_finder, preset="fast")
    chosen = [(spotter.loop.settings.finder, *spotter.loop.settings.megapixels) for spotter in (default, fast, plain)]
    assert chosen == [(True, 0.52), (True, 0.52), (False, pytest.approx(0.286))]
    assert boxes(fast) != boxes(TextSpotter(preset="fast", finder=False))


def test_weights_with_a_finder_read_under_a_config_without_one():
    load_weights(model := lite_with("MODEL.CHARNET.FINDER_WIDTHS", []), read_weights("charnet://lite"))
    assert [word.text for word in model.loop(bgr(draw_lines()[0])).words] == SIGN_WORDS


def test_a_model_with_a_direction_field_has_no_finder():
    assert lite_with("MODEL.CHARNET.HEAD.DIRECTION_FIELD", True).finder is None


def test_widths_that_cannot_be_had_are_refused():
    with pytest.raises(InputError, match="three numbers"):
        lite_with("MODEL.CHARNET.FINDER_WIDTHS", [32, 64])
    with pytest.raises(InputError, match="wider backbone"):
        narrow(lite_with("MODEL.CHARNET.FINDER_WIDTHS", [96, 96, 96]), torch.zeros(0), torch.zeros(0))
