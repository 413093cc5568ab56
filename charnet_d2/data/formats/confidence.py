"""The confidence that rows of results have before or after their text.

One row cannot tell it from a text such as 0.5 or 12,50, so all the rows of a set decide together.
"""

import re
from collections.abc import Sequence

_MOST = 0.9  # of the rows, so that a broken one is left to be reported by its line number
_MANY = 0.25
_FEW_ROWS = 2

_VALUE = r"(?P<value>-?(?:(?:100|[1-9]?\d)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?)\s*%?"
_BEFORE = re.compile(rf"\s*{_VALUE}\s*(?:[,\t](?P<text>.*))?")
_AFTER = re.compile(rf"(?P<text>.*)[,\t] *{_VALUE}")
_AFTER_A_SPACE = re.compile(r".* (?:0\.\d+|1\.0+)")  # As likely a price.
_THOUSANDS = re.compile(r"\s*\d{1,3}(?:,\d{3})+\s*")


def find_confidences(rests: Sequence[str], strict: bool) -> list[tuple[float, str] | None]:
    """What follows each row's coordinates, as a confidence from 0 to 1 and a text. None marks a row that lacks it.

    Where the rows allow both views, they are all text or, if `strict`, refused.
    """
    tables = [[_match(pattern, rest) for rest in rests] for pattern in (_BEFORE, _AFTER)]
    likely = [table for table in tables if _is_confidence(table)]
    likely = [table for table in likely if _highest(table) <= 1][:1] or likely
    if len(likely) == 1:
        scale = 100 if _highest(likely[0]) > 1.001 else 1
        texts = _without_second_confidence([found["text"] or "" if found else "" for found in likely[0]])
        return [found and (float(found["value"]) / scale, text) for found, text in zip(likely[0], texts, strict=True)]
    spaced = sum(bool(_AFTER_A_SPACE.fullmatch(rest)) for rest in rests)
    doubtful = max(spaced if spaced > 1 else 0, *(len(_with_text(table)) for table in tables))
    if strict and rests and doubtful >= _MOST * len(rests):
        raise ValueError(
            f"cannot tell a confidence from the text in {rests[0][:60]!r}; put the texts in double quotes,"
            " and write any confidence after a comma, as a fraction such as 0.9"
        )
    return [(1.0, rest) for rest in rests]


def _match(pattern: re.Pattern[str], rest: str) -> re.Match[str] | None:
    return None if _THOUSANDS.fullmatch(rest) else pattern.fullmatch(rest)


def _is_confidence(table: Sequence[re.Match[str] | None]) -> bool:
    matches, paired = [found for found in table if found], _with_text(table)
    fractions = [found for found in paired if _is_fraction(found) and _stands_apart(found)]
    if len(fractions) > max(_FEW_ROWS, _MANY * len(table)):  # Even if other rows lack it.
        return True
    if not matches or len(matches) < _MOST * len(table):
        return False
    if _highest(table) <= 1:
        return any("." in found["value"] for found in matches) or len(paired) > _FEW_ROWS
    # Percentages. A number alone is a text, and so may be 12,50.
    worded = sum(map(_stands_apart, paired))
    return len(paired) >= _MOST * len(table) and (worded > _FEW_ROWS or any("." in found["value"] for found in paired))


def _without_second_confidence(texts: list[str]) -> list[str]:
    """Some spotters give one for the outline and one for the reading."""
    for pattern in _BEFORE, _AFTER:
        matches = _with_text([pattern.fullmatch(text) for text in texts])
        if len(matches) == len(texts) and _highest(matches) <= 1 and any(map(_is_fraction, matches)):
            return [found["text"] for found in matches]
    return texts


def _with_text(table: Sequence[re.Match[str] | None]) -> list[re.Match[str]]:
    return [found for found in table if found and found["text"] is not None]


def _stands_apart(found: re.Match[str]) -> bool:
    """Whether the comma beside the value cannot be one within a number."""
    neighbour = found["text"][:1] if found.re is _BEFORE else found["text"][-1:]
    return not neighbour.isdigit()


def _is_fraction(found: re.Match[str]) -> bool:
    return "." in found["value"] and float(found["value"]) <= 1


def _highest(table: Sequence[re.Match[str] | None]) -> float:
    return max((float(found["value"]) for found in table if found), default=0)
