"""The Latin, Greek and Cyrillic letters, and which of them look alike."""

import string
import unicodedata
from functools import cache

SCRIPTS = ("LATIN", "CYRILLIC", "GREEK")

_LATIN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćĉċčďđēėęěĝğġģĥħĩīįĵķĺļľłńņňŋőœŕřśŝşšţťŧũūŭůűųŵŷźżžșț"
_VIETNAMESE = "ơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюяёђѓєѕіїјљњћќўџґ"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώϊϋ"
_CASED = string.ascii_lowercase + _LATIN + _VIETNAMESE + _CYRILLIC + _GREEK
_MARKS = "€£¥¢₽₺₴₫₹°§©®™½¼¾×÷±²³‘’“”„«»–—•¿¡№"
EUROPEAN = _CASED + _CASED.upper() + "ßıİςΐ" + string.digits + string.punctuation + _MARKS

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


@cache
def in_script(character: str, script: str) -> str | None:
    """The character, or its look-alike in the script, or None if it has none."""
    return next((c for c in LOOK_ALIKES.get(character, character) if script_of(c) in (script, None)), None)
