"""Count which letters follow which in the renderer's text, and write the table of decoding/spelling.py.

Example: python tools/count_spelling.py material/english.tsv
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy as np

from charnet_d2.synth.words import WordSource
from charnet_d2.text.alphabet import Alphabet
from charnet_d2.text.spelling import CONTEXT, COST_UNIT, EDGE, TABLE, TOKENS, tokenise

_SAMPLES = 1_500_000
_SMOOTHING = 100  # A context must be seen this often to count as much as its shorter form.
_RAREST_CONTEXT = 40


def count_followers(lists: list[str]) -> dict[str, np.ndarray]:
    source, rng = WordSource(Alphabet(), lists), Random(0)
    followers: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(TOKENS)))
    for word, count in Counter(EDGE + tokenise(source.sample(rng)) + EDGE for _ in range(_SAMPLES)).items():
        for end in range(1, len(word)):
            for start in range(max(end - CONTEXT, 0), end + 1):
                followers[word[start:end]][TOKENS.index(word[end])] += count
    return followers


def write_table(followers: dict[str, np.ndarray], path: Path) -> None:
    probabilities: dict[str, np.ndarray] = {}
    for context in sorted(followers, key=lambda context: (len(context), context)):
        counts = followers[context]
        if counts.sum() >= _RAREST_CONTEXT:
            shorter = probabilities[context[1:]] if context else 1 / len(TOKENS)
            probabilities[context] = (counts + _SMOOTHING * shorter) / (counts.sum() + _SMOOTHING)
    costs = (-np.log(list(probabilities.values())) / COST_UNIT).round().clip(max=255).astype(np.uint8)
    np.savez_compressed(path, contexts=np.frombuffer("\n".join(probabilities).encode(), np.uint8), costs=costs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lists", nargs="+", help="as for SYNTH.WORDS")
    write_table(count_followers(parser.parse_args().lists), Path(str(TABLE)))
