import json
from dataclasses import asdict, fields

import numpy as np
import pytest

from charnet_d2 import InputError
from charnet_d2.reading.settings import ReadingSettings, parse_settings

NAMES = [setting.name for setting in fields(ReadingSettings)]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1, None, [], {"a": 1}, [[1], [1, 2]], b"1"])
@pytest.mark.parametrize("name", NAMES)
def test_no_setting_takes_nonsense(name, value):
    with pytest.raises(InputError, match=name):
        ReadingSettings(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("text_threshold", 65),
        ("looks", "2"),
        ("looks", 1.5),
        ("megapixels", "0.5"),
        ("megapixels", [1, 0]),
        ("megapixels", 520_000),
        ("vote", "false"),
        ("allow", 123),
        ("allow", " "),
        ("look", 1),
    ],
)
def test_a_slip_names_its_setting(name, value):
    with pytest.raises(InputError, match=name):
        ReadingSettings().changed(**{name: value})


def test_numbers_of_any_type_work_and_can_be_stored():
    settings = ReadingSettings(megapixels=0.5, looks=np.int64(2), text_threshold=np.float32(0.5), vote=np.True_)
    assert settings == ReadingSettings(megapixels=[0.5], looks=2, text_threshold=0.5, vote=True)
    assert ReadingSettings(**json.loads(json.dumps(asdict(settings)))) == settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("looks=1", {"looks": 1}),
        ("TEXT-THRESHOLD = 0.5", {"text_threshold": 0.5}),
        ("vote=False", {"vote": False}),
        ("megapixels=0.5", {"megapixels": (0.5,)}),
        ("megapixels=[0.5, 2]", {"megapixels": (0.5, 2.0)}),
        ("allow=007=,", {"allow": "007=,"}),
    ],
)
def test_texts_are_parsed(text, expected):
    assert parse_settings([text]) == expected


@pytest.mark.parametrize("text", ["loks=1", "looks", "looks=", "looks=two", "vote=maybe", "text_threshold=nan"])
def test_bad_texts_are_refused_by_name(text):
    with pytest.raises(InputError, match=text.partition("=")[0]):
        parse_settings([text])


def test_one_pass_is_one_plain_pass_whatever_the_weights_carry():
    busy = ReadingSettings(megapixels=[0.5, 1], adaptive=True, looks=2, vote=True, spelling_weight=0.4)
    single = busy.with_preset("one-pass")
    assert len(single.megapixels) == 1
    assert not (single.adaptive or single.looks or single.vote or single.spelling_weight)
    assert ReadingSettings().with_preset("one-pass") == ReadingSettings()
