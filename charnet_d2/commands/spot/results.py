"""The results.jsonl of an output folder: added to a whole line at a time, and read back to resume."""

import json
import os
from collections import defaultdict
from pathlib import Path

from ...errors import InputError, blame
from ...files import append_whole, stored_path, unused
from ...text.results import Page

RESULTS = "results.jsonl"
STDIN = "-"


class Results:
    def __init__(self, folder: Path, resume: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._path = folder, folder / RESULTS if resume else unused(folder / RESULTS)
        # The page numbers and times that earlier runs read, by real path.
        self._earlier: dict[str, set[tuple[int, float | None]]] = defaultdict(set)
        self._path.touch(exist_ok=resume)
        if resume:
            self._read_earlier()

    def has_any(self, name: str) -> bool:
        return bool(self._earlier) and name != STDIN and os.path.realpath(name) in self._earlier

    def has(self, name: str, number: int, seconds: float | None) -> bool:
        return self.has_any(name) and (number, seconds) in self._earlier[os.path.realpath(name)]

    def add(self, page: Page) -> None:
        line = json.dumps(page.to_dict() | {"file": stored_path(page.file, self._path)})
        append_whole(self._path, f"{line}\n".encode())

    def _read_earlier(self) -> None:
        with blame(str(self._path)), self._path.open("rb+") as file:
            for number, line in enumerate(file, 1):
                try:
                    with blame(f"{self._path}:{number}"):
                        self._remember(line.decode("utf-8-sig"))
                except InputError:
                    if line.endswith(b"\n") or not b'{"file": '.startswith(line[:9]):
                        raise
                    file.truncate(file.tell() - len(line))  # A run was killed while it wrote this.
                    return
                if not line.endswith(b"\n"):
                    append_whole(self._path, b"\n")
                    return

    def _remember(self, line: str) -> None:
        if line.strip():
            entry = json.loads(line)
            beside = self.folder / entry["file"]  # What `--json` prints is relative to the working folder instead.
            target = os.path.realpath(beside if os.path.exists(beside) else entry["file"])
            self._earlier[target].add((entry.get("page", 0), entry.get("seconds")))
