"""Score the embedded int8 model under several reading settings and lexicons.

Example: python tools/score_settings.py icdar2015_test --lexicons strong.zip weak.txt
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from charnet_d2 import Page, TextSpotter
from charnet_d2.data.catalog import load_dataset, record_to_page
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.decoding.lexicon import lexicons_by_file
from charnet_d2.evaluation.protocols import score_pairs
from charnet_d2.reading.settings import PRESETS

_ONE_LOOK = {"looks": 0, "adaptive": False, "detection_threshold": 0.8, "text_threshold": 0.3}
SETTINGS: dict[str, dict[str, Any]] = {
    **{preset: {"preset": preset} for preset in PRESETS},
    "default, without spelling": {"spelling_weight": 0},
    "single pass": _ONE_LOOK | {"megapixels": [0.92]},
    "single pass, at three scales": _ONE_LOOK | {"megapixels": [0.52, 0.92, 2.07]},
}


def measure(truths: Sequence[Page], settings: dict[str, Any], lexicon: str | None = None) -> list[float]:
    """Detection and end-to-end F in percent, and milliseconds a picture."""
    loop, lexicons = TextSpotter(**settings).loop, lexicons_by_file(lexicon) if lexicon else None
    found, seconds = [], 0.0
    for page in truths:
        image, start = read_labelled_image(page), time.perf_counter()
        found.append(loop(image, lexicons(page.file) if lexicons else None)[:2])
        seconds += time.perf_counter() - start
    scores = [
        100 * score_pairs(protocol, [(page, Page("", both[side])) for page, both in zip(truths, found, strict=True)]).f
        for protocol, side in (("det", 1), ("e2e", 0))
    ]
    return [*scores, 1000 * seconds / len(truths)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--lexicons", nargs="+", default=[], help="as for TEST.LEXICON")
    args = parser.parse_args()
    pages = [record_to_page(record) for record in load_dataset(args.dataset)]
    rows = [[name, *measure(pages, settings)] for name, settings in SETTINGS.items()]
    rows += [[f"default, with {Path(path).name}", *measure(pages, {}, path)] for path in args.lexicons]
    print(tabulate(rows, ["settings", "detection F", "end-to-end F", "ms"], tablefmt="github", floatfmt=".1f"))
