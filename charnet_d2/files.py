"""Finding files, and writing them atomically."""

import errno
import io
import itertools
import os
import re
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .errors import blame, file_error

MAX_STREAM_BYTES = 1 << 30

FilePath = str | os.PathLike[str]


def _refuse(error: Exception) -> None:
    raise error


def find_files(
    folder: FilePath, suffixes: Collection[str], on_error: Callable[[Exception], None] = _refuse, pipes: bool = False
) -> list[Path]:
    """The files with these lower-case extensions in a folder and below it, with img_2 before img_10.

    Links are followed. A folder is searched once, under its own name if that is in reach. Pipes and devices are
    left out unless `pipes` is set, but not broken links, which should be reported.
    """
    found, waiting = [], deque([Path(folder)])
    seen = set(Path(os.path.realpath(folder)).parents)  # A link to one of these is a loop too.
    while waiting:
        parent = waiting.popleft()
        if (real := Path(os.path.realpath(parent))) in seen:
            continue
        seen.add(real)
        try:
            paths = [parent / name for name in sorted(os.listdir(parent)) if not is_hidden(name)]
        except OSError as error:
            on_error(file_error(parent, error))
            continue
        for path in paths:
            if os.path.isdir(path):
                (waiting.append if os.path.islink(path) else waiting.appendleft)(path)
            elif path.suffix.lower() in suffixes and (pipes or os.path.isfile(path) or not os.path.exists(path)):
                found.append(path)
    return sorted(found, key=natural_order)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def natural_order(path: FilePath) -> tuple[list[str | int], str]:
    """A sort key that compares runs of digits as numbers."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], str(path)


def open_seekable(path: FilePath) -> IO[bytes]:
    """A file to read. A pipe is read into memory, and is empty if nothing writes to it."""
    no_wait = getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | no_wait))  # noqa: SIM115
    if file.seekable():
        return file
    with file:
        os.set_blocking(file.fileno(), True)
        return io.BytesIO(read_stream(file))


def read_stream(stream: IO[bytes] | io.IOBase) -> bytes:
    kept = io.BytesIO()
    while chunk := stream.read(1 << 20):
        kept.write(chunk)
        if kept.tell() > MAX_STREAM_BYTES:
            raise OSError(errno.EFBIG, f"more than the limit of {MAX_STREAM_BYTES >> 30} GiB for a pipe")
    return kept.getvalue()


@contextmanager
def write_atomically(path: FilePath, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once it is complete."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")  # A name has 255 bytes at most.
    try:
        with partial.open("wb") if binary else partial.open("w", encoding="utf-8") as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)) and not isinstance(error, BrokenPipeError):
            raise file_error(path, error) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def append_whole(path: Path, data: bytes) -> None:
    """Add all of it to the end of a file or, on a full disk, none."""
    with blame(str(path)), path.open("ab", buffering=0) as file:
        start = file.tell()
        try:
            while data:
                data = data[file.write(data) :]
        except BaseException:
            file.truncate(start)
            raise


def unused(path: Path) -> Path:
    """The path, numbered if it is taken: no input, other picture's output or earlier result is replaced."""
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], numbered) if not os.path.lexists(candidate))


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
