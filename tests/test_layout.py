"""Each folder imports only from the rows above its own, and reading a picture needs no torch."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "charnet_d2"
ROWS = [
    ("errors", "files"),
    ("geometry",),
    ("text", "images"),
    ("data.formats", "output"),
    ("decoding", "synth"),
    ("reading",),
    ("data",),
    ("modeling", "evaluation"),
    ("engine",),
    ("config", "runtime"),
    ("commands",),
]
ROW_OF = {part: number for number, row in enumerate(ROWS) for part in row}
SHARING_A_ROW = {("files", "errors"), ("runtime", "config")}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
del MODULES["__init__"]


def part_of(module):
    return max((part for part in ROW_OF if f"{module}.".startswith(f"{part}.")), key=len, default=None)


def imports_of(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), f"charnet_d2.{module}".rpartition(".")[0])
            yield from (f"{source}.{alias.name}".removeprefix("charnet_d2.") for alias in node.names)


def test_every_module_has_a_row():
    assert [module for module in MODULES if part_of(module) is None] == []


def test_folders_import_only_from_rows_above():
    upward = {
        (module, source)
        for module in MODULES
        for source in filter(None, map(part_of, imports_of(module)))
        if source != part_of(module)
        and ROW_OF[source] >= ROW_OF[part_of(module)]
        and (part_of(module), source) not in SHARING_A_ROW
    }
    assert upward == {("text.results", "output")}  # Page.draw()


@pytest.mark.parametrize(
    "modules",
    [
        [module.removesuffix(".__init__") for module in MODULES if ROW_OF.get(part_of(module), 0) <= ROW_OF["reading"]],
        ["evaluation.protocols", "runtime.spotter", "runtime.exported", "commands.cli", "commands.spot"],
    ],
    ids=["up to reading", "interfaces"],
)
def test_loads_without_torch(modules):
    imports = "; ".join(f"import charnet_d2.{module}" for module in modules)
    subprocess.run([sys.executable, "-c", f"import sys; {imports}; assert 'torch' not in sys.modules"], check=True)
