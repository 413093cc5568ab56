"""The wheel, run outside the checkout as a plain install would be: with no training packages and no network."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pictures import write_labelled_set

ROOT = Path(__file__).parents[1]
PLAIN_INSTALL = """
import os, sys
sys.modules.update(dict.fromkeys("torch detectron2 scipy onnx safetensors pycocotools matplotlib yaml".split()))
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(99))
"""
COMMAND = "from importlib.metadata import entry_points; sys.exit(entry_points(name='charnet')['charnet'].load()())"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in ("charnet_d2", "configs", "setup.py", "pyproject.toml"):  # Building litters its source folder.
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)
    return site


def run(site, script, *args):
    command = [sys.executable, "-c", PLAIN_INSTALL + script, *args]  # With -c, the working folder is searched first.
    return subprocess.run(command, cwd=site, capture_output=True, text=True)


def test_weights_configs_and_all_modules_are_inside(site):
    wanted = [*ROOT.glob("charnet_d2/**/*.py"), *ROOT.glob("charnet_d2/weights/*"), *ROOT.glob("configs/**/*.yaml")]
    names = [path.relative_to(ROOT).as_posix().removeprefix("charnet_d2/") for path in wanted]
    assert [name for name in names if not (site / "charnet_d2" / name).is_file()] == []
    assert {"weights/lite.onnx", "configs/lite.yaml"} < set(names)


def test_it_reads_and_scores(site, tmp_path):
    truth, results = write_labelled_set(tmp_path / "вывески", 1), tmp_path / "results.jsonl"
    read = run(site, COMMAND, "spot", truth.parent, "--draw", "--output", tmp_path)
    assert (read.returncode, read.stderr) == (0, f"wrote {tmp_path / '0.jpg'}\n")
    scored = run(site, COMMAND, "eval", "--protocol", "e2e", "--truth", truth, "--results", results, "--json")
    assert json.loads(scored.stdout) == {"precision": 1, "recall": 1, "f": 1}


@pytest.mark.parametrize(
    ("script", "start"),
    [
        ("from charnet_d2 import get_config", "charnet_d2.errors.MissingPackageError: get_config needs"),
        (f"sys.argv[1:] = 'browse --output seen'.split(); {COMMAND}", "error: charnet browse needs"),
        (f"import runpy; runpy.run_path({str(ROOT / 'train_net.py')!r})", "error: train_net.py needs"),
    ],
    ids=["name", "command", "script"],
)
def test_training_says_how_to_install_what_it_needs(site, script, start):
    hint = run(site, script).stderr.splitlines()[-1]
    assert hint.startswith(start)
    assert hint.endswith('`pip install "charnet_d2[train]"`')
