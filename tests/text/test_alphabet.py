import pytest

from charnet_d2 import InputError
from charnet_d2.text.alphabet import UNKNOWN, Alphabet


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
