import pytest

from charnet_d2 import InputError
from charnet_d2.text.alphabet import PRINTABLE_ASCII, UNKNOWN, Alphabet
from charnet_d2.text.scripts import EUROPEAN


@pytest.mark.parametrize(
    "text", ["abéя,1", "\ufeffabéя,1\r\n", "a\r\nb\r\n\r\né\r\nя\r\n,\r\n1", "a b\te\u0301\u00a0я , 1 "]
)
def test_a_file_as_people_save_it(tmp_path, text):
    (tmp_path / "my letters.TXT").write_bytes(text.encode())
    alphabet = Alphabet.parse(str(tmp_path / "my letters.TXT"))
    assert alphabet.symbols == "abéя,1"
    assert alphabet.encode("AÉЯ1z") == [0, 2, 3, 5, UNKNOWN]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\r\n", "is empty"), (b"a, b, c", "repeats these characters: ,"), ("é".encode("utf-16"), "not UTF-8")],
)
def test_bad_files_are_named(tmp_path, content, cause):
    (tmp_path / "letters.txt").write_bytes(content)
    with pytest.raises(InputError, match=rf"letters\.txt: .*{cause}"):
        Alphabet.parse(str(tmp_path / "letters.txt"))


@pytest.mark.parametrize("name", ["vocab.keys", "ppocr_keys_v1.dict", "LETTERS", "chars.1"])
def test_a_file_may_have_any_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("x\ny\nz\n")
    assert Alphabet.parse(name).symbols == "xyz"


@pytest.mark.parametrize("name", ["vocab.keys", "my/chars.lst", "./my/chars", "abc.TXT"])
def test_a_missing_file_is_not_taken_for_its_letters(name):
    with pytest.raises(InputError, match=name):
        Alphabet.parse(name)


@pytest.mark.parametrize(
    "symbols", ["0123456789.", "0123456789.kg", "0123456789.,/-", "abc", PRINTABLE_ASCII, EUROPEAN]
)
def test_typed_characters_are_the_alphabet(symbols):
    assert Alphabet.parse(symbols).symbols == symbols
