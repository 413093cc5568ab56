"""PDFs, videos and pipes."""

import os
import struct

import numpy as np
import pypdfium2
import pytest
from media import write_video
from PIL import Image

from charnet_d2 import InputError, Page, files
from charnet_d2.images import read_frames, read_image, split_frames

RED_CORNER = "1 0 0 rg 0 36 36 36 re f"  # the top left of a page of 144 x 72 points


def pdf(*pages, trailer=""):
    """Each page is the entries of its dictionary. PDFium rebuilds the table of offsets."""
    kids = " ".join(f"{number} 0 R" for number in range(4, 4 + len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 144 72] >>",
        f"<< /Length {len(RED_CORNER)} >>\nstream\n{RED_CORNER}\nendstream",
        *(f"<< /Type /Page /Parent 2 0 R /Contents 3 0 R {page} >>" if page != "null" else page for page in pages),
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF\n".encode()


@pytest.mark.parametrize(
    ("entries", "size", "red"),
    [
        ("", (400, 200), (0, 0, 100, 100)),
        ("/Rotate 90", (200, 400), (100, 0, 200, 100)),
        ("/CropBox [18 0 90 72]", (200, 200), (0, 0, 50, 100)),
        ("/CropBox [18 0 90 72] /Rotate 180", (200, 200), (150, 100, 200, 200)),
    ],
)
def test_a_page_is_drawn_as_a_viewer_shows_it(entries, size, red):
    pixels = read_image(pdf(entries))
    rows, columns = np.nonzero((pixels == (0, 0, 255)).all(2))
    assert pixels.shape[1::-1] == size
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == pytest.approx(red, abs=1)
    assert pixels[..., 2].min() == 255


def test_pages_come_in_order_and_can_be_chosen():
    data = pdf(*(f"/MediaBox [0 0 {9 * number} 9]" for number in range(1, 41)))
    assert [pixels.shape[1] for pixels in read_frames(data)] == [25 * number for number in range(1, 41)]
    assert read_image(data, frame=7).shape[1] == 175
    for number, cause in ((0, "has 40 pages"), (41, "no page 41")):
        with pytest.raises(InputError, match=cause):
            read_image(data, frame=number)


def test_a_huge_page_has_bounded_pixels():
    assert read_image(pdf("/MediaBox [0 0 14400 14400]")).shape[:2] == pytest.approx((5000, 5000), abs=1)


def test_a_bad_page_is_named_and_the_next_is_read():
    first, bad, last = split_frames(pdf("", "null", ""), name="scan.pdf")
    assert np.array_equal(first.pixels(), last.pixels())
    with pytest.raises(InputError, match=r"^scan\.pdf, page 2: damaged"):
        bad.pixels()


def test_a_locked_pdf_is_told_from_a_damaged_one(tmp_path):
    key = f"<{'ab' * 32}>"
    lock = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>"
    for data, cause in ((pdf("", trailer=lock), "password"), (pdf("")[:40], "damaged")):
        (tmp_path / "a.pdf").write_bytes(data)
        with pytest.raises(InputError, match=rf"a\.pdf: .*{cause}"):
            read_image(tmp_path / "a.pdf")


def test_an_empty_pdf_is_refused(tmp_path):
    with pypdfium2.PdfDocument.new() as document:
        document.save(tmp_path / "a.pdf")
    with pytest.raises(InputError, match=r"a\.pdf: "):
        read_image(tmp_path / "a.pdf")


def ramp(path):
    """Five seconds, in which frame n has the level 5n."""
    write_video(path, [np.full((32, 48, 3), 5 * number, np.uint8) for number in range(50)], rate=10)
    return path


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv"])
@pytest.mark.parametrize(("every", "numbers"), [(1, range(0, 50, 10)), (0.1, range(50)), (1.25, [0, 13, 25, 38])])
def test_a_video_gives_the_first_frame_of_each_span(tmp_path, name, every, numbers):
    for source in (ramp(tmp_path / name), (tmp_path / name).read_bytes()):
        frames = list(split_frames(source, every=every))
        assert [frame.seconds for frame in frames] == [number / 10 for number in numbers]
        assert [frame.pixels().mean() for frame in frames] == pytest.approx([5 * n for n in numbers], abs=4.5)


def test_a_moment_of_a_video_can_be_drawn_but_the_whole_is_no_picture(tmp_path):
    path = ramp(tmp_path / "a.avi").rename(tmp_path / os.fsdecode(b"\xff.avi"))
    assert Page(str(path), (), seconds=2.0).draw().mean() == pytest.approx(100, abs=3)
    with pytest.raises(InputError, match="is a video"):
        read_image(path)


def test_a_phones_video_is_turned_upright(tmp_path):
    data = ramp(tmp_path / "a.mp4").read_bytes()
    matrix = data.index(b"tkhd") + 44
    data = data[:matrix] + struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0) + data[matrix + 20 :]
    assert next(read_frames(data)).shape == (48, 32, 3)


@pytest.mark.parametrize("name", ["a.avi", "a.mp4"])
def test_a_truncated_video_is_named(tmp_path, name):
    data = ramp(tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match=f"{name}: damaged"):
        list(read_frames(tmp_path / name))


def test_a_list_of_other_files_is_no_video(tmp_path):
    ramp(tmp_path / "a.avi")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.avi\n")
    with pytest.raises(InputError, match="not a kind of file"):
        list(read_frames(tmp_path / "list.mp4"))


@pytest.mark.parametrize("every", [0, -1, np.nan, "1"])
def test_a_wrong_interval_is_refused(every):
    with pytest.raises(InputError, match="every is"):
        list(read_frames(b"", every))


@pytest.mark.parametrize("limit", [10, 1000])
def test_a_pipe_is_read_up_to_a_limit(monkeypatch, limit):
    monkeypatch.setattr(files, "MAX_STREAM_BYTES", limit)
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as stream:
            Image.new("L", (5, 7)).save(stream, "PNG")
        (frame,) = split_frames(f"/dev/fd/{reader}")
    if limit == 10:
        with pytest.raises(InputError, match=r"/dev/fd/\d+: more than the limit"):
            frame.pixels()
    else:
        assert frame.pixels().shape == (7, 5, 3)


def test_a_pipe_that_nothing_writes_to_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "x.jpg")
    with pytest.raises(InputError, match=r"x\.jpg: the file is empty"):
        read_image(tmp_path / "x.jpg")
