"""How pictures are read. This is the one list of settings: the config's keys and `--set` are derived from it."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError

PRESETS = ("fast", "default", "accurate", "one-pass")
_PAPER_AREA = (2.92,)  # 2280 x 1280
_SECOND_CHANCE = 0.15  # Small words score low in the first pass, and higher once a crop enlarges them.
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def _number(default: Any, least: float, most: float) -> Any:
    return field(default=default, metadata={"limits": (least, most)})


@dataclass(frozen=True)
class ReadingSettings:
    """The keys of MODEL.CHARNET.READING, in lower case."""

    # The picture is scaled to each of these areas for a first pass. Several make it multi-scale.
    megapixels: Sequence[float] = _number(_PAPER_AREA, 0.001, 64)
    max_enlargement: float = _number(2.0, 0.1, 100)
    # Fit the passes to the picture: more pixels for a large one or for small print, and overviews for huge letters.
    adaptive: bool = False
    # Where crops follow, let the model's finder make the first pass, if it has one. It is faster, and finds less.
    finder: bool = False
    # 0 is the paper's single pass. 1 reads each word on a straightened crop; more go over the unsure again.
    looks: int = _number(0, 0, 10)
    # Then read each word that is short of certain from several crops, and keep the best candidate.
    vote: bool = False
    # With a line network: have the character branch read the crops that it is unsure of, too.
    second_opinion: bool = False
    # Whether a wide gap between characters on a crop parts two words. Otherwise it is a space within one.
    split_at_gaps: bool = False
    # On crops, how much knowing words counts in settling doubtful characters; the network counts 1.
    spelling_weight: float = _number(0.0, 0, 10)
    # A word's odds are taken to the power of one over this, so that its score is the share of such words that is right.
    temperature: float = _number(1.0, 0.1, 10)
    # The least word-branch score of a detection, and the least text score of a word that is reported.
    # The latter falls for words of over 12 characters, to stay the same per character.
    detection_threshold: float = _number(0.8, 0, 1)
    text_threshold: float = _number(0.3, 0, 1)
    # The only characters that may be read: each character becomes the likeliest of these. Empty allows all.
    allow: str = ""
    # Report the detections, with empty text, in place of the words that were read.
    detect_only: bool = False

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = _checked(setting.name, getattr(self, setting.name), setting.default, setting.metadata)
            object.__setattr__(self, setting.name, value)

    def changed(self, **settings: Any) -> "ReadingSettings":
        """With these settings replaced. A misspelt name is refused."""
        for name in settings:
            _default(name)
        return replace(self, **settings)

    def with_preset(self, name: str, has_finder: bool = False) -> "ReadingSettings":
        """Presets start from these settings, so they suit any weights."""
        if name not in PRESETS:
            raise InputError(f"no preset named {name!r}; there are {', '.join(PRESETS)}")
        if name == "fast":
            finder = has_finder and self.looks > 0  # It saves more than shrinking does, and loses less.
            area = min(self.megapixels) * (1 if finder else 0.55)
            return replace(self, megapixels=[area], finder=finder, looks=min(self.looks, 1))
        if name == "accurate":
            areas = [*self.megapixels, 2.25 * max(self.megapixels)]
            looks = self.looks and self.looks + 1
            return replace(self, megapixels=areas, finder=False, looks=looks, vote=bool(looks))
        if name == "one-pass":
            single = replace(self, megapixels=[max(self.megapixels)], adaptive=False, vote=False, spelling_weight=0)
            if self.looks:  # Their own area relies on crops to enlarge small words.
                single = replace(single, looks=0, megapixels=_PAPER_AREA, max_enlargement=2)
                return replace(single, temperature=1, text_threshold=0.5)
            return single
        return self

    @property
    def candidate_threshold(self) -> float:
        """The least first-pass score that is followed up. A second look may still raise it."""
        return self.detection_threshold - _SECOND_CHANCE * bool(self.looks)


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Checked keyword arguments from texts like "looks=1", "vote=true" and "megapixels=0.5,2"."""
    settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"the setting {assignment!r} must be written as NAME=VALUE")
        name = name.strip().lower().replace("-", "_")
        settings[name] = _parsed(text, _default(name))
    checked = ReadingSettings(**settings)
    return {name: getattr(checked, name) for name in settings}


def _default(name: str) -> Any:
    defaults = {setting.name: setting.default for setting in fields(ReadingSettings)}
    if name not in defaults:
        raise InputError(f"no setting named {name!r}; there are {', '.join(defaults)}")
    return defaults[name]


def _parsed(text: str, default: Any) -> Any:
    """As the default's type. What cannot be stays text, which the check then refuses."""
    if isinstance(default, bool):
        return _TRUTHS.get(text.strip().lower(), text)
    with suppress(ValueError):
        if isinstance(default, tuple):
            return [float(part) for part in text.strip("[]() ").replace(",", " ").split()]
        return type(default)(text)
    return text


def _checked(name: str, value: Any, default: Any, metadata: Mapping[str, Any]) -> Any:
    """The value as the default's own type, so that settings compare, and go into JSON and YAML."""
    if isinstance(default, str):
        if isinstance(value, str) and not value.isspace():
            return unicodedata.normalize("NFC", value)
        wanted = "a string of characters"
    elif isinstance(default, bool):
        if isinstance(value, Real | np.bool_) and value in (0, 1):
            return bool(value)
        wanted = "true or false"
    else:
        (least, most), several, whole = metadata["limits"], isinstance(default, tuple), isinstance(default, int)
        numbers: list[Any] = np.ravel(np.array(value, object)).tolist() if several else [value]
        if numbers and all(isinstance(n, Real) and not isinstance(n, bool) for n in numbers):
            numbers = [float(number) for number in numbers]
            if all(least <= number <= most and (number.is_integer() or not whole) for number in numbers):
                return tuple(numbers) if several else type(default)(numbers[0])
        wanted = f"{'one or more numbers' if several else 'a whole number' if whole else 'a number'}"
        wanted += f" from {least} to {most}"
    raise InputError(f"the setting {name} is {value!r}, but must be {wanted}")
