import io
import shutil
import subprocess

import numpy as np
import pypdfium2
import pytest
from pages import turned, typeset

from charnet_d2 import InputError, Page
from charnet_d2.output.pdf import PdfWriter

TEXT = "Žluťoučký straße Œuvre (a\\b)\nTiếng Việt đường\nΚαλημέρα Їжак щука\n€5 ₹20 ₫9 東京 שלום"
WHITE = np.full((800, 800, 3), 255, np.uint8)
ANGLES = [0, 0.3, 3, -20, 45, 90, 135, 180, 270]


def document(*pages, dpi=72):
    with PdfWriter(stream := io.BytesIO()) as writer:
        for words, image in pages:
            writer.write(Page("", words), image, dpi)
    return stream.getvalue()


@pytest.mark.parametrize("degrees", ANGLES)
def test_a_search_finds_each_word_in_its_place(degrees):
    words = turned(typeset(TEXT, 250, 300), degrees)
    text = pypdfium2.PdfDocument(document((typeset("first page"), WHITE), (words, WHITE)))[1].get_textpage()
    for word in words:
        start, count = text.search(word.text, match_case=True).get_next()
        corners = np.reshape([text.get_charbox(start + index) for index in range(count)], (-1, 2))
        corners[:, 1] = 800 - corners[:, 1]
        assert np.allclose([corners.min(0), corners.max(0)], [word.polygon.min(0), word.polygon.max(0)], atol=2)
    assert text.search("Tiếng Việt đường").get_next() or degrees == 180  # PDFium sorts level words by x.


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
@pytest.mark.parametrize("degrees", ANGLES)
def test_poppler_finds_each_word_whole(degrees):
    pdf = document((turned(typeset(TEXT, 250, 300), degrees), WHITE))
    read = subprocess.run(["pdftotext", "-enc", "UTF-8", "-", "-"], input=pdf, capture_output=True, check=True)
    assert ([word for word in TEXT.split() if word not in read.stdout.decode()], read.stderr) == ([], b"")


@pytest.mark.parametrize("degrees", [0, 20])
def test_characters_past_sixteen_bits_and_hundreds_of_others(degrees):
    words = ["𝄞𠀋", *("".join(map(chr, range(start, start + 40))) for start in range(0x4E00, 0x4F40, 40))]
    pdf = document((turned(typeset("\n".join(words), 200, 200), degrees), WHITE))
    assert pypdfium2.PdfDocument(pdf)[0].get_textpage().get_text_range().split() == words


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(("noise", "error"), [(0, 0), (9, 4)])
def test_only_the_picture_shows(grey, noise, error):
    image = np.full((60, 90, 3), (200, 120, 30), np.uint8)
    image[:20, :40] = 10
    image += np.random.default_rng(0).integers(0, noise + 1, (60, 90, 1), np.uint8)
    image = image[..., [0, 0, 0]] if grey else image
    shown = pypdfium2.PdfDocument(document((typeset("unseen"), image)))[0].render().to_numpy()
    assert np.abs(shown[..., :3].astype(int) - image).mean() <= error


def test_paper_sizes():
    sheet, strip = np.zeros((297, 210, 3), np.uint8), np.zeros((2, 70_000, 3), np.uint8)
    assert pypdfium2.PdfDocument(document(((), sheet), dpi=None))[0].get_size() == pytest.approx((595, 842), abs=1)
    assert pypdfium2.PdfDocument(document(((), strip)))[0].get_width() == 14_400


def test_another_picture_is_refused():
    with pytest.raises(InputError, match=r"a\.png: .* 40 x 30 pixels"):
        PdfWriter(io.BytesIO()).write(Page("a.png", (), 40, 30), WHITE)
