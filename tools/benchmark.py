"""Time and score the embedded model beside RapidOCR: in turns, in one run, on the same decoded pictures.

Example: pip install rapidocr==3.10.0 && python tools/benchmark.py --dataset icdar2015_test
With --interfaces, time each of our own interfaces instead. Both need an idle machine.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable

import numpy as np
from tabulate import tabulate
from timing.pages import printed_page

from charnet_d2 import Page, TextSpotter, Word
from charnet_d2.data.catalog import load_dataset, record_to_page
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.evaluation.protocols import score_pairs

Engine = Callable[[np.ndarray], Iterable[Word]]
# The peer gets the best of these filters on the very pictures that it is scored on. We get our defaults.
_PEER_FILTERS = [(score, length) for score in (0.5, 0.7, 0.8, 0.9, 0.95) for length in (1, 3)]
_SETTLING_SECONDS = 0.02  # lets one engine's threads stop spinning before the other is timed


def rapidocr() -> Engine:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import EngineType, RapidOCR

    engines = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Cls", "Rec")}
    peer = RapidOCR(params={**engines, "Global.use_cls": False, "Global.log_level": "critical"})

    def read(image: np.ndarray) -> list[Word]:
        lines = getattr(peer(image, return_word_box=True), "word_results", None) or ()
        words = (word for line in lines for word in line if isinstance(word, tuple) and word[2] is not None)
        return [Word(text, np.array(box, np.float32), score) for text, score, box in words]

    return read


def compare(title: str, pictures: Iterable[tuple[Page, np.ndarray]], ours: Engine, peer: Engine) -> list[object]:
    truths: list[Page] = []
    results: tuple[list[tuple[Word, ...]], ...] = ([], [])
    seconds = [0.0, 0.0]
    for truth, image in pictures:
        for side, engine in enumerate((ours, peer)):
            if not truths:
                engine(image)  # warm-up
            time.sleep(_SETTLING_SECONDS)
            start = time.perf_counter()
            results[side].append(tuple(engine(image)))
            seconds[side] += time.perf_counter() - start
        truths.append(truth)

    def f_score(side: int, least_score: float, least_length: int) -> float:
        kept = (
            tuple(w for w in words if w.score >= least_score and len(w.text) >= least_length) for words in results[side]
        )
        return 100 * score_pairs("e2e", [(truth, Page("", words)) for truth, words in zip(truths, kept, strict=True)]).f

    our_ms, peer_ms = (1000 * total / len(truths) for total in seconds)
    peer_f = max(f_score(1, *peer_filter) for peer_filter in _PEER_FILTERS)
    return [title, len(truths), our_ms, peer_ms, peer_ms / our_ms, f_score(0, 0, 1), peer_f]


def beside_peer(datasets: list[str], spotter: TextSpotter) -> str:
    engines, rows = (spotter, rapidocr()), []
    for name in datasets:
        pages = map(record_to_page, load_dataset(name))
        rows.append(compare(name, ((page, read_labelled_image(page)) for page in pages), *engines))
    rows.append(compare("pages of 400 words", (printed_page(10, 40, seed) for seed in range(5)), *engines))
    headers = ["pictures", "count", "our ms", "RapidOCR ms", "ratio", "our end-to-end F", "RapidOCR's"]
    return tabulate(rows, headers, tablefmt="github", floatfmt=("", "", ".1f", ".1f", ".2f", ".1f", ".1f"))


def interfaces(dataset: str, config_file: str) -> str:
    from timing import detectron, reading

    rows = [*reading.measure(dataset), *detectron.measure(dataset, config_file)]
    return tabulate(rows, ["interface", "ms", "notes"], tablefmt="github", floatfmt=".1f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", nargs="+", default=["icdar2015_val"], help="names or label files")
    parser.add_argument("--weights", help="to set beside the peer; default: the embedded model")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--interfaces", metavar="CONFIG", help="the config whose training is timed")
    args = parser.parse_args()
    if args.interfaces:
        print(interfaces(args.dataset[0], args.interfaces))
    else:
        print(beside_peer(args.dataset, TextSpotter(args.weights, preset=args.preset)))
