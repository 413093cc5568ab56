"""Score the reading order on FUNSD's true word boxes, against the `ro_linkings` of the ROOR dataset, and time it.

Example: python tools/score_order.py ROOR-Datasets/data
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from charnet_d2 import Page, Word


def count_links(form: dict[str, Any]) -> Counter[str]:
    """A link says that one segment is read right after another."""
    entries = [(segment["id"], word) for segment in form["document"] for word in segment["words"]]
    words = tuple(Word(word["text"], _quad(*word["box"])) for _, word in entries)
    order = [entries[index][0] for line in Page("", words).lines for index in line.indexes]
    starts = {segment: place for place, segment in enumerate(dict.fromkeys(order))}
    steps = [starts[second] - starts[first] for first, second in form["ro_linkings"]]
    return Counter(links=len(steps), ordered=sum(step > 0 for step in steps), adjacent=steps.count(1))


def seconds_a_word(count: int) -> float:
    """Of processor time, to group two columns of five words a line."""
    places = [divmod(index, 10) for index in range(count)]
    corners = [(60 * place + 30 * (place > 4), 28 * row) for row, place in places]
    words = tuple(Word("word", _quad(x, y, x + 52, y + 20)) for x, y in corners)
    times = []
    for _ in range(max(4000 // count, 5)):
        start = time.process_time()
        _ = Page("", words).text
        times.append(time.process_time() - start)
    return float(np.median(times)) / count


def _quad(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one with jsons/, data.train.txt and data.val.txt")
    folder = parser.parse_args().folder
    for split in ("train", "val"):
        names = (folder / f"data.{split}.txt").read_text(encoding="utf-8").split()
        total = sum((count_links(json.loads((folder / "jsons" / name).read_bytes())) for name in names), Counter[str]())
        shares = ", ".join(f"{total[kind] / total['links']:.1%} {kind}" for kind in ("ordered", "adjacent"))
        print(f"{split}: {len(names)} forms, {total['links']} links, {shares}")
    for count in (10, 40, 400, 4000):
        print(f"{count} words: {1e6 * seconds_a_word(count):.1f} microseconds a word")


if __name__ == "__main__":
    main()
