"""Write the commonest English words as a list for the renderer, from the wordfreq package.

Example: pip install wordfreq==3.1.1 && python tools/count_words.py material/english.tsv
"""

import argparse
from pathlib import Path

from wordfreq import top_n_list, word_frequency

_WORDS = 80_000
_EMPHASIS = 1.3  # The renderer damps counts more than common words deserve.

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    words = [word for word in top_n_list("en", _WORDS, ascii_only=True) if word.replace("'", "").isalpha()]
    rows = (f"{word}\t{round((1e8 * word_frequency(word, 'en')) ** _EMPHASIS)}\n" for word in words)
    parser.parse_args().output.write_text("".join(rows))
