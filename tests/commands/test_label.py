from dataclasses import replace

import cv2
import numpy as np
import pytest
from pictures import bgr, draw_lines, write_labelled_set

from charnet_d2 import Word
from charnet_d2 import geometry as geo
from charnet_d2.commands.cli import main
from charnet_d2.data.formats import read_labels
from charnet_d2.reading.labelling import label_characters


def centres(word):
    return np.array([char.polygon.mean(0) for char in word.chars])


@pytest.mark.parametrize("straighten", [True, False])
def test_the_count_rule(spotter, straighten):
    image, (fresh, coffee, opened, daily, table, _) = draw_lines(font_size=30, size=(1000, 600))
    line = Word("OPEN DAILY", np.concatenate([opened.polygon[:1], daily.polygon[1:3], opened.polygon[3:]]))
    words = [replace(fresh, text="Fre"), replace(coffee, text="Жёлтый"), line, replace(table, text="###")]
    miscounted, foreign, line, ignored = label_characters(spotter.loop, bgr(image), words, straighten)
    assert miscounted.chars == ignored.chars == ()
    assert [char.text for char in foreign.chars] == list("Жёлтый")
    assert [char.text for char in line.chars] == list("OPENDAILY")
    assert (np.diff(centres(line)[:, 0]) > 0).all()
    assert centres(line)[3, 0] < opened.polygon[1, 0] < centres(line)[4, 0]


def test_an_upside_down_word_is_labelled_from_its_own_start(spotter):
    image, (word,) = draw_lines(["Garden"])
    turned = Word(word.text, geo.turn_over(image.size - word.polygon).astype(np.float32))
    (labelled,) = label_characters(spotter.loop, bgr(image.rotate(180)), [turned], straighten=True)
    assert len(labelled.chars) == 6
    assert (np.diff(centres(labelled)[:, 0]) < 0).all()


def test_a_curved_word_with_an_odd_outline(spotter):
    flat, (word,) = draw_lines(["MARKETPLACE"], (400, 100), 40, (60, 20))
    rows, columns = np.mgrid[:400, :400].astype(np.float32) - 200
    bent = cv2.remap(
        bgr(flat),
        200 + 120 * np.arctan2(columns, -rows),
        165 - np.hypot(columns, rows),
        cv2.INTER_LINEAR,
        borderValue=(255,) * 3,
    )
    x, y = np.concatenate([np.linspace(*word.polygon[:2], 7), np.linspace(*word.polygon[2:], 6)]).T
    outline = 200 + (165 - y)[:, None] * np.stack([np.sin((x - 200) / 120), -np.cos((x - 200) / 120)], 1)
    drawn = Word(word.text, np.roll(outline[::-1], 3, axis=0).astype(np.float32))
    (labelled,) = label_characters(spotter.loop, bent, [drawn], straighten=True)
    assert len(labelled.chars) == 11
    assert (np.diff(centres(labelled)[:, 0]) > 0).all()
    assert geo.norm(centres(labelled) - 200) == pytest.approx(120, abs=5)
    assert spotter(bent).text == "MARKETPLACE"


@pytest.mark.parametrize("name", ["out.jsonl", "out.json"])
def test_the_command(tmp_path, capsys, name):
    labels = write_labelled_set(tmp_path, count=3)
    labels.with_name("2.png").write_bytes(b"broken")
    assert main(["label", str(labels), "--output", str(tmp_path / name)]) == 1
    printed = capsys.readouterr()
    assert "accepted 8 of 12 words (66.7%)" in printed.out
    assert "2.png" in printed.err
    assert [[len(word.chars) for word in page] for page in read_labels(tmp_path / name)] == [[6, 4, 4, 3]] * 2 + [
        [0] * 4
    ]
    with pytest.raises(SystemExit):
        main(["label", str(labels), "--output", str(labels)])


def test_pictures_without_labels_are_model_labelled(tmp_path, capsys):
    write_labelled_set(tmp_path / "photos", count=2).unlink()
    assert main(["label", str(tmp_path / "photos"), "--output", str(tmp_path / "out.jsonl")]) == 0
    pages = read_labels(tmp_path / "out.jsonl")
    kept = [(word.text, len(word.chars)) for page in pages for word in page if not word.ignored]
    assert f"model-labelled {len(kept)} words, and marked {8 - len(kept)} regions" in capsys.readouterr().out
    assert [word for word in kept if word[0] not in ("070", "170")] == [("Garden", 6), ("Road", 4), ("EXIT", 4)] * 2


def test_a_second_reader_must_agree(tmp_path, capsys):
    second = write_labelled_set(tmp_path, count=1)
    second.write_text(second.read_text().replace("Road", "Read"))
    assert main(["label", str(tmp_path), "--second", str(second), "--output", str(tmp_path / "out.jsonl")]) == 0
    assert [word.text for word in read_labels(tmp_path / "out.jsonl")[0]] == ["Garden", "EXIT", "070", "###", "###"]
    other = write_labelled_set(tmp_path / "other", count=1)
    with pytest.raises(SystemExit):
        main(["label", str(tmp_path / "0.png"), "--second", str(other), "--output", str(tmp_path / "new.jsonl")])
    assert "has results for none of the pictures" in capsys.readouterr().err
