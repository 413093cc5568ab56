from random import Random

import cv2
import numpy as np
import pytest
import shapely

from charnet_d2 import InputError
from charnet_d2 import geometry as geo
from charnet_d2.commands.cli import main
from charnet_d2.data.formats import read_labels
from charnet_d2.synth import Renderer, Style, curves, fonts, layout, words
from charnet_d2.text.alphabet import PRINTABLE_ASCII, UNKNOWN, Alphabet

CYRILLIC = "абвгдежзиклмнопрстуфхцчшыэюя"


@pytest.mark.parametrize(
    "set_block",
    [
        lambda font, rng: layout.set_lines([["Quay", "j.7"], ["fig"]], font, rng),
        lambda font, rng: layout.set_table([["Tea", "", "1"], ["7", "j", "4.50"]], font, rng),
        lambda font, rng: curves.set_curved([["Harbour", "Quay"], ["Fish", "Market"], ["7"]], font, rng),
        lambda font, rng: layout.set_stacked("HOTEL", font, rng),
    ],
)
def test_character_boxes_hold_all_the_ink_and_none_is_empty(set_block, monkeypatch):
    monkeypatch.setattr(layout, "_rule", lambda *_: None)
    monkeypatch.setattr(cv2, "polylines", lambda *_: None)
    for seed, font in enumerate(font for font in fonts.FontSource([]).fonts[::15] if font.covers(PRINTABLE_ASCII)):
        block = set_block(font, Random(seed))
        covered = np.zeros_like(block.mask)
        for corners in block.char_quads:
            inside = cv2.fillConvexPoly(np.zeros_like(covered), (corners - 0.5).round().astype(np.int32), 1)
            assert block.mask[inside > 0].any()
            covered |= inside
        assert block.mask[covered == 0].sum() < 0.01 * block.mask.sum()


def test_curved_words_keep_clear_of_each_other():
    font, lines = fonts.Font(None), [["HARBOUR", "Quay"], ["Fish", "MARKET", "24"], ["Est."]]
    for seed in range(100):
        shapes = [shapely.Polygon(polygon) for polygon in curves.set_curved(lines, font, Random(seed)).polygons]
        assert shapely.union_all(shapes).area > 0.99 * sum(shape.area for shape in shapes)


def test_labels_are_whole_and_the_seed_fixes_the_picture():
    renderer = Renderer()
    for seed in range(30):
        image, found = renderer.render(256, 192, Random(seed))
        assert np.array_equal(image, renderer.render(256, 192, Random(seed))[0])
        for word in found:
            assert "".join(char.text for char in word.chars) == ("" if word.ignored else word.text)
            assert geo.signed_area(word.polygon) > 0
            assert ((word.polygon >= 0) & (word.polygon <= (256, 192))).all()


def test_words_that_glare_wipes_out_are_ignored(monkeypatch):
    def ignored_share():
        renderer = Renderer(style=Style(degraded=1))
        return np.mean([word.ignored for seed in range(20) for word in renderer.render(256, 256, Random(seed))[1]])

    assert ignored_share() < 0.2
    monkeypatch.setattr("charnet_d2.synth.renderer._photograph", lambda image, *_: np.full_like(image, 255))
    assert ignored_share() == 1


def test_it_needs_no_files(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "_INSTALLED", tmp_path / "absent")
    monkeypatch.setattr(words, "_INSTALLED_DICTIONARY", tmp_path / "absent")
    assert len(Renderer().render(320, 240, Random(1))[1]) > 0


def test_a_new_alphabet_uses_only_fonts_that_have_it():
    assert not fonts.Font(None).covers("ж")
    renderer = Renderer(Alphabet(CYRILLIC))
    found = (word for seed in range(10) for word in renderer.render(256, 256, Random(seed))[1])
    text = "".join(char.text for word in found for char in word.chars)
    assert len(set(text.lower())) > 20
    assert set(text.lower()) <= set(CYRILLIC)
    with pytest.raises(InputError, match="no font has these characters of the alphabet: \U00013000"):
        Renderer(Alphabet("a\U00013000"), fonts=[str(fonts.FontSource([]).fonts[0].path)])


def test_alphabet_files_as_people_save_them(tmp_path):
    (tmp_path / "letters.TXT").write_bytes("\ufeffa b\r\n\r\ne\u0301\r\nA\r\n".encode())
    alphabet = Alphabet.parse(str(tmp_path / "letters.TXT"))
    assert alphabet.symbols == "abéA"
    assert alphabet.encode("aABÉz") == [0, 3, 1, 2, UNKNOWN]
    with pytest.raises(InputError, match="repeats these characters: a"):
        Alphabet("aba")


@pytest.mark.parametrize("separator", [",", "; ", " "])
def test_counts_in_a_word_list_are_not_taken_for_text(tmp_path, separator):
    path = tmp_path / "words.csv"
    path.write_text("word|count\r\nzebra|3\r\n\r\nquokka|12\r\n".replace("|", separator))
    with pytest.raises(InputError, match=r"words\.csv: .* by a tab"):
        words.WordSource(Alphabet(), [str(path)])
    path.write_text("1,200\n3,50\n7,000\n")
    source = words.WordSource(Alphabet(), [str(path)])
    assert "3,50" in {source.sample(Random(seed)) for seed in range(200)}


def test_the_command_writes_a_data_set_and_never_replaces_one(tmp_path, capsys):
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfzebra\r\n\r\nquokka\t12\r\n")
    command = [
        "synth",
        "--output",
        str(tmp_path / "set"),
        "--count",
        "3",
        "--words",
        str(tmp_path / "words.txt"),
    ]
    assert main(command) == 0
    pages = read_labels(tmp_path / "set/labels.jsonl")
    assert [cv2.imread(page.file).shape for page in pages] == [(480, 640, 3)] * 3
    assert {"zebra", "quokka"} <= {word.text.lower() for page in pages for word in page if word.chars}
    with pytest.raises(SystemExit):
        main(command)
    assert "already exists" in capsys.readouterr().err
