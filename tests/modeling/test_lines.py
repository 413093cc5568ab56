import unicodedata
from random import Random

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from charnet_d2.data.line_crops import ANY, LineCrop, cut_line, join_rows, lay_out
from charnet_d2.modeling.lines import LineNetwork, sequence_loss
from charnet_d2.synth import Renderer
from charnet_d2.synth.backgrounds import Backgrounds
from charnet_d2.synth.fonts import FontSource
from charnet_d2.synth.lines import LinePicture, LineRenderer, _foreign_text
from charnet_d2.synth.phrases import PhraseSource
from charnet_d2.synth.words import WordSource
from charnet_d2.text.alphabet import Alphabet
from charnet_d2.text.classes import UNREAD, UNREAD_TEXT, LineClasses
from charnet_d2.text.scripts import EUROPEAN

CLASSES = LineClasses(Alphabet("abcABC"))


def row_of(*texts, **leniency):
    return lay_out([LineCrop(LinePicture(np.zeros((32, 20), np.uint8), t, **leniency), 0, 20) for t in texts], CLASSES)


def loss_of(logits, row):
    return sequence_loss(logits, row["spans"], row["labels"], row["owners"])


def test_the_loss_and_its_gradient_are_those_of_plain_ctc():
    texts = ["aab", "", "C a", "b"]
    row = join_rows([row_of(*texts[:3]), row_of(texts[3])], torch.device("cpu"))
    torch.manual_seed(0)
    logits = torch.randn(len(row["owners"]), len(CLASSES), dtype=torch.float64, requires_grad=True)
    frames = logits[:48].view(4, 12, -1)[:, :10].transpose(0, 1).log_softmax(2)
    labels = torch.tensor(CLASSES.encode("".join(texts)))
    plain, ours = F.ctc_loss(frames, labels, [10] * 4, list(map(len, texts)), reduction="sum") / 7, loss_of(logits, row)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(torch.autograd.grad(ours, logits), torch.autograd.grad(plain, logits))


def test_any_case_accepts_the_other_case():
    logits = 20 * F.one_hot(torch.tensor([0, *CLASSES.encode("AB")] + [0] * 9), len(CLASSES)).float()
    assert loss_of(logits, row_of("ab", any_case=True)) < 0.01 < 10 < loss_of(logits, row_of("ab"))


def test_unread_text_costs_least_when_marked_from_end_to_end():
    line = LinePicture(np.zeros((32, 20), np.uint8), UNREAD_TEXT, np.array([[0.0, 4, 20, 28]]))
    row = lay_out([LineCrop(line, 0, 20)], CLASSES)
    whole, once = (20.0 * F.one_hot(torch.tensor([UNREAD] * n + [0] * (12 - n)), len(CLASSES)) for n in (10, 1))
    assert loss_of(whole, row) < 0.01 < 1 < loss_of(once, row)


def test_another_alphabet_keeps_the_classes_that_it_shares():
    old, new = (LineNetwork(Alphabet(symbols), [1, 1], 16, [1], "BN", 0).eval() for symbols in ("aéРx", "Pzé"))
    new.load_state_dict(old.state_dict() | {"parts": new.parts_from(old.parts.data, old.alphabet)})
    row = torch.rand(1, 1, 32, 16) * 255
    torch.testing.assert_close(new(row)[0][..., [0, 1, 2, 3, 5]], old(row)[0][..., [0, 1, 2, 5, 4]])


@pytest.mark.parametrize(("script", "encoding"), [("HANGUL", "euc_kr"), ("CJK", "gb2312")])
def test_foreign_lines_need_no_rare_characters(script, encoding):
    rng = Random(0)
    drawn = "".join(c for _ in range(300) for c in _foreign_text(rng) if unicodedata.name(c, "").startswith(script))
    assert len(drawn) > 30
    assert len(drawn.encode(encoding, "ignore")) == 2 * len(drawn)


def test_rendered_lines_repeat_and_their_frames_spell_their_text():
    alphabet = Alphabet(EUROPEAN)
    renderer = LineRenderer(PhraseSource(alphabet, WordSource(Alphabet()), []), FontSource([]), Backgrounds([]))
    classes = LineClasses(alphabet)
    for seed in range(40):
        crop, again = (cut_line(renderer.render(Random(seed)), Random(seed)) for _ in range(2))
        assert np.array_equal(crop.line.image, again.line.image)
        if crop.line.boxes is not None and crop.line.text:
            assert len(crop.line.boxes) == len(crop.line.text)
            owners = lay_out([crop], classes)["owners"].unique_consecutive().tolist()
            rest = iter(classes.encode(crop.line.text))
            assert all(owner in rest for owner in owners if owner not in (ANY, 0))
            assert crop.line.boxes[:, 1::2].mean() == pytest.approx(16, abs=7)


def test_scenes_show_the_lines_kinds_of_text():
    alphabet, fonts = Alphabet(EUROPEAN), FontSource([])
    lines = LineRenderer(PhraseSource(alphabet, WordSource(Alphabet()), []), fonts, Backgrounds([]))
    words = [word for seed in range(60) for word in Renderer(lines=lines).render(256, 256, Random(seed))[1]]
    assert any(not word.text.isascii() for word in words)
    assert all(len(word.chars) == len(word.text) for word in words if not word.ignored)
