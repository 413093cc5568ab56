"""Label and result files that the first release wrote load whole."""

import json
from pathlib import Path

import pytest

from charnet_d2.data.formats import read_labels
from charnet_d2.evaluation import score

FOLDER = Path(__file__).parents[2] / "version1"


@pytest.mark.parametrize("name", ["labels", "results"])
@pytest.mark.parametrize("ending", [".jsonl", "_coco.json"])
def test_nothing_is_lost(name, ending):
    stored = [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]
    for page, entry in zip(read_labels(FOLDER / (name + ending)), stored, strict=True):
        del entry["version"]
        assert {key: page.to_dict()[key] for key in entry} == entry


@pytest.mark.parametrize("ending", [".jsonl", "_coco.json"])
def test_they_score(ending):
    scores = score("e2e", *(read_labels(FOLDER / (name + ending)) for name in ("labels", "results")))
    assert (scores.precision, scores.recall) == (2 / 3, 2 / 4)
