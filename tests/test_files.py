import errno
import os

import pytest

from charnet_d2.files import find_files, write_atomically


def test_links_are_followed_once_and_loops_and_pipes_are_not(tmp_path):
    for name in ("photos/real/a.jpg", "elsewhere/b.jpg", "outside.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    photos = tmp_path / "photos"
    links = {"alias": "real", "far": "../elsewhere", "far2": "../elsewhere", "real/loop": "..", "up": ".."}
    for name, target in {**links, "broken.jpg": "gone", "self": "self"}.items():
        (photos / name).symlink_to(target)
    os.mkfifo(photos / "pipe.jpg")
    assert find_files(photos, [".jpg"]) == [photos / name for name in ("broken.jpg", "far/b.jpg", "real/a.jpg")]


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    (path := tmp_path / f"{'a' * 250}.txt").write_text("old")
    with pytest.raises(OSError, match=r"a\.txt: No space"), write_atomically(path) as file:
        file.write("new")
        raise OSError(errno.ENOSPC, "No space")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
