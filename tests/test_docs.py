import ast
import re
import shlex
import shutil
import sys
import zipfile
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from pictures import SIGN_WORDS, draw_lines, write_labelled_set

from charnet_d2.commands.cli import COMMANDS, build_parser, main
from charnet_d2.data.formats import read_labels

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """The arguments of each `charnet` command in a page's shell examples, and where its output is sent."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("charnet "):
            command, _, target = line.partition("#")[0].partition(">")
            yield shlex.split(command)[1:], target.strip()


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """A working folder with the files that the manual's examples name."""
    monkeypatch.chdir(tmp_path)
    image, words = draw_lines()
    for name in ("photo.jpg", "sign.jpg", "photos/img_1.jpg", "signs/photos/img_1.jpg"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        image.save(name)
    rows = "\n".join(",".join([*map(str, word.polygon.ravel()), word.text]) for word in words)
    Path("signs/gt").mkdir()
    Path("signs/gt/gt_img_1.txt").write_text(rows)
    shutil.make_archive("gt", "zip", "signs/gt")
    Path("ch4_test_vocabulary.txt").write_text("EXIT\nOPEN\n")
    with zipfile.ZipFile("ch4_test_vocabularies_per_image.zip", "w") as archive:
        archive.writestr("voc_img_1.txt", "EXIT")


@pytest.mark.parametrize("page", ["README.md", "docs/reading.md", "docs/detectron2.md"])
def test_python_examples_read_the_demo_picture(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks(page, "python")), {})
    assert "Harbour" in capsys.readouterr().out


def test_reading_and_then_scoring_as_the_manual_says(users_files, capsys):
    for page in ("README.md", "docs/reading.md", "docs/evaluation.md"):
        for arguments, target in commands(page):
            with open(target, "w") if target else nullcontext(sys.stdout) as output, redirect_stdout(output):
                assert main(arguments) == 0, arguments
    printed = capsys.readouterr().out
    assert printed.split()[: len(SIGN_WORDS)] == SIGN_WORDS
    assert printed.split()[-2:] == ["f", "100.00"]
    assert Path("read/img_1.jpg").exists()

    scoring, _, lexicons = blocks("docs/evaluation.md", "python")
    exec(scoring, {})
    assert capsys.readouterr().out == "1.0\n"
    exec(lexicons, names := {"text": "EXT", "probabilities": np.eye(3), "symbols": "EXT"})
    assert (names["entry"], names["cost"], len(names["strong"])) == ("EXIT", 1, 1)


def test_the_writers_example(users_files):
    exec(*blocks("docs/output.md", "python"), {})
    assert SIGN_WORDS[0] in Path("sign.tsv").read_text()
    assert SIGN_WORDS[0] in Path("sign.hocr").read_text()
    assert Path("sign.pdf").read_bytes().endswith(b"%%EOF\n")


def test_the_evaluator_example(tmp_path, monkeypatch):
    from detectron2.engine import DefaultPredictor

    from charnet_d2 import get_config
    from charnet_d2.engine.trainer import CharNetTrainer

    monkeypatch.chdir(tmp_path)
    cfg, labels = get_config("lite"), str(write_labelled_set(tmp_path / "set", count=2))
    names = {"model": DefaultPredictor(cfg).model, "loader": CharNetTrainer.build_test_loader(cfg, labels)}
    exec(blocks("docs/evaluation.md", "python")[1].replace('"icdar2015_val"', repr(labels)), names)
    assert names["metrics"]["e2e"]["f"] == 100
    assert names["metrics"]["coco_words"]["AP50"] == pytest.approx(100)


def test_the_label_examples(users_files):
    from detectron2.data import DatasetCatalog, MetadataCatalog

    exec(*blocks("docs/formats.md", "python"), {})
    try:
        assert [label["text"] for label in DatasetCatalog.get("signs")[0]["annotations"]] == SIGN_WORDS
    finally:
        DatasetCatalog.remove("signs")
        MetadataCatalog.remove("signs")
    assert read_labels("signs/coco.json")[0].text.split() == SIGN_WORDS
    Path("least.jsonl").write_text(*blocks("docs/formats.md", "json"))
    assert read_labels("least.jsonl")[0].text == "EXIT"


def test_commands_too_slow_to_run_have_real_options_and_files():
    for page in PAGES:
        for arguments, _ in commands(page):
            build_parser().parse_args(arguments)
        for name in re.findall(r"(?:configs|tools)/[\w/-]+\.(?:yaml|py)", "".join(blocks(page, "sh"))):
            assert (ROOT / name).is_file(), f"{page.name}: {name}"


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_every_help_has_an_example_that_parses(command, capsys):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    example = shlex.split(capsys.readouterr().out.partition("Example: charnet ")[2])
    assert example[: len(command)] == command
    build_parser().parse_args(example)


def test_every_scripts_help_has_an_example():
    for path in [ROOT / "train_net.py", *ROOT.glob("tools/*.py")]:
        source = path.read_text(encoding="utf-8")
        if "parse_args" in source:
            assert "=__doc__" in source, path.name
            assert re.search(f"Example: .*{path.name}", ast.get_docstring(ast.parse(source))), path.name


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"
