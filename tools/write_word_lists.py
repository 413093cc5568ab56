"""Write each language's commonest words, with counts, from wordfreq (`pip install wordfreq==3.1.1`).

Example: python tools/write_word_lists.py material/words
"""

import re
import sys
from pathlib import Path

import wordfreq

LANGUAGES = "en de fr es it pt nl pl cs sk hu ro tr sv da nb fi is lt lv sl sh ca vi ru uk bg mk el".split()  # noqa: SIM905
WORDS = {"en": 100_000}
USUAL_WORDS = 30_000


def unfold(word: str, language: str) -> str:
    """wordfreq's words are case-folded, which loses the final sigma and the sharp s."""
    if language == "de":
        return re.sub("(ie|ei|[aeä]u|stra|gr[oöuü]|^f[uü]|^sü|^ma|spa|blo|sto|mä)ss", r"\1ß", word)
    return re.sub("σ$", "ς", word)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for language in LANGUAGES:
        shares = wordfreq.get_frequency_dict(language)
        words = [word for word in shares if re.fullmatch(r"[^\W\d_]+('[^\W\d_]+)?", word)]
        rows = (f"{unfold(w, language)}\t{round(1e9 * shares[w])}\n" for w in words[: WORDS.get(language, USUAL_WORDS)])
        (folder / f"{language}.tsv").write_text("".join(rows), encoding="utf-8")
