import string
import zipfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charnet_d2.decoding.lexicon import MAX_FILE_BYTES, Lexicon, read_picture_lexicons
from charnet_d2.errors import InputError

SYMBOLS = string.ascii_letters + string.digits


def match(lexicon, text, doubts=None):
    """Each character is certain, but for `doubts`: {position: {symbol: probability}}."""
    glyphs = text.replace(" ", "")
    probabilities = np.zeros((len(glyphs), len(SYMBOLS)), np.float32)
    for position, glyph in enumerate(glyphs):
        for symbol, probability in (doubts or {}).get(position, {glyph: 1}).items():
            probabilities[position, SYMBOLS.index(symbol)] = probability
    return lexicon.match(text, probabilities, SYMBOLS)


@pytest.mark.parametrize(
    ("text", "doubts", "entry", "cost"),
    [
        ("cat", None, "CAT", 0),
        ("NewY ork", None, "New York", 0),
        ("cxt", None, "CAT", 1),
        ("cxt", {1: {"x": 0.5, "u": 0.4, "a": 0.1}}, "Cut", 1 - 0.4 / 0.5),
        ("cxt", {1: {"x": 0.4, "a": 0.2, "u": 0.15, "U": 0.15}}, "Cut", 1 - 0.3 / 0.4),
        ("cuts", {3: {"s": 0.3, "5": 0.2}}, "Cut", 0.3),
        ("newyok", None, "New York", 1),
        ("cafe", None, "Café", 1),
    ],
)
def test_costs(text, doubts, entry, cost):
    lexicon = Lexicon(["Cafe\u0301", "CAT", "Cut", "cat", "New York"])
    assert match(lexicon, text, doubts) == (entry, pytest.approx(cost))


def test_nothing_to_match():
    assert match(Lexicon(["cat"]), " ") is None
    assert match(Lexicon([]), "cat") is None


def test_probabilities_must_fit_the_text():
    with pytest.raises(ValueError, match=r"shape \(3, 2\), not \(4, 2\)"):
        Lexicon(["cat"]).match("a ab", np.ones((4, 2)), "ab")


def test_other_scripts_are_case_blind():
    assert Lexicon(["ΟΔΟΣ", "İZMİR"]).match("οδοσ", np.eye(3)[[0, 1, 0, 2]], "οδσ") == ("ΟΔΟΣ", 0)
    assert Lexicon(["ΟΔΟΣ", "İZMİR"]).match("izmi", np.eye(3)[[0, 1, 2, 0]], "izm") == ("İZMİR", 1)


@given(st.lists(st.text("abcd", min_size=1, max_size=7), min_size=1), st.integers(1, 7), st.integers(0, 999))
def test_the_cost_is_that_of_the_cheapest_edits(entries, length, seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), length)
    text = "".join("abc"[index] for index in probabilities.argmax(axis=1))

    @cache
    def cost(position, rest):
        if position == length:
            return len(rest)
        row = dict(zip("abc", probabilities[position], strict=True))
        top = row[text[position]]
        options = [top + cost(position + 1, rest)]
        if rest:
            options.append(1 + cost(position, rest[1:]))
            options.append(1 - row.get(rest[0], 0) / top + cost(position + 1, rest[1:]))
        return min(options)

    entry, found = Lexicon(entries).match(text, probabilities, "abc")
    assert found == pytest.approx(cost(0, entry), abs=1e-8)
    assert found == pytest.approx(min(cost(0, other) for other in entries), abs=1e-8)


def test_the_shortlist_keeps_the_right_entry_of_a_large_lexicon():
    letters = np.random.default_rng(0).choice(list(string.ascii_lowercase), (20_000, 7))
    entries = ["".join(row) for row in letters]
    lexicon = Lexicon(entries)
    for entry in entries[::500]:
        doubts = {position: {"0": 0.5, entry[position]: 0.4} for position in (0, 6)}
        assert match(lexicon, f"0{entry[1:6]}0", doubts) == (entry, pytest.approx(0.4))


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "my words.TXT"
    path.write_bytes('\ufeff# Shop words\r\n\r\n#, sorted\r\n Café \r\n\r\n"1,000"\r\n#1\r\nCAFÉ'.encode())
    lexicon = Lexicon.from_file(path)
    assert len(lexicon) == 3
    assert [match(lexicon, text)[0] for text in ("cafe", "1000", "1")] == ["Café", "1,000", "#1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# only a header\n", "no entries"),
        ("café".encode("utf-16"), "not UTF-8"),
        (b"cat\t12\ndog\t7\n", "columns"),
        (b"cat, dog, bird", "columns"),
        (b"cat " * 100, "over 200 characters"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=rf"words\.txt: .*{message}"):
        Lexicon.from_file(tmp_path / "words.txt")


def test_missing_and_huge_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such lexicon"):
        Lexicon.from_file(tmp_path / "words.txt")
    with (tmp_path / "words.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        Lexicon.from_file(tmp_path / "words.txt")


def test_a_lexicon_for_each_picture(tmp_path):
    with pytest.raises(InputError, match="has no lexicons"):
        read_picture_lexicons(tmp_path)
    with zipfile.ZipFile(tmp_path / "strong.zip", "w") as archive:
        for name, text in {
            "voc_img_1.txt": "\ufeffCAT\r\n",
            "voc_img_2.txt": "CUT",
            "readme.txt": "",
        }.items():
            archive.writestr(f"strong/{name}", text)
        archive.extractall(tmp_path)
    for name in ("strong", "strong.zip"):
        found = {stem: match(words, "cot")[0] for stem, words in read_picture_lexicons(tmp_path / name).items()}
        assert found == {"img_1": "CAT", "img_2": "CUT"}


def test_the_icdar_2015_lexicons(shared):
    folder = shared / "datasets/icdar2015/lexicons"
    assert match(Lexicon.from_file(folder / "GenericVocabulary.txt"), "restaurart") == ("RESTAURANT", 1)
    assert len(Lexicon.from_file(folder / "ch4_test_vocabulary.txt")) == 1071
    strong = read_picture_lexicons(folder / "ch4_test_vocabularies_per_image.zip")
    assert set(strong) == {f"img_{number}" for number in range(1, 501)}
    assert match(strong["img_1"], "ald") == ("ALD", 0)
