"""The Latin, Greek and Cyrillic letters, and which of them look alike."""

import unicodedata
from functools import cache

from .alphabet import PRINTABLE_ASCII

SCRIPTS = ("LATIN", "CYRILLIC", "GREEK")

_LATIN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćĉċčďđēėęěĝğġģĥħĩīįĵķĺļľłńņňŋőœŕřśŝşšţťŧũūŭůűųŵŷźżžșț"
_VIETNAMESE = "ơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюяёђѓєѕіїјљњћќўџґ"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώϊϋ"
_CASED = _LATIN + _VIETNAMESE + _CYRILLIC + _GREEK
_MARKS = "€£¥¢₽₺₴₫₹°§©®™½¼¾×÷±²³‘’“”„«»–—•¿¡№"
EUROPEAN = PRINTABLE_ASCII + _CASED + _CASED.upper() + "ßıİςΐ" + _MARKS

# In each group the letters are drawn alike, so only their word tells them apart.
_ALIKE = """
    AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ ËЁ ÏЇΪ ŸΫ ГΓ ПΠ ФΦ
    aа cс eе iі jј oоο pр sѕ xх yу ëё ïї óό кκ
""".split()  # noqa: SIM905
LOOK_ALIKES = {letter: group for group in _ALIKE for letter in group}


@cache
def script_of(character: str) -> str | None:
    """None for digits and marks, which go with any script."""
    script = unicodedata.name(character, "").partition(" ")[0]
    return script if script in SCRIPTS else None


def without_accents(text: str) -> str:
    """Letter for letter."""
    return "".join(unicodedata.normalize("NFD", character)[0] for character in text)


def in_scripts(text: str, symbols: str) -> dict[str, str]:
    """The text in each script that has all its letters, or their look-alikes, among the symbols."""
    tables = _tables(symbols).items()
    return {script: text.translate(table) for script, (table, lacking) in tables if lacking.isdisjoint(text)}


def mostly_in_one_script(text: str, symbols: str) -> str:
    """For a word that truly mixes scripts: its look-alikes, in the script that lacks the fewest of its letters."""
    table, _ = min(_tables(symbols).values(), key=lambda entry: sum(letter in entry[1] for letter in text))
    return text.translate(table)


@cache
def _tables(symbols: str) -> dict[str, tuple[dict[int, str], frozenset[str]]]:
    """For each script, the look-alike that it has for a letter, and the letters for which it has none."""
    letters, tables = [symbol for symbol in symbols if script_of(symbol)], {}
    for script in SCRIPTS:
        own = {letter for letter in letters if script_of(letter) == script}
        table = {ord(letter): alike for letter in letters for alike in LOOK_ALIKES.get(letter, letter) if alike in own}
        tables[script] = table, frozenset(letter for letter in letters if ord(letter) not in table)
    return tables
