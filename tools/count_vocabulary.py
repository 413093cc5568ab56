"""Write the table of text/vocabulary.py from word lists with counts, each named for its language.

Example: python tools/count_vocabulary.py material/words/*.tsv material/scene_words.tsv
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from charnet_d2.text.vocabulary import COST_UNIT, TABLE, key_of

# How much of the text in pictures each list stands for.
_SHARES = {"en": 0.4, "scene_words": 0.2}
_USUAL_SHARE = 0.03


def write_table(lists: list[Path], table: Path) -> None:
    shares: dict[int, float] = defaultdict(float)
    for path in lists:
        rows = (row.rpartition("\t") for row in path.read_text(encoding="utf-8").splitlines())
        counts = [(word, int(count)) for word, _, count in rows if count.isdigit()]
        scale = _SHARES.get(path.stem, _USUAL_SHARE) / sum(count for _, count in counts)
        for word, count in counts:
            shares[key_of(word)] += scale * count
    keys = sorted(shares)
    costs = (-np.log([shares[key] for key in keys]) / COST_UNIT).round().clip(0, 255)
    np.savez(table, keys=np.array(keys, np.uint32), costs=costs.astype(np.uint8))


if __name__ == "__main__":
    write_table(list(map(Path, sys.argv[1:])), Path(str(TABLE)))
