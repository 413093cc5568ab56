"""The label files in a file, folder or zip, and the pictures that they name."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...errors import InputError, blame
from ...files import find_files, is_hidden, natural_order
from ...images import IMAGE_SUFFIXES, find_images

MAX_FILE_BYTES = 4 << 30
MAX_UNZIPPED_BYTES = 512 << 20
LABEL_SUFFIXES = (".txt", ".csv", ".json", ".jsonl", ".mat")

_LABEL_PREFIX = re.compile(r"(poly_gt|gt|res)_", re.IGNORECASE)


@dataclass(frozen=True)
class LabelFile:
    """A file on disk or, if it has `content`, in a zip: then its path is like labels.zip/gt_img_1.txt."""

    path: Path
    content: bytes | None = None

    @property
    def picture_stem(self) -> str:
        """img_1 for gt_img_1.txt, res_img_1.txt, poly_gt_img_1.mat and img_1.jpg.txt."""
        prefix = _LABEL_PREFIX.match(self.path.stem)
        name = self.path.stem[prefix.end() if prefix else 0 :]
        return os.path.splitext(name)[0] if name.lower().endswith(IMAGE_SUFFIXES) else name

    @property
    def has_label_prefix(self) -> bool:
        return bool(_LABEL_PREFIX.match(self.path.name))

    def open(self) -> IO[bytes]:
        if self.content is not None:
            return io.BytesIO(self.content)
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{self.path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        return self.path.open("rb")

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line that is not blank, stripped, after its place as `file:line`."""
        with self._text() as text:
            for number, line in enumerate(text, 1):
                if _checked(line).strip(", \t\n"):  # Spreadsheets save a blank row as commas.
                    yield f"{self.path}:{number}", line.strip()

    def head(self) -> str:
        """Enough of the start to tell formats apart. A file in UTF-16 is recognised too, to be refused by name."""
        with blame(str(self.path)), self.open() as stream:
            return stream.read(1 << 16).replace(b"\0", b"").decode("utf-8-sig", errors="ignore")

    def json(self) -> Any:
        with self._text() as text:
            return json.loads(_checked(text.read()))

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with blame(str(self.path)), io.TextIOWrapper(self.open(), encoding="utf-8-sig") as text:
            yield text


class Source:
    """What a reader is given: the path of the labels, and the pictures' folder if the user named one."""

    def __init__(self, path: Path, images: Path | None = None, verbatim: bool = False) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        _refuse_special(path)
        if images and not images.is_dir():
            raise InputError(f"{images}: no such folder of pictures")
        self.path = path
        self.images = images
        self.verbatim = verbatim
        self._listings: dict[Path, dict[str, str]] = {}

    def files(self, *suffixes: str) -> list[LabelFile]:
        """The files with these extensions. A file that the user named is taken whatever its extension."""
        return [file for file in self._files if file.path.suffix.lower() in suffixes or file.path == self.path]

    def files_like(self, pattern: re.Pattern[str], *suffixes: str) -> list[LabelFile]:
        """Those of `files` that have the pattern near their start."""
        return [file for file in self.files(*suffixes) if pattern.search(file.head())]

    def only_file(self, found: list[LabelFile]) -> LabelFile:
        """For formats that keep a set in one file. Merging several could mix training and test pictures."""
        files = found or self.files()
        if len(files) != 1:
            names = ", ".join(file.path.name for file in files[:5]) or "none"
            raise InputError(f"{self.path}: expected one label file of this format, found {names}; name one")
        return files[0]

    def picture_for(self, file: LabelFile) -> str:
        """The picture that a label file is named after or, if there is none, its stem with its subfolder."""
        stem = file.picture_stem
        name = stem if file.path == self.path else file.path.relative_to(self.path).with_name(stem).as_posix()
        if self.images is None:
            return self._first([file.path.parent / (stem + suffix) for suffix in IMAGE_SUFFIXES]) or name
        found = self._images_by_stem.get(stem.casefold(), [])
        if len(found) > 1:
            raise InputError(f"{file.path}: fits both {found[0]} and {found[1]}")
        return self._first(found) or name

    def picture_named(self, name: str, *folders: Path, moved_to: Path | None = None) -> str:
        """The picture that a label names, looked for in `images`, `folders` and `moved_to`; else the name."""
        if not isinstance(name, str) or not name:
            raise ValueError(f"expected a picture's file name, not {name!r}")
        path = PurePosixPath(name.replace("\\", "/"))
        # Pictures that were moved keep only the end of their path.
        tails = [path.parts[start:] for start in range(path.is_absolute(), len(path.parts))]
        given, moved = ([top.joinpath(*tail) for tail in tails] if top else [] for top in (self.images, moved_to))
        return self._first([*given, *(folder / path for folder in folders), *moved]) or str(path)

    def _first(self, candidates: list[Path]) -> str | None:
        """The first that exists, in any letter case, as an absolute path."""
        for path in candidates:
            folder = path.parent
            if folder not in self._listings:
                self._listings[folder] = _list_folder(folder)
            if found := self._listings[folder].get(path.name) or self._listings[folder].get(path.name.lower()):
                return found
        return None

    @cached_property
    def _images_by_stem(self) -> dict[str, list[Path]]:
        by_stem: dict[str, list[Path]] = {}
        for path in find_images(self.images) if self.images else []:
            by_stem.setdefault(path.stem.casefold(), []).append(path)
        return by_stem

    @cached_property
    def _files(self) -> list[LabelFile]:
        if self.path.is_dir():
            return [LabelFile(_refuse_special(path)) for path in find_files(self.path, LABEL_SUFFIXES, pipes=True)]
        return _unzip(self.path) if self.path.suffix.lower() == ".zip" else [LabelFile(self.path)]


def _checked(text: str) -> str:
    if "\0" in text:  # UTF-16 without a BOM decodes as UTF-8, with these between its letters.
        raise ValueError("not UTF-8 text; save it as UTF-8")
    return text


def _refuse_special(path: Path) -> Path:
    """Labels are read more than once, and a pipe may never end."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: is a pipe or a device, not a regular file")
    return path


def _list_folder(folder: Path) -> dict[str, str]:
    """Absolute paths by name, and by lower-case name."""
    real = os.path.realpath(folder)
    paths = {name: os.path.join(real, name) for name in os.listdir(real)} if os.path.isdir(real) else {}
    return {name.lower(): path for name, path in paths.items()} | paths


def _unzip(path: Path) -> list[LabelFile]:
    with blame(str(path)), zipfile.ZipFile(path) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if entry.filename.lower().endswith(LABEL_SUFFIXES)
            and not any(map(is_hidden, PurePosixPath(entry.filename).parts))
        ]
        if sum(entry.file_size for entry in entries) > MAX_UNZIPPED_BYTES:
            raise ValueError(f"its labels unpack to more than the limit of {MAX_UNZIPPED_BYTES >> 20} MiB")
        if any(entry.flag_bits & 1 for entry in entries):
            raise ValueError("has a password; unpack it first")
        files = []
        for entry in sorted(entries, key=lambda entry: natural_order(entry.filename)):
            with archive.open(entry) as packed:  # Asking for the stated size bounds an entry that lies.
                files.append(LabelFile(path / entry.filename.lstrip("/"), packed.read(entry.file_size)))
        return files
