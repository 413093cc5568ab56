"""Build the conda environment of environment.yml in .conda/. It needs only Python 3; `make env` runs it."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BOOTSTRAP = ROOT / ".bootstrap"
_INSTALL_MICROMAMBA = """
import asyncio, sys, rattler
async def main():
    records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, sys.argv[1], show_progress=False)
asyncio.run(main())
"""


def find_conda() -> str:
    """A conda program from the PATH, or else a micromamba of our own."""
    own = BOOTSTRAP / "micromamba"
    for name in ("micromamba", "mamba", "conda", str(own / "bin/micromamba")):
        if found := shutil.which(name):
            return found
    python = BOOTSTRAP / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "py-rattler"], check=True)
    subprocess.run([python, "-c", _INSTALL_MICROMAMBA, own], check=True)
    return str(own / "bin/micromamba")


if __name__ == "__main__":
    conda, prefix = find_conda(), ROOT / ".conda"
    action = ["update"] if (prefix / "conda-meta").is_dir() else ["create"]
    confirm = ["--yes"] if action == ["create"] or "mamba" in Path(conda).name else []
    options = ["--quiet", "--prefix", str(prefix), "--file", str(ROOT / "environment.yml")]
    raise SystemExit(subprocess.run([conda, "env", *action, *confirm, *options]).returncode)
