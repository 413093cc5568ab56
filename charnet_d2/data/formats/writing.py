"""What the files that we write have in common."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ...images import FilePath


@contextmanager
def write_atomically(path: FilePath, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once it is complete."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") if binary else partial.open("w", encoding="utf-8") as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_unfinished(folder: Path) -> None:
    """Delete what `write_atomically` left there in a process that was killed."""
    for partial in folder.glob(f".*.{32 * '[0-9a-f]'}.partial"):
        partial.unlink()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "charnet_d2").absolute()


def stored_path(picture: str, labels: FilePath) -> str:
    """Relative for a picture in or below the labels' folder, so that both can move; else absolute."""
    if not os.path.isfile(picture):
        return picture
    folder = Path(labels).parent.resolve()
    path = Path(picture).parent.resolve() / Path(picture).name
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def check_version(version: Any, newest: int) -> None:
    if not isinstance(version, int) or version > newest:
        raise ValueError(f"has format version {version!r}, and this charnet_d2 reads up to {newest}; upgrade")
