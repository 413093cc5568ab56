import pytest

from charnet_d2.text.scripts import EUROPEAN, script_of
from charnet_d2.text.vocabulary import choose, settle_scripts


def best(*options):
    return choose(options, EUROPEAN, 0.6)[1]


@pytest.mark.parametrize(
    ("misread", "right"),
    [("fenétre", "fenêtre"), ("Straβe", "Straße"), ("Mo.лoкo", "Mолoкo"), ("1O0", "100"), ("dziękuję,l", "dziękuję,")],
)
def test_a_known_word_wins_a_close_call(misread, right):
    assert best((misread, 0.55), (right, 0.45)) == best((right, 1))


def test_an_accent_is_never_removed():
    assert best(("thé", 0.55), ("the", 0.45)) == "thé"
    assert best(("Londón", 0.55), ("London", 0.45)) == "Londón"


def test_what_is_plainly_there_stays():
    assert best(("HOUSF", 0.999), ("HOUSE", 0.001)) == "HOUSF"


def test_a_word_keeps_to_one_case_more_firmly_than_a_code():
    assert best(("hOuse", 0.95), ("house", 0.05)) == "house"
    assert best(("xOq7z", 0.95), ("xoq7z", 0.05)) == "xOq7z"


def test_case_is_no_doubt():
    _, text, chance = choose([("cOw", 0.5), ("cow", 0.3), ("COW", 0.2)], EUROPEAN, 0)
    assert (text, chance) == ("cow", pytest.approx(1))


@pytest.mark.parametrize(("shapes", "script"), [("Moлoкo", "CYRILLIC"), ("AΘHNA", "GREEK"), ("Mοlοko", "LATIN")])
def test_no_word_mixes_look_alikes(shapes, script):
    assert set(map(script_of, best((shapes, 1)))) == {script}


def test_look_alike_words_follow_the_vocabulary_and_the_page():
    assert settle_scripts(["PECTOPAH", "TAXI", "OK"], EUROPEAN) == ["РЕСТОРАН", "TAXI", "OK"]
    assert settle_scripts(["чай", "c", "лимоном"], EUROPEAN)[1] == "\N{CYRILLIC SMALL LETTER ES}"
    assert settle_scripts(["vitamin", "c"], EUROPEAN)[1] == "c"
    assert settle_scripts(["PECTOPAH"], "PECTOAH") == ["PECTOPAH"]
