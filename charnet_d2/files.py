"""Finding files, and writing them atomically."""

import os
import re
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .errors import InputError

FilePath = str | os.PathLike[str]


def find_files(folder: FilePath, suffixes: Collection[str]) -> list[Path]:
    """The files with these lower-case extensions in a folder and below it, with img_2 before img_10."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        wanted = (name for name in names if os.path.splitext(name)[1].lower() in suffixes)
        found += [Path(parent, name) for name in wanted if not is_hidden(name)]
    return sorted(found, key=natural_order)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def natural_order(path: FilePath) -> tuple[list[str | int], str]:
    """A sort key that compares runs of digits as numbers."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], str(path)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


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
