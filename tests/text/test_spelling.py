import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charnet_d2.text.alphabet import Alphabet
from charnet_d2.text.spelling import Speller

ALPHABET = Alphabet()


def seen(text, doubts, alphabet=ALPHABET):
    """`doubts` maps a place in the text to another reading there and its probability."""
    probabilities = np.eye(len(alphabet))[alphabet.encode(text)]
    for place, (other, share) in doubts.items():
        probabilities[place] *= 1 - share
        probabilities[place, alphabet.encode(other)] = share
    return probabilities


def spell(probabilities, bounds=None, alphabet=ALPHABET):
    settled = Speller(alphabet, 0.4)(probabilities, bounds or [0, len(probabilities)])
    return "".join(alphabet.symbols[label] for label in settled.argmax(1))


@pytest.mark.parametrize(
    ("text", "doubts", "expected"),
    [
        ("Seeretary", {2: ("c", 0.3)}, "Secretary"),
        ("SERVIGES", {5: ("C", 0.3)}, "SERVICES"),
        ("H0TEL", {1: ("O", 0.2)}, "HOTEL"),
        ("1O.5O", {1: ("0", 0.3), 4: ("0", 0.3)}, "10.50"),
        ("RESYAURANT", {3: ("T", 0.005)}, "RESYAURANT"),
        ("XK7QZG4W", {5: ("6", 0.4), 2: ("T", 0.4)}, "XK7QZG4W"),
    ],
    ids=["lower", "upper", "letter for digit", "digit for letter", "a sure character stays", "a code stays"],
)
def test_doubts_are_settled(text, doubts, expected):
    assert spell(seen(text, doubts)) == expected


def test_words_do_not_spell_into_each_other():
    probabilities = seen("Secretarythe", {8: ("v", 0.6), 11: ("c", 0.6)})
    assert spell(probabilities, [0, 9, 9, 12]) == "Secretarythe"


def test_another_script_is_left_alone():
    alphabet = Alphabet("домл")
    probabilities = seen("дом", {0: ("л", 0.45)}, alphabet)
    assert Speller(alphabet, 0.4)(probabilities, [0, 3]) == pytest.approx(probabilities)


@given(st.integers(0, 2**32), st.integers(0, 12), st.floats(0.1, 8))
def test_probabilities_stay_probabilities(seed, length, sharpness):
    probabilities = np.exp(sharpness * np.random.default_rng(seed).normal(size=(length, len(ALPHABET))))
    probabilities /= probabilities.sum(1, keepdims=True)
    settled = Speller(ALPHABET, 0.4)(probabilities, [0, length // 2, length])
    assert (settled >= 0).all()
    assert settled.sum(1) == pytest.approx(np.ones(length))
