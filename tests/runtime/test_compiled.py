import shutil
from pathlib import Path

import pytest
from pictures import SIGN_WORDS, draw_lines

from charnet_d2 import TextSpotter
from charnet_d2.runtime import exported


def read():
    page = TextSpotter()(draw_lines()[0])
    assert page.text.split() == SIGN_WORDS
    return page.to_json()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "charnet_d2/compiled"


def test_a_second_start_compiles_nothing_and_reads_the_same(cache, monkeypatch):
    first = read()
    monkeypatch.setattr(exported.openvino.Core, "compile_model", lambda *_: pytest.fail("compiled again"))
    assert read() == first


def test_damaged_files_are_replaced_and_old_ones_go(cache, monkeypatch):
    first = read()
    sizes = {path: path.stat().st_size for path in cache.iterdir()}
    (cache / "old.blob").touch()
    monkeypatch.setattr("charnet_d2.runtime.compiled._MOST_FILES", len(sizes))
    for number, (path, size) in enumerate(sizes.items()):
        content = path.read_bytes()
        path.write_bytes(content[:-9] if number else content[: size // 4] + bytes(size // 2) + content[-(size // 4) :])
    assert read() == first
    assert set(cache.iterdir()) == set(sizes)


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.parent.touch()
    read()


def test_networks_share_a_parsed_file_only_while_its_content_is_the_same(tmp_path):
    path = Path(shutil.copy(Path(exported.__file__).parents[1] / "weights/lite.onnx", tmp_path))
    first = exported.ExportedNetwork(path)
    assert exported.ExportedNetwork(path, streams=2)._model is first._model
    path.write_bytes(path.read_bytes().replace(b'"size_multiple": 16', b'"size_multiple": 64'))
    assert exported.ExportedNetwork(path).size_multiple == 64
